// Restate: one server, and one Node process that serves the workflows to it over HTTP/2.
// Durability is the default: the log's RocksDB WAL is fsynced before a step is acknowledged.
import fs from "node:fs";
import http2 from "node:http2";
import path from "node:path";

export const packages = ["@restatedev/restate-server", "@restatedev/restate-sdk"];

export async function worker({ port }) {
  process.env.RESTATE_LOGGING = "WARN";
  Promise.withResolvers ??= () => {
    // the SDK uses it; Node has it from version 22
    const out = {};
    out.promise = new Promise((resolve, reject) => Object.assign(out, { resolve, reject }));
    return out;
  };
  const restate = await import("@restatedev/restate-sdk");
  const services = [
    restate.workflow({
      name: "steps",
      handlers: {
        async run(ctx) {
          let n = 0;
          for (let i = 0; i < 10; i++) n = await ctx.run("add", () => n + 1);
          return n;
        },
      },
    }),
    restate.workflow({
      name: "data",
      handlers: {
        async run(ctx, rows) {
          let n = await ctx.run("count", () => rows.length);
          for (let i = 1; i < 10; i++) n = await ctx.run("add", () => n + 1);
          return n;
        },
      },
    }),
    restate.workflow({
      name: "signal",
      options: { inactivityTimeout: 1000 }, // suspend parked workflows after 1 s, not 1 min
      handlers: {
        run: async (ctx) => await ctx.promise("go"),
        go: async (ctx, value) => await ctx.promise("go").resolve(value),
      },
    }),
    restate.workflow({
      name: "timer",
      handlers: {
        async run(ctx) {
          const now = Date.now(); // read before the sleep is asked for, recorded alongside it
          const [before] = await restate.RestatePromise.all([ctx.run("now", () => now), ctx.sleep(2000)]);
          return (await ctx.date.now()) - before;
        },
      },
    }),
  ];
  http2.createServer(restate.createEndpointHandler({ services })).listen(port, "127.0.0.1");
}

export async function launch(host) {
  const [node, admin, ingress, port] = await host.ports(4);
  const address = (p) => `bind-address = "127.0.0.1:${p}"\nadvertised-address = "http://127.0.0.1:${p}/"`;
  fs.writeFileSync(
    path.join(host.data, "restate.toml"),
    `
    node-name = "bench"
    disable-telemetry = true
    log-filter = "warn"
    default-num-partitions = 1 # on 2 cores, about twice as fast as the default of 24
    listen-mode = "tcp"
    bind-ip = "127.0.0.1"
    advertised-host = "127.0.0.1"
    ${address(node)}
    [admin]
    disable-web-ui = true
    ${address(admin)}
    [ingress]
    ${address(ingress)}
  `,
  );
  const binary = `node_modules/@restatedev/restate-server-${process.platform}-${process.arch}/bin/restate-server`;
  host.spawn(path.join(host.home, binary), ["--no-logo", "--config-file", "restate.toml"]);
  host.spawnWorker({ port });
  await host.listening(port);
  await host.retry(() => host.http(admin, "POST", "/deployments", { uri: `http://127.0.0.1:${port}` }));
  await host.retry(() => host.http(ingress, "POST", "/steps/ready/run/send"));
  return {
    run: (kind, id, input) => host.http(ingress, "POST", `/${kind}/${id}/run`, input),
    start: (kind, id) => host.http(ingress, "POST", `/${kind}/${id}/run/send`).then(() => `${kind}/${id}`),
    signal: (handle, value) => host.http(ingress, "POST", `/${handle}/go`, value),
    result: (handle) => host.http(ingress, "GET", `/restate/workflow/${handle}/attach`),
  };
}
