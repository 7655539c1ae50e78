<!-- tarry test examples/order.test.xml -->
<scenarios flows="order.xml, warehouse.xml">
  <start flow="order">{"order": "A-17"}</start>

  <scenario name="polls until the order is booked">
    <expect-run status="waiting" waits_in="pause"/>
    <advance by="2s"/>
    <expect-task id="is_booked" result="no" times="2"/>
    <expect-run waits_in="shipment"/>
  </scenario>

  <scenario name="takes only its own shipment, also after a restart">
    <advance by="3d"/>
    <restart/>
    <signal name="shipped" key="B-2"/>
    <expect-run waits_in="shipment"/>
    <signal name="shipped" key="A-17">{"tracking": "T-1"}</signal>
    <expect-run status="completed"/>
    <expect-variable name="parcel_data.tracking">T-1</expect-variable>
  </scenario>

  <scenario name="is completed by the warehouse">
    <start flow="warehouse">{"order": "A-17"}</start>
    <advance by="4s"/>
    <expect-run flow="order" status="completed"/>
  </scenario>

  <scenario name="fails after 14 days without a shipment">
    <advance by="14d"/>
    <expect-run status="waiting"/>
    <advance by="2s"/>
    <expect-run status="failed" error="not shipped within 14 days"/>
  </scenario>
</scenarios>
