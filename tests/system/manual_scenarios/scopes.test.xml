<scenarios>
  <mock-worker queue="charges">{"id": "ch_1"}</mock-worker>
  <mock-worker queue="refunds"/>
  <scenario name="a withdrawal refunds, and frees the lock">
    <start flow="fulfil">{"customer": "ann", "order": "A-1"}</start>
    <start flow="fulfil">{"customer": "ann", "order": "A-2"}</start>
    <expect-run waits_for_lock="customer-ann"/>
    <signal name="withdrawn" key="A-1"/>
    <expect-work queue="refunds" times="1">{"id": "ch_1"}</expect-work>
    <expect-run waits_in="ship"/>
  </scenario>
  <scenario name="so does a lack of stock">
    <mock-worker queue="shipping" code="out_of_stock"/>
    <start flow="fulfil">{"customer": "ann", "order": "A-1"}</start>
    <expect-undone>charge</expect-undone>
  </scenario>
</scenarios>
