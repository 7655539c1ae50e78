<scenarios clock="2027-03-01T09:00:00Z">
  <scenario name="needs only a buyer, who must name the cost centre">
    <start flow="purchase">{"item": "Chair", "amount": 300, "requester": "rita@example.org"}</start>
    <expect-mail to="buyers@example.org">until 2027-03-04 10:00 CET</expect-mail>
    <decide approver="group:buyers" by="ben@example.org" decision="approved" refused="cost_centre must be filled in"/>
    <decide approver="group:buyers" by="ben@example.org" decision="approved" fields='{"cost_centre": "4200"}'/>
    <expect-variable name="outcome">ordered on 4200</expect-variable>
    <expect-variable name="booking_decisions[0].decided_by">ben@example.org</expect-variable>
  </scenario>

  <scenario name="keeps a buyer from approving their own purchase">
    <start flow="purchase">{"item": "Chair", "amount": 300, "requester": "Ben &lt;Ben@example.org&gt;"}</start>
    <decide approver="group:buyers" by="ben@example.org" decision="approved" refused="excludes"/>
    <decide approver="group:buyers" by="bea@example.org" decision="rejected">We have enough</decide>
    <expect-variable name="outcome">declined</expect-variable>
  </scenario>

  <scenario name="goes to the manager's deputy while she is away">
    <person name="maria@example.org" deputy="dirk@example.org" until="2027-03-12"/>
    <person name="dirk@example.org" language="de"/>
    <start flow="purchase">{"item": "Laptop", "amount": 2400, "requester": "rita@example.org"}</start>
    <decide approver="group:buyers" by="ben@example.org" decision="approved" fields='{"cost_centre": "4100"}'/>
    <expect-mail to="dirk@example.org" subject="Freigabe erbeten: *">Vertretung von maria@example.org</expect-mail>
    <decide approver="maria@example.org" by="dirk@example.org" decision="approved"/>
    <expect-variable name="outcome">ordered on 4100</expect-variable>
  </scenario>

  <scenario name="escalates after three working days, and gives up after three more">
    <start flow="purchase">{"item": "Chair", "amount": 300, "requester": "rita@example.org"}</start>
    <advance by="3d"/>
    <expect-mail to="head.of.purchasing@example.org" subject="Approval needed: *"/>
    <reassign approver="head.of.purchasing@example.org" to="bea@example.org"/>
    <expect-mail to="bea@example.org">first went to head.of.purchasing@example.org</expect-mail>
    <advance by="4d"/>
    <expect-run waits_in="booking"/>
    <advance by="1d"/>
    <expect-variable name="outcome">declined</expect-variable>
  </scenario>

  <scenario name="needs two of the board in person above 50,000">
    <person name="cfo@example.org" deputy="dirk@example.org" until="2027-03-12"/>
    <start flow="purchase">{"item": "Servers", "amount": 80000, "requester": "rita@example.org"}</start>
    <decide approver="group:buyers" by="ben@example.org" decision="approved" fields='{"cost_centre": "4100"}'/>
    <decide approver="maria@example.org" decision="approved"/>
    <decide approver="cfo@example.org" by="dirk@example.org" decision="approved" refused="decides only"/>
    <decide approver="ceo@example.org" decision="approved"/>
    <expect-run waits_in="board"/>
    <decide approver="coo@example.org" decision="approved"/>
    <expect-variable name="outcome">ordered on 4100</expect-variable>
  </scenario>
</scenarios>
