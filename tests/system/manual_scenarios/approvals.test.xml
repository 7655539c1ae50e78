<scenarios>
  <scenario name="a buyer must name the cost centre">
    <start flow="expense">{"amount": 2400}</start>
    <decide approver="group:buyers" by="bob" decision="approved" refused="must be filled in"/>
    <decide approver="group:buyers" by="bob" decision="approved" fields='{"cost_centre": "4100"}'/>
    <expect-variable name="consent_fields">{"cost_centre": "4100"}</expect-variable>
  </scenario>
  <scenario name="the board needs three, or the CFO">
    <start flow="board"/>
    <decide approver="ann" decision="approved"/>
    <expect-run waits_in="board"/>
    <decide approver="cfo" decision="approved"/>
    <expect-task id="board" result="approved"/>
  </scenario>
</scenarios>
