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
    for (const name of ["Deploy", "Start a run", "Add a step"])
      assert.equal(await page.button(name).count(), 0);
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
