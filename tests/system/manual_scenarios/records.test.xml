<scenarios>
  <scenario name="the owner is told once">
    <record table="order" id="A-17">{"total": 2400, "owner": "olga@example.org"}</record>
    <record table="order" id="A-17">{"total": 2500}</record>
    <expect-mail to="olga@example.org" subject="Order A-17" times="1">Total: </expect-mail>
  </scenario>
  <scenario name="a deputy is asked, if there is one">
    <record table="deputy" id="ann">{"name": "bob"}</record>
    <start flow="deputy">{"approver": "ann"}</start>
    <expect-variable name="ask">bob</expect-variable>
    <start flow="deputy">{"approver": "eve"}</start>
    <expect-variable name="ask">eve</expect-variable>
  </scenario>
  <scenario name="a failure raises the alarm">
    <setting name="ALARMS">https://alarms.example.org</setting>
    <mock-call url="https://alarms.example.org*"/>
    <start flow="deputy"/>
    <expect-call url="*">{"name": "run.failed", "step": "deputy"}</expect-call>
  </scenario>
</scenarios>
