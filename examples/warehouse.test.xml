<scenarios flows="warehouse.xml, order.xml">
  <scenario name="ships before the order is waiting for it">
    <start flow="warehouse">{"order": "A-17"}</start>
    <expect-run waits_in="pack"/>
    <advance by="4s"/>
    <expect-run status="completed"/>

    <start flow="order">{"order": "A-17"}</start>
    <advance by="2s"/>
    <expect-variable name="parcel_data">{"carrier": "post", "tracking": "T-A-17"}</expect-variable>
  </scenario>
</scenarios>
