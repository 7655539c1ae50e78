// A run's page shows what is so.
import assert from "node:assert/strict";
import { deploy, divide, sleep, startRun, task } from "./flows.js";

const numbers = (count, first = 0) => Array.from({ length: count }, (_, index) => first + index);
const markOf = (page, id, state) => page.step(id, state).locator(".mark").textContent();
const endOf = (page) => page.locator(".step.pill:disabled");
const rowOf = (page, text) => page.locator(".timeline li", { hasText: text });

export const runPageStories = {
  async "finds the one failure in 1,000 passes, mends it, and shows all waits"(page, engine) {
    const steps = `<foreach in="items">${divide("divide", "item")}</foreach><foreach in="few" parallel="25">${sleep("nap")}</foreach>`;
    await startRun(engine, "thousand", steps, { items: numbers(1000, -999), few: numbers(25) });
    await page.open("/runs/thousand");
    assert.equal(await markOf(page, "divide", "failed"), "1 of 1,000");
    for (const unreached of [page.step("nap"), endOf(page)])
      assert.match(await unreached.getAttribute("class"), /dimmed/);
    await page.button("Show in the history").click();
    assert.deepEqual(await page.locator(".timeline b").allTextContents(), ["divide[999]"]);
    await page.button("Mend pass 999").click();
    const box = page.getByRole("textbox", { name: "Variables in pass 999" });
    const at = (await box.inputValue()).indexOf('"item": 0') + '"item": '.length;
    assert.ok(at > 10 && at < 300, "it is not below the long list");
    await box.evaluate((field, at) => field.setSelectionRange(at, at + 1), at);
    await box.press("1");
    await page.button("Save and retry").click();
    await page.sees("10 of 25 waits");
    await page.button("Show more waits").click();
    await page.locator(".wait", { hasText: "nap[24]" }).waitFor();
  },

  async "gives no exact counts once the history is shortened"(page, engine) {
    const steps = [
      `<foreach in="items">${divide("often", "1")}</foreach>`,
      divide("lost", "1"),
      `<foreach in="items">${divide("again", "1")}${divide("last", "item")}</foreach>`,
    ];
    await startRun(engine, "long", steps.join(""), { items: numbers(2600, -2599) });
    await engine.api("/v1/runs/long?wait=60s");
    await page.open("/runs/long");
    assert.match(await markOf(page, "last", "failed"), /^1 of 2,\d{3}\+$/);
    assert.match(await markOf(page, "again"), /^2,\d{3}\+×$/);
    assert.doesNotMatch(await page.step("lost").getAttribute("class"), /dimmed/);
    assert.match(await endOf(page).getAttribute("class"), /dimmed/);
    await page.sees("The middle of this history is no longer kept");
  },

  async "marks the step whose inline subflow has failed, and mends the subflow"(page, engine) {
    await deploy(engine, "inner", divide("same", "parts"));
    await deploy(engine, "between", task("subflow", "deeper", { flow: "inner", input: "{{values}}" }));
    const call = task("subflow", "call", { flow: "between", input: "{{given}}" });
    await startRun(engine, "outer", divide("same", "1") + call, { given: { values: { parts: 0 } } });
    await page.open("/runs/outer");
    await page.step("call", "failed").waitFor();
    await page.step("same", "finished").waitFor();
    await page.getByRole("alert").getByText("inner › same:").waitFor();
    await page.button("Edit variables").click();
    await page.getByRole("textbox", { name: "Variables of the subflow inner" }).fill('{"parts": 2}');
    await page.button("Save and retry").click();
    await page.sees("Run completed");
  },

  async "leads to a child run that has failed, and to one that has finished"(page, engine) {
    await deploy(engine, "child", divide("divide", "parts"));
    const call = task("subflow", "call", { flow: "child", mode: "child", input: "{{item}}" });
    await startRun(engine, "parent", `<foreach in="items">${call}</foreach>`, {
      items: [{ parts: 1 }, { parts: 0 }],
    });
    await page.open("/runs/parent");
    await page.locator(".run-failure").getByRole("link").click();
    await page.step("divide", "failed").waitFor();
    await page.getByRole("link", { name: "parent", exact: true }).click();
    await rowOf(page, "call[0]").getByRole("link").click();
    await page.step("divide", "finished").waitFor();
  },

  async "shows every line of a script's log, dates, and no refusal or timeout in green"(page, engine) {
    const steps = [
      task("script", "calm", { source: 'log("one"); log("two");' }),
      task("approval", "ask", { approvers: "rita" }, '<on result="rejected"/>'),
      task("event_wait", "late", { event: "never", timeout: "1ms" }, '<on result="timeout"/>'),
      task("script", "wild", { source: 'log("three"); log("four"); throw new Error("five");' }),
    ];
    await startRun(engine, "logging", steps.join(""));
    await page.open("/runs/logging");
    await page.step("ask", "present").waitFor();
    const [{ id }] = (await engine.api("/v1/approvals?run=logging")).items;
    await engine.api(`/v1/approvals/${id}`, { decision: "rejected" });
    await page.step("wild", "failed").waitFor();
    assert.deepEqual(
      await rowOf(page, /^(wild|calm)/)
        .locator(".log-lines")
        .allTextContents(),
      ["three\nfour", "one\ntwo"],
    );
    assert.match(await rowOf(page, "three").textContent(), /five/);
    assert.match(await page.locator(".day h2").first().textContent(), /^\w+day,? \d+ \w+ \d{4}$/);
    const toneOf = (shown) =>
      shown.evaluate((element) => getComputedStyle(element).getPropertyValue("--tone"));
    const green = await toneOf(page.step("calm"));
    for (const shown of [page.step("ask"), page.step("late"), rowOf(page, /^ask/), rowOf(page, /^late/)])
      assert.notEqual(await toneOf(shown), green);
  },

  async "does not ask for a signal that a paused run has, nor steer a run that is erased"(page, engine) {
    await startRun(engine, "held", task("signal_wait", "w", { signal: "held", timeout: "1d" }));
    await engine.api("/v1/runs/held/pause", {});
    await page.open("/runs/held");
    await page.button("Send a signal").click();
    await page.button("Send").click();
    await page.locator(".wait", { hasText: "Its signal has come" }).waitFor();
    assert.equal(await page.locator(".wait button").count(), 0);
    await engine.api("/v1/runs/held/cancel", {});
    await engine.api("/v1/runs/held", undefined, "DELETE");
    await page.sees("This run has been erased");
    assert.equal(await page.locator("main button").count(), 0);
  },
};
