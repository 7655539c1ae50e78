<!-- The frozen stores beside this file have these, processes.bpmn, and the definitions of format 1. Each flow notes in `got`
     how its wait has ended. -->
<definitions>
  <calendar name="office" timezone="Europe/Berlin" hours="09:00-17:00"><holiday date="01-01"/></calendar>

  <flow name="watched" key="Größe" search="customer" warn_after="1d">
    <scope id="all">
      <task type="event_wait" id="hear"><config><event>never</event></config></task>
      <watch interrupt="false" repeat="true">
        <task type="signal_wait" id="poke"><config><signal>poke</signal><payload_var>poked</payload_var></config></task>
        <task type="signal_wait" id="round"><config><signal>on</signal></config></task>
        <task type="set" id="count"><config><var name="pokes">{{pokes + [poked]}}</var></config></task>
      </watch>
      <watch>
        <task type="sleep" id="late" description="Two working hours"><config><duration>2</duration><unit>hours</unit><calendar>office</calendar></config></task>
        <task type="set" id="note"><config><var name="got">{{[sort(pokes), now()]}}</var></config></task>
      </watch>
    </scope>
  </flow>
  <flow name="shielded">
    <task type="worker" id="charge">
      <config><queue>charges</queue><max_lapses>3</max_lapses></config>
      <undo><task type="set" id="refund"><config><var name="got">{{charge_output}}</var></config></task></undo>
    </task>
  </flow>
  <flow name="undoing">
    <foreach in="[1, 2, 3]">
      <task type="set" id="book">
        <config><var name="booked">{{item}}</var></config>
        <undo>
          <task type="signal_wait" id="confirm"><config><signal>undone</signal></config></task>
          <task type="record" id="free"><config><table>freed</table><id>{{item}}</id><fields>{"size": {{size(large)}}}</fields></config></task>
        </undo>
      </task>
    </foreach>
    <task type="set" id="shrink"><config><var name="large">small</var></config></task>
    <compensate/>
    <task type="set" id="note"><config><var name="got">{{large}}</var></config></task>
  </flow>
  <flow name="locking">
    <scope id="turn" lock="till" release_on_failure="true">
      <task type="set" id="divide"><config><var name="share">{{1 / n}}</var></config></task>
      <task type="signal_wait" id="hold"><config><signal>next</signal><since_start>false</since_start><payload_var>got</payload_var></config></task>
    </scope>
  </flow>
  <flow name="filing">
    <task type="record" id="keep"><config><table>scan</table><id>1</id><fields>{"file": {{to_file("in a record", "r.txt")}}}</fields></config></task>
    <task type="signal_wait" id="hold"><config><signal>on</signal></config></task>
    <task type="signal_wait" id="take"><config><signal>scan</signal><since_start>false</since_start><payload_var>sent</payload_var></config></task>
    <task type="set" id="note"><config><var name="got">{{[size(file_text(own)), file_text(sent_data)]}}</var></config></task>
  </flow>
  <flow name="growing">
    <task type="set" id="add"><config><var name="rows">{{rows + [large]}}</var></config></task>
    <task type="signal_wait" id="rest"><config><signal>grow</signal></config></task>
    <task type="decision" id="more"><config><condition>5 > size(rows)</condition></config><on result="yes"><goto task="add"/></on></task>
    <task type="set" id="note"><config><var name="got">{{[size(row) for row in rows]}}</var></config></task>
  </flow>
  <flow name="lending">
    <task type="worker" id="work"><config><queue>loans</queue><input>{"kept": {{kept}}, "replaced": {{replaced}}}</input></config></task>
    <task type="set" id="note"><config><var name="got">{{work_output}}</var></config></task>
  </flow>
  <flow name="session">
    <task type="http" id="enter"><config><url>http://erp.invalid/cookie</url><session>s</session></config></task>
    <task type="signal_wait" id="hold"><config><signal>on</signal><since_start>true</since_start></config></task>
    <task type="http" id="ask"><config><url>http://erp.invalid/cookie</url><session>s</session></config></task>
    <task type="set" id="note"><config><var name="got">{{ask_data}}</var></config></task>
  </flow>
  <flow name="form">
    <task type="approval" id="ask">
      <config><approvers>dora</approvers><files>{{own}}</files><exclude>rita</exclude><field name="centre" required="true" choices="41, 42"/></config>
      <on result="rejected"><end/></on>
    </task>
    <task type="set" id="note">
      <config><var name="got">{{[ask_fields.centre, ask_decisions[0].handed_to, ask_decisions[0].decided_by]}}</var></config>
    </task>
  </flow>
  <flow name="queued">
    <trigger type="schedule"><config><cron>58,59 23 31 12 *</cron><overlap>queue</overlap></config></trigger>
    <task type="signal_wait" id="hold"><config><signal>on</signal></config></task>
    <task type="set" id="note"><config><var name="got">{{scheduled_at}}</var></config></task>
  </flow>
  <flow name="swarm"><task type="event_wait" id="hear"><config><event>never</event></config></task></flow>
</definitions>
