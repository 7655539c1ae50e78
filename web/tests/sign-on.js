// The sign-on's protocol against a real provider, without a browser.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { createHmac, sign } from "node:crypto";
import { readFileSync } from "node:fs";
import { Readable } from "node:stream";
import { after, afterEach, before, describe, it } from "node:test";
import { CLIENT_SECRET, makeKey, SETTINGS, startClient, startProvider, withFile } from "./provider.js";

const PEOPLE = {
  ann: { groups: ["staff", "shop", "4f1c-77", "choir"] },
  ida: { groups: "it" },
  guest: { groups: ["choir"] },
  loner: {},
  copycat: { groups: ["staff", "Buyers"] },
  unverified: { groups: ["it"], email_verified: false },
  nameless: { groups: ["it"], email: undefined },
  bracketed: { groups: ["it"], email: "x <ann@example.org>" },
};

const MIB = 2 ** 20;

let provider, engine;

async function call(method, path, { body, token, at = engine } = {}) {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(at.url + path, { method, headers, body: body && JSON.stringify(body) });
  return { ...(await response.json()), status: response.status };
}

/** What a browser has in hand when it comes back from the provider. */
async function visitProvider(login, at = engine) {
  const begun = await call("POST", "/sign-on/begin", { at });
  assert.equal(begun.status, 200, begun.detail);
  const cookies = new Map();
  let url = new URL(begun.url);
  while (url.origin === provider.issuer) {
    if (url.pathname.startsWith("/interaction/")) url.search = login ? `login=${login}` : "cancel";
    const response = await fetch(url, {
      redirect: "manual",
      headers: { Cookie: [...cookies.values()].join("; ") },
    });
    // Node 18 joins these headers with commas, which their dates have too.
    for (const [, pair, name] of (response.headers.get("Set-Cookie") ?? "").matchAll(
      /(?:^|, )(([\w.]+)=[^;]*)/g,
    ))
      cookies.set(name, pair);
    assert.equal(response.status, 303, await response.text());
    url = new URL(response.headers.get("Location"), url);
  }
  return { secret: begun.secret, answer: Object.fromEntries(url.searchParams) };
}

const finish = (body, at) => call("POST", "/sign-on/finish", { body, at });
const signIn = async (login, at) => finish(await visitProvider(login, at), at);
const sessions = async () => (await engine.api("/v1/tokens")).items.filter(({ kind }) => kind === "session");
const trail = async (query, at = engine) => (await at.api(`/v1/audit?limit=1000&${query}`)).items;

async function assertRefused(attempt, cause, detail) {
  const before = await sessions();
  const answer = await attempt();
  assert.deepEqual([answer.cause, answer.token], [cause, undefined], answer.detail);
  assert.equal(answer.status, cause === "unreachable" ? 503 : 403);
  assert.match(answer.detail, detail);
  assert.deepEqual(await sessions(), before);
}

const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
const signedBy = (key) => (text) => sign("sha256", Buffer.from(text), { key, format: "jwk" });

function changeAnswer(path, change) {
  provider.meddle = (context) => {
    if (context.path === path) context.body = { ...context.body, ...change(context.body) };
  };
}

/** Has the provider give out a token with these changes, which is properly signed unless `signer` is given. */
function changeIdToken({ claims, header, signer = signedBy(provider.key) }) {
  changeAnswer("/token", ({ id_token }) => {
    const [oldHeader, oldClaims] = id_token
      .split(".", 2)
      .map((part) => JSON.parse(Buffer.from(part, "base64url")));
    const text = `${encode({ ...oldHeader, ...header })}.${encode({ ...oldClaims, ...claims })}`;
    return { id_token: `${text}.${signer(text).toString("base64url")}` };
  });
}

async function withEngine(options, action) {
  const other = await startClient(provider, options);
  try {
    await action(other);
  } finally {
    await other.stop();
  }
}

