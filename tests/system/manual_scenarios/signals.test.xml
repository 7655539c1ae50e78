<scenarios>
  <scenario name="the payload is parsed">
    <start flow="payment">{"invoice": 2041}</start>
    <signal name="paid" key="02041"/>
    <signal name="paid" key="2041">{"amount": 250}</signal>
    <expect-variable name="receipt_data.amount">250</expect-variable>
    <expect-variable name="payment_timeout">"0"</expect-variable>
  </scenario>
</scenarios>
