// Walks the pages in German, on an engine whose flows are written in German, and looks for English.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { retype } from "./editing.js";
import { signIn, startEngine } from "./harness.js";

const ENGLISH =
  /(?<![\w<(./-])(the|is|are|not|no|of|for|with|and|or|to|has|have|this|that|it|must|cannot|be|by|at|from|yes|run|runs|step|failed|waiting|approved|rejected|missing|timeout)(?![\w>=/-]|\.\w)/i;
/** A flow's text that only looks like a message, a server's answer, and values that one has to type. */
const QUOTED = /Menge is missing|\{"title".*|"\w+"/g;
/** Names that read the same in both languages, or are those of a product or standard. */
const SAME = `queue limit name header status cron parallel worker subflow webhook
  flow details signal token hmac standard stripe slack github shopify parm1 parm2`.split(/\s+/);

const FLOWS = `<definitions>
  <flow name="einkauf">
    <task type="decision" id="teuer"><config><condition>betrag > 9</condition></config><on result="no"><end/></on></task>
    <task type="approval" id="fragen"><config><approvers>nina</approvers><title>Papier</title></config>
      <on result="rejected"/></task>
    <task type="log" id="notiz"><config><message>Menge is missing</message></config></task>
    <task type="set" id="teilen"><config><var name="anteil">{{betrg / 2}}</var></config></task>
  </flow>
  <flow name="warten"><parallel>
    <branch><task type="signal_wait" id="zahlung"><config><signal>bezahlt</signal><korrelation>A1</korrelation>
      <timeout>3d</timeout></config><on result="timeout"/></task></branch>
    <branch><task type="http" id="rufen"><config><url>{{adresse}}</url><retry_on>4xx</retry_on></config><retry attempts="3" delay="1h"/></task></branch>
  </parallel></flow>
</definitions>`;

const MISTAKES = `<flow name="falsch"><task type="slep" id="a"/><task type="sleep" id="b"><config><duration>x</duration>
  <unit>tage</unit></config></task><task type="http" id="b"/><goto task="c"/><foreach in="1 +"><ende/></foreach></flow>`;

/** What a person reads or hears, apart from code and values. */
function textsOnPage() {
  const texts = [];
  for (const element of globalThis.document.querySelectorAll("body *")) {
    if (element.closest("noscript, code, pre, textarea, dl.mono, .summary, [id^=react-flow__]")) continue;
    texts.push(element.getAttribute("title"), element.getAttribute("aria-label"));
    for (const node of element.childNodes) if (node.nodeType === node.TEXT_NODE) texts.push(node.data);
  }
  return texts.filter(Boolean);
}

async function walk(page, engine, look) {
  await engine.api("/v1/runs", { flow: "einkauf", id: "e1", input: { betrag: 10 } });
  await engine.api("/v1/runs", { flow: "warten", id: "w1", input: { adresse: `${engine.url}/hooks/x` } });
  await engine.api("/v1/signals", { name: "bezahlt", correlation: "a1" });
  await page.open("/approvals");
  await look("Papier");
  await page.button("Freigeben").click();
  await page.sees("Freigegeben von");
  await page.open("/runs/e1");
  await page.sees("für nina");
  await look("anteil: Es gibt keine Variable „betrg“; meinten Sie „betrag“?");
  await page.sees("Menge is missing");
  await page.open("/failures");
  await look("Es gibt keine Variable „betrg“");
  await page.open("/runs/w1");
  await page.sees("hat mit 404 geantwortet");
  await look("Beinahe-Treffer");
  await page.open("/runs/keiner");
  await look("Es gibt keinen Lauf „keiner“");
  for (const link of await page.locator(".sidebar > a[title]").all()) {
    await link.click();
    await page.getByRole("heading", { level: 1 }).waitFor();
    await page.locator(".skeleton").first().waitFor({ state: "detached" });
    await look();
  }
  await page.open("/flows/einkauf");
  await page.step("fragen").click();
  await look("Worum sie gebeten werden.");
  await page.getByRole("button", { name: "Schritt hinzufügen" }).first().click();
  await look("Wartet eine Zeit lang");
  await page.keyboard.press("Escape");
  await page.button("XML").click();
  await retype(page, "XML", MISTAKES);
  await look("Es gibt keinen Schritttyp „slep“; meinten Sie „sleep“?");
  await page.button("EN: English").click();
  await page.sees('there is no task type "slep"');
}

export const germanStories = {
  async "shows no English to a German"(english) {
    const engine = await startEngine();
    let page;
    try {
      await engine.api("/v1/definitions", FLOWS);
      page = await signIn(english.context().browser(), engine, { locale: "de-DE" });
      const found = new Set();
      await walk(page, engine, async (awaited) => {
        if (awaited) await page.sees(awaited);
        for (const text of await page.evaluate(textsOnPage))
          if (ENGLISH.test(text.replace(QUOTED, ""))) found.add(text);
      });
      assert.deepEqual([...found, ...page.faults], []);
    } finally {
      await page?.close();
      await engine.stop();
    }
  },

  async "has German for each type, parameter and choice"() {
    const terms = readFileSync(new URL("../src/text/terms.ts", import.meta.url), "utf8");
    const missing = new Set();
    function check(thing) {
      for (const name of [thing.name ?? thing.type, ...(thing.choices ?? [])])
        if (!SAME.includes(name) && !new RegExp(`^  "?${name}"?: \\[`, "m").test(terms)) missing.add(name);
      if (thing.description && !thing.description_wording) missing.add(thing.description);
      for (const inner of [thing.params, thing.attributes, thing.parts]) inner?.forEach(check);
    }
    const engine = await startEngine(); // the shared one has activities of other stories
    try {
      for (const list of ["activities", "triggers", "steps"]) {
        const headers = { Authorization: `Bearer ${engine.token}`, "Accept-Language": "de" };
        (await (await fetch(`${engine.url}/v1/${list}`, { headers })).json()).items.forEach(check);
      }
    } finally {
      await engine.stop();
    }
    assert.deepEqual([...missing], []);
  },
};
