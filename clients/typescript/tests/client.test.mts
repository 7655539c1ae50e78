// The client and the test helper against the real program.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { test, type TestContext } from "node:test";
import { ApiError, Client, RunError, TimeoutError, UnavailableError, Worker } from "tarry";
import { Engine, type EngineOptions } from "tarry/testing";

const FLOWS = "clients/flows.xml";
const LARGEST = 2n ** 63n - 1n;

async function launch(t: TestContext, sources = [FLOWS], options: EngineOptions = {}) {
  const engine = await Engine.launch(sources, options);
  t.after(() => engine.close());
  return engine;
}

async function newFolder(t: TestContext) {
  const folder = await mkdtemp(join(tmpdir(), "tarry-test-"));
  t.after(() => rm(folder, { recursive: true }));
  return folder;
}

async function all<T>(items: AsyncIterable<T>): Promise<T[]> {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}

/** Passes each request on three times: it loses the first answer, and breaks the second off or makes it a 503. */
async function lossyProxy(t: TestContext, engine: Engine): Promise<string> {
  let count = 0;
  const proxy = createServer((asked, reply) => {
    const { method, headers, url = "" } = asked;
    const onward = request(engine.url + url.replace("/behind", ""), { method, headers }, async (answer) => {
      const content = await buffer(answer);
      if (++count % 3 === 1) return reply.destroy();
      reply.writeHead(count % 6 === 2 ? 503 : (answer.statusCode ?? 0), { "content-length": content.length });
      if (count % 6 === 5) reply.write(content.subarray(0, -1), () => reply.destroy());
      else reply.end(content);
    });
    asked.pipe(onward);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  t.after(() => proxy.close());
  t.after(() => proxy.closeAllConnections());
  return `http://127.0.0.1:${(proxy.address() as AddressInfo).port}/behind/`;
}

test("nothing doubles when answers are lost", async (t) => {
  const [engine, folder] = [await launch(t), await newFolder(t)];
  const client = new Client({ url: await lossyProxy(t, engine), token: engine.token });

  const deployment = await client.deploy('<flow name="more"/>', { base: 1, reason: "a test" });
  assert.deepEqual([deployment.release, deployment.changes[0]?.change], [2, "added"]);
  const content = Buffer.alloc(1 << 20, "\0ÿ");
  await writeFile(join(folder, "scan.pdf"), content);
  const scan = await client.upload({ path: join(folder, "scan.pdf") });
  assert.equal(scan.type, "application/pdf");
  const run = await client.start("errand", { scan });
  assert.equal((await client.pause(run)).status, "paused");
  assert.equal((await client.resume(run)).status, "waiting");
  assert.equal((await client.setVariables(run, { note: "x" })).variables?.note, "x");
  assert.equal((await client.signal("paid", 7, undefined, { ttl: 3_600_000 })).woken, 1);
  await client.event(run, "ping", LARGEST);
  assert.equal((await client.getRun(run)).executing[0]?.task, "pinged_again");
  await client.event(run, "ping");
  const [approval] = await all(client.approvals({ run: run.id, state: "requested" }));
  assert.ok(approval);
  assert.deepEqual(approval.files, [scan]);
  await client.save(scan, join(folder, "copy.pdf"), { approval });
  assert.ok(content.equals(await readFile(join(folder, "copy.pdf"))));
  assert.deepEqual(await readdir(folder), ["copy.pdf", "scan.pdf"]);
  assert.equal((await client.reassign(approval, "bob")).approver, "bob");
  assert.equal((await client.approve(approval, { fields: { limit: 5 } })).state, "approved");
  const result = await client.result<{ ping: bigint; ask_fields: object }>(run);
  assert.deepEqual([result.ping, result.ask_fields], [LARGEST, { limit: 5 }]);
  assert.equal((await all(client.events()))[0]?.name, "approval.requested");
  assert.equal((await all(engine.runs())).length, 1);
  assert.equal((await all(engine.items("/v1/signals"))).length, 1);
  await assert.rejects(client.request("POST", "/v1/clock", { advance: "1d" }), UnavailableError);
  assert.deepEqual(await engine.advance(), new Date("2030-01-02"));
});

test("lists come whole, ids are just text, and numbers are exact", async (t) => {
  const engine = await launch(t);
  const ids = [...Array.from({ length: 7 }, (_, n) => `${n} ü/?#%+`), "..."];
  const texts = ["12345678901234567890", '\\", 12345678901234567890 "', "\\"];
  const job = [LARGEST, -LARGEST - 1n, 2n ** 53n, 2 ** 53 - 1, 0.1234567890123456, 1e19, 1e300, ...texts];
  for (const id of ids) {
    await engine.start("job", { job, key: `K+${id}` }, { id });
    assert.deepEqual((await engine.getRun(id)).variables?.job, job);
  }
  await engine.cancel("...");
  const now = await engine.advance("2h");
  const idsOf = async (runs: AsyncIterable<{ id: string }>) => (await all(runs)).map(({ id }) => id);
  assert.deepEqual(await idsOf(engine.runs({ limit: 3, brief: true })), ids);
  assert.deepEqual(await idsOf(engine.runs({ search: "k+3 ü" })), [ids[3]]);
  const stuck = engine.runs({ status: ["waiting", "paused"], waiting_for: 3_600_000, started_before: now });
  assert.equal((await all(stuck)).length, 7);
  assert.equal((await all(engine.history("..."))).at(-1)?.event, "run_cancelled");
});

test("errors say what the engine has said", async (t) => {
  const engine = await launch(t);
  const message = /^there is no flow "jab"; did you mean "job"/;
  await assert.rejects(engine.start("jab"), { name: "ApiError", status: 404, code: "no_such_flow", message });
  const wrong = '<flow name="x"><task type="slep" id="a"/></flow>';
  await assert.rejects(engine.deploy(wrong), /\ntext 1:1:22: error: .*slep/);
  await assert.rejects(engine.start("job", { job: "x".repeat(9 << 20) }), /8 MiB/);
  await assert.rejects(
    new Client({ url: engine.url, token: "wrong" }).upload(Buffer.alloc(20 << 20)),
    ApiError,
  );
  const run = await engine.start("errand");
  await assert.rejects(
    engine.result(run, { timeout: 10 }),
    new TimeoutError(`run ${run.id} is still waiting at paid`),
  );
  await assert.rejects(engine.result(run, { signal: AbortSignal.timeout(10) }), { name: "TimeoutError" });
  await engine.signal("paid", "7");
  await engine.event(run, "ping");
  await engine.event(run, "ping");
  for await (const approval of engine.approvals()) await engine.reject(approval);
  await assert.rejects(
    engine.result(run),
    (error) => error instanceof RunError && /refused: No/.test(`${error}`),
  );
  assert.equal((await engine.retry(run)).status, "failed");
  assert.throws(() => new Client({ url: "localhost:7420", token: "token" }), /must be like http:/);
  await assert.rejects(Engine.launch([], { args: ["--nonsense"] }), /status 2.*--nonsense/s);
  await assert.rejects(Engine.launch([], { program: "./no-such-program" }), /cannot start the program/);
});

test("it has the version of the program", async (t) => {
  const { info } = await (await launch(t, [])).request<{ info: { version: string } }>("GET", "/openapi.json");
  assert.equal(JSON.parse(await readFile("package.json", "utf8")).version, info.version);
});

test("definitions as people save them", async (t) => {
  const [engine, folder] = [await launch(t), await newFolder(t)];
  const flow = (name: string, euro = "€") => `<flow name="${name}" description="5 ${euro} für"/>`;
  const process = (mark: string) => `<b:definitions xmlns:b="http://www.omg.org/spec/BPMN/20100524/MODEL">
    <b:process id="drawn" name="a > b" ${mark}><b:startEvent id="start"/></b:process></b:definitions>`;
  await mkdir(join(folder, "node_modules"));
  const files = {
    "a.XML": Buffer.from(`\ufeff${flow("a")}`),
    "b.xml": Buffer.from(`\ufeff${flow("b")}`, "utf16le"),
    "c.xml": Buffer.from(flow("c"), "utf16le").swap16(),
    "d.xml": Buffer.from(`<?xml version="1.0" encoding="windows-1252"?>\r\n${flow("d", "\x80")}`, "latin1"),
    "a.test.xml": "nonsense",
    ".hidden.xml": "nonsense",
    "node_modules/other.xml": "nonsense",
    "drawing.bpmn": process('isExecutable="false"'),
  };
  for (const [name, content] of Object.entries(files)) await writeFile(join(folder, name), content);
  await engine.deploy(folder, { prune: true });
  const descriptions = (await all(engine.items("/v1/flows"))).map(({ description }) => description);
  assert.deepEqual(descriptions, Array(4).fill("5 € für"));
  await writeFile(join(folder, "drawing.bpmn"), process(""));
  assert.equal((await engine.deploy(folder)).changes[0]?.name, "drawn");
  await writeFile(join(folder, "odd.xml"), flow("odd", ""), "latin1");
  await assert.rejects(engine.deploy(folder), /odd.xml is not UTF-8/);
});

test("work and the clock take turns", async (t) => {
  const engine = await launch(t);
  const parse = (input: unknown) => {
    if (typeof input !== "number") throw new Error("not a number");
    return input;
  };
  const worker = new Worker()
    .task("a", { parse }, (n, task) => n + task.name.length)
    .task("b", async (n: number) => 2 * n);
  const [good, bad] = [await engine.start("relay", { n: 1 }), await engine.start("relay", { n: "one" })];
  assert.equal(await engine.work(worker), 3);
  await engine.advance("13d");
  assert.equal(await engine.work(worker), 0);
  await engine.advance(86_400_000);
  assert.equal(await engine.work(worker), 1);
  assert.equal((await engine.result(good)).third_output, 17);
  await assert.rejects(engine.result(bad), { code: "bad_input", message: /not a number/ });
});

test("a client and a worker over TLS", async (t) => {
  const folder = await newFolder(t);
  const [caFile, key] = [join(folder, "cert.pem"), join(folder, "key.pem")];
  const command = "req -x509 -newkey ed25519 -nodes -subj /CN=t -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", [...command.split(" "), "-out", caFile, "-keyout", key], { stdio: "ignore" });
  const { url, token } = await launch(t, [], { args: ["--tls-cert", caFile, "--tls-key", key] });
  await assert.rejects(new Client({ url, token, patience: 1_800_000 }).deploy(FLOWS), /self.signed/);
  const client = new Client({ url, token, caFile });
  await client.deploy(FLOWS);
  const worker = new Worker({ url, token, caFile }).task("jobs", (n: number) => 2 * n);
  const serving = worker.serve();
  assert.equal((await client.result(await client.start("job", { job: 4 }))).work_output, 8);
  worker.stop();
  await serving;
});
