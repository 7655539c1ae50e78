import assert from "node:assert/strict";
import { retype } from "./editing.js";

const menu = (dish) =>
  `<flow name="menu" description="Of the Day">\n<task type="set" id="s">\n<config><var name="dish">${dish}</var></config>\n</task>\n</flow>`;

export const releaseStories = {
  async "finds a flow, compares its versions, and restores one and then a release"(page, engine) {
    const { release: first } = await engine.api("/v1/definitions", menu("soup"));
    await engine.api("/v1/definitions", menu("&lt;b>stew"));
    const { release: third } = await engine.api("/v1/definitions?reason=hungry", menu("pie"));
    await engine.api("/v1/definitions", '<flow name="later"><end/></flow>');
    await page.open("/flows");
    await page.field("Name or description").fill("the day");
    await page.getByText("later", { exact: true }).waitFor({ state: "detached" });
    await page.waitForURL(/search=/);
    await page.getByRole("link", { name: "Version 3" }).click();
    await page.sees("hungry");
    await page.getByRole("link", { name: `Release ${third}` }).click();
    await page.locator("del").getByText("&lt;b>stew").waitFor();
    await page.getByLabel("Compared with").selectOption(String(first));
    await page.locator("del").getByText("soup").waitFor();
    assert.deepEqual(await page.locator(".diff .added small").allTextContents(), ["", "3"]);

    await page.goBack();
    const dialog = page.getByRole("dialog");
    const confirm = () => dialog.getByRole("button", { name: "Restore" }).click();
    await page.button("Restore").first().click();
    await dialog.locator("ins").getByText("stew").waitFor();
    await confirm();
    await page.sees("Version 3 → 4");
    assert.equal((await engine.api("/v1/flows/later")).version, 1);

    await page.open(`/releases/${first}`);
    await page.button("Restore").click();
    await dialog.locator("summary", { hasText: "later" }).getByText("Removed").waitFor();
    await engine.api("/v1/definitions", menu("a colleague's"));
    await confirm();
    await page.sees('the flow "menu" has changed since');
    await page.button("Close").click();
    await page.button("Restore").click();
    await dialog.locator("del").getByText("colleague").waitFor();
    await confirm();
    await page.sees("Deployed as release");
    assert.equal((await engine.api("/v1/flows/menu")).source, menu("soup"));
  },

  async "adds, edits and removes a credential, and says that its secret is unset"(page, engine) {
    const credential = (host) => `<credential name="crm" type="bearer" url="https://${host}" secret="CRM"/>`;
    const deploy = async (source) => {
      await retype(page, "XML", source);
      await page.button("Deploy").click();
    };
    await page.open("/definitions?search=crm");
    await page.button("New").click();
    await deploy(credential("one.example"));
    await page.sees("Not set on the engine: TARRY_SECRET_CRM");
    await page.button("New").click();
    await deploy(credential("namesake.example"));
    await page.sees("Credential crm is deployed already");
    await page.button("Close").last().click();
    await page.button("Close").click();
    await page.button("Edit").click();
    await deploy(credential("two.example"));
    await page.locator("dd").getByText("https://two.example").waitFor();
    await page.button("Edit").click();
    await deploy(credential("two.example").replace('"crm"', '"crm_2"'));
    await page.getByRole("dialog", { name: "Remove the old name?" }).getByText("Deploy").click();
    await page.locator(".tiles").getByText("crm", { exact: true }).waitFor({ state: "detached" });
    await page.button("Remove").click();
    await page.getByRole("dialog").getByRole("button", { name: "Remove" }).click();
    await page.sees("Nothing matches");
    assert.deepEqual((await engine.api("/v1/definitions?search=crm")).items, []);
  },
};
