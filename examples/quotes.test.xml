<scenarios>
  <start flow="quotes"/>

  <scenario name="chooses the lowest price, and skips the supplier without one">
    <advance by="1s"/>
    <expect-run status="completed"/>
    <expect-variable name="quotes">[{"price": 12}, {"supplier": "Birch", "price": null}, {"price": 10.5}]</expect-variable>
    <expect-variable name="best">10.5</expect-variable>
    <expect-task id="deadline" times="0"/>
  </scenario>

  <scenario name="asks two at a time">
    <advance by="300ms"/>
    <expect-task id="reply" times="2"/>
    <expect-run waits_in="reply, deadline"/>
    <expect-variable name="best" absent="true"/>
  </scenario>
</scenarios>
