import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

export const auditStories = {
  async "asks why, names who, and exports the trail"(page, engine) {
    await engine.api(
      "/v1/definitions",
      '<task type="worker" id="audited"><config><queue>audited</queue></config></task>',
    );
    await engine.api("/v1/runs", { flow: "audited", id: "audited" });
    await page.open("/runs/audited");
    for (const [action, reason] of [
      ["Pause", "=ticket <b>41</b>"],
      ["Resume", "cleared"],
    ]) {
      await page.button(action).click();
      await page.field("Reason, for the audit trail").fill(reason);
      await page.keyboard.press("Enter");
      await page.getByRole("dialog").waitFor({ state: "detached" });
    }
    await page.locator(".timeline .run_resumed").getByText("by admin").waitFor();
    await page.getByRole("link", { name: "Audit trail of this run" }).click();
    await page.sees("cleared");
    const { parameters } = (await engine.api("/openapi.json")).paths["/v1/audit"].get;
    assert.deepEqual(
      await page.locator("option").evaluateAll((all) => all.slice(1).map((option) => option.value)),
      parameters.find(({ name }) => name === "action").schema.enum,
    );
    await page.field("Action").selectOption("pause");
    await page.getByText("cleared").waitFor({ state: "detached" });
    await page.sees("=ticket <b>41</b>");
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.button("Export as CSV").click(),
    ]);
    assert.match(
      readFileSync(await download.path(), "utf8"),
      /^\ufeffat,by,.*\r\n[^,]+,admin,pause,audited,audited,,'=ticket <b>41<\/b>,,\S+\r\n$/,
    );
    await page.field("Last day").fill("2001-01-01");
    await page.sees("Nothing matches");
  },

  async "writes, reads and deletes a record"(page, engine) {
    await page.open("/records");
    await page.button("New record").click();
    await page.getByRole("textbox", { name: "Table" }).fill("cost/centre");
    await page.field("ID").fill("4 1");
    await page.getByRole("textbox", { name: "Fields" }).fill('{"owner": "ann", "limit": 1}');
    await page.button("Save").click();
    await page.button("Edit 4 1").click();
    await page.getByRole("textbox", { name: "Fields" }).fill('{"limit": 9007199254740993}');
    await page.field("Yes, remove owner").check();
    await page.field("Reason, for the audit trail").fill("new budget");
    await page.button("Save").click();
    await page.sees('{"limit":9007199254740993}');
    await page.button("4 1").click();
    await page.getByRole("dialog").getByText("9007199254740993").waitFor();
    await page.button("Close").click();
    await page.button("Delete 4 1?").click();
    await page.button("Delete").click();
    await page.sees("Nothing matches");
    const [edit] = (await engine.api("/v1/audit?action=write_record&order=desc")).items;
    assert.deepEqual([edit.reason, edit.details.names], ["new budget", ["limit", "owner"]]);
  },
};
