<!-- A change request that two groups must approve. The first command, from Debian's python3-aiosmtpd, prints the mails.

       /usr/bin/python3 -u -m aiosmtpd -n -l 127.0.0.1:8025 &
       TARRY_SMTP=smtp://127.0.0.1:8025 TARRY_MAIL_FROM=tarry@example.org tarry serve examples/change.xml
       tarry record change C-1 title='New router' owner=olga@example.org state=new      (in a second terminal)
-->
<definitions>
  <event name="change.moved" description="A change is new, or has a new state"/>

  <rule name="announce" table="change" when="insert, update">
    <condition>record.state != (previous.state ?? "")</condition>
    <fire event="change.moved" parm1="{{record.owner}}" parm2="{{record.state}}"/>
  </rule>

  <notification name="tell_owner" event="change.moved">
    <to>{{parm1}}</to>
    <subject>Change {{record_id}} is {{parm2}}: {{record.title}}</subject>
    <body>Your change "{{record.title}}" is {{parm2}}.</body>
  </notification>

  <flow name="change" key="{{record_id}}" description="Asks the network and security groups at once">
    <!-- These are members of the record. -->
    <input name="title" label="Title" required="true" example="New router"/>
    <input name="owner" label="Owner" required="true" example="olga@example.org"/>
    <input name="state" label="State" required="true" example="new"/>
    <trigger type="record">
      <config><table>change</table><cancel_when>record.state == "withdrawn"</cancel_when></config>
    </trigger>

    <!-- An <end/> in one branch closes the requests of the other. -->
    <parallel id="reviews">
      <branch>
        <task type="approval" id="network" description="either of them">
          <config>
            <approvers>nina@example.org, noah@example.org</approvers>
            <title>Network review of {{record_id}}: {{record.title}}</title>
            <timeout>7d</timeout>
            <remind>2d</remind>
          </config>
          <on result="rejected">
            <task type="record" id="network_rejects">
              <config><table>change</table><id>{{record_id}}</id><fields>{"state": "rejected"}</fields></config>
            </task>
            <end/>
          </on>
          <on result="timeout">
            <task type="record" id="network_is_silent">
              <config><table>change</table><id>{{record_id}}</id><fields>{"state": "expired"}</fields></config>
            </task>
            <end/>
          </on>
        </task>
      </branch>
      <branch>
        <task type="approval" id="security" description="both of them">
          <config>
            <approvers>sam@example.org, sue@example.org</approvers>
            <wait_for>all</wait_for>
            <title>Security review of {{record_id}}: {{record.title}}</title>
            <timeout>7d</timeout>
            <remind>2d</remind>
          </config>
          <on result="rejected">
            <task type="record" id="security_rejects">
              <config><table>change</table><id>{{record_id}}</id><fields>{"state": "rejected"}</fields></config>
            </task>
            <end/>
          </on>
          <on result="timeout">
            <task type="record" id="security_is_silent">
              <config><table>change</table><id>{{record_id}}</id><fields>{"state": "expired"}</fields></config>
            </task>
            <end/>
          </on>
        </task>
      </branch>
    </parallel>

    <task type="record" id="approve">
      <config><table>change</table><id>{{record_id}}</id><fields>{"state": "approved"}</fields></config>
    </task>
  </flow>
</definitions>
