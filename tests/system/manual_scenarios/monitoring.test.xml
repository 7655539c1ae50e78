<scenarios>
  <scenario name="somebody is told of a late step">
    <start flow="parcel">{"order": "A-17"}</start>
    <advance by="2h"/>
    <expect-mail to="ops@example.org" subject="parcel A-17 is stuck at pack"/>
  </scenario>
</scenarios>
