// Temporal: the development server on a SQLite file (WAL, synchronous=FULL), and one Node worker.
// Steps are activities. Local ones are much faster, but are not recorded one by one as in the other engines.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

export const packages = ["@temporalio/client", "@temporalio/worker", "@temporalio/workflow"];
const CLI = "temporalio-cli=1.7.0";

// Workflow code runs in a sandbox and has to be bundled from a file of its own.
const WORKFLOWS = `
  import * as wf from '@temporalio/workflow';

  const { add, count } = wf.proxyActivities({ startToCloseTimeout: '1 minute' });

  export async function data(rows) {
    let n = await count(rows);
    for (let i = 1; i < 10; i++) n = await add(n);
    return n;
  }

  export async function steps() {
    let n = 0;
    for (let i = 0; i < 10; i++) n = await add(n);
    return n;
  }

  export function signal() {
    return new Promise((resolve) => wf.setHandler(wf.defineSignal('go'), resolve));
  }

  export async function timer() {
    const before = Date.now(); // in a workflow: when the current workflow task started
    await wf.sleep(2000);
    return Date.now() - before;
  }
`;

const DYNAMIC_CONFIG = {
  "frontend.enableServerVersionCheck": false,
  "system.enableActivityEagerExecution": true,
  "matching.numTaskqueueReadPartitions": 1, // one worker
  "matching.numTaskqueueWritePartitions": 1,
  "history.transferProcessorMaxPollRPS": 1000, // the default, 20, adds up to 50 ms to every step
};

export async function prepare(home) {
  if (!fs.existsSync(path.join(home, "cli/bin/temporal"))) {
    execFileSync(
      "micromamba",
      ["create", "-qy", "-p", path.join(home, "cli"), "--override-channels", "-c", "conda-forge", CLI],
      { stdio: ["ignore", 2, 2] },
    );
  }
  const { bundleWorkflowCode, DefaultLogger } = await import("@temporalio/worker");
  const workflowsPath = path.join(home, "workflows.js");
  fs.writeFileSync(workflowsPath, WORKFLOWS);
  const { code } = await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger("ERROR") });
  fs.writeFileSync(path.join(home, "bundle.js"), code);
}

export const preload = () => import("@temporalio/client");

export async function worker({ address, codePath }) {
  const { DefaultLogger, NativeConnection, Runtime, Worker } = await import("@temporalio/worker");
  Runtime.install({ logger: new DefaultLogger("WARN") });
  const instance = await Worker.create({
    connection: await NativeConnection.connect({ address }),
    taskQueue: "bench",
    workflowBundle: { codePath },
    activities: { add: async (n) => n + 1, count: async (rows) => rows.length },
    maxConcurrentWorkflowTaskExecutions: 128,
    maxConcurrentWorkflowTaskPolls: 32,
    maxConcurrentActivityTaskPolls: 32,
  });
  await instance.run();
}

export async function launch(host) {
  const { Client, Connection } = await import("@temporalio/client");
  const [port] = await host.ports(1);
  const address = `127.0.0.1:${port}`;
  host.spawn(
    path.join(host.home, "cli/bin/temporal"),
    [
      "server",
      "start-dev",
      "--headless",
      "--ip",
      "127.0.0.1",
      "--port",
      String(port),
      "--log-level",
      "error",
      "--db-filename",
      "temporal.db",
      "--sqlite-pragma",
      "journal_mode=WAL",
      "--sqlite-pragma",
      "synchronous=FULL",
      ...Object.entries(DYNAMIC_CONFIG).flatMap(([k, v]) => [
        "--dynamic-config-value",
        `${k}=${JSON.stringify(v)}`,
      ]),
    ],
    { env: { TEMPORAL_VERSION_CHECK_DISABLED: "1" } },
  );
  await host.listening(port);
  const connection = await host.retry(() => Connection.connect({ address }));
  host.spawnWorker({ address, codePath: path.join(host.home, "bundle.js") });
  const client = new Client({ connection });
  return {
    start: (kind, id, input) =>
      client.workflow.start(kind, { workflowId: id, taskQueue: "bench", args: [input] }),
    signal: (handle, value) => handle.signal("go", value),
    result: (handle) => handle.result(),
  };
}
