<!-- The definitions in the frozen stores beside this file. Each flow notes in `got` how its wait has ended. -->
<definitions>
  <credential name="erp" type="bearer" url="http://erp.invalid/" secret="ERP"/>
  <include name="words">exports.shout = function (text) { return text.toUpperCase(); };</include>
  <event name="order.large"/>
  <rule name="large" table="order" when="insert">
    <condition>record.total > 1000</condition>
    <fire event="order.large" parm1="{{record.owner}}"/>
  </rule>
  <notification name="tell" event="order.large"><url>http://erp.invalid/busy</url></notification>
  <activity type="ticket">
    <param name="team" required="true"/>
    <result name="solved"/>
    <script>
      function onExecute() {
        activity.scratchpad.ticks = 0;
        workflow.registerForEvent("solved");
        activity.setTimer("1h");
        activity.state = "waiting";
      }
      function onTimer() { activity.scratchpad.ticks++; }
      function onSolved(event) {
        vars.got = [activity.config.team, activity.scratchpad.ticks, event.data];
        activity.result = "solved";
        activity.state = "finished";
      }
    </script>
  </activity>

  <flow name="sleep">
    <task type="sleep" id="nap" description="A day"><config><duration>1</duration><unit>days</unit></config></task>
    <task type="set" id="note"><config><var name="got">{{now()}}</var></config></task>
  </flow>
  <flow name="blink">
    <task type="sleep" id="nap" description="In process"><config><duration>500</duration><unit>milliseconds</unit></config></task>
    <task type="set" id="note"><config><var name="got">{{now()}}</var></config></task>
  </flow>
  <flow name="inline">
    <task type="subflow" id="call"><config><flow>blink</flow></config></task>
    <task type="set" id="note"><config><var name="got">{{call_output.got}}</var></config></task>
  </flow>
  <flow name="signal" key="{{case}}">
    <task type="signal_wait" id="hold">
      <config><signal>go</signal><correlation>{{case}}</correlation><timeout>2d</timeout><payload_var>got</payload_var></config>
      <on result="timeout"><task type="set" id="late"><config><var name="got">{{now()}}</var></config></task></on>
    </task>
  </flow>
  <flow name="child">
    <task type="subflow" id="call"><config><flow>signal</flow><mode>child</mode><input>{"case": "child"}</input></config></task>
    <task type="set" id="note"><config><var name="got">{{call_output.got}}</var></config></task>
  </flow>
  <flow name="observer">
    <task type="signal_wait" id="look">
      <config><signal>news</signal><since_start>false</since_start><consume>false</consume><payload_var>item</payload_var></config>
    </task>
    <task type="set" id="note"><config><var name="got">{{(got ?? []) + [item]}}</var></config></task>
    <task type="decision" id="more"><config><condition>2 > size(got)</condition></config><on result="yes"><goto task="look"/></on></task>
  </flow>
  <flow name="crowd">
    <foreach in="items" parallel="100" collect="heard" into="all">
      <task type="signal_wait" id="hold"><config><signal>all</signal><payload_var>heard</payload_var></config></task>
    </foreach>
    <task type="set" id="note"><config><var name="got">{{join(all, "")}}</var></config></task>
  </flow>
  <flow name="batches">
    <foreach in="items" parallel="2" collect="work_output" into="got">
      <task type="worker" id="work"><config><queue>batches</queue><input>{{item}}</input></config></task>
    </foreach>
  </flow>
  <flow name="race">
    <parallel wait="first">
      <branch><task type="event_wait" id="hear"><config><event>ping</event><data_var>got</data_var></config></task></branch>
      <branch><task type="condition_wait" id="see"><config><condition>got ?? false</condition></config></task></branch>
    </parallel>
  </flow>
  <flow name="ticket"><task type="ticket" id="open"><config><team>{{team}}</team></config></task></flow>
  <flow name="approval">
    <task type="approval" id="ask">
      <config><approvers>ann, bob@example.org</approvers><wait_for>all</wait_for><timeout>9d</timeout><remind>1d</remind></config>
      <on result="rejected, timeout"><end/></on>
    </task>
    <task type="set" id="note"><config><var name="got">{{[ask_decisions[0].comment, ask_decisions[1].approver]}}</var></config></task>
  </flow>
  <flow name="throttle">
    <task type="throttle" id="gate"><config><key>erp</key><limit>1</limit><per>1h</per></config></task>
    <task type="set" id="note"><config><var name="got">{{now()}}</var></config></task>
  </flow>
  <flow name="call">
    <task type="http" id="ask">
      <config><url>http://erp.invalid/{{path}}</url><credential>erp</credential><body>{"n": 1}</body></config>
      <retry attempts="2" delay="1h"/>
    </task>
    <task type="set" id="note"><config><var name="got">{{ask_data}}</var></config></task>
  </flow>
  <flow name="mail">
    <task type="email" id="send"><config><to>cy@example.org</to><subject>Grüße</subject><body>Frozen</body></config></task>
    <task type="set" id="note"><config><var name="got">sent</var></config></task>
  </flow>
  <flow name="script">
    <task type="script" id="work"><config><source>vars.got = require("words").shout(vars.word) + vars.large.length</source></config></task>
  </flow>
  <flow name="failing">
    <parallel>
      <branch><task type="signal_wait" id="hold"><config><signal>go</signal><correlation>failed</correlation><payload_var>got</payload_var></config></task></branch>
      <branch><task type="set" id="divide"><config><var name="share">{{1 / n}}</var></config></task></branch>
    </parallel>
  </flow>
  <flow name="cancelling">
    <task type="event_wait" id="hear"><config><event>never</event></config></task>
    <on-cancel>
      <task type="http" id="undo"><config><url>http://erp.invalid/silent</url></config></task>
      <task type="set" id="note"><config><var name="got">{{undo_data}}</var></config></task>
    </on-cancel>
  </flow>
  <flow name="order">
    <trigger type="record"><config><table>order</table></config></trigger>
    <task type="condition_wait" id="see"><config><condition>record.paid ?? false</condition></config></task>
    <task type="set" id="note"><config><var name="got">{{record.total}}</var></config></task>
  </flow>
  <flow name="hook">
    <trigger type="webhook"><config><mode>sync</mode><auth>none</auth><timeout>10ms</timeout></config></trigger>
    <task type="http" id="ask"><config><url>http://erp.invalid/silent</url></config></task>
    <task type="respond" id="answer"><config><body>{{request.query.q}}</body></config></task>
    <task type="set" id="note"><config><var name="got">{{request.query.q}}</var></config></task>
  </flow>
  <flow name="weekly">
    <trigger type="schedule"><config><cron>0 6 * * 3</cron><timezone>Europe/Berlin</timezone></config></trigger>
    <task type="set" id="note"><config><var name="got">{{scheduled_at}}</var></config></task>
  </flow>
  <flow name="summoned">
    <trigger type="signal"><config><signal>summon</signal></config></trigger>
    <task type="set" id="note"><config><var name="got">{{payload}}</var></config></task>
  </flow>
</definitions>
