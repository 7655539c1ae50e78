<!-- Packs an order, then sends the signal that order.xml waits for.

       tarry run examples/warehouse.xml order=A-17
-->
<flow name="warehouse" key="{{order}}" description="Packs and ships an order">
  <input name="order" label="Order number" required="true" example="A-17"/>

  <task type="sleep" id="pack" description="while the parcel is packed">
    <config><duration>4</duration><unit>seconds</unit></config>
  </task>
  <task type="signal_fire" id="ship">
    <config>
      <signal>shipped</signal>
      <correlation>{{order}}</correlation>
      <payload>{"carrier": "post", "tracking": "T-{{order}}"}</payload>
    </config>
  </task>
</flow>
