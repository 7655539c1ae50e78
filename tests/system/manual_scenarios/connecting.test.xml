<scenarios>
  <scenario name="the worker gets the items">
    <mock-worker queue="packing">{"packed": 2}</mock-worker>
    <start flow="ship">{"items": ["tea", "cup"]}</start>
    <expect-work queue="packing">["tea", "cup"]</expect-work>
    <expect-variable name="pack_output.packed">2</expect-variable>
  </scenario>
</scenarios>
