<scenarios>
  <scenario name="the customer is thanked">
    <start flow="thank">{"customer": "ann@example.org", "order": "A-17"}</start>
    <expect-mail to="ann@example.org" subject="Your order A-17">Thank you!</expect-mail>
  </scenario>
</scenarios>