/** As `withEngine`, with its processor time and its memory capped. */
async function withCappedEngine(action) {
  await withEngine({}, async (other) => {
    execFileSync("prlimit", [`--pid=${other.pid}`, "--cpu=30"]);
    await action(other);
    const peakKib = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${other.pid}/status`, "utf8"))[1]);
    assert.ok(peakKib < 512 * 1024, `${peakKib} KiB`);
  });
}

describe("the sign-on", () => {
  before(async () => {
    provider = await startProvider(PEOPLE);
    engine = await startClient(provider, { operands: ["--clock", "2030-01-01T00:00:00Z"] });
    const flows = ["shop_order", "hr_leave"].map((name) => `<flow name="${name}"><end/></flow>`);
    await engine.api("/v1/definitions", `<definitions>${flows.join("")}</definitions>`);
  });
  afterEach(() => provider.reset());
  after(() => Promise.all([engine?.stop(), provider?.stop()]));

  it("gives each group's role, within its flows", async () => {
    const { token, id } = await signIn("ann");
    const me = await call("GET", "/v1/me", { token });
    assert.deepEqual(
      [me.name, me.kind, me.groups],
      ["ann@example.org", "session", ["buyers", "staff", "shop", "choir"]],
    );
    const start = async (flow) => (await call("POST", "/v1/runs", { token, body: { flow } })).id;
    assert.ok(await start("shop_order"));
    assert.equal(await start("hr_leave"), undefined);
    assert.equal((await call("GET", "/v1/flows/hr_leave", { token })).name, "hr_leave");
    assert.equal((await call("GET", "/v1/tokens", { token })).status, 403);
    assert.equal((await call("GET", "/v1/tokens", await signIn("ida"))).status, 200);
    const [row] = await trail("action=sign_in&by=ann@example.org");
    assert.deepEqual(
      [row.target, row.details],
      [id, { subject: "ann", roles: ["operator", "viewer", "approver"] }],
    );
  });

  it("keeps a group's given name from another group of that name", async () => {
    assert.deepEqual((await signIn("copycat")).groups, ["staff"]);
  });

  it("ends a session on sign-out, on revocation and at its time", async () => {
    const [left, revoked, kept] = [await signIn("ann"), await signIn("ann"), await signIn("ann")];
    const statuses = () =>
      Promise.all(
        [left, revoked, kept].map(async ({ token }) => (await call("GET", "/v1/me", { token })).status),
      );
    assert.equal((await call("POST", "/sign-on/end", left)).status, 200);
    assert.equal((await call("POST", "/sign-on/end", left)).status, 401);
    assert.equal((await call("POST", "/sign-on/end")).status, 401);
    assert.equal((await call("POST", "/sign-on/end", engine)).status, 409);
    assert.deepEqual(
      (await trail("action=sign_out")).map((row) => [row.by, row.target]),
      [[left.name, left.id]],
    );
    await engine.api(`/v1/tokens/${revoked.id}`, undefined, "DELETE");
    await engine.api("/v1/clock", { advance: "479m" });
    assert.deepEqual(await statuses(), [401, 401, 200]);
    await engine.api("/v1/clock", { advance: "1m" });
    assert.deepEqual(await statuses(), [401, 401, 401]);
  });

  it("takes an answer once, and only from the browser that has asked for it", async () => {
    const [mine, other] = [await visitProvider("ann"), await visitProvider("ida")];
    const withAnswer = (changes) => () => finish({ ...mine, answer: { ...mine.answer, ...changes } });
    await assertRefused(withAnswer(other.answer), "stale", /state/);
    await assertRefused(withAnswer({ state: undefined }), "stale", /state/);
    await assertRefused(withAnswer({ code: other.answer.code }), "stale", /invalid_grant/); // by PKCE
    await assertRefused(withAnswer({ iss: "https://other.example" }), "stale", /another issuer/);
    assert.equal((await finish(mine)).name, "ann@example.org");
    await assertRefused(() => finish(mine), "stale", /invalid_grant/);
    await assertRefused(() => signIn(null), "denied", /access_denied/);
  });

  const now = Math.floor(Date.now() / 1000);
  const hmac = (text) => createHmac("sha256", CLIENT_SECRET).update(text).digest();
  for (const [what, changes, detail] of [
    ["another nonce", { claims: { nonce: "other" } }, /nonce/],
    ["no nonce", { claims: { nonce: undefined } }, /nonce/],
    ["another issuer", { claims: { iss: "https://other.example" } }, /another issuer/],
    ["another audience", { claims: { aud: "other" } }, /audience/],
    ["another party", { claims: { aud: ["tarry", "other"], azp: "other" } }, /audience/],
    ["a past expiry", { claims: { exp: now - 180 } }, /has expired/],
    ["no expiry", { claims: { exp: undefined } }, /no expiry/],
    ["a future start", { claims: { nbf: now + 3600 } }, /not valid yet/],
    ["no subject", { claims: { sub: "" } }, /no subject/],
    ["the algorithm none", { header: { alg: "none" }, signer: () => Buffer.of() }, /algorithm is "none"/],
    ["the client's secret as its key", { header: { alg: "HS256" }, signer: hmac }, /algorithm is "HS256"/],
    ["an algorithm that it was not signed by", { header: { alg: "PS256" } }, /signature/],
    ["a stranger's signature", { signer: signedBy(makeKey()) }, /signature/],
    ["an empty signature", { signer: () => Buffer.of() }, /signature/],
    ["an unknown extension", { header: { crit: ["x"], x: 1 } }, /extension/],
  ])
    it(`refuses an ID token with ${what}`, async () => {
      changeIdToken(changes);
      await assertRefused(() => signIn("ida"), "id_token", detail);
    });

  it("refuses what is no ID token", async () => {
    for (const id_token of ["", "a.b", "..", "ä.%.!", `${encode([])}.${encode({})}.x`]) {
      changeAnswer("/token", () => ({ id_token }));
      await assertRefused(() => signIn("ida"), "id_token", /malformed/);
    }
  });

  it("takes a changed token that is still sound", async () => {
    const exp = Date.now() / 1000 - 90;
    changeIdToken({ header: { kid: undefined }, claims: { aud: ["other", "tarry"], azp: "tarry", exp } });
    assert.equal((await signIn("ida")).role, "admin");
    changeIdToken({ claims: { email_verified: undefined, xms_edov: true } });
    assert.equal((await signIn("ida")).role, "admin");
  });

  it("follows a rotation of keys at once, and forgets the withdrawn one", async () => {
    const [rsa, ec] = [makeKey(), makeKey("ec")];
    for (const algorithm of ["RS256", "PS256", "ES256"]) {
      provider.configure({ keys: [rsa, ec], client: { id_token_signed_response_alg: algorithm } });
      assert.equal((await signIn("ida")).role, "admin", algorithm);
    }
    provider.configure({ keys: [rsa] });
    changeIdToken({ header: { kid: provider.key.kid } });
    await assertRefused(() => signIn("ida"), "id_token", /signature/);
  });

  it("takes no key that is short, or meant for encryption", async () => {
    const short = makeKey("rsa", 1024);
    for (const [key, use, cause] of [
      [short, "sig", "id_token"],
      [provider.key, "enc", "id_token"],
      [provider.key, "sig"],
    ]) {
      changeIdToken({ header: { kid: key.kid }, signer: signedBy(key) });
      const resign = provider.meddle;
      provider.meddle = (context) => {
        resign(context);
        if (context.path === "/jwks")
          context.body = { keys: [{ kty: "RSA", n: key.n, e: key.e, use }, null] };
      };
      assert.equal((await signIn("ida")).cause, cause);
    }
  });

  it("asks for userinfo where the token has too little, and holds it to the subject", async () => {
    provider.configure({ conformIdTokenClaims: true });
    assert.equal((await signIn("ida")).role, "admin");
    changeAnswer("/me", () => ({ sub: "ann" }));
    await assertRefused(() => signIn("ida"), "id_token", /somebody else/);
  });

  it("says why somebody gets no session, and writes it down", async () => {
    await assertRefused(
      () => signIn("guest"),
      "no_role",
      /none of the groups of guest@example.org has a role: choir/,
    );
    await assertRefused(() => signIn("loner"), "no_role", /no groups/);
    await assertRefused(() => signIn("unverified"), "unverified_email", /not verified/);
    await assertRefused(() => signIn("nameless"), "no_name", /no claim "email"/);
    await assertRefused(() => signIn("bracketed"), "no_name", /cannot be/);
    changeIdToken({ claims: { groups: undefined, _claim_names: { groups: "src1" } } });
    await assertRefused(() => signIn("ida"), "too_many_groups", /too many/);
    const [row] = await trail("action=sign_in_refused&by=guest@example.org");
    assert.deepEqual(row.details, { cause: "no_role", subject: "guest" });
  });

  it("does not let strangers fill the audit trail", async () => {
    for (let i = 0; i < 12; i++) await finish({ secret: "x", answer: {} });
    assert.equal(
      (await trail("action=sign_in_refused&by=unknown")).filter((row) => !row.details.subject).length,
      10,
    );
  });

  it("names what is wrong with the provider", async () => {
    const begin = () => call("POST", "/sign-on/begin");
    const discover = (changes) => changeAnswer("/.well-known/openid-configuration", () => changes);
    discover({ issuer: "https://other.example" });
    await assertRefused(begin, "setup", /calls itself "https:\/\/other.example"/);
    discover({ authorization_endpoint: "javascript:alert(1)" });
    await assertRefused(begin, "setup", /authorization_endpoint must begin with https/);
    discover({ padding: "x".repeat(MIB) });
    await assertRefused(begin, "setup", /over the limit/);
    provider.meddle = (context) => (context.status = 502);
    await assertRefused(begin, "unreachable", /status 502/);
    provider.meddle = undefined;
    provider.configure({ client: { client_secret: "another" } });
    await assertRefused(() => signIn("ida"), "setup", /invalid_client.*TARRY_SIGN_ON_SECRET/);
  });

  it("sends the secret in the form to a provider that takes no other way", async () => {
    const method = "client_secret_post";
    provider.configure({ clientAuthMethods: [method], client: { token_endpoint_auth_method: method } });
    assert.equal((await signIn("ida")).role, "admin");
  });

  it("serves a public client, other claims and a role for everybody", async () => {
    const groups = [
      { group: "*", role: "approver" },
      { group: "boss", role: "Admin" },
    ];
    const settings = {
      issuer: `${provider.issuer}/`,
      name_claim: "sub",
      groups_claim: "groups, realm.roles",
      groups,
    };
    await withEngine({ settings, env: { TARRY_SIGN_ON_SECRET: "" } }, async (other) => {
      provider.configure({ client: { token_endpoint_auth_method: "none" } });
      const { name, role } = await signIn("loner", other);
      assert.deepEqual([name, role], ["loner", "approver"]);
      changeIdToken({ claims: { realm: { roles: ["boss"] } } });
      assert.equal((await signIn("guest", other)).role, "admin");
    });
  });

  it("goes on working while the provider hangs, and stops without waiting for it", async () => {
    let waiting;
    await withEngine({}, async (other) => {
      const session = await signIn("ida", other);
      const hasHung = new Promise((resolve) => {
        let count = 0;
        provider.meddle = () => new Promise(() => ++count === 8 && resolve());
      });
      waiting = Array.from({ length: 12 }, () => call("POST", "/sign-on/begin", { at: other }));
      await hasHung;
      const others = (async () => {
        await other.api("/v1/definitions", '<flow name="f"><end/></flow>');
        await other.api("/sign-on");
        return call("POST", "/sign-on/end", { token: session.token, at: other });
      })();
      assert.equal((await Promise.race([others, ...waiting])).status, 200);
    });
    for (const answer of await Promise.all(waiting)) assert.equal(answer.detail, "the engine is stopping");
  });

  it("takes 1,000 groups of a person, and no more", async () => {
    await withCappedEngine(async (other) => {
      const withGroups = (count, length) => {
        const groups = Array.from({ length: count }, (_, n) => (n ? `${n}`.padEnd(length, "g") : "it"));
        changeIdToken({ claims: { groups } });
        return signIn("ida", other);
      };
      const { token } = await withGroups(1000, 256);
      assert.equal((await call("GET", "/v1/me", { token, at: other })).groups.length, 1000);
      assert.equal((await call("GET", "/v1/approvals", { token, at: other })).status, 200);
      for (const count of [1001, 80_000])
        assert.match((await withGroups(count, 6)).detail, /more than 1,000 groups/);
    });
  });

  it("takes 1 MiB of a provider's answer, and no more", async () => {
    await withCappedEngine(async (other) => {
      const padTo = (bytes) => (body) => ({
        padding: "x".repeat(bytes - JSON.stringify({ ...body, padding: "" }).length),
      });
      for (const path of ["/.well-known/openid-configuration", "/token", "/jwks"]) {
        const attempt = async (meddle) => {
          provider.reset();
          const visit = await visitProvider("ida", other);
          meddle();
          return finish(visit, other);
        };
        const blocks = Array(4096).fill(Buffer.alloc(MIB, " "));
        const flood = (context) => context.path === path && (context.body = Readable.from(blocks));
        assert.equal((await attempt(() => changeAnswer(path, padTo(MIB)))).role, "admin");
        for (const meddle of [() => changeAnswer(path, padTo(MIB + 1)), () => (provider.meddle = flood)])
          assert.match((await attempt(meddle)).detail, /over the limit of 1 MiB/);
      }
    });
  });

  it("keeps 200 sign-ins in line for a slow provider, and refuses the rest at once", async () => {
    await withCappedEngine(async (other) => {
      const begin = () => call("POST", "/sign-on/begin", { at: other });
      const held = [];
      const hasHung = new Promise((resolve) => {
        provider.meddle = () => new Promise((release) => held.push(release) === 8 && resolve());
      });
      const answers = Array.from({ length: 8 }, begin);
      await hasHung;
      await new Promise((resolve) => {
        let count = 0;
        for (let i = 0; i < 500; i++) answers.push(begin().finally(() => ++count === 300 && resolve()));
      });
      provider.reset();
      for (const release of held) release();
      const refusals = (await Promise.all(answers)).filter(({ status }) => status !== 200);
      assert.equal(refusals.length, 300);
      for (const { detail } of refusals) assert.match(detail, /too many sign-ins/);
    });
  });

  it("tells each of many at once their own refusal, and writes down 200 in an hour", async () => {
    const refusal = (name) => `the provider sent no groups for ${name}; check groups_claim and scopes`;
    await withCappedEngine(async (other) => {
      for (let round = 0; round < 7; round++) {
        const logins = Array.from({ length: 30 }, (_, n) => `visitor${round * 30 + n}`);
        const visits = await Promise.all(logins.map((login) => visitProvider(login, other)));
        const answers = await Promise.all(visits.map((visit) => finish(visit, other)));
        assert.deepEqual(
          answers.map(({ detail }) => detail),
          logins.map((login) => refusal(`${login}@example.org`)),
        );
      }
      const rows = await trail("action=sign_in_refused", other);
      assert.equal(rows.length, 200);
      for (const { by, reason } of rows) assert.equal(reason, refusal(by));
    });
  });

  it("lets a session last from a minute to 30 days", async () => {
    for (const [session, end] of [
      ["1m", "2030-01-01T00:01:00.000Z"],
      ["30d", "2030-01-31T00:00:00.000Z"],
    ])
      await withEngine(
        { settings: { session }, operands: ["--clock", "2030-01-01T00:00:00Z"] },
        async (other) => assert.equal((await signIn("ida", other)).expires_at, end),
      );
  });

  it("does not start with settings that are wrong", async () => {
    const group = (entry) => ({ groups: [{ group: "a", role: "viewer", ...entry }] });
    for (const [changes, message] of [
      [{ issuer: "http://login.example" }, /issuer must begin with https/],
      [{ client_secret: "x" }, /belongs in the variable TARRY_SIGN_ON_SECRET/],
      [{ sesion: "1h" }, /no setting "sesion".*session/],
      [{ session: "59s" }, /between 1m and 30d/],
      [{ session: "10000d" }, /between 1m and 30d/],
      [{ label: "x".repeat(50 * MIB) }, /1 MiB/],
      [group({ role: "boss" }), /entry 1 of groups: role/],
      [group({ flows: [] }), /flows must be a list of 1/],
    ]) {
      const text = "\uFEFF" + JSON.stringify({ issuer: provider.issuer, ...SETTINGS, ...changes });
      const { status, stderr } = await withFile(text, (file) => {
        const operands = ["serve", "--sign-on", file, "--data", `${file}.data`, "--listen", "127.0.0.1:0"];
        return spawnSync(process.env.TARRY, operands, { encoding: "utf8", timeout: 60_000 });
      });
      assert.match(stderr, message);
      assert.equal(status, 1);
    }
  });
});
