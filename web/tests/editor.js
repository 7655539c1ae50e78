import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { add, begin, card, fill, log, slots, xmlOf, retype } from "./editing.js";
import { signIn, startEngine } from "./harness.js";

const idsOf = (xml) => [...xml.matchAll(/ id="(\w+)"/g)].map((match) => match[1]).join(" ");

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

  async "moves, copies, renames and deletes steps, with undo"(page) {
    await begin(
      page,
      '<flow name="f">\n  <!-- about a -->\n  <task type="log" id="a"/>\n  <task type="log" id="b"/>\n  <goto task="a"/>\n</flow>',
    );
    await page.step("a").dragTo(slots(page).nth(2));
    assert.match(await xmlOf(page), /id="b"\/>\n {2}<!-- about a -->\n {2}<task type="log" id="a"/);
    await page.step("a").click();
    for (const key of ["Alt+ArrowUp", "Control+d"]) await page.keyboard.press(key);
    assert.equal(idsOf(await xmlOf(page)), "a a_2 b");
    await page.step("a_2").press("Delete");
    assert.equal(idsOf(await xmlOf(page)), "a b");
    await page.keyboard.press("Control+z");
    await page.step("a").click();
    await fill(page, "ID", "first");
    await page.keyboard.press("Enter");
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
    await page.button("Graph").click();
    await page.step("z").click();
    await page.field("Unit").selectOption("milliseconds");
    await page.sees("In process:");
    await fill(page, "Calendar", "office");
    await page.sees("Deferred:");
  },

  async "draws what the engine reads, in any letter case and with prefixes"(page) {
    const source = (count, more = "") =>
      `<t:Flow xmlns:t="urn:x" NAME="loud">\n  <t:Task Type="SLEEP" ID=" nap " description="d"><t:Config><t:Duration>${count}</t:Duration></t:Config></t:Task>${more}\n</t:Flow>`;
    await begin(page, source(2));
    await page.getByRole("heading", { name: "loud" }).waitFor();
    await page.step("nap").getByText("2 seconds").click();
    await fill(page, "Duration", "3");
    await add(page, 1, "end");
    await page.sees("No problems");
    assert.equal(await xmlOf(page), source(3, "\n  <t:end/>"));
  },

  async "deletes a step by key only while its box has the focus"(page) {
    await begin(page, `<flow name="f">${log("a")}${log("b", "<retry attempts='2'/>")}</flow>`);
    await page.step("b").click();
    await fill(page, "ID", "bee");
    for (const key of ["Enter", "Backspace", "Enter"]) await page.keyboard.press(key);
    await card(page).getByRole("button", { name: "Remove" }).click();
    await page.keyboard.press("Backspace");
    assert.equal(idsOf(await xmlOf(page)), "a be");
    await page.step("be").click();
    for (const key of ["Backspace", "Backspace"]) await page.keyboard.press(key);
    assert.equal(idsOf(await xmlOf(page)), "a");
  },

  async "renames a step with its variables, and deploys an ID that is still being typed"(page, engine) {
    const source = (id) =>
      `<flow name="lookup"><task type="record_get" id="${id}"><config><table>t</table><id>1</id></config></task>` +
      `<task type="log" id="tell"><config><message>get_record: {{${id}_record}}</message></config></task></flow>`;
    await engine.api("/v1/definitions", source("get"));
    await page.open("/flows/lookup");
    await page.step("get").click();
    await fill(page, "ID", "tell");
    await page.keyboard.press("Control+s");
    await page.sees("Another step has this ID.");
    await fill(page, "ID", "fetch");
    await page.keyboard.press("Control+s");
    await page.sees("Deployed as release");
    assert.equal(await page.getByText("There is no difference").count(), 0);
    assert.equal((await engine.api("/v1/flows/lookup")).source, source("fetch"));
  },

  async "names fields in its messages, and marks mistakes in scripts and XML"(page) {
    const loaded = [];
    page.on("request", (request) => loaded.push(request.url()));
    const source = (last) => `<flow name="f">
  <task type="http" id="call"><retry attempts="many"/></task>
  <task type="approval" id="ask"><config><approvers>a</approvers></config></task>
  <task type="script" id="sum"><config><source><![CDATA[
    let a = 1;
    ${last}
  ]]></source></config></task>
</flow>`;
    await begin(page, source("a +* 2;"));
    await page.step("call", "error").click();
    await card(page).getByText("URL must be filled in.").waitFor();
    await card(page).getByText("Attempts must be a positive whole number").waitFor();
    await page.getByRole("button", { name: /^ask.*add the path “rejected”/ }).click();
    assert.doesNotMatch(await page.locator(".problems").innerText(), /<\w/);
    assert.ok(!loaded.some((address) => address.includes("codemirror")));

    await page.step("sum").click();
    assert.equal(await page.locator(".cm-lintRange-error").innerText(), "a +* 2;");
    await retype(page, "Source", "let a = 1;\nvars.b = a < 2;");
    await page.locator('[data-step="sum"]:not(.error)').waitFor();
    assert.equal(await xmlOf(page), source("vars.b = a < 2;"));
    await page.button("XML").click();
    await page.locator(".cm-lintRange-error", { hasText: "attempts" }).first().waitFor();
    await page.getByRole("button", { name: /attempts must be/ }).click();
    await page.keyboard.type("x");
    assert.match(await xmlOf(page), /<retry xattempts=/);
  },

  async "has a field for each attribute and parameter that the engine knows"(page, engine) {
    const list = async (what) => (await engine.api(`/v1/${what}?limit=1000`)).items;
    const [kinds, types, triggers] = await Promise.all(["steps", "activities", "triggers"].map(list));
    const marks = new Map();
    const mark = (id, name) =>
      marks
        .set(id, [...(marks.get(id) ?? []), `${name}.${marks.get(id)?.length ?? 0}`])
        .get(id)
        .at(-1);
    const attributes = (id, params) =>
      params
        .flatMap(({ name }) => (["id", "type"].includes(name) ? [] : ` ${name}="${mark(id, name)}"`))
        .join("");
    const config = (id, params) =>
      params
        .map(({ name, named, attributes: own }) => {
          const start = `<${name}${named ? ` name="${mark(id, "name")}"` : ""}`;
          return own ? `${start}${attributes(id, own)}/>` : `${start}>${mark(id, name)}</${name}>`;
        })
        .join("");
    const parts = (id, kind) =>
      kind.parts.map((part) => `<${part.name}${attributes(id, part.attributes)}/>`).join("");
    const steps = [
      ...triggers.map(
        ({ type, params }) =>
          `<trigger type="${type}" id="on_${type}"><config>${config(`on_${type}`, params)}</config></trigger>`,
      ),
      ...types.map(
        ({ type, params }) =>
          `<task type="${type}" id="a_${type}"><config>${config(`a_${type}`, params)}</config></task>`,
      ),
      ...kinds.map(
        (kind) =>
          `<${kind.name} id="${kind.name}"${attributes(kind.name, kind.attributes)}>${parts(kind.name, kind)}</${kind.name}>`,
      ),
    ];
    const named = (...names) => names.map((name) => ({ name }));
    const own = attributes("flow", named("key", "search", "warn_after", "description"));
    const input = attributes(
      "flow",
      named("name", "label", "required", "choices", "default", "example", "description"),
    );
    await begin(page, `<flow name="all"${own}><input${input}/>${steps.join("")}</flow>`);
    for (const [id, expected] of marks) {
      await page.step(id).dispatchEvent("click");
      if (id === "a_script") await page.field("Source").waitFor();
      const shown = await card(page)
        .locator("textarea, select, .cm-content")
        .evaluateAll((fields) => fields.map((field) => field.value ?? field.textContent));
      assert.deepEqual(
        expected.filter((each) => !shown.includes(each)),
        [],
        id,
      );
    }
  },

  async "finds and edits a step among 200 by the keyboard"(page) {
    const steps = Array.from({ length: 200 }, (_, index) => log(`s${index}`));
    await begin(page, `<flow name="long">\n${steps.join("\n")}\n</flow>`);
    const focus = () => page.locator(":focus");
    await page.step("s199").waitFor({ state: "attached" });
    const labels = await slots(page).evaluateAll((all) => all.map((slot) => slot.ariaLabel));
    assert.equal(new Set(labels).size, 201);
    await page.keyboard.press("/");
    await page.keyboard.type("s15");
    await page.keyboard.press("Enter");
    await page.keyboard.press("ArrowDown");
    assert.equal(await focus().getAttribute("data-step"), "s16");
    const stops = [];
    while (!(await card(page).locator(":focus").count())) {
      await page.keyboard.press("Tab");
      stops.push(await focus().getAttribute("aria-label"));
      assert.ok(stops.length < 10, String(stops));
    }
    assert.ok(stops.includes("Add a step after s16"), String(stops));
    for (const key of ["Escape", "Enter", "Tab", "x", "Escape", "Alt+ArrowUp", "Control+d"])
      await page.keyboard.press(key);
    await page.locator('[data-step="s16_2"]:focus').waitFor();
    assert.match(await xmlOf(page), /"s14".*\n.*"s16" description="x".*\n.*"s16_2".*\n.*"s15"/);
  },

  async "declares inputs, asks for them in a form, and gives a webhook's address"(page, engine) {
    const others = '<input name="lines" type="list" example="[1, 2]"/><input name="scan" type="file"/>';
    await begin(page, `<flow name="für dich">${others}</flow>`);
    await page.button("Input").click();
    const input = card(page).locator(".attributed").last();
    await input.getByLabel("Input").fill("count");
    await input.getByLabel("Type").selectOption("number");
    await input.getByLabel("Example").fill("9007199254740993");
    await page.button("Webhook").click();
    await page.sees(`${engine.url}/hooks/f%C3%BCr%20dich`);
    await page.button("Deploy").click();
    await page.button("Start a run").click();
    await page
      .field("scan")
      .setInputFiles({ name: "a.txt", mimeType: "text/plain", buffer: Buffer.from("abc") });
    await page.button("Start").click();
    await page.sees("Run completed");
    const { variables } = (await engine.api("/v1/runs?flow=f%C3%BCr%20dich")).items[0];
    assert.deepEqual([variables.lines, variables.scan.name, variables.scan.size], [[1, 2], "a.txt", 3]);
    await page.sees("9007199254740993");
  },

  async "runs each example with what Start offers"(first) {
    const engine = await startEngine(["--public-url", "https://flows.example/tarry/"]);
    const page = await signIn(first.context().browser(), engine);
    try {
      for (const [name, step, state] of [
        ["order", "pause", "present"],
        ["quotes", "choose", "finished"],
        ["change", "security", "present"],
      ]) {
        await page.open("/");
        await page.getByRole("link", { name: "Examples" }).click();
        await page.getByText(name, { exact: true }).click();
        await deployAndStart(page);
        await page.step(step, state).waitFor();
      }
      const [{ id, record }] = (await engine.api("/v1/records/change")).items;
      assert.deepEqual(record, { title: "New router", owner: "olga@example.org", state: "new" });
      await page.open("/flows/change");
      await page.button("Start a run").click();
      await page.field("ID of the record").fill(id);
      await page.button("Start").click();
      await page.sees("exists already");
      await page.button("Close").click();
      await page.button("Webhook").click();
      await page.sees("https://flows.example/tarry/hooks/change");
      assert.deepEqual(page.faults, []);
    } finally {
      await page.close();
      await engine.stop();
    }
  },
};
