<!-- What the tests of both packages run. -->
<definitions>
  <flow name="job" key="{{key ?? ''}}">
    <task type="worker" id="work"><config><queue>jobs</queue><input>{{job}}</input></config></task>
  </flow>

  <flow name="relay">
    <task type="worker" id="first"><config><queue>a</queue><input>{{n}}</input></config></task>
    <task type="worker" id="second"><config><queue>b</queue><input>{{first_output}}</input></config></task>
    <task type="sleep" id="rest"><config><duration>1209600</duration></config></task>
    <task type="worker" id="third"><config><queue>a</queue><input>{{second_output}}</input></config></task>
  </flow>

  <flow name="errand">
    <task type="signal_wait" id="paid"><config><signal>paid</signal><correlation>7</correlation></config></task>
    <task type="event_wait" id="pinged"><config><event>ping</event><data_var>ping</data_var></config></task>
    <task type="event_wait" id="pinged_again"><config><event>ping</event></config></task>
    <task type="approval" id="ask">
      <config>
        <approvers>ann</approvers>
        <title>May I?</title>
        <field name="limit" type="number"/>
        <files>{{scan ?? null}}</files>
      </config>
      <on result="rejected"><task type="fail" id="refused"><config><message>No</message></config></task></on>
    </task>
  </flow>
</definitions>
