// The editor loses nobody's work.
import assert from "node:assert/strict";
import { begin, download, fill, log, openFile, xmlOf, retype } from "./editing.js";

const flow = (name, first, last) =>
  `<flow name="${name}">\n${[first, "between", last].map((id) => log(id)).join("\n")}\n</flow>`;
const sourceOf = async (engine, name) => (await engine.api(`/v1/flows/${name}`)).source;
const inDialog = (page, name) => page.getByRole("dialog").getByRole("button", { name, exact: true });

async function renameStep(page, from, to) {
  await page.step(from).click();
  await fill(page, "ID", to);
  await page.keyboard.press("Enter");
}

export const deployingStories = {
  async "shows two people's conflict, and keeps both changes or replaces"(page, engine) {
    const theirs = (...ids) => engine.api("/v1/definitions", flow("shared", ...ids));
    await theirs("a", "z");
    await page.open("/flows/shared");
    await renameStep(page, "a", "mine");
    await theirs("a", "theirs");
    await page.button("Deploy").click();
    await page.sees("Flow shared has been changed since you opened it, and is now at version 2.");
    await page.locator("del").getByText('id="theirs"').waitFor();
    await page.button("Keep both").click();
    await page.step("theirs").waitFor();
    assert.ok(await page.button("Undo").first().isDisabled());
    await page.button("Deploy").click();
    await page.getByText("Version 3", { exact: true }).waitFor();
    assert.equal(await sourceOf(engine, "shared"), flow("shared", "mine", "theirs"));

    await renameStep(page, "mine", "again");
    await theirs("rival", "theirs");
    await page.button("Deploy").click();
    await page.sees("is now at version 4");
    await theirs("rival", "third");
    await inDialog(page, "Replace").click();
    await page.getByRole("alert").getByText('the flow "shared" has changed since').waitFor();
    assert.equal(await page.button("Keep both").count(), 0);
    await inDialog(page, "Close").click();
    await page.keyboard.press("Control+s");
    await inDialog(page, "Replace").click();
    await page.getByText("Version 6", { exact: true }).waitFor();
    assert.equal(await sourceOf(engine, "shared"), flow("shared", "again", "theirs"));
    await page.getByRole("link", { name: "Versions" }).click();
    await page.sees("Version 5 → 6");
  },

  async "does not let a stale editor or a namesake replace anything unasked"(page, engine) {
    const credential = (host) => `<credential name="erp" type="bearer" url="https://${host}" secret="ERP"/>`;
    await engine.api("/v1/definitions", flow("stale", "a", "z"));
    await page.open("/flows/stale");
    await page.step("a").waitFor();
    await engine.api(
      "/v1/definitions",
      `<definitions>${flow("stale", "new", "z")}${credential("live")}</definitions>`,
    );
    await page.keyboard.press("Control+s");
    await inDialog(page, "Close").click();
    await page.button("Open that version").click();
    await page.step("new").waitFor();

    await openFile(
      page,
      `<definitions>${flow("fresh", "a", "z")}${flow("stale", "old", "z")}${credential("test")}</definitions>`,
    );
    await page.sees("Not set on the engine: TARRY_SECRET_ERP");
    await page.button("Deploy").click();
    await page.sees("Flow stale is deployed already, at version 2.");
    await page.sees("Credential erp is deployed already, at version 1.");
    await page.locator("del").getByText("https://live").waitFor();
    await inDialog(page, "Close").click();

    await page.getByRole("link", { name: "Overview" }).click();
    await page.getByRole("link", { name: "New flow" }).click();
    await fill(page, "Name", "twin");
    await engine.api("/v1/definitions", flow("twin", "a", "z"));
    await page.button("Deploy").click();
    await page.sees("Flow twin is deployed already");
    assert.equal(await sourceOf(engine, "stale"), flow("stale", "new", "z"));
    await engine.api("/v1/definitions/credential/erp", undefined, "DELETE");
  },

  async "removes the old name of a renamed flow, or keeps it as a copy"(page, engine) {
    const trigger = '<trigger type="signal"><config><signal>renamed</signal></config></trigger>';
    await engine.api("/v1/definitions", `<flow name="name_1">${trigger}</flow>`);
    await page.open("/flows/name_1");
    for (const [name, isRemoved, runs] of [
      ["name_2", true, 1],
      ["name_3", false, 2],
    ]) {
      await fill(page, "Name", name);
      await page.button("Deploy").click();
      assert.ok(await page.getByRole("checkbox").isChecked());
      await page.getByRole("checkbox").setChecked(isRemoved);
      await inDialog(page, "Deploy").click();
      await page.waitForURL(new RegExp(`/flows/${name}$`));
      assert.equal((await engine.api("/v1/signals", { name: "renamed" })).started.length, runs);
    }
  },

  async "keeps a draft through a removal, a reload and a revoked token"(page, engine) {
    const { id, token } = await engine.api("/v1/tokens", { name: "dora", role: "admin" });
    await engine.api("/v1/definitions", flow("doomed", "a", "z"));
    page.on("dialog", (dialog) => dialog.accept());
    await page.open(`token=${token}`);
    await page.waitForURL(/#\/$/);
    await page.open("/flows/doomed");
    await renameStep(page, "a", "kept");
    await page.waitForURL(/draft=/);
    await engine.api("/v1/flows/doomed", undefined, "DELETE");
    await page.reload();
    await page.sees("This flow has been removed since you opened it.");
    await engine.api(`/v1/tokens/${id}`, undefined, "DELETE");
    await renameStep(page, "z", "too");
    await page.sees("You are no longer signed in");
    await page.reload();
    await page.field("Token").fill(engine.token);
    await page.keyboard.press("Enter");
    await page.step("too").waitFor();

    await page.getByRole("link", { name: "Flows" }).first().click();
    await page.getByRole("link", { name: "Open the draft of doomed" }).click();
    await page.button("Deploy").click();
    await page.sees("Flow doomed has been removed since you opened it.");
    await inDialog(page, "Replace").click();
    await page.waitForURL(/doomed$/);
    assert.equal(await sourceOf(engine, "doomed"), flow("doomed", "kept", "too"));
    assert.deepEqual(await page.evaluate("Object.keys(localStorage).filter((key) => /draft/.test(key))"), []);
  },

  async "keeps the drafts of two tabs apart, and broken XML too"(page) {
    const broken = '<flow name="f">\n<task></flow>';
    await page.open("/new");
    await fill(page, "Name", "one");
    await page.waitForURL(/draft=/);
    const [other] = await Promise.all([
      page.waitForEvent("popup"),
      page.evaluate("void open(location.href)"),
    ]);
    await fill(other, "Name", "two");
    // A tab learns of another's storage only after a moment.
    await page.waitForFunction("Object.values(localStorage).some((draft) => draft.includes('two'))");
    const shared = page.url();
    await page.button("XML").click();
    await retype(page, "XML", broken);
    await page.waitForURL((url) => url.href !== shared);
    await page.locator(".problems .error").waitFor();
    const question = page.waitForEvent("dialog").then((dialog) => dialog.dismiss());
    await page.getByRole("link", { name: "Runs" }).click();
    await question;
    page.on("dialog", (dialog) => dialog.accept());
    await page.reload();
    await page.sees("There is no flow to draw");
    assert.equal(await xmlOf(page), broken);
    await page.open("/flows");
    const row = page.locator(".drafts > p", { hasText: "draft of two" });
    await row.getByRole("button", { name: "Discard" }).click();
    await row.waitFor({ state: "detached" });
    assert.equal(await page.locator(".drafts > p").count(), 1);
    await other.close();
  },

  async "downloads a file as it was saved, but for the edit"(page) {
    const file = (declared, text) =>
      `<?xml version="1.0" encoding="${declared}"?>\r\n<task type="log" id="lone">\r\n\t<config><message>${text}</message></config>\r\n</task>\r\n`;
    await begin(page, Buffer.from(file("windows-1252", "Grüße \x80"), "latin1"));
    await page.step("lone").getByText("Grüße €").click();
    await fill(page, "Message", "Größe\n€");
    await page.sees("No problems");
    assert.deepEqual(await download(page), {
      name: "mine.xml",
      bytes: Buffer.from(file("windows-1252", "Größe\r\n\x80"), "latin1"),
    });
    await fill(page, "Message", "Łódź");
    assert.equal(await xmlOf(page), file("UTF-8", "Łódź"));
    await page.sees("The file is saved as UTF-8");
  },
};
