<!-- Every kind of definition, step and task. The inputs of fuzz_state are runs of it, so keep its ids. -->
<definitions>
  <flow name="everything" key="{{order}}">
    <parallel id="all" description="{{n}} of them">
      <branch>
        <foreach id="each" in="[1, 2, 3]" as="i" parallel="2" collect="i * r" into="got">
          <foreach id="inner" in="[i]">
            <task type="signal_wait" id="wait">
              <config>
                <signal>s</signal><korrelation>{{item}}</korrelation><timeout>{{n}}s</timeout>
                <consume>{{b}}</consume><ab_start>run</ab_start><payload_var>s</payload_var>
              </config>
            </task>
          </foreach>
        </foreach>
      </branch>
      <branch>
        <task type="http" id="call">
          <config><url>{{setting("ERP")}}/{{n}}</url><header name="a">{{n}}</header><body>[{{r}}]</body>
            <credential>erp</credential></config>
          <retry attempts="2" backoff="1,5"/>
          <catch><task type="log" id="note"><config><message>{{call_error}}</message></config></task></catch>
        </task>
        <task type="subflow" id="inline"><config><flow>nap</flow><input>{"n": {{n}}}</input></config>
          <retry attempts="2"/></task>
        <task type="subflow" id="child"><config><flow>nap</flow><mode>{{"child"}}</mode></config></task>
      </branch>
      <branch>
        <parallel id="race" wait="first">
          <branch><task type="event_wait" id="hear"><config><event>e</event></config></task></branch>
          <branch><task type="condition_wait" id="until"><config><condition>not b</condition></config></task></branch>
          <branch>
            <task type="approval" id="ask">
              <config><approvers>ann, bob</approvers><wait_for>all</wait_for><remind>{{n}}d</remind>
                <timeout>9d</timeout></config>
              <on result="rejected, timeout"><end/></on>
            </task>
          </branch>
        </parallel>
        <task type="ticket" id="own"><config><team>{{order}}</team></config></task>
      </branch>
      <catch><task type="fail" id="give_up"><config><message>{{all_error}}</message></config></task></catch>
    </parallel>
    <task type="throttle" id="pace"><config><key>k</key><limit>{{n}}</limit><per>{{n}}s</per></config></task>
    <task type="worker" id="work"><config><queue>q{{n}}</queue><input>{{l}}</input></config></task>
    <task type="email" id="mail"><config><to>a{{n}}@example.org</to></config></task>
    <task type="record" id="write"><config><table>t</table><id>{{n}}</id><fields>{{o}}</fields></config></task>
    <task type="signal_fire" id="fire"><config><signal>s</signal></config></task>
    <task type="event_fire" id="tell"><config><event>e</event></config></task>
    <task type="platform_event" id="announce"><config><event>done</event></config></task>
    <task type="respond" id="answer"/>
    <task type="set" id="count"><config><var name="n">{{n + 1}}</var></config></task>
    <task type="decision" id="again"><config><condition>n &lt; 9</condition></config>
      <on result="yes"><goto task="all"/></on></task>
    <on-cancel><task type="script" id="undo"><config><source>require("tools");</source></config></task></on-cancel>
  </flow>
  <flow name="nap">
    <task type="sleep" id="doze" description="d"><config><duration>{{n}}</duration><unit>ms</unit></config>
      <retry attempts="2"/></task>
  </flow>
  <activity type="ticket">
    <param name="team" required="true"/><param name="size" type="number" default="1"/><result name="solved"/>
    <script>function onExecute() {} function onCancel() {}</script>
  </activity>
  <include name="tools">exports.x = 1;</include>
  <credential name="erp" type="bearer" secret="ERP" url="{{setting('ERP')}}"/>
  <event name="done"/>
  <rule name="r" table="t" when="insert"><condition>true</condition><fire event="done" parm1="{{record_id}}"/></rule>
  <notification name="n" event="done"><url>https://erp.example/</url></notification>
</definitions>
