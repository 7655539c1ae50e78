<!-- Orders a parcel label from a carrier's SOAP service, and mails the PDF to the warehouse.
     The second command, from Debian's python3-aiosmtpd, prints the mail.

       examples/label/mock.py &
       /usr/bin/python3 -u -m aiosmtpd -n -l 127.0.0.1:8025 &
       export TARRY_SETTING_CARRIER=http://127.0.0.1:7422 TARRY_SECRET_CARRIER='open&sesame'
       export TARRY_SMTP=smtp://127.0.0.1:8025 TARRY_MAIL_FROM=shop@example.org
       tarry run examples/label/label.xml order=A-1 name='Müller & Söhne' postcode=10115
-->
<definitions>
  <credential name="carrier" type="body" secret="CARRIER" url="{{setting('CARRIER')}}"/>

  <flow name="label" key="{{order}}" description="From an address to a label in the warehouse's inbox">
    <task type="http" id="ship" description="Ask the carrier for a label">
      <config>
        <url>{{setting("CARRIER")}}/shipping</url>
        <header name="Content-Type">text/xml; charset=utf-8</header>
        <header name="SOAPAction">"urn:carrier:CreateLabel"</header>
        <xml><![CDATA[
          <soap:Envelope xmlns:soap="http://schemas.xmlsoap.org/soap/envelope/">
            <soap:Header>
              <Security xmlns="http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-wssecurity-secext-1.0.xsd">
                <UsernameToken><Username>shop</Username><Password>{{secret()}}</Password></UsernameToken>
              </Security>
            </soap:Header>
            <soap:Body>
              <CreateLabel xmlns="urn:carrier" reference="{{order}}">
                <Name>{{name}}</Name>
                <Postcode>{{postcode}}</Postcode>
              </CreateLabel>
            </soap:Body>
          </soap:Envelope>
        ]]></xml>
        <credential>carrier</credential>
        <!-- A SOAP fault comes with the status 500, and would only come again. -->
        <accept>500</accept>
      </config>
      <retry attempts="3" delay="10s"/>
    </task>
    <task type="set" id="read">
      <config><var name="answer">{{from_xml(ship_body).Envelope.Body}}</var></config>
    </task>
    <task type="decision" id="is_fault">
      <config><condition>ship_status == 500</condition></config>
      <on result="yes">
        <task type="fail" id="refused">
          <config><message>The carrier refuses {{order}}: {{answer.Fault.faultstring}}</message></config>
        </task>
      </on>
    </task>
    <task type="email" id="send" description="Mail the label">
      <config>
        <to>warehouse@example.org</to>
        <cc>sales@example.org</cc>
        <subject>Label {{answer.Label.Tracking}} for {{order}}</subject>
        <body>Please pack {{order}} for {{name}}.</body>
        <html><![CDATA[<p>Please pack <b>{{order}}</b> for {{name}}.</p>]]></html>
        <attach>{{file_from_base64(answer.Label.Pdf, "label.pdf")}}</attach>
      </config>
    </task>
  </flow>
</definitions>
