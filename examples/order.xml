<!-- Polls until an order is booked, then waits for the signal that warehouse.xml sends.

       tarry run examples/order.xml order=A-17
       tarry run examples/warehouse.xml order=A-17      (in a second terminal)
-->
<flow name="order" key="{{order}}" description="Sees an order through to its shipment">
  <input name="order" label="Order number" required="true" example="A-17"/>

  <!-- Stands in for asking another system, which says yes the third time. -->
  <task type="set" id="ask">
    <config><var name="polls">{{(polls ?? 0) + 1}}</var></config>
  </task>
  <task type="decision" id="is_booked">
    <config><condition>polls >= 3</condition></config>
    <on result="no">
      <task type="sleep" id="pause" description="before asking again">
        <config><duration>1</duration><unit>seconds</unit></config>
      </task>
      <goto task="ask"/>
    </on>
  </task>

  <task type="signal_wait" id="shipment">
    <config>
      <signal>shipped</signal>
      <correlation>{{order}}</correlation>
      <!-- The warehouse may have been quicker, so a signal that is already stored counts too. -->
      <since_start>false</since_start>
      <timeout>14d</timeout>
      <payload_var>parcel</payload_var>
    </config>
    <on result="timeout">
      <task type="fail" id="overdue">
        <config><message>Order {{order}} was not shipped within 14 days</message></config>
      </task>
    </on>
  </task>
  <task type="log" id="report">
    <config><message>Order {{order}} is on its way: {{parcel}}</message></config>
  </task>
</flow>
