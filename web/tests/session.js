import assert from "node:assert/strict";

export const sessionStories = {
  async "takes the token out of the address, and refuses a wrong one"(page, engine) {
    await page.sees("What needs your attention");
    assert.equal(page.url(), `${engine.url}/#/`);
    const response = await fetch(engine.url);
    assert.match(response.headers.get("Content-Security-Policy"), /^default-src 'none'; script-src 'self';/);
    await page.button("Sign out").click();
    await page.field("Token").fill("wrong");
    await page.keyboard.press("Enter");
    await page.sees("does not know that token");
  },

  async "offers a viewer nothing that changes"(page, engine) {
    await engine.api("/v1/definitions", '<flow name="seen"><end/></flow>');
    const { token } = await engine.api("/v1/tokens", { name: "vera", role: "viewer" });
    await page.open(`token=${token}`);
    await page.sees("Viewer");
    await page.open("/flows/seen");
    await page.step("end").waitFor();
    for (const name of ["Deploy", "Start a run", /^Add a step/])
      assert.equal(await page.button(name).count(), 0);
  },

  async "makes a limited token, keeps its holder to its flows, and revokes it"(page, engine) {
    for (const name of ["shop_seen", "hr_unseen"])
      await engine.api("/v1/definitions", `<flow name="${name}"><end/></flow>`);
    await page.getByRole("link", { name: "Access" }).click();
    await page.button("New token").click();
    await page.field("Name").fill("otto");
    await page.getByRole("combobox").selectOption("admin");
    await page.getByLabel("Only these flows").fill("shop_*");
    await page.getByLabel("Expires after").fill("soon");
    await page.button("Create").click();
    await page.getByRole("dialog").getByRole("alert").waitFor();
    await page.getByLabel("Expires after").fill("90d");
    await page.button("Create").click();
    const token = await page.getByLabel("Copy it now").inputValue();
    await page.open(`token=${token}`);
    await page.getByRole("link", { name: "Flows", exact: true }).click();
    await page.sees("shop_seen");
    for (const name of [/^Access$/, /^Records$/, /^Work queues$/, /hr_unseen/])
      assert.equal(await page.getByRole("link", { name }).count(), 0);
    await page.open(`token=${engine.token}`);
    await page.getByRole("link", { name: "Access" }).click();
    const row = page.getByRole("row", { name: /otto.*Admin.*shop_\*/ });
    await row.getByRole("button", { name: "Revoke" }).click();
    await page.getByLabel("Reason").fill("has left");
    await page.getByRole("dialog").getByRole("button", { name: "Revoke" }).click();
    await row.waitFor({ state: "detached" });
    assert.equal((await engine.api("/v1/audit?action=revoke_token&order=desc")).items[0].reason, "has left");
  },

  async "shows a lost connection, and recovers"(page) {
    await page.sees("What needs your attention");
    await page.context().setOffline(true);
    await page.getByRole("link", { name: "Platform events" }).click();
    await page.sees("The connection is lost");
    await page.context().setOffline(false);
    await page
      .getByText(/connection is lost|could not be loaded/)
      .first()
      .waitFor({ state: "detached" });
  },
};
