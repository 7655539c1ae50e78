// tarry with its defaults. In tarry-worker a Node process does the steps, and tarry-postgres has that store.
const TOKEN = "benchmark-token-0123456789abcdef0123456789";
const AUTHORIZATION = { authorization: `Bearer ${TOKEN}` };

const set = (id, name, value) =>
  `<task type="set" id="${id}"><config><var name="${name}">{{${value}}}</var></config></task>`;
const work = (id, input) =>
  `<task type="worker" id="${id}"><config><queue>add</queue><input>{{${input}}}</input></config></task>`;

// The result is in s9_output.
function tenSteps(first, hasWorker) {
  const step = (_, i) => {
    const input = i ? `s${i - 1}_output` : first;
    return hasWorker
      ? work(`s${i}`, input)
      : set(`s${i}`, `s${i}_output`, input === "rows" ? "size(rows)" : `${input} + 1`);
  };
  return Array.from({ length: 10 }, step).join("");
}

const flows = (hasWorker) => `<definitions>
  <flow name="steps">${tenSteps("n", hasWorker)}</flow>
  <flow name="data">${tenSteps("rows", hasWorker)}${set("forget", "rows", "null")}</flow>
  <flow name="signal"><task type="signal_wait" id="wait"><config>
    <signal>go</signal><correlation>{{run_id()}}</correlation><since_start>run</since_start><payload_var>value</payload_var>
  </config></task></flow>
  <flow name="timer">${set("before", "before", "now()")}
    <task type="sleep" id="nap" description="2 s"><config><duration>2</duration></config></task>
    ${set("after", "after", "now()")}</flow>
</definitions>`;

export async function worker({ port }) {
  const { Pool } = await import("undici");
  const pool = new Pool(`http://127.0.0.1:${port}`);
  const headers = { ...AUTHORIZATION, "content-type": "application/json" };
  async function loop() {
    for (let complete = []; ;) {
      const body = JSON.stringify({ queue: "add", max: 64, wait: "5s", complete });
      const answer = await pool.request({ method: "POST", path: "/v1/work/take", headers, body });
      const { items } = await answer.body.json();
      complete = items.map(({ id, input }) => ({ id, output: input.length ?? input + 1 }));
    }
  }
  await Promise.all([loop(), loop()]);
}

function outcome({ flow, status, variables }) {
  if (status !== "completed") throw new Error(`a ${flow} run is ${status}`);
  if (flow === "timer") return Date.parse(variables.after) - Date.parse(variables.before);
  return flow === "signal" ? variables.value : variables.s9_output;
}

export async function launch(host) {
  const [port] = await host.ports(1);
  const hasWorker = host.name === "tarry-worker";
  const store = host.name === "tarry-postgres" ? ["--database", (await host.postgres()).url] : [];
  host.spawn(process.env.TARRY, ["serve", "--data", "tarry", "--listen", `127.0.0.1:${port}`, ...store], {
    env: { TARRY_TOKEN: TOKEN },
  });
  const call = (method, path, body, headers) =>
    host.http(port, method, path, body, { ...AUTHORIZATION, ...headers });
  await host.retry(() =>
    call("POST", "/v1/definitions", flows(hasWorker), { "content-type": "application/xml" }),
  );
  if (hasWorker) host.spawnWorker({ port });
  return {
    run: (flow, id, rows) =>
      call("POST", "/v1/runs?wait=30s", { flow, id, input: { n: 0, rows } }).then(outcome),
    start: (flow, id) => call("POST", "/v1/runs", { flow, id, input: { n: 0 } }).then(() => id),
    signal: (id, payload) => call("POST", "/v1/signals", { name: "go", correlation: id, payload }),
    result: (id) => call("GET", `/v1/runs/${id}?wait=30s`).then(outcome),
    installedElsewhere: [process.env.TARRY],
  };
}
