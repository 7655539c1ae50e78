// People who sign in through a provider, in the browser.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, afterEach, before, describe, it } from "node:test";
import { makeCertificate, reservePort, startPostgres, startProxy } from "./cluster.js";
import { retype } from "./editing.js";
import { launchBrowser, signIn } from "./harness.js";
import { startClient, startProvider } from "./provider.js";

const PEOPLE = { ann: { groups: ["4f1c-77"] }, ida: { groups: ["it"] }, guest: { groups: ["choir"] } };

const PURCHASE = `<flow name="purchase">
  <task id="ask" type="approval">
    <config>
      <approvers>group:buyers</approvers>
      <title>Ten chairs</title>
      <field name="cost_centre" label="Cost centre" required="true" choices="100, 200"/>
      <field name="limit" label="Limit" type="number"/>
    </config>
    <on result="rejected"/>
  </task>
</flow>`;

let browser;
const started = [];

/** It is stopped after the test, the newest first. */
async function using(starting) {
  const thing = await starting;
  started.unshift(thing);
  return thing;
}

async function visit(url, options) {
  const page = await signIn(browser, { url, token: "" }, options);
  await using({ stop: () => page.close() });
  return page;
}

async function logIn(page, login, button = "Sign in with Example Corp") {
  await page.button(button).click();
  await page.field("Login").fill(login);
  await page.button("Continue").click();
}

describe("signing in through a provider", () => {
  before(async () => (browser = await launchBrowser()));
  afterEach(async () => {
    const failures = [];
    for (const thing of started.splice(0)) await (async () => thing.stop())().catch((e) => failures.push(e));
    assert.deepEqual(failures, []);
  });
  after(() => browser?.close());

  it("leads to a request with fields, on two engines with PostgreSQL behind a TLS proxy", async () => {
    const folder = mkdtempSync(join(tmpdir(), "tarry-cluster-"));
    await using({ stop: () => rmSync(folder, { recursive: true }) });
    const [tls, reserved] = [makeCertificate(folder), await reservePort()];
    const url = `https://127.0.0.1:${reserved.port}/tarry`;
    const database = await using(startPostgres());
    const provider = await using(
      startProvider(PEOPLE, { cert: readFileSync(tls.cert), key: readFileSync(tls.key) }),
    );
    const operands = ["--database", database.url, "--public-url", url, "--ca-file", tls.cert];
    const options = { operands, env: { TARRY_TOKEN: "test-token" } };
    const engines = [
      await using(startClient(provider, options)),
      await using(startClient(provider, options)),
    ];
    await using(startProxy(folder, reserved, tls, engines));
    await engines[0].api("/v1/definitions", PURCHASE);
    const run = await engines[1].api("/v1/runs", { flow: "purchase" });
    const [request] = (await engines[0].api("/v1/approvals")).items;

    const page = await visit(url, { ignoreHTTPSErrors: true });
    const answerers = new Set();
    page.on("response", (response) => {
      if (response.ok() && response.url().includes("/v1/")) answerers.add(response.headers()["x-engine"]);
    });
    await page.open(`/approvals?id=${request.id}`);
    await logIn(page, "ann");
    await page.sees("Ten chairs");
    assert.equal(page.url(), `${url}/#/approvals?id=${request.id}`);
    await page.field("Cost centre").selectOption("200");
    await page.field("Limit").fill("1250.5");
    await page.button("Approve").click();
    await page.sees("Approved by ann@example.org");
    const { status, variables } = await engines[0].api(`/v1/runs/${run.id}?wait=30s`);
    assert.deepEqual([status, variables.ask_fields], ["completed", { cost_centre: "200", limit: 1250.5 }]);
    assert.equal(variables.ask_decisions[0].decided_by, "ann@example.org");
    assert.equal(answerers.size, 2);

    const token = await page.evaluate(() => localStorage.getItem("tarry.token/tarry/"));
    const ask = async (engine) =>
      (await fetch(`${engine.url}/v1/me`, { headers: { Authorization: `Bearer ${token}` } })).status;
    assert.deepEqual(await Promise.all(engines.map(ask)), [200, 200]);
    await page.button("Sign out").click();
    await page.button("Sign in with Example Corp").waitFor();
    assert.deepEqual(await Promise.all(engines.map(ask)), [401, 401]);
    const trail = await engines[1].api("/v1/audit?by=ann@example.org");
    assert.deepEqual(
      trail.items.map((row) => row.action),
      ["sign_in", "decide", "sign_out"],
    );
    assert.deepEqual(page.faults, []);
  });

  it("explains refusals, keeps a draft past the end of a session, and still takes a token", async () => {
    const provider = await using(startProvider(PEOPLE));
    const engine = await using(startClient(provider));
    const button = "Mit Example Corp anmelden";
    const page = await visit(engine.url.replace("127.0.0.1", "localhost"), { locale: "de-DE" });
    await page.button(button).click();
    await page.button("Cancel").click();
    await page.sees("Die Anmeldung wurde abgebrochen");
    assert.equal(page.url(), `${engine.url}/#/`);

    await page.goto(`${engine.url}/?code=old&state=old`);
    await page.sees("Diese Anmeldung gilt nicht mehr");
    await logIn(page, "ida", button);
    await page.sees("ida@example.org");
    async function revoke() {
      const [session] = (await engine.api("/v1/tokens?kind=session")).items;
      await engine.api(`/v1/tokens/${session.id}`, undefined, "DELETE");
    }

    await page.goto(`${engine.url}/#/new`);
    await page.button("XML").click();
    await retype(page, "XML", '<flow name="draft"/>');
    await revoke();
    await retype(page, "XML", '<flow name="kept"><end/></flow>');
    const opening = page.context().waitForEvent("page");
    await page.getByRole("link", { name: "In einem neuen Tab erneut anmelden" }).click();
    const tab = await opening;
    await tab.getByRole("button", { name: button }).click();
    await page.getByText("Sie sind nicht mehr angemeldet").waitFor({ state: "detached" });
    assert.equal(await page.field("XML").innerText(), '<flow name="kept"><end/></flow>');
    await tab.close();

    await revoke();
    page.once("dialog", (dialog) => dialog.accept());
    await page.reload();
    await page.sees("Ihre Sitzung ist beendet");

    await page.getByRole("link", { name: "Auch vom Konto Ihrer Organisation abmelden" }).click();
    await page.button("Leave").click();
    await logIn(page, "guest", button);
    await page.sees("Ihr Konto hat keinen Zugang zu tarry");
    await page.button(button).click();
    await page.button("Cancel").click(); // so it has asked again, though guest is signed in there

    await page.button("Stattdessen ein Token verwenden").click();
    await page.field("Token").fill("wrong");
    await page.keyboard.press("Enter");
    await page.sees("kennt dieses Token nicht");
    await page.field("Token").fill(engine.token);
    await page.keyboard.press("Enter");
    await page.button("Abmelden").waitFor();
    assert.deepEqual(page.faults, []);
  });
});
