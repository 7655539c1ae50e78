<scenarios>
  <setting name="ERP">https://erp.example.org</setting>
  <scenario name="a call is encoded and retried">
    <mock-call url="*" status="503" times="1"/>
    <mock-call url="https://erp.example.org/orders/7%2F1">{"state": "booked"}</mock-call>
    <start flow="lookup">{"order": "7/1"}</start>
    <advance by="10s"/>
    <expect-variable name="ask_data.state">booked</expect-variable>
  </scenario>
  <scenario name="an object becomes a form">
    <mock-call url="*"/>
    <start flow="sign_up"/>
    <expect-call url="*/users" method="POST">user=ann&amp;tags=a&amp;tags=b&amp;card%5Bnumber%5D=7</expect-call>
  </scenario>
  <scenario name="a file is fetched and sent on">
    <mock-call url="*">%PDF</mock-call>
    <start flow="fetch"/>
    <expect-call url="*/archive">{"title": "Invoice 7", "document": {"name": "7.pdf"}}</expect-call>
  </scenario>
</scenarios>
