import axe from "axe-core";
import assert from "node:assert/strict";
import { sleep, startRun } from "./flows.js";
import { PHONE, signIn, startEngine } from "./harness.js";
import { addSamples, SHOWN_FILES, tour } from "./tour.js";

/** Runs in the page. The themes differ only in their colours, so one rule is enough for the second. */
async function violations(exclude) {
  const { axe, document } = globalThis;
  const found = [];
  for (const [theme, runOnly] of [["dark", ["color-contrast"]], ["light"]]) {
    document.documentElement.dataset.theme = theme;
    const options = { runOnly, resultTypes: ["violations"], preload: false, selectors: false };
    for (const { id, nodes } of (await axe.run({ exclude }, options)).violations)
      found.push(`${theme}: ${id}: ${nodes[0].html.slice(0, 120)}: ${nodes[0].any[0]?.message ?? ""}`);
  }
  return found;
}

/** Runs in the page. Only tabs and the like may scroll sideways, within their own frames. */
const isTooWide = () =>
  [...globalThis.document.querySelectorAll("html, main, dialog, .page .scrolls")].some(
    (each) => each.scrollWidth > each.clientWidth,
  );

export const accessibilityStories = {
  // axe-core leaves the graph undecided, as its boxes overlap the canvas.
  async "keeps the steps that a run has not reached readable"(page, engine) {
    await startRun(engine, "unreached", sleep("here") + sleep("later"));
    await page.open("/runs/unreached");
    await page.evaluate(axe.source);
    const contrasts = await page.step("later", "dimmed").evaluate((step) => {
      const { axe, document, getComputedStyle } = globalThis;
      const colourOf = (element, name) =>
        new axe.commons.color.Color().parseString(getComputedStyle(element)[name]);
      return ["light", "dark"].flatMap((theme) => {
        document.documentElement.dataset.theme = theme;
        return [...step.querySelectorAll("b, small, .summary")].map((text) => {
          const colour = colourOf(text, "color");
          for (let each = text; each; each = each.parentElement)
            colour.alpha *= getComputedStyle(each).opacity;
          return axe.commons.color.getContrast(colourOf(step, "backgroundColor"), colour);
        });
      });
    });
    assert.ok(contrasts.length === 6 && Math.min(...contrasts) >= 4.5, String(contrasts));
  },

  async "passes axe-core on every page in both themes, and fits a phone"(other) {
    const engine = await startEngine(SHOWN_FILES);
    const page = await signIn(other.context().browser(), engine, {
      reducedMotion: "reduce",
      viewport: { width: 1024, height: 640 },
    });
    const desktop = page.viewportSize();
    const found = [];
    try {
      await addSamples(engine);
      await page.evaluate(axe.source);
      await tour(page, async (name) => {
        const exclude = name === "overview" ? [] : [".sidebar"];
        for (const violation of await page.evaluate(violations, exclude)) found.push(`${name}, ${violation}`);
        await page.setViewportSize(PHONE);
        if (await page.evaluate(isTooWide)) found.push(`${name} is too wide for a phone`);
        await page.setViewportSize(desktop);
      });
      assert.equal([...found, ...page.faults].join("\n"), "");
    } finally {
      await page.close();
      await engine.stop();
    }
  },
};
