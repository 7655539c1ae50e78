// How the console loads, and what it shows when it cannot.
import assert from "node:assert/strict";
import { sleep, startRun } from "./flows.js";

const FIRST_LOAD_MAX_BYTES = 400 * 1024;

export const loadingStories = {
  async "loads less than 400 KiB at first"(page) {
    await page.sees("What needs your attention");
    const sizes = await page.evaluate(async () => {
      await document.fonts.ready;
      const entries = ["navigation", "resource"].flatMap((type) => performance.getEntriesByType(type));
      return entries.filter(({ name }) => !name.includes("/v1/")).map((entry) => entry.encodedBodySize);
    });
    const total = sizes.reduce((sum, size) => sum + size);
    assert.ok(total > FIRST_LOAD_MAX_BYTES / 4 && total < FIRST_LOAD_MAX_BYTES, `${total} bytes`);
  },

  async "says that a page is not up to date while reads fail, or the engine hangs"(page, engine) {
    await startRun(engine, "stale", sleep("nap"));
    await page.clock.install();
    await page.reload();
    const warning = page.getByRole("alert").filter({ hasText: "Not up to date" });
    const passTimeUntil = async (isShown) => {
      for (let round = 0; (await warning.isVisible()) !== isShown; round++) {
        assert.ok(round < 100);
        await page.clock.fastForward(3000);
        await page.waitForTimeout(50);
      }
    };
    for (const [address, text] of [
      ["/", "Failed runs"],
      ["/jobs", "stale"],
      ["/runs/stale", "Sleeps until"],
    ]) {
      await page.open(address);
      await page.sees(text);
      await page.route("**/v1/**", (route) => route.fulfill({ status: 503, json: { detail: "no disk" } }));
      await passTimeUntil(true);
      await warning.getByText("no disk").waitFor();
      await page.unrouteAll();
      await passTimeUntil(false);
    }
    await engine.whileFrozen(async () => {
      await passTimeUntil(true);
      await page.button("Pause").click();
      await page.keyboard.press("Enter");
      await page.locator("dialog [aria-disabled=true]").waitFor();
    });
    await page.button("Resume").waitFor();
    await passTimeUntil(false);
  },

  async "holds no connection for a run's tab, so that six do not stall a seventh"(page, engine) {
    await startRun(engine, "watched", sleep("nap"));
    await page.open("/runs/watched");
    await page.sees("Sleeps until");
    for (let count = 0; count < 2; count++) {
      const response = await page.waitForResponse(/v1\/runs\/watched\?/);
      assert.doesNotMatch(response.url(), /wait=/);
    }
  },
};
