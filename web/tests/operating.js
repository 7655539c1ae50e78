import assert from "node:assert/strict";
import { signIn } from "./harness.js";

const MARKUP = "<img src=x onerror=alert(1)>";

export const operatorStories = {
  async "repairs a failed run, on the version that it began with"(page, engine) {
    await engine.api(
      "/v1/definitions",
      '<task type="set" id="divide"><config><var name="share">{{total / parts}}</var></config></task>',
    );
    await engine.api(
      "/v1/runs",
      '{"flow": "divide", "id": "a/b", "input": {"total": 9007199254740993, "parts": 0}}',
    );
    await engine.api("/v1/definitions", '<flow name="divide"><end/></flow>');
    await page.open("/runs?status=failed");
    await page.getByRole("link", { name: "a/b" }).click();
    await page.step("divide", "failed").waitFor();
    await page.button("Edit variables").click();
    await page.getByRole("textbox", { name: "Variables" }).fill('{"total": 9007199254740995, "parts": 1}');
    await page.button("Save and retry").click();
    await page.sees("Run completed");
    await page.locator(".timeline .finished").getByText("9007199254740995").waitFor();
  },

  async "mends one pass, skips a step, jumps back and forces a cancel"(page, engine) {
    const work = (id, more = "") =>
      `<task type="worker" id="${id}"><config><queue>${id}</queue></config>${more}</task>`;
    await engine.api(
      "/v1/definitions",
      `<flow name="mended"><foreach in="[1, 0]"><task type="set" id="divide"><config><var name="r">{{1 / item}}</var>
      </config></task></foreach><task type="fail" id="boom"/>${work("charge", "<undo/>")}</flow>`,
    );
    await engine.api("/v1/runs", { flow: "mended", id: "mended" });
    await page.open("/runs/mended");
    await page.getByRole("alert").getByText("divide[1]:").waitFor();
    await page.button("Edit variables").click();
    await page.getByRole("textbox", { name: "Variables in pass 1" }).fill('{"item": 2, "index": 1}');
    await page.button("Save and retry").click();
    for (const isFirst of [true, false]) {
      await page.button("Skip boom").click();
      await page.button("Skip").click();
      await page.step("charge", "present").waitFor();
      if (!isFirst) break;
      await page.step("boom", "skipped").click();
      await page.button("Go on at boom").click();
      await page.button("Jump").click();
      await page.step("boom", "failed").waitFor();
    }
    await engine.api("/v1/work/take", { queue: "charge" });
    await page.button("Cancel").click();
    await page.button("Yes, cancel").click();
    await page.button("Force").click();
    await page.button("Yes, force it").click();
    await page.step("charge", "cancelled").waitFor();
  },

  async "writes times as the browser's region does"(page, engine) {
    await engine.api("/v1/definitions", '<flow name="timed"><end/></flow>');
    await engine.api("/v1/runs", { flow: "timed", id: "timed" });
    await page.open("/runs/timed");
    const time = page.locator(".timeline time").first();
    assert.match(await time.textContent(), /^\d\d:\d\d:\d\d$/);
    assert.match(await time.getAttribute("title"), /^\d+ \w+ \d{4}, \d\d:\d\d:\d\d$/);
  },

  async "leads from a run that waits for a lock to its holder"(page, engine) {
    const rest = '<task type="sleep" id="rest"><config><duration>9999</duration></config></task>';
    await engine.api(
      "/v1/definitions",
      `<flow name="turns"><scope id="one" lock="till">${rest}</scope></flow>`,
    );
    for (const id of ["first", "second"]) await engine.api("/v1/runs", { flow: "turns", id });
    await page.open("/runs/second");
    await page.sees('Waits for the lock "till". It is held by first. Place in line: 1.');
    await page.locator(".wait").getByRole("link", { name: "first" }).click();
    await page.button("Fire the timer now").click();
    await page.keyboard.press("Enter");
    await page.sees("Run completed");
  },

  async "shows a near miss, and sends the right signal"(page, engine) {
    await engine.api(
      "/v1/definitions",
      '<task type="signal_wait" id="pay"><config><signal>paid</signal><correlation>A-1</correlation></config></task>',
    );
    const { id } = await engine.api("/v1/runs", { flow: "pay" });
    await engine.api("/v1/signals", { name: "paid", correlation: "a-1", payload: MARKUP });
    await page.open("/signals");
    await page.sees(MARKUP);
    await page.open(`/runs/${id}`);
    await page.sees("Similar key");
    await page.button("Send a signal").click();
    await page.button("Send").click();
    await page.sees("Run completed");
  },

  async "words waits in the reader's language, and leaves their names as text"(english, engine) {
    await engine.api(
      "/v1/definitions",
      `<flow name="worded"><parallel id="both">
        <branch><task type="worker" id="pack"><config><queue>{{queue}}</queue></config></task></branch>
        <branch><task type="sleep" id="rest"><config><duration>1</duration><unit>days</unit></config></task></branch>
      </parallel></flow>`,
    );
    const queue = `{queue} $& ${MARKUP}`;
    const { id } = await engine.api("/v1/runs", { flow: "worded", input: { queue } });
    await english.open(`/runs/${id}`);
    await english.sees(`Waits for a worker of the queue "${queue}".`);
    const page = await signIn(english.context().browser(), engine, { locale: "de-DE" });
    await page.open(`/runs/${id}`);
    await page.sees(`Wartet auf einen Worker der Queue „${queue}“.`);
    await page.sees(/^Pausiert bis \d\d\.\d\d\.\d{4}, \d\d:\d\d:\d\d\.$/);
    await page.close();
  },

  async "pages through runs, and cancels a selection"(page, engine) {
    await engine.api(
      "/v1/definitions",
      '<task type="event_wait" id="idle"><config><event>go</event></config></task>',
    );
    await Promise.all(Array.from({ length: 52 }, () => engine.api("/v1/runs", { flow: "idle" })));
    await page.open("/runs?flow=idle&status=waiting");
    await page.getByRole("link", { name: "Next page" }).click();
    await page.getByRole("link", { name: "First page" }).waitFor();
    await page.field("Select all").check();
    await page.button("Cancel (2)").click();
    await page.button("Yes, cancel").click();
    await page.sees("Nothing matches");
    assert.equal((await engine.api("/v1/runs?flow=idle&status=cancelled")).items.length, 2);
  },

  async "shows that a run is being cancelled"(page, engine) {
    await engine.api(
      "/v1/definitions",
      `<flow name="tidy"><task type="event_wait" id="idle"><config><event>go</event></config></task><on-cancel>
         <task type="sleep" id="nap"><config><duration>9000</duration><unit>milliseconds</unit></config></task>
       </on-cancel></flow>`,
    );
    await engine.api("/v1/runs", { flow: "tidy", id: "tidy" });
    await page.open("/runs/tidy");
    await engine.api("/v1/runs/tidy/cancel", {});
    await page.sees("Being cancelled");
  },

  async "cancels runs together with their children, and fails none"(page, engine) {
    const deploy = (name, type, config) =>
      engine.api(
        "/v1/definitions",
        `<flow name="${name}" key="family"><task type="${type}" id="t"><config>${config}</config></task></flow>`,
      );
    await deploy("young", "event_wait", "<event>go</event>");
    await deploy("middle", "subflow", "<flow>young</flow><mode>child</mode>");
    await deploy("elder", "subflow", "<flow>middle</flow><mode>child</mode>");
    const failures = async () => (await engine.api("/v1/events?name=run.failed&limit=1000")).items.length;
    const before = await failures();
    for (let count = 0; count < 4; count++) await engine.api("/v1/runs", { flow: "elder" });
    await page.open("/runs?key=family&status=waiting");
    await page.field("Select all").check();
    await page.button("Cancel (12)").click();
    await page.button("Yes, cancel").click();
    await page.button("Yes, cancel").waitFor({ state: "detached" });
    await page.sees("Nothing matches");
    assert.equal((await engine.api("/v1/runs?key=family&status=cancelled")).items.length, 12);
    assert.equal(await failures(), before);
  },

  async "lets an approver decide on a phone, in German"(desktop, engine) {
    await engine.api(
      "/v1/definitions",
      '<task type="approval" id="ok"><config><approvers>nina</approvers><title>{{title}}</title></config><on result="rejected"/></task>',
    );
    const { id } = await engine.api("/v1/runs", { flow: "ok", input: { title: MARKUP } });
    const { token } = await engine.api("/v1/tokens", { name: "nina", role: "approver" });
    const page = await signIn(desktop.context().browser(), engine, {
      token,
      locale: "de-DE",
      viewport: { width: 360, height: 700 },
    });
    await page.sees(MARKUP);
    await page.button("Menü").click();
    await page.getByRole("link", { name: "Freigaben" }).click();
    await page.getByRole("link", { name: "Freigaben" }).waitFor({ state: "hidden" });
    await page.button("Menü").click();
    assert.equal(await page.getByRole("link", { name: "Läufe" }).count(), 0);
    assert.ok(await page.locator("main").evaluate((main) => main.scrollWidth <= 360));
    await page.field("Kommentar").fill("Passt");
    await page.button("Freigeben").click();
    await page.sees("Freigegeben von nina");
    assert.equal((await engine.api(`/v1/runs/${id}?wait=10s`)).variables.ok_decisions[0].comment, "Passt");
    await page.close();
  },
};
