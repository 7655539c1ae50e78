<scenarios>
  <scenario name="a script chooses its result">
    <start flow="sum">{"lines": [{"price": 600}, {"price": 500}]}</start>
    <expect-task id="note"/>
  </scenario>
  <scenario name="a ticket is solved, and another is not">
    <start flow="repair"/>
    <event name="ticket.solved">{"by": "ann"}</event>
    <expect-variable name="by">ann</expect-variable>
    <start flow="repair"/>
    <advance by="1d"/>
    <expect-task id="repair" result="overdue"/>
  </scenario>
</scenarios>
