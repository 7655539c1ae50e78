import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { examples } from "./harness.js";

const RENTAL = join(examples, "rental/rental.bpmn");

const work = (id) => `<serviceTask id="${id}" camunda:type="external" camunda:topic="${id}"/>`;
const flows = (...pairs) =>
  pairs
    .map(([from, to]) => `<sequenceFlow id="${from}_${to}" sourceRef="${from}" targetRef="${to}"/>`)
    .join("");

const WITHOUT_DIAGRAM = `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"
    xmlns:camunda="http://camunda.org/schema/1.0/bpmn">
  <process id="other_process" isExecutable="true"><task id="elsewhere"/></process>
  <process id="undrawn" isExecutable="true">
    <startEvent id="begin"/><parallelGateway id="fork"/><task id="quick"/>
    <serviceTask id="each" camunda:type="external" camunda:topic="each">
      <multiInstanceLoopCharacteristics><loopCardinality>3</loopCardinality></multiInstanceLoopCharacteristics>
    </serviceTask>
    <parallelGateway id="join"/>
    <subProcess id="inner" name="&lt;img src=x&gt; &quot;Pack&quot;">
      <startEvent id="inner_begin"/>${work("wrap")}${flows(["inner_begin", "wrap"])}
    </subProcess>
    ${flows(["begin", "fork"], ["fork", "quick"], ["fork", "inner"], ["quick", "join"], ["inner", "join"])}
    ${flows(["fork", "each"], ["each", "join"])}
  </process>
</definitions>`;

async function answer(engine, queue, verb = "complete", body = {}) {
  const { items } = await engine.api("/v1/work/take", { queue });
  await engine.api(`/v1/work/${items[0].id}/${verb}`, body);
}

const takenFlows = (page) =>
  page.locator('[data-state="taken"]').evaluateAll((all) => all.map((each) => each.dataset.elementId).sort());

export const processStories = {
  async "uploads a process, follows a run in its diagram, and gives the file back"(page, engine) {
    const source = readFileSync(RENTAL, "utf8");
    const scripts = [];
    page.on("request", (request) => scripts.push(request.url()));
    await page.open("/flows");
    await page.button("Upload").click();
    const chooser = page.getByLabel("BPMN processes");
    const broken = source.replace('camunda:topic="refund"', 'camunda:decisionRef="rules"');
    await chooser.setInputFiles({ name: "old.bpmn", mimeType: "text/xml", buffer: Buffer.from(broken) });
    await page.sees(/old.bpmn:\d+ refund DMN cannot run/);
    await chooser.setInputFiles(RENTAL);
    await page.getByRole("dialog").getByText("rental", { exact: true }).waitFor();
    assert.ok(!scripts.some((address) => address.includes("/viewer-")));
    await page.button("Deploy").click();
    await page.step("reserve").waitFor();
    assert.ok(scripts.some((address) => address.includes("/viewer-")));
    await page.getByTitle("Powered by bpmn.io").click({ trial: true });
    const [download] = await Promise.all([page.waitForEvent("download"), page.button("Download").click()]);
    assert.equal(download.suggestedFilename(), "rental.bpmn");
    assert.equal(readFileSync(await download.path(), "utf8"), source);

    await engine.api("/v1/runs", {
      flow: "rental",
      id: "R-1",
      input: { businessKey: "R-1", days: 2, rate: 9 },
    });
    await answer(engine, "reserve");
    await answer(engine, "take-deposit", "fail", { message: "the bank is down" });
    await page.getByRole("link", { name: "Statistics" }).click();
    await page.getByRole("cell", { name: "take_deposit" }).waitFor();
    await page.step("take_deposit").getByTitle("Runs that have failed here").click();
    await page.getByRole("link", { name: "R-1" }).click();
    await page.step("take_deposit", "failed").waitFor();
    assert.deepEqual(await takenFlows(page), ["short", "to_deposit", "to_is_long", "to_reserve"]);
    await engine.api("/v1/runs/R-1/retry", {});
    await answer(engine, "take-deposit");
    await page.step("await_customer").getByLabel("Tokens here: 1").waitFor();
    await page.step("collected", "open").waitFor();
    await page.step("is_long").click();
    await page.button("Only is_long").waitFor();
    await engine.api("/v1/signals", { name: "collected", correlation: "R-1" });
    await page.step("rented_out", "finished").waitFor();
    const taken = await takenFlows(page);
    assert.ok(taken.includes("to_collected") && !taken.includes("to_not_collected"), String(taken));
  },

  async "lays out a process that has no diagram, with tokens at a join and in a subprocess"(page, engine) {
    await engine.api("/v1/definitions", WITHOUT_DIAGRAM);
    await engine.api("/v1/runs", { flow: "undrawn", id: "undrawn" });
    await answer(engine, "each");
    await page.open("/runs/undrawn");
    await page.sees("laid out automatically");
    await page.step("each").getByLabel("Tokens here: 2").waitFor();
    for (const id of ["join", "inner"]) await page.step(id).getByLabel("Tokens here: 1").waitFor();
    assert.deepEqual(await takenFlows(page), [
      "begin_fork",
      "fork_each",
      "fork_inner",
      "fork_quick",
      "quick_join",
    ]);
    await page.button('Open <img src=x> "Pack"').click();
    await page.step("wrap", "present").waitFor();
    assert.deepEqual(await takenFlows(page), ["inner_begin_wrap"]);
    await page.locator(".bjs-breadcrumbs").getByText('<img src=x> "Pack"').waitFor();
    await page.locator(".bjs-breadcrumbs").getByText("undrawn").click();
    await page.step("fork", "finished").waitFor();

    assert.deepEqual(page.faults, []);
    for (const html of [
      "<img src=x>",
      '<a onclick="x()">',
      '<a href="javascript:x()">',
      '<a title=">" id="x">',
    ])
      await assert.rejects(
        page.evaluate((html) => (globalThis.document.createElement("div").innerHTML = html), html),
        /TrustedHTML/,
      );
    await page.evaluate(() => undefined); // by when the browser has told of the last
    page.faults.length = 0;
  },
};
