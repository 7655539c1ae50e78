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

  async "keeps what is typed in a dialog until its author has signed in again"(page, engine) {
    const { id, token } = await engine.api("/v1/tokens", { name: "olga", role: "operator" });
    await page.open(`token=${token}`);
    await page.getByRole("link", { name: "Signals" }).click();
    await page.button("Send a signal").click();
    const dialog = page.getByRole("dialog");
    await dialog.getByLabel("Name").fill("outlasting");
    await dialog.getByLabel("Payload").fill("much typing");
    await engine.api(`/v1/tokens/${id}`, undefined, "DELETE");
    await page.button("Send").click();
    const link = dialog.getByRole("link", { name: "Sign in again in a new tab" });
    const [other] = await Promise.all([page.context().waitForEvent("page"), link.click()]);
    await other.getByLabel("Token").fill(engine.token);
    await other.keyboard.press("Enter");
    await link.waitFor({ state: "detached" });
    await page.button("Send").click();
    await dialog.waitFor({ state: "detached" });
    assert.equal((await engine.api("/v1/signals?name=outlasting")).items[0].payload, "much typing");
  },

  async "signs in although the storage is full, and leaves no comment to the next person"(page, engine) {
    await engine.api(
      "/v1/definitions",
      `<flow name="unsaid"><task type="approval" id="ask">
         <config><approvers>una</approvers></config><on result="rejected"/></task></flow>`,
    );
    const run = await engine.api("/v1/runs", { flow: "unsaid" });
    await page.open(`/approvals?run=${run.id}`);
    await page.field("Comment").fill("private");
    await page.button("Sign out").click();
    await page.field("Token").fill(engine.token);
    await page.evaluate(`for (let size = 1 << 23, key = 0; size; )
      try { localStorage.setItem(key++, "x".repeat(size)); } catch { size >>= 1; }`);
    await page.keyboard.press("Enter");
    assert.equal(await page.field("Comment").inputValue(), "");
    await engine.api(`/v1/runs/${run.id}/cancel`, {});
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
