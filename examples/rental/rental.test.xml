<scenarios>
  <mock-worker queue="reserve">{"machine": "EX-12"}</mock-worker>
  <mock-worker queue="take-deposit">{"payment": "P-1"}</mock-worker>
  <mock-worker queue="release"/>
  <mock-worker queue="refund"/>

  <scenario name="rents out a machine that is collected in time">
    <start flow="rental">{"businessKey": "R-1", "days": 5, "rate": 90}</start>
    <expect-work queue="take-deposit">{"machine": "EX-12", "amount": 450}</expect-work>
    <expect-run waits_in="collected, not_collected"/>
    <advance by="2d"/>
    <signal name="collected" key="R-1">{"driver": "Kim"}</signal>
    <expect-task id="rented_out"/>
    <expect-variable name="driver">Kim</expect-variable>
    <expect-run status="completed"/>
    <expect-undone/>
  </scenario>

  <scenario name="asks sales for the rate of a long rental">
    <start flow="rental">{"businessKey": "R-2", "days": 60, "rate": 90}</start>
    <expect-task id="is_long" result="long"/>
    <expect-run waits_in="agree_rate"/>
    <complete task="agree_rate" by="ann" fields='{"rate": 70}'/>
    <expect-work queue="take-deposit">{"amount": 350}</expect-work>
  </scenario>

  <scenario name="undoes the booking if nobody comes, even across a restart">
    <start flow="rental">{"businessKey": "R-3", "days": 5, "rate": 90}</start>
    <signal name="collected" key="R-4"/>
    <restart after="3d"/>
    <expect-undone>take_deposit, reserve</expect-undone>
    <expect-work queue="refund">{"payment": "P-1"}</expect-work>
    <expect-task id="called_off"/>
    <expect-run status="completed"/>
  </scenario>

  <scenario name="releases the machine if the card is declined">
    <mock-worker queue="take-deposit" code="declined"/>
    <start flow="rental">{"businessKey": "R-5", "days": 5, "rate": 90}</start>
    <expect-task id="declined"/>
    <expect-undone>reserve</expect-undone>
    <expect-work queue="refund" times="0"/>
    <expect-run status="completed"/>
  </scenario>

  <scenario name="waits for an operator if the bank is down">
    <mock-worker queue="take-deposit" error="the bank does not answer" times="1"/>
    <start flow="rental">{"businessKey": "R-6", "days": 5, "rate": 90}</start>
    <expect-run status="failed" error="the bank does not answer"/>
    <retry/>
    <expect-run waits_in="collected, not_collected"/>
  </scenario>
</scenarios>
