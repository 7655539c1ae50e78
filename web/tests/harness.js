// A real engine, whose path is in TARRY, and a page in the system's Chromium.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const examples = fileURLToPath(new URL("../../examples", import.meta.url));

export const PHONE = { width: 360, height: 740 };

export function launchBrowser() {
  // The shell has no windows of its own to set up for each page.
  const onPath = ["chromium-headless-shell", "chromium"].flatMap((name) =>
    process.env.PATH.split(delimiter).map((folder) => join(folder, name)),
  );
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? onPath.find(existsSync),
    args: ["--disable-gpu", "--disable-quic"],
  });
}

export async function startEngine(operands = [], env = {}) {
  const data = mkdtempSync(join(tmpdir(), "tarry-console-"));
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("TARRY_"));
  const child = spawn(process.env.TARRY, ["serve", "--data", data, "--listen", "127.0.0.1:0", ...operands], {
    env: { ...Object.fromEntries(inherited), ...env },
  });
  const exit = once(child, "exit");
  let log = "";
  child.stderr.on("data", (chunk) => (log += chunk));
  let url;
  for await (const line of createInterface(child.stdout)) if ((url = /ready at (\S+)/.exec(line)?.[1])) break;
  assert.ok(url, log);
  child.stdout.resume();
  const token = env.TARRY_TOKEN ?? readFileSync(join(data, "token"), "utf8").trim();
  async function api(path, body, method = body ? "POST" : "GET") {
    const response = await fetch(url + path, {
      method,
      headers: { Authorization: `Bearer ${token}` },
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    assert.ok(response.ok, await response.clone().text());
    return response.json();
  }
  async function stop() {
    child.kill();
    const [status] = await exit;
    rmSync(data, { recursive: true });
    assert.equal(status, 0, log);
  }
  /** The engine hangs: connections are accepted, and get no answer. */
  async function whileFrozen(action) {
    child.kill("SIGSTOP");
    await action().finally(() => child.kill("SIGCONT"));
  }
  return { url, token, pid: child.pid, api, stop, whileFrozen };
}

/** `faults` collects exceptions and breaches of the Content-Security-Policy. An empty token gives the form. */
export async function signIn(browser, engine, { token = engine.token, ...options } = {}) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, locale: "en-GB", ...options });
  const faults = [];
  page.setDefaultTimeout(20_000);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on(
    "console",
    (message) => /Content.Security.Policy|Trusted/.test(message.text()) && faults.push(message.text()),
  );
  await page.goto(`${engine.url}/#token=${token}`);
  return Object.assign(page, {
    faults,
    open: (address) => page.goto(`${engine.url}/#${address}`),
    button: (name) => page.getByRole("button", { name, exact: true }),
    field: (name) => page.getByLabel(name, { exact: true }),
    step: (id, state) => page.locator(`[data-step="${id}"]${state ? `.${state}` : ""}`),
    sees: (text) => page.getByText(text).first().waitFor(),
  });
}
