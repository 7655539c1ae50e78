// Goes through every page of the console, with something to show on each.
import assert from "node:assert/strict";
import { join } from "node:path";
import { divide, sleep, startRun, task } from "./flows.js";
import { examples } from "./harness.js";

/** Beside those of the sidebar. */
const ADDRESSES = [
  "definitions?kind=rule",
  "flows/change",
  "flows/rental",
  "stats/order",
  "releases/1",
  "runs/waiting",
  "runs/failed",
  "runs/passes",
  "runs/process",
];

export const SHOWN_FILES = ["order.xml", "quotes.xml", "change.xml", "warehouse.xml", "rental"].map((name) =>
  join(examples, name),
);

/** For an engine that serves those files. */
export async function addSamples(engine) {
  await engine.api("/v1/runs", { flow: "order", id: "waiting", input: { order: "A-17" } });
  await engine.api("/v1/runs", { flow: "quotes", id: "completed" });
  await engine.api("/v1/records/changes/CHG-42", { title: "Open port 8443" }, "PUT");
  const ask = task(
    "approval",
    "ask",
    { approvers: "nina", title: "A new laptop", timeout: "3d" },
    '<on result="rejected"/><on result="timeout"/>',
  );
  await startRun(engine, "asking", ask);
  await startRun(
    engine,
    "failed",
    task("script", "check", { source: 'log("Checking"); throw new Error("no stock");' }) + sleep("nap"),
  );
  await startRun(
    engine,
    "passes",
    `<foreach in="[3, 2, 0]">${divide("divide", "item")}</foreach>${sleep("nap")}`,
  );
  await engine.api("/v1/runs", {
    flow: "rental",
    id: "process",
    input: { businessKey: "R-1", days: 5, rate: 90 },
  });
  for (const queue of ["reserve", "take-deposit"]) {
    const { items } = await engine.api("/v1/work/take", { queue });
    await engine.api(`/v1/work/${items[0].id}/complete`, {});
  }
  await engine.api("/v1/runs/passes/retry", { reason: "The warehouse answers again" });
  await engine.api("/v1/signals", { name: "shipped", correlation: "a-17", payload: { carrier: "post" } });
  await engine.api("/v1/tokens", { name: "nina", role: "approver" });
}

/** Calls `look` with the name of each view, once that has loaded. */
export async function tour(page, look) {
  const pending = new Set();
  page.on("request", (request) => pending.add(request));
  for (const end of ["requestfinished", "requestfailed"]) page.on(end, (request) => pending.delete(request));
  async function settle(name) {
    for (let round = 0; !round || pending.size || (await page.locator(".skeleton").count()); round++) {
      assert.ok(round < 400, `${name} does not finish loading`);
      await page.waitForTimeout(50);
    }
    await look(name);
  }
  await page.locator(".sidebar").waitFor();
  const sections = await page
    .locator(".sidebar > a[title]")
    .evaluateAll((links) => links.map(({ hash }) => hash.slice(2)));
  for (const address of [...sections, ...ADDRESSES]) {
    await page.open(`/${address}`);
    await settle(address.replace(/\W/g, "-") || "overview");
  }
  await page.open("/runs/passes");
  await page.locator(".run-failure button").first().click();
  await page.locator("dialog textarea").fill("");
  await settle("dialog");
  await page.open("/flows/order");
  await page.getByRole("button", { name: /^(Start a run|Lauf starten)$/ }).click();
  await settle("start");
  await page.keyboard.press("Escape");
  await page.step("pause").click();
  await settle("card");
  await page.keyboard.press("a");
  await settle("palette");
  await page.keyboard.type("http\n");
  await page.step("http", "error").waitFor();
  await settle("mistake");
  await page.button("XML").click();
  await page.locator(".cm-editor").waitFor();
  await settle("xml");
  page.once("dialog", (question) => question.accept());
  await page.open("/flows");
  await settle("drafts");
  await page.open("token=wrong");
  await page.locator(".sign-in form").waitFor();
  await settle("sign-in");
}
