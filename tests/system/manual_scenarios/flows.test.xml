<scenarios>
  <scenario name="an order is late, and withdrawn">
    <start flow="order">{"order": "A-17"}</start>
    <advance by="28d"/>
    <expect-task id="late" times="2"/>
    <cancel key="A-17"/>
    <expect-task id="withdraw"/>
  </scenario>
  <scenario name="passes collect in order, and keep their variables">
    <start flow="pricing">{"order": {"lines": [{"count": 2, "each": 3}, {"count": 1, "each": 4}]}}</start>
    <expect-variable name="prices">[6, 4]</expect-variable>
    <expect-variable name="price" absent="true"/>
  </scenario>
  <scenario name="inputs are converted, and blank ones take their default">
    <start flow="refund">{"order": "A-17", "amount": "12.5"}</start>
    <expect-variable name="to_json(amount)">"12.5"</expect-variable>
    <start flow="refund">{"order": "A-17", "amount": " "}</start>
    <expect-variable name="amount">0</expect-variable>
  </scenario>
</scenarios>
