<scenarios>
  <scenario name="the run has its key">
    <start flow="claim">{"number": "A-17", "customer": "C-1007"}</start>
    <expect-runs key="A-17" count="1"/>
  </scenario>
</scenarios>
