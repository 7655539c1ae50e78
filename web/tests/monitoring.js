import assert from "node:assert/strict";

export const monitoringStories = {
  async "paints a flow's statistics, and leads to the runs at a step and to their queue"(page, engine) {
    await engine.api(
      "/v1/definitions",
      `<flow name="counted"><task type="set" id="check"><config><var name="r">{{1 / n}}</var></config></task>
      <task type="worker" id="pack"><config><queue>packing</queue></config></task></flow>`,
    );
    for (const n of [0, 1, 2, 3])
      await engine.api("/v1/runs", { flow: "counted", id: `counted ${n}`, input: { n } });
    const { items } = await engine.api("/v1/work/take", { queue: "packing" });
    await engine.api(`/v1/work/${items[0].id}/complete`, {});
    await page.open("/?last=1h");
    await page.locator(".periods i.failed").first().waitFor();
    await page.open("/stats/counted");
    await page.step("check").getByText("4× · 0 ms · 1 failed").waitFor();
    assert.equal(await page.step("check").getByTitle("Runs that have failed here").innerText(), "1");
    assert.equal(await page.step("pack").getByTitle("Runs that wait here").innerText(), "2");
    await page.step("pack").click();
    await page.getByRole("link", { name: "counted 3" }).waitFor();
    assert.equal(await page.getByRole("link", { name: /^counted \d/ }).count(), 2);
    await page.open("/queues");
    await page.getByRole("row", { name: /^packing 2 0 counted 2/ }).waitFor();
  },

  async "shows the request of a call, without its secrets"(page, engine) {
    await engine.api(
      "/v1/definitions",
      `<task type="http" id="ping"><config><url>${engine.url}/healthz?token=hush</url>
      <header name="Accept">text/x-test</header></config></task>`,
    );
    await engine.api("/v1/runs", { flow: "ping", id: "ping", wait: "10s" });
    await page.open("/runs/ping");
    await page.locator(".sent").getByText("/healthz?token=[secret]").click();
    await page.locator(".sent").getByText("Accept: text/x-test").waitFor();
  },
};
