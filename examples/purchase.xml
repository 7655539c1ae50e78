<!-- A purchase, with more approvers the more it costs.

       tarry run examples/purchase.xml item=Laptop amount=2400 requester=rita@example.org
       tarry approvals                              (in a second terminal)
       tarry approve REQUEST cost_centre=4100
-->
<definitions>
  <calendar name="purchasing" timezone="Europe/Berlin" days="mon-fri" hours="08:00-17:00"/>

  <flow name="purchase" key="{{item}}" description="Buyers book it; a manager and the board approve what is dear">
    <task type="approval" id="booking" description="any buyer but the requester">
      <config>
        <approvers>{{escalated_to ?? "group:buyers &lt;buyers@example.org&gt;"}}</approvers>
        <exclude>{{requester}}</exclude>
        <title>Book {{item}} for {{amount}} EUR</title>
        <details>{{requester}} asks for it.</details>
        <files>{{quote ?? null}}</files>
        <field name="cost_centre" label="Cost centre" required="true"
               choices='{"4100": "4100 IT", "4200": "4200 Facilities", "4300": "4300 Sales"}'/>
        <field name="deliver_by" label="Deliver by" type="date"/>
        <timeout>3d</timeout>
        <remind>1d</remind>
        <calendar>purchasing</calendar>
      </config>
      <on result="rejected">
        <goto task="decline"/>
      </on>
      <on result="timeout">
        <task type="decision" id="has_been_escalated">
          <config><condition>(escalated_to ?? null) != null</condition></config>
          <on result="yes">
            <goto task="decline"/>
          </on>
        </task>
        <task type="set" id="escalate">
          <config><var name="escalated_to">head.of.purchasing@example.org</var></config>
        </task>
        <goto task="booking"/>
      </on>
    </task>

    <task type="decision" id="over_1000">
      <config><condition>amount > 1000</condition></config>
      <on result="yes">
        <task type="approval" id="manager" description="or their deputy">
          <config>
            <approvers>maria@example.org</approvers>
            <exclude>{{requester}}</exclude>
            <title>Approve {{item}} for {{amount}} EUR</title>
            <details>{{requester}} asks for it, on cost centre {{booking_fields.cost_centre}}.</details>
            <files>{{quote ?? null}}</files>
            <timeout>5d</timeout>
            <calendar>purchasing</calendar>
          </config>
          <on result="rejected, timeout">
            <goto task="decline"/>
          </on>
        </task>
      </on>
    </task>

    <task type="decision" id="over_50000">
      <config><condition>amount > 50000</condition></config>
      <on result="yes">
        <task type="approval" id="board" description="two of three, in person">
          <config>
            <approvers>ceo@example.org, cfo@example.org, coo@example.org</approvers>
            <wait_for>2</wait_for>
            <on_behalf>false</on_behalf>
            <exclude>{{requester}}</exclude>
            <title>Board approval of {{item}} for {{amount}} EUR</title>
            <files>{{quote ?? null}}</files>
            <timezone>Europe/Berlin</timezone>
          </config>
          <on result="rejected">
            <goto task="decline"/>
          </on>
        </task>
      </on>
    </task>

    <task type="set" id="order">
      <config><var name="outcome">ordered on {{booking_fields.cost_centre}}</var></config>
    </task>
    <end/>

    <task type="set" id="decline">
      <config><var name="outcome">declined</var></config>
    </task>
  </flow>
</definitions>
