<scenarios>
  <setting name="ERP">https://erp.example</setting>
  <setting name="CARRIER">https://carrier.example</setting>
  <mock-call method="POST" url="https://erp.example/orders" status="201">{"number": 1001}</mock-call>
  <mock-call method="GET" url="https://erp.example/orders/*">{"state": "booked"}</mock-call>
  <mock-call url="https://carrier.example/labels">{"tracking": "T-1001"}</mock-call>

  <scenario name="confirms at once, and has the parcel packed when the order is booked">
    <mock-call url="*/orders/1001" times="2">{"state": "new"}</mock-call>
    <mock-worker queue="packing">{"packed": 2}</mock-worker>
    <webhook flow="shop">{"order": "A-1", "items": ["tea", "cup"]}</webhook>
    <expect-reply status="201">{"number": 1001}</expect-reply>
    <expect-run waits_in="pause"/>
    <advance by="6s"/>
    <expect-call url="*/labels" times="1">{"reference": 1001}</expect-call>
    <expect-work queue="packing">{"items": ["tea", "cup"], "tracking": "T-1001"}</expect-work>
    <expect-run status="completed"/>
  </scenario>

  <scenario name="passes the ERP's refusal on">
    <mock-call method="POST" url="*/orders" status="422">{"error": "an order needs items"}</mock-call>
    <webhook flow="shop">{"order": "A-1", "items": []}</webhook>
    <expect-reply status="422">{"error": "an order needs items"}</expect-reply>
    <expect-call url="*/labels" times="0"/>
  </scenario>

  <scenario name="enters a repeated order once">
    <webhook flow="shop">{"order": "A-1", "items": ["tea"]}</webhook>
    <webhook flow="shop">{"order": "A-1", "items": ["tea"]}</webhook>
    <expect-runs count="1"/>
    <expect-call method="POST" url="*/orders" times="1"/>
  </scenario>

  <scenario name="waits out an outage of the carrier">
    <mock-call url="*/labels" status="503" times="2"/>
    <webhook flow="shop">{"order": "A-1", "items": ["tea"]}</webhook>
    <advance by="30s"/>
    <expect-call url="*/labels" times="3"/>
    <expect-run waits_in="pack"/>
  </scenario>

  <scenario name="fails if nobody packs">
    <webhook flow="shop">{"order": "A-1", "items": ["tea"]}</webhook>
    <advance by="2d"/>
    <expect-run status="failed" error="Not packed within two days"/>
  </scenario>
</scenarios>
