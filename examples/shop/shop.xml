<!-- Takes an order by webhook and sees it through an ERP, a carrier and a worker.
     docs/order-example.md shows how to run it against mock.py. -->
<definitions>
  <credential name="erp" type="bearer" secret="ERP" url="{{setting('ERP')}}"/>

  <flow name="shop" key="{{request.data.order}}" description="From the shop's checkout to a packed parcel">
    <trigger type="webhook">
      <config>
        <mode>sync</mode>
        <dedupe>{{request.data.order}}</dedupe>
      </config>
    </trigger>

    <task type="http" id="create" description="Enter the order in the ERP">
      <config>
        <url>{{setting("ERP")}}/orders</url>
        <body>{{request.data}}</body>
        <credential>erp</credential>
        <accept>422</accept>
      </config>
      <retry attempts="3"/>
    </task>
    <task type="decision" id="is_taken">
      <config><condition>create_status != 422</condition></config>
      <on result="no">
        <task type="respond" id="refuse">
          <config><status>422</status><body>{{create_data}}</body></config>
        </task>
        <end/>
      </on>
    </task>
    <!-- From here on nobody is kept waiting, so the run may park. -->
    <task type="respond" id="confirm">
      <config>
        <status>201</status>
        <body>{"number": {{create_data.number}}, "run": "{{run_id()}}"}</body>
      </config>
    </task>

    <task type="http" id="ask" description="Has the ERP booked it?">
      <config>
        <url>{{setting("ERP")}}/orders/{{create_data.number}}</url>
        <credential>erp</credential>
      </config>
      <retry attempts="5" delay="2s" backoff="2"/>
    </task>
    <task type="decision" id="is_booked">
      <config><condition>ask_data.state == "booked"</condition></config>
      <on result="no">
        <task type="set" id="back_off">
          <config><var name="seconds">{{min((seconds ?? 1) * 2, 600)}}</var></config>
        </task>
        <task type="sleep" id="pause" description="before asking again">
          <config><duration>{{seconds}}</duration></config>
        </task>
        <goto task="ask"/>
      </on>
    </task>

    <task type="throttle" id="pace" description="The carrier allows 2 calls in 10 seconds">
      <config><key>carrier</key><limit>2</limit><per>10s</per></config>
    </task>
    <task type="http" id="label" description="Buy a shipping label">
      <config>
        <url>{{setting("CARRIER")}}/labels</url>
        <body>{"reference": {{create_data.number}}}</body>
      </config>
      <retry attempts="5" delay="10s" backoff="2"/>
    </task>

    <task type="worker" id="pack">
      <config>
        <queue>packing</queue>
        <input>{"items": {{request.data.items}}, "tracking": "{{label_data.tracking}}"}</input>
        <timeout>2d</timeout>
      </config>
      <on result="timeout">
        <task type="fail" id="overdue"><config><message>Not packed within two days</message></config></task>
      </on>
    </task>
    <task type="log" id="report">
      <config><message>Packed {{pack_output.packed}} items as {{label_data.tracking}}</message></config>
    </task>
  </flow>
</definitions>
