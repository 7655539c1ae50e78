import assert from "node:assert/strict";

const PARK = '<task type="event_wait" id="park"><config><event>go</event></config></task>';
const DIVIDE = '<task type="set" id="divide"><config><var name="x">{{1 / n}}</var></config></task>';

const startMany = (engine, count, flow, input = () => ({})) =>
  Promise.all(Array.from({ length: count }, (_, n) => engine.api("/v1/runs", { flow, input: input(n) })));
const countOf = async (engine, query) => (await engine.api(`/v1/runs?limit=1&${query}`)).count;

export const findingStories = {
  async "finds runs, and cancels just those that were ticked"(page, engine) {
    await engine.api("/v1/definitions", `<flow name="crowd" key="Käse-{{n}}" search="town">${PARK}</flow>`);
    await startMany(engine, 55, "crowd", (n) => ({ n: 100 + n, town: n < 3 ? "Köln" : "Bonn" }));
    await page.open("/runs?flow=crowd&task=park");
    await page.sees("Runs: 55");
    await page.field("A key, a part of it, or a run id").fill("SE-15");
    await page.sees(/^Runs: 5$/);
    await page.field("A key, a part of it, or a run id").fill("");
    await page.sees("Runs: 55");
    await page.button("More filters").click();
    await page.field("Variable").fill("town");
    await page.field("Value").fill("köln");
    await page.button("Apply").click();
    await page.sees(/^Runs: 3$/);
    await page.button("Variable: town").click();
    await page.sees("Runs: 55");

    const startLate = async (total) => {
      await startMany(engine, 15, "crowd", () => ({ n: "late" }));
      await page.waitForResponse(
        async (answer) => answer.url().includes("/v1/runs?") && (await answer.json()).count === total,
      );
    };
    await page.field("Select all").check();
    await startLate(70);
    await page.button("Cancel (50)").click();
    await startLate(85);
    await page.sees("Cancel 50 runs?");
    await page.button("Yes, cancel").click();
    await page.sees("Runs cancelled: 50 of 50");
    assert.equal(await countOf(engine, "flow=crowd&status=cancelled"), 50);
    assert.equal(await countOf(engine, "key=Käse-late&status=waiting"), 30);
  },

  async "groups failures, and steers a group or all that match"(page, engine) {
    await engine.api("/v1/definitions", `<flow name="sums">${DIVIDE}${PARK}</flow>`);
    await startMany(engine, 52, "sums", () => ({ n: 0 }));
    await startMany(engine, 1, "sums");
    await page.open("/failures?flow=sums");
    await page.getByRole("link", { name: "52", exact: true }).click();
    await page.sees("Runs: 52");
    const cells = await page.getByRole("row").nth(1).getByRole("cell").allInnerTexts();
    const headings = await page.locator("thead th").allInnerTexts();
    assert.equal(cells[headings.indexOf("Step")], "divide");
    assert.match(cells[headings.indexOf("Status")], /^Failed\n.*zero/);
    await page.goBack();
    await page.button("Skip").first().click();
    await page.sees("Skip the failed step of 52 runs?");
    await startMany(engine, 1, "sums", () => ({ n: 0 }));
    await page.field("Reason, for the audit trail").fill("not needed");
    await page.keyboard.press("Enter");
    await page.sees("Runs moved on: 52 of 52");
    assert.equal(await countOf(engine, "flow=sums&status=failed"), 2);

    await page.open("/runs?flow=sums&task=divide");
    await page.sees(/^Runs: 2$/);
    await page.getByRole("row").nth(1).getByRole("checkbox").check();
    await page.button("Skip (1)").click();
    await page.getByRole("dialog").getByRole("button", { name: "Skip" }).click();
    await page.sees("Runs moved on: 1 of 1");

    await page.open("/runs?flow=sums&task=prak");
    await page.sees('No deployed flow has a step "prak"; did you mean "park"?');

    await page.open("/runs?flow=sums&task=park");
    await page.sees("Runs: 53");
    await page.field("Select all").check();
    await page.button("Select all that match").click();
    await page.button("Cancel").click();
    await page.sees("Cancel 53 runs?");
    await page.waitForTimeout(1100); // the choice reaches up to a second ahead
    await engine.api("/v1/bulk", { action: "skip", flow: "sums" });
    await startMany(engine, 1, "sums", () => ({ n: 1 }));
    await page.button("Yes, cancel").click();
    await page.sees("Runs cancelled: 53 of 53");
    assert.equal(await countOf(engine, "flow=sums&task=park"), 2);
  },
};
