<scenarios clock="2027-01-09T09:00:00Z">
  <scenario name="five working days from Saturday end on Friday">
    <start flow="sign_off"/>
    <advance to="2027-01-15T08:59:00Z"/>
    <expect-run waits_in="sign_off"/>
    <advance by="1m"/>
    <expect-task id="sign_off" result="timeout"/>
  </scenario>
  <scenario name="the office opens on Monday">
    <start flow="opening"/>
    <advance to="2027-01-11T07:59:00Z"/>
    <expect-run waits_in="opening"/>
    <advance by="1m"/>
    <expect-run status="completed"/>
  </scenario>
</scenarios>
