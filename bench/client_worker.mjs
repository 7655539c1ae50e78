// For clients.py. Usage: client_worker.mjs loop|async
import { Agent, request } from "node:http";
import { json } from "node:stream/consumers";
import { Worker } from "tarry";

async function loop() {
  const headers = { authorization: `Bearer ${process.env.TARRY_TOKEN}` };
  const options = { method: "POST", headers, agent: new Agent({ keepAlive: true }) };
  /** @type {object[]} */
  let complete = [];
  for (;;) {
    const body = JSON.stringify({ queue: "add", max: 100, wait: "20s", complete });
    const answer = await new Promise((resolve) => {
      request(`${process.env.TARRY_URL}/v1/work/take`, options, resolve).end(body);
    });
    const { items } = /** @type {{ items: { id: string, input: number }[] }} */ (await json(answer));
    complete = items.map(({ id, input }) => ({ id, output: input + 1 }));
  }
}

if (process.argv[2] === "loop") await loop();
await new Worker().task("add", { concurrency: 8 }, async (/** @type {number} */ n) => n + 1).run();
