// The page of those who are asked to approve.
import assert from "node:assert/strict";
import { signIn } from "./harness.js";

const FLOW = `<flow name="buy"><task type="approval" id="ok"><config>
  <approvers>{{who}}</approvers><title>{{title}}</title><timeout>{{timeout ?? "9d"}}</timeout>
  <files>{{to_file("cheap", "quote.txt")}}</files>
  <field name="centre" label="Cost centre" required="true" choices="100, 200" default="{{centre ?? null}}"/>
</config><on result="rejected, timeout"/></task></flow>`;

const PROCESS = `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"
    xmlns:camunda="http://camunda.org/schema/1.0/bpmn"><process id="stocktaking" isExecutable="true">
  <userTask id="count" name="Count" camunda:assignee="tom" camunda:dueDate="P2D"><extensionElements>
    <camunda:formData><camunda:formField id="found" label="Found" type="long"/></camunda:formData>
  </extensionElements></userTask>
  <userTask id="sign" name="Sign"/>
</process></definitions>`;

async function ask(engine, who, title, input = { centre: "100" }) {
  const { id } = await engine.api("/v1/runs", { flow: "buy", input: { who, title, ...input } });
  return (await engine.api(`/v1/approvals?run=${id}`)).items[0];
}

async function signInAs(name, desktop, engine, options) {
  await engine.api("/v1/definitions", FLOW);
  const { token } = await engine.api("/v1/tokens", { name, role: "approver" });
  const page = await signIn(desktop.context().browser(), engine, { token, ...options });
  const card = (title) =>
    page.locator("article", { has: page.getByRole("heading", { name: title, exact: true }) });
  return Object.assign(page, { card });
}

const stateOf = async (engine, { id }) => (await engine.api(`/v1/approvals/${id}`)).state;

