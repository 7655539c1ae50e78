<!-- Each night, takes a supplier's price list into the shop. To run it at once:

       examples/prices/mock.py &
       export TARRY_SETTING_SUPPLIER=http://127.0.0.1:7422/supplier TARRY_SETTING_SHOP=http://127.0.0.1:7422/shop
       tarry run examples/prices/prices.xml
       curl 127.0.0.1:7422/shop/prices
-->
<flow name="prices" description="Imports the supplier's prices">
  <!-- While an import is under way, or has failed and is not yet retried or cancelled, no other begins. -->
  <trigger type="schedule">
    <config>
      <cron>30 1 * * *</cron>
      <timezone>Europe/Berlin</timezone>
      <overlap>skip</overlap>
    </config>
  </trigger>

  <task type="http" id="fetch" description="Fetch the price list">
    <config>
      <url>{{setting("SUPPLIER")}}/preise.csv</url>
      <response>file</response>
    </config>
    <retry attempts="4" delay="10m"/>
  </task>

  <!-- All rows are read before any is sent, so a list with a mistake changes no price. -->
  <task type="set" id="read" description="Take the articles that have a price">
    <config>
      <var name="articles">
        {{[{"sku": row.Nr, "name": row.Name, "price": parse_number(row.Preis, "de")}
           for row in from_csv(fetch_file, {"columns": ["Nr", "Name", "Preis"]})
           if row.Preis != ""]}}
      </var>
    </config>
  </task>

  <foreach id="send" in="chunks(articles, number(setting('BATCH') ?? 500))" as="batch">
    <task type="http" id="post" description="Send {{size(batch)}} prices to the shop">
      <config>
        <url>{{setting("SHOP")}}/prices</url>
        <body>{"articles": {{batch}}}</body>
      </config>
      <retry attempts="5" delay="1m" backoff="2"/>
    </task>
  </foreach>

  <task type="log" id="report">
    <config><message>Imported {{size(articles)}} prices</message></config>
  </task>
</flow>
