import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { examples } from "./harness.js";

const card = (page) => page.getByRole("complementary");
const fill = (page, label, text) => card(page).getByLabel(label).first().fill(text);
const idsOf = (xml) => [...xml.matchAll(/ id="(\w+)"/g)].map((match) => match[1]).join(" ");

async function add(page, slot, search) {
  await page.button("Add a step").nth(slot).click();
  await page.field("Search for a step").fill(search);
  await page.keyboard.press("Enter");
}

async function xmlOf(page) {
  await page.button("XML").click();
  const text = await page.field("XML").inputValue();
  await page.button("Graph").click();
  return text;
}

async function begin(page, xml) {
  await page.open("/new");
  await page.button("XML").click();
  await page.field("XML").fill(xml);
  await page.button("Graph").click();
}

async function deployAndStart(page) {
  await page.sees("No problems");
  await page.button("Deploy").click();
  await page.button("Start a run").click();
  await page.button("Start").click();
}

export const editorStories = {
  async "builds a polling loop without XML, and watches it run"(page) {
    let state = "open";
    const erp = createServer((_, response) =>
      response.setHeader("Content-Type", "application/json").end(JSON.stringify({ state })),
    );
    await once(erp.listen(0, "127.0.0.1").unref(), "listening");
    await page.getByRole("link", { name: "New flow" }).click();
    await fill(page, "Name", "polling");
    await add(page, 0, "http");
    await page.step("http", "error").waitFor();
    await fill(page, "ID", "ask");
    await fill(page, "URL", `http://127.0.0.1:${erp.address().port}/`);
    await add(page, 1, "decision");
    await fill(page, "Condition", "ask_d");
    await page.getByRole("option", { name: "ask_data" }).waitFor();
    await page.keyboard.press("Enter");
    await page.keyboard.type('.state == "booked"');
    await add(page, 2, "sleep");
    await fill(page, "Duration", "1");
    await page.sees("Deferred:");
    await fill(page, "Description", "after {{ask_s");
    await page.keyboard.press("Enter");
    assert.equal(await page.field("Description").inputValue(), "after {{ask_status}}");
    await add(page, 3, "go to");
    await card(page).getByLabel("Step").selectOption("ask");
    await deployAndStart(page);
    await page.step("sleep", "present").waitFor();
    state = "booked";
    await page.sees("Run completed");
    erp.close();
  },

  async "builds a parallel approval"(page, engine) {
    await page.open("/new");
    await fill(page, "Name", "reviews");
    await add(page, 0, "parallel");
    for (const [slot, approver] of [
      [2, "legal"],
      [1, "finance"],
    ]) {
      await add(page, slot, "approval");
      await fill(page, "Approvers", approver);
    }
    await deployAndStart(page);
    await page.step("approval_2", "present").waitFor();
    const { items } = await engine.api("/v1/approvals?state=requested");
    assert.deepEqual(
      items.map((each) => each.approver),
      ["finance", "legal"],
    );
    for (const { id } of items) await engine.api(`/v1/approvals/${id}`, { decision: "approved" });
    await page.sees("Run completed");
  },

  async "edits a trigger, a loop, a retry, a catch and an activity of the user's"(page, engine) {
    await engine.api(
      "/v1/definitions",
      '<activity type="ticket"><param name="team" required="true"/><script>function onExecute() {}</script></activity>',
    );
    await page.open("/new");
    await page.button("Schedule").click();
    await fill(page, "Cron", "0 6 * * *");
    await add(page, 0, "for each");
    await fill(page, "List", '["a<b"]');
    await add(page, 1, "ticket");
    await fill(page, "Team", "R&D");
    await page.button("Retry").click();
    await page.keyboard.press("Enter");
    await fill(page, "Attempts", "5");
    await page.button("Catch the failure").click();
    await page.locator(".problems[aria-busy=false]").getByText("No problems").waitFor();
    const expected = `<flow name="new_flow">
      <trigger type="schedule"><config><cron>0 6 * * *</cron></config></trigger>
      <foreach id="foreach" in="[&quot;a&lt;b&quot;]">
        <task type="ticket" id="ticket"><config><team>R&amp;D</team></config><retry attempts="5"/><catch/></task>
      </foreach>
    </flow>`;
    const compact = (xml) => xml.replace(/>\s+/g, ">");
    assert.equal(compact(await xmlOf(page)), compact(expected));
  },

  async "builds a scope with a lock, a watch, an undo and two catches"(page) {
    await begin(page, '<flow name="guarded"/>');
    await add(page, 0, "scope");
    await fill(page, "Lock", "one");
    await card(page).getByRole("button", { name: "Watch", exact: true }).click();
    await page.step("scope", "error").waitFor();
    for (let count = 0; count < 2; count++) await page.button("Catch the failure").click();
    await fill(page, "Error code", "none_left");
    await add(page, 3, "compensate");
    await add(page, 2, "signal_wait");
    await fill(page, "Signal", "stop");
    await add(page, 1, "fail");
    await fill(page, "Error code", "none_left");
    await add(page, 1, "log");
    await fill(page, "Message", "reserved");
    await card(page).getByRole("button", { name: "Undo", exact: true }).click();
    await page.locator(".lane-label.undo").waitFor();
    assert.deepEqual(await page.locator(".lane-label").allTextContents(), [
      "Undo",
      "Interrupts",
      "none_left",
      "On failure",
    ]);
    await deployAndStart(page);
    await page.sees("Run completed");
    await page.step("log", "undoing").waitFor();
  },

  async "loses nothing of any example"(page) {
    await page.open("/new");
    for (const name of readdirSync(examples, { recursive: true })
      .filter((each) => each.endsWith(".xml"))
      .sort()) {
      const source = readFileSync(join(examples, name), "utf8");
      const flow = /<flow name="([^"]+)"/.exec(source)?.[1];
      await page.locator("input[type=file]").setInputFiles(join(examples, name));
      if (!flow) {
        await page.sees("There is no flow to draw");
        assert.equal(await xmlOf(page), source, name);
        continue;
      }
      await page.getByRole("heading", { name: flow, exact: true }).waitFor();
      await fill(page, "Name", "renamed");
      assert.equal(await xmlOf(page), source.replace(`<flow name="${flow}"`, '<flow name="renamed"'), name);
    }
  },

  async "moves, copies, renames and deletes steps, with undo"(page) {
    await begin(
      page,
      '<flow name="f">\n  <!-- about a -->\n  <task type="log" id="a"/>\n  <task type="log" id="b"/>\n  <goto task="a"/>\n</flow>',
    );
    await page.step("a").dragTo(page.button("Add a step").nth(2));
    assert.match(await xmlOf(page), /id="b"\/>\n {2}<!-- about a -->\n {2}<task type="log" id="a"/);
    await page.step("a").click();
    for (const key of ["Alt+ArrowUp", "Control+d"]) await page.keyboard.press(key);
    assert.equal(idsOf(await xmlOf(page)), "a a_2 b");
    await page.keyboard.press("Delete");
    assert.equal(idsOf(await xmlOf(page)), "a b");
    await page.keyboard.press("Control+z");
    await page.step("a").click();
    await fill(page, "ID", "first");
    assert.match(await xmlOf(page), /id="first".*id="a_2".*<goto task="first"/s);
  },

  async "shows a step of the type schlafen as a sleep, and keeps its words"(page) {
    const source = (count) =>
      `<flow name="f"><task type="schlafen" id="z"><config><dauer>${count}</dauer></config></task></flow>`;
    await begin(page, source(2));
    await page.step("z").click();
    await page.sees("Deferred:");
    await fill(page, "Duration", "3");
    assert.equal(await xmlOf(page), source(3));
  },

  async "keeps broken XML, and asks before it is left"(page) {
    const broken = '<flow name="f">\n<task></flow>';
    await begin(page, broken);
    await page.sees("There is no flow to draw");
    await page.locator(".problems .error").waitFor();
    const question = page.waitForEvent("dialog").then((dialog) => dialog.dismiss());
    await page.getByRole("link", { name: "Runs" }).click();
    await question;
    assert.equal(await xmlOf(page), broken);
    assert.match(page.url(), /#\/new$/);
  },

  async "edits a flow of 200 steps"(page) {
    const steps = Array.from(
      { length: 200 },
      (_, index) => `<task type="log" id="s${index}"><config><message>m</message></config></task>`,
    );
    await begin(page, `<flow name="long">\n${steps.join("\n")}\n</flow>`);
    await page.step("s0").click();
    await fill(page, "Description", "changed");
    await page.step("s0").getByText("changed").waitFor();
  },
};
