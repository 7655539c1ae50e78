// Usage: TARRY=build/tarry node web/tests/screenshots.js FOLDER
// Photographs every page: in English with the light theme, and in German with the dark one.
import { join } from "node:path";
import { examples, launchBrowser, signIn, startEngine } from "./harness.js";

const PAGES = [
  "",
  "flows",
  "flows/quotes",
  "flows/change",
  "flows/rental",
  "definitions",
  "releases",
  "releases/1",
  "runs",
  "runs/waiting",
  "runs/failed",
  "runs/completed",
  "runs/process",
  "approvals",
  "signals",
  "failures",
  "jobs",
  "events",
  "records",
  "audit",
];
const files = ["order", "quotes", "change", "warehouse"].map((name) => join(examples, `${name}.xml`));
const engine = await startEngine([...files, join(examples, "rental")]);
const browser = await launchBrowser();
try {
  await engine.api("/v1/runs", { flow: "order", id: "waiting", input: { order: "A-17" } });
  await engine.api("/v1/runs", { flow: "order", id: "failed" });
  await engine.api("/v1/runs", { flow: "quotes", id: "completed" });
  await engine.api("/v1/runs", {
    flow: "change",
    input: { record_id: "CHG-42", record: { title: "Open port 8443" } },
  });
  await engine.api("/v1/runs", {
    flow: "rental",
    id: "process",
    input: { businessKey: "R-1", days: 5, rate: 90 },
  });
  for (const queue of ["reserve", "take-deposit"]) {
    const { items } = await engine.api("/v1/work/take", { queue });
    await engine.api(`/v1/work/${items[0].id}/complete`, {});
  }
  await engine.api("/v1/runs/failed/retry", { reason: "The warehouse answers again" });
  await engine.api("/v1/signals", { name: "shipped", correlation: "a-17", payload: { carrier: "post" } });
  for (const [locale, colorScheme] of [
    ["en-GB", "light"],
    ["de-DE", "dark"],
  ]) {
    const page = await signIn(browser, engine, { locale, colorScheme });
    const shoot = async (name) => {
      await page.waitForTimeout(600);
      await page.screenshot({ path: join(process.argv[2], `${name}-${colorScheme}.png`) });
    };
    for (const address of PAGES) {
      await page.open(`/${address}`);
      await shoot(address.replace("/", "-") || "overview");
    }
    await page.open("/flows/order");
    await page.step("pause").click();
    await shoot("card");
    await page.keyboard.press("a");
    await shoot("palette");
    await page.keyboard.type("http\n");
    await page.step("http", "error").waitFor();
    await shoot("mistake");
    await page.button("XML").click();
    await shoot("xml");
    page.once("dialog", (question) => question.accept());
    await page.setViewportSize({ width: 375, height: 740 });
    await page.open("/approvals");
    await shoot("phone");
    await page.setViewportSize({ width: 1440, height: 900 });
    await page.open("token=wrong");
    await shoot("sign-in");
    page.faults.forEach((fault) => console.error(fault));
    await page.close();
  }
} finally {
  await browser.close();
  await engine.stop();
}
