// What stands around the engines of a cluster: PostgreSQL, and nginx with TLS as docs/operations.md has it.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const NGINX = "/usr/local/lib/nginx-unpacked/usr/sbin/nginx";
const inProject = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export async function startPostgres() {
  const script = spawn(inProject("scripts/with-postgres"), ["sh", "-c", 'echo "$TEST_POSTGRES"; cat'], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const exit = once(script, "exit");
  const { value } = await createInterface(script.stdout)[Symbol.asyncIterator]().next();
  assert.ok(value, "PostgreSQL did not start");
  return { url: `${value}/postgres`, stop: () => script.stdin.end() && exit };
}

/** The paths of a self-signed certificate for 127.0.0.1, and of its key. */
export function makeCertificate(folder) {
  const [cert, key] = [join(folder, "cert.pem"), join(folder, "key.pem")];
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=tests";
  const names = ["-addext", "subjectAltName=IP:127.0.0.1"];
  execFileSync("openssl", [...request.split(" "), ...names, "-out", cert, "-keyout", key], { stdio: "pipe" });
  return { cert, key };
}

/** Engines have to know their public address before the proxy can know theirs. */
export async function reservePort() {
  const server = createServer().listen(0, "127.0.0.1").unref();
  await once(server, "listening");
  return { port: server.address().port, release: () => once(server.close(), "close") };
}

/** Requests go to the engines in turn, except that a sign-in always ends on another than it began on. The
 * header X-Engine says who has answered. */
export async function startProxy(folder, reserved, { cert, key }, engines) {
  const [first, second] = engines.map(({ url }) => new URL(url).host);
  const [, location] = /```nginx\n(.*?)```/s.exec(readFileSync(inProject("docs/operations.md"), "utf8"));
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (use) => `${use}_temp_path ${use};`,
  );
  writeFileSync(
    join(folder, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; events {}
    http {
      access_log off; ${temporary.join(" ")}
      upstream engines { server ${first}; server ${second}; }
      server {
        listen 127.0.0.1:${reserved.port} ssl; ssl_certificate ${cert}; ssl_certificate_key ${key};
        add_header X-Engine $upstream_addr always;
        ${location.replace("127.0.0.1:7420", "engines")}
        location = /tarry/sign-on/begin { proxy_pass http://${first}/sign-on/begin; }
        location = /tarry/sign-on/finish { proxy_pass http://${second}/sign-on/finish; }
      }
    }`,
  );
  await reserved.release();
  const nginx = spawn(NGINX, ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], { stdio: "inherit" });
  const exit = once(nginx, "exit");
  while (!existsSync(join(folder, "nginx.pid")) && nginx.exitCode === null) await sleep(10);
  assert.equal(nginx.exitCode, null);
  return { stop: () => nginx.kill() && exit };
}
