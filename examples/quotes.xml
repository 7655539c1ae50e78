<!-- Collects quotes from three suppliers, two at a time, under one deadline. One of them fails.

       tarry run examples/quotes.xml
-->
<flow name="quotes" description="Finds the lowest unit price">
  <task type="set" id="prepare">
    <config>
      <var name="suppliers">
        [{"name": "Alder", "total": 120, "units": 10},
         {"name": "Birch", "units": 10},
         {"name": "Cedar", "total": 210, "units": 20}]
      </var>
      <var name="prices">[]</var>
    </config>
  </task>

  <!-- The first branch to end cancels the other. -->
  <parallel id="race" wait="first">
    <branch>
      <foreach id="ask" in="suppliers" as="supplier" parallel="2"
               collect="{'supplier': supplier.name, 'price': price ?? null}" into="quotes">
        <task type="sleep" id="reply" description="reply from {{supplier.name}}">
          <config><duration>300</duration><unit>milliseconds</unit></config>
        </task>
        <!-- "price" is new, so each pass has its own. "prices" existed before, so they share it. -->
        <task type="set" id="unit_price">
          <config>
            <var name="price">{{supplier.total / supplier.units}}</var>
            <var name="prices">{{prices + [price]}}</var>
          </config>
          <catch>
            <task type="log" id="skip">
              <config><message>No quote from {{supplier.name}}</message></config>
            </task>
          </catch>
        </task>
      </foreach>
    </branch>
    <branch>
      <task type="sleep" id="deadline" description="the longest we wait for quotes">
        <config><duration>1</duration><unit>hours</unit></config>
      </task>
    </branch>
  </parallel>

  <task type="set" id="choose">
    <config><var name="best">{{min(prices) ?? null}}</var></config>
  </task>
</flow>
