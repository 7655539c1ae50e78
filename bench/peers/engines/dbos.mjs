// DBOS Transact: a library, so it runs in one Node process behind a minimal HTTP front, on PostgreSQL.
// Durability is the default: each step is a PostgreSQL commit, fsync and synchronous_commit on.
import { execFileSync } from "node:child_process";
import http from "node:http";
import path from "node:path";
import { json } from "node:stream/consumers";

export const packages = ["@dbos-inc/dbos-sdk"];

export async function worker({ port, url }) {
  const { DBOS } = await import("@dbos-inc/dbos-sdk");
  const workflows = {
    async steps() {
      let n = 0;
      for (let i = 0; i < 10; i++) n = await DBOS.runStep(async () => n + 1, { name: "add" });
      return n;
    },
    async data(rows) {
      let n = await DBOS.runStep(async () => rows.length, { name: "count" });
      for (let i = 1; i < 10; i++) n = await DBOS.runStep(async () => n + 1, { name: "add" });
      return n;
    },
    signal: () => DBOS.recv("go", { timeoutSeconds: 3600 }),
    async timer() {
      const now = Date.now(); // read before the sleep is asked for, recorded alongside it
      const [before] = await Promise.all([DBOS.runStep(async () => now, { name: "now" }), DBOS.sleep(2000)]);
      return (await DBOS.now()) - before;
    },
  };
  for (const name in workflows) workflows[name] = DBOS.registerWorkflow(workflows[name], { name });
  DBOS.setConfig({
    name: "bench",
    systemDatabaseUrl: url,
    systemDatabasePoolSize: 10, // the default; 32 and 64 were no faster on 2 cores
    enableOTLP: false,
    logLevel: "warn",
  });
  await DBOS.launch(); // without a Conductor key it makes no cloud connection

  // In-process handles give the result at once; a handle looked up by id would poll once a second.
  const handles = new Map();
  const start = ({ kind, id, input }) => DBOS.startWorkflow(workflows[kind], { workflowID: id })(input);
  const routes = {
    "/run": async (body) => (await start(body)).getResult(),
    "/start": async (body) => void handles.set(body.id, await start(body)),
    "/signal": ({ id, value }) => DBOS.send(id, value, "go"),
    "/result": ({ id }) =>
      handles
        .get(id)
        .getResult()
        .finally(() => handles.delete(id)),
  };
  http
    .createServer({ keepAliveTimeout: 120_000 }, async (request, response) => {
      try {
        response.end(JSON.stringify(await routes[request.url](await json(request))));
      } catch (error) {
        response.writeHead(500).end(String(error));
      }
    })
    .listen(port, "127.0.0.1");
}

export async function launch(host) {
  const { bin, url } = await host.postgres();
  const [port] = await host.ports(1);
  host.spawnWorker({ port, url });
  await host.listening(port);
  const post = (route, body) => host.http(port, "POST", route, body);
  return {
    run: (kind, id, input) => post("/run", { kind, id, input }),
    start: (kind, id) => post("/start", { kind, id }).then(() => id),
    signal: (id, value) => post("/signal", { id, value }),
    result: (id) => post("/result", { id }),
    installedElsewhere: [
      path.dirname(bin),
      execFileSync("pg_config", ["--sharedir"], { encoding: "utf8" }).trim(),
    ],
  };
}
