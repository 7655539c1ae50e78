// One engine and one browser serve all the stories, which keeps the suite quick.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { accessibilityStories } from "./accessibility.js";
import { actingStories } from "./acting.js";
import { approvalStories } from "./approvals.js";
import { auditStories } from "./auditing.js";
import { deployingStories } from "./deploying.js";
import { editorStories } from "./editor.js";
import { findingStories } from "./finding.js";
import { germanStories } from "./german.js";
import { launchBrowser, signIn, startEngine } from "./harness.js";
import { loadingStories } from "./loading.js";
import { monitoringStories } from "./monitoring.js";
import { operatorStories } from "./operating.js";
import { processStories } from "./processes.js";
import { releaseStories } from "./releases.js";
import "./round-trip.js";
import { runPageStories } from "./run-page.js";
import { sessionStories } from "./session.js";

describe("the console", () => {
  let browser, engine;
  before(async () => ([browser, engine] = await Promise.all([launchBrowser(), startEngine()])));
  after(() => Promise.all([browser?.close(), engine?.stop()]));

  for (const [name, story] of Object.entries({
    ...editorStories,
    ...deployingStories,
    ...germanStories,
    ...operatorStories,
    ...actingStories,
    ...runPageStories,
    ...loadingStories,
    ...approvalStories,
    ...monitoringStories,
    ...findingStories,
    ...auditStories,
    ...releaseStories,
    ...processStories,
    ...sessionStories,
    ...accessibilityStories,
  })) {
    it(name, async () => {
      const page = await signIn(browser, engine);
      try {
        await story(page, engine);
        assert.deepEqual(page.faults, []);
      } finally {
        await page.close();
      }
    });
  }
});
