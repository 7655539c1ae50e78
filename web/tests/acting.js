// A click does what was meant, once, and nothing that was typed is lost.
import assert from "node:assert/strict";
import { sleep, startRun, task } from "./flows.js";

const variablesOf = async (engine, id) => (await engine.api(`/v1/runs/${id}`)).variables;
const passesOf = async (engine, id) =>
  (await engine.api(`/v1/runs/${id}`)).executing.map(({ pass }) => pass[0]);

export const actingStories = {
  async "fires one timer for a double click, and only in that pass"(page, engine) {
    await startRun(
      engine,
      "twice",
      `<foreach in="[0, 1, 2]" parallel="3">${sleep("a")}${sleep("b")}</foreach>`,
    );
    await page.open("/runs/twice");
    await page.locator(".wait", { hasText: "a[1]" }).getByRole("button").dblclick();
    await page.getByRole("dialog", { name: "Fire the timer of a[1]?" }).getByRole("button").last().dblclick();
    await page.locator(".wait", { hasText: "b[1]" }).waitFor();
    await page.step("a").getByText("2 of 3").waitFor();
    assert.equal(await page.getByRole("dialog").count(), 0);
    const { executing } = await engine.api("/v1/runs/twice");
    assert.deepEqual(
      executing.map(({ task }) => task),
      ["a", "b", "a"],
    );
  },

  async "keeps a button busy until its request is answered"(page, engine) {
    await startRun(engine, "busy", task("fail", "boom"));
    const held = [];
    await page.route("**/v1/bulk*", (route) =>
      route.request().method() === "POST" ? held.push(route) : route.continue(),
    );
    await page.open("/failures?flow=busy");
    await page.button("Retry").click();
    await page.locator("[aria-disabled=true]").waitFor();
    await page.button("Retry").click({ force: true });
    await page.keyboard.press("Enter");
    await held[0].continue();
    await page.getByRole("dialog").waitFor();
    assert.equal(held.length, 1);
    assert.equal(await page.locator("[aria-disabled=true]").count(), 0);
  },

  async "sends a signal to the wait on whose card it was asked for"(page, engine) {
    const wait = task("signal_wait", "w", { signal: "keyless" });
    await startRun(engine, "older", `<foreach in="[0, 1]" parallel="2">${wait}</foreach>`);
    await engine.api("/v1/runs", { flow: "older", id: "newer" });
    await page.open("/runs/newer");
    await page.locator(".wait", { hasText: "w[1]" }).getByRole("button").click();
    await page.field("Name").fill("another");
    await page.button("Send").click();
    await page.getByRole("dialog").getByText("so nothing was sent").waitFor();
    await page.field("Name").fill("keyless");
    await page.button("Send").click();
    await page.sees("Waits woken: 1");
    assert.deepEqual([await passesOf(engine, "older"), await passesOf(engine, "newer")], [[0, 1], [0]]);
  },

  async "asks before it removes variables, or the fields of a record"(page, engine) {
    await startRun(engine, "emptied", sleep("nap"), { a: 1, b: 2 });
    await engine.api("/v1/records/emptied/one", { a: 1, b: 2 }, "PUT");
    for (const [address, button, read] of [
      ["/runs/emptied", "Edit variables", () => variablesOf(engine, "emptied")],
      [
        "/records?table=emptied",
        "Edit one",
        async () => (await engine.api("/v1/records/emptied")).items[0].record,
      ],
    ]) {
      await page.open(address);
      await page.button(button).click();
      await page.locator("dialog textarea").fill("");
      await page.button("Save").click();
      await page.field("Yes, remove a, b").and(page.locator(":focus")).waitFor();
      assert.deepEqual(await read(), { a: 1, b: 2 });
      await page.locator("dialog textarea").fill('{"a": 1}');
      await page.field("Yes, remove b").check();
      await page.button("Save").click();
      await page.getByRole("dialog").waitFor({ state: "detached" });
      assert.deepEqual(await read(), { a: 1 });
    }
  },

  async "keeps a dialog's text when the run moves on, or the backdrop is clicked"(page, engine) {
    const branches = [sleep("quick"), task("signal_wait", "slow", { signal: "slow" })];
    await startRun(
      engine,
      "moving",
      `<parallel>${branches.map((step) => `<branch>${step}</branch>`).join("")}</parallel>`,
    );
    await page.open("/runs/moving");
    await page.button("Pause").click();
    await page.mouse.click(5, 5);
    await page.button("Send a signal").click();
    await page.field("Payload").fill("typed with care");
    await page.mouse.click(5, 5);
    await engine.api("/v1/runs/moving/wake", {});
    await page.locator(".wait", { hasText: "quick" }).waitFor({ state: "detached" });
    await engine.api("/v1/runs/moving/cancel", {});
    await page.sees("Run cancelled");
    await page.button("Send").click();
    await page.getByRole("dialog").getByRole("alert").waitFor();
    assert.equal(await page.field("Payload").inputValue(), "typed with care");
  },
};
