<scenarios>
  <scenario name="Stripe's repeat starts nothing">
    <webhook flow="payment">{"id": "evt_1", "type": "charge.succeeded"}</webhook>
    <webhook flow="payment">{"id": "evt_1", "type": "charge.succeeded"}</webhook>
    <expect-reply status="202"/>
    <expect-runs flow="payment" status="completed" count="1"/>
  </scenario>
  <scenario name="a week has five nights">
    <advance by="7d"/>
    <expect-runs flow="nightly" count="5"/>
  </scenario>
</scenarios>
