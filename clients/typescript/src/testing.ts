// A private engine on the manual clock, for tests.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client } from "./client.js";
import { TarryError } from "./errors.js";
import { durationText } from "./json.js";
import type { Duration } from "./models.js";
import type { Source } from "./sources.js";
import type { Worker } from "./worker.js";

export interface EngineOptions {
  /** Where the manual clock begins, by default at the start of 2030. With null it runs on real time. */
  clock?: Date | string | null;
  /** Settings and secrets. The engine inherits no TARRY_ variable. */
  env?: Record<string, string>;
  /** More options for `tarry serve`. */
  args?: string[];
  /** By default the one that the variable TARRY names, or `tarry` on the PATH. */
  program?: string;
}

/** `end` rejects with the log, if the engine has not ended well. */
async function launch(options: EngineOptions, token: string) {
  const { clock = "2030-01-01T00:00:00Z", program = process.env.TARRY || "tarry" } = options;
  const folder = mkdtempSync(join(tmpdir(), "tarry-"));
  const args = ["serve", "--data", folder, "--listen", "127.0.0.1:0", ...(options.args ?? [])];
  if (clock) args.push("--clock", clock instanceof Date ? clock.toISOString() : clock);
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("TARRY_"));
  const env = { ...Object.fromEntries(inherited), ...options.env, TARRY_TOKEN: token };
  const child = spawn(program, args, { env, stdio: ["ignore", "pipe", "pipe"] });
  const cleanUp = () => {
    process.off("exit", cleanUp);
    child.kill("SIGKILL");
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  };
  process.on("exit", cleanUp);
  let log = "";
  let greeting = "";
  child.stderr.on("data", (text) => (log = (log + text).slice(-8000)));
  const ended = new Promise<void>((resolve, reject) => {
    child.on("error", () => {
      const advice = "install tarry, or put its path in the variable TARRY";
      reject(new TarryError(`cannot start the program ${program}; ${advice}`));
    });
    child.on("close", (status, signal) => {
      if (status === 0) resolve();
      else reject(new TarryError(`the engine has ended with status ${status ?? signal}:\n${log}`));
    });
  }).finally(cleanUp);
  const url = await new Promise<string>((resolve, reject) => {
    child.stdout.on("data", (text) => {
      const address = /ready at (\S+)\n/.exec((greeting += text))?.[1];
      if (address) resolve(address);
    });
    ended.then(() => reject(new TarryError(`the engine has not started:\n${log}`)), reject);
  });
  // A test that forgets to close it still ends.
  const handles = [child, child.stdout as Socket, child.stderr as Socket];
  for (const handle of handles) handle.unref();
  const end = () => {
    for (const handle of handles) handle.ref();
    child.kill();
    return ended;
  };
  return { url, end };
}

/** A client of its own engine, until `close`. */
export class Engine extends Client {
  private constructor(
    readonly url: string,
    readonly token: string,
    private readonly end: () => Promise<void>,
  ) {
    super({ url, token, patience: 0 });
  }

  /** Starts tarry on a free port and an empty store, and deploys `sources`. */
  static async launch(sources: Source | Source[] = [], options: EngineOptions = {}): Promise<Engine> {
    const token = randomUUID();
    const { url, end } = await launch(options, token);
    const engine = new Engine(url, token, end);
    try {
      if ([sources].flat().length > 0) await engine.deploy(sources);
    } catch (error) {
      await engine.close();
      throw error;
    }
    return engine;
  }

  /** Stops the engine, and removes its data. */
  override async close(): Promise<void> {
    await super.close();
    await this.end();
  }

  /** Moves the clock from timer to timer, and gives its time once no call, script or mail is under way. */
  async advance(duration: Duration = 0): Promise<Date> {
    const { now } = await this.request<{ now: string }>("POST", "/v1/clock", {
      advance: durationText(duration),
    });
    return new Date(now);
  }

  /** Has the worker do all that there is for it at this time, and tells how many tasks that was. */
  async work(worker: Worker): Promise<number> {
    for (let total = 0; ;) {
      await this.advance();
      const count = await worker.drain(this);
      if (count === 0) return total;
      total += count;
    }
  }
}
