<scenarios>
  <record table="change" id="C-1">{"title": "New router", "owner": "olga@example.org", "state": "new"}</record>

  <scenario name="needs one of the network group and both of security">
    <expect-mail subject="Approval needed: *" times="4"/>
    <decide approver="nina@example.org" decision="approved"/>
    <decide approver="sam@example.org" decision="approved"/>
    <expect-run waits_in="security"/>
    <decide approver="sue@example.org" decision="approved"/>
    <expect-record table="change" id="C-1">{"state": "approved"}</expect-record>
    <expect-mail to="olga@example.org" subject="Change C-1 is approved: New router"/>
  </scenario>

  <scenario name="ends at the first rejection">
    <decide approver="noah@example.org" decision="rejected">Wrong model</decide>
    <expect-run status="completed"/>
    <expect-variable name="network_decisions[0].comment">Wrong model</expect-variable>
    <expect-mail to="olga@example.org">is rejected</expect-mail>
  </scenario>

  <scenario name="reminds every two days, and expires after seven">
    <decide approver="sam@example.org" decision="approved"/>
    <advance by="7d"/>
    <expect-mail to="sue@example.org" subject="Reminder: *" times="3"/>
    <expect-mail to="sam@example.org" subject="Reminder: *" times="0"/>
    <expect-record table="change" id="C-1">{"state": "expired"}</expect-record>
  </scenario>

  <scenario name="is cancelled when the change is withdrawn">
    <record table="change" id="C-1">{"state": "withdrawn"}</record>
    <expect-run status="cancelled"/>
  </scenario>
</scenarios>