export const approvalStories = {
  async "completes user tasks, with a form and without"(desktop, engine) {
    await engine.api("/v1/definitions", PROCESS);
    const { id } = await engine.api("/v1/runs", { flow: "stocktaking" });
    const page = await signInAs("tom", desktop, engine);
    await page.field("Found").fill("12");
    await page.card("Sign").getByText("Set variables").click();
    await page.field("Variables, as a JSON object").fill('{"signed": true}');
    assert.match(await page.card("Count").innerText(), /Due \d+ \w+ \d{4}/);
    assert.match(await page.card("Sign").innerText(), /For anyone/);
    assert.equal(await page.button("Reject").count(), 0);
    for (const title of ["Count", "Sign"]) {
      await page.card(title).getByRole("button", { name: "Complete" }).click();
      await page.card(title).getByText("Completed by tom ·").waitFor();
    }
    const { status, variables } = await engine.api(`/v1/runs/${id}`);
    assert.deepEqual([status, variables.found, variables.signed], ["completed", 12, true]);
    assert.deepEqual(page.faults, []);
    await page.close();
  },

  async "takes one decision for a double tap, and keeps closed cards in place"(desktop, engine) {
    const page = await signInAs("pia", desktop, engine, {
      viewport: { width: 390, height: 1900 },
      hasTouch: true,
    });
    const first = await ask(engine, "pia", "First", {});
    const [second, third] = [await ask(engine, "pia", "Second"), await ask(engine, "pia", "Third")];
    const late = await ask(engine, "pia", "Late", { timeout: "1s" });
    await engine.api(`/v1/runs/${late.run}/pause`, {});
    await page.reload();
    const approve = (title) => page.card(title).getByRole("button", { name: "Approve" });
    const comment = page.card("Second").getByLabel("Comment");
    await comment.fill("Half a thought");
    assert.ok((await comment.boundingBox()).height > 60);
    assert.match(await page.card("First").innerText(), /Due \d+ \w+ \d{4}/);
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.button("quote.txt").first().click(),
    ]);
    assert.equal(download.suggestedFilename(), "quote.txt");

    await approve("First").click();
    assert.equal(await stateOf(engine, first), "requested");
    await page.card("First").getByLabel("Cost centre").selectOption("200");
    await engine.api(`/v1/approvals/${second.id}`, { decision: "rejected" });
    const [{ x, y }, before] = [await approve("First").boundingBox(), await approve("Third").boundingBox()];
    await page.touchscreen.tap(x + 9, y + 9);
    await page.touchscreen.tap(x + 9, y + 9);
    await page
      .card("First")
      .getByText(/^Approved by pia · \d+ \w+ \d{4}.* · in the console$/)
      .waitFor();
    await page.card("Second").getByText("Rejected by admin for pia").waitFor();
    await page.touchscreen.tap(x + 9, y + 9);
    assert.deepEqual(await approve("Third").boundingBox(), before);
    assert.match(await page.card("Second").innerText(), /which was not sent\s+Half a thought/);
    assert.equal(await page.getByRole("alert").count(), 0);
    assert.deepEqual((await engine.api(`/v1/runs/${first.run}`)).variables.ok_fields, { centre: "200" });
    assert.equal(await stateOf(engine, third), "requested");

    await page.card("Late").getByText("Overdue").waitFor();
    assert.equal(await approve("Late").count(), 0);
    await page.card("Third").getByRole("button", { name: "Hand on" }).click();
    await page.field("Name, mail address or group:NAME").fill("quentin");
    await page.getByRole("dialog").getByRole("button", { name: "Hand on" }).click();
    await page.card("Third").getByText("no longer with you").waitFor();
    await page.button("Deputy and mails").click();
    await page.field("Deputy").fill("quentin");
    await page.field("Last day").fill("2999-01-01");
    await page.button("Save").click();
    await page.sees(/Your deputy from .* to 1 Jan 2999: quentin/);
    assert.deepEqual(page.faults, []);
    await page.close();

    await desktop.open(`/runs/${second.run}`);
    await desktop.step("ok", "rejected").waitFor();
    const colourOf = (text) =>
      desktop
        .locator(".status", { hasText: text })
        .first()
        .evaluate((each) => getComputedStyle(each).color);
    assert.notEqual(await colourOf(/rejected/i), await colourOf("Completed"));
  },

  async "goes on from the last request of the second page"(desktop, engine) {
    const page = await signInAs("rolf", desktop, engine);
    await Promise.all(Array.from({ length: 50 }, () => ask(engine, "rolf", "Early")));
    await ask(engine, "rolf", "Last");
    await page.reload();
    await page.getByRole("link", { name: "Next page" }).click();
    await page.card("Last").getByRole("button", { name: "Approve" }).click();
    await page.sees("Approved by rolf");
    assert.equal(await page.getByText("Nothing to decide").count(), 0);
    await page.reload();
    await page.card("Early").nth(49).waitFor();
    await page.close();
  },

  async "notes why an operator decides, and keeps a dialog whose request a colleague closes"(page, engine) {
    await engine.api("/v1/definitions", FLOW);
    const [first, second] = [await ask(engine, "tess", "For another"), await ask(engine, "sam", "Closed")];
    await page.open(`/approvals?id=${first.id}`);
    await page.field("Reason, for the audit trail").fill("by phone");
    await page.button("Approve").click();
    await page.sees("Approved by admin for tess");
    assert.equal((await engine.api(`/v1/audit?run=${first.run}`)).items[0].reason, "by phone");

    await page.open(`/approvals?id=${second.id}`);
    await page.button("Hand on").click();
    await page.field("Name, mail address or group:NAME").fill("quentin");
    await engine.api(`/v1/approvals/${second.id}`, { decision: "rejected" });
    await page.sees("Rejected by admin for sam");
    await page.getByRole("dialog").getByRole("button", { name: "Hand on" }).click();
    await page.sees("is no longer open");
  },

  async "edits the fields of an approval"(page, engine) {
    await engine.api("/v1/definitions", FLOW);
    await page.open("/flows/buy");
    await page.step("ok").click();
    await page.button("Field").click();
    await page.field("Field").last().fill("due");
    await page.locator(".attributed").last().getByLabel("Type").selectOption("date");
    await page.button("Deploy").click();
    await page.sees("Deployed as release");
    assert.match((await engine.api("/v1/flows/buy")).source, /<field name="due" type="date"\/>/);
  },
};
