// A real OpenID provider on loopback, and engines that use it.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Provider from "oidc-provider";
import { startEngine } from "./harness.js";

/** With characters that Basic authentication has to encode. */
export const CLIENT_SECRET = "s3cr:t+%/~ of the client";

export const SETTINGS = {
  client_id: "tarry",
  label: "Example Corp",
  scopes: "email groups",
  session: "8h",
  groups: [
    { group: "it", role: "admin" },
    { group: "staff", role: "viewer" },
    { group: "shop", role: "operator", flows: ["shop_*"] },
    { group: "4f1c-77", name: "buyers", role: "approver" },
  ],
};

export function makeKey(type = "rsa", modulusLength = 2048) {
  const { privateKey } = generateKeyPairSync(type, { modulusLength, namedCurve: "P-256" });
  return { ...privateKey.export({ format: "jwk" }), kid: randomUUID() };
}

const html = (body) => `<!doctype html><title>Provider</title>${body}`;

/** Its login page takes a name from `people`, and no password. */
async function interact(oidc, request, response) {
  const query = new URL(request.url, oidc.issuer).searchParams;
  const accountId = query.get("login");
  if (query.has("cancel")) return oidc.interactionFinished(request, response, { error: "access_denied" });
  if (!accountId) {
    response.setHeader("Content-Type", "text/html");
    const buttons = "<button>Continue</button><button name=cancel>Cancel</button>";
    return response.end(html(`<form><label>Login<input name=login></label>${buttons}</form>`));
  }
  const grant = new oidc.Grant({ accountId, clientId: SETTINGS.client_id });
  grant.addOIDCScope("openid email groups");
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  return oidc.interactionFinished(request, response, result);
}

function makeProvider(provider, { redirects, keys, client, ...more }) {
  const oidc = new Provider(provider.issuer, {
    clients: [
      {
        client_id: SETTINGS.client_id,
        client_secret: CLIENT_SECRET,
        redirect_uris: redirects,
        post_logout_redirect_uris: redirects,
        ...client,
      },
    ],
    jwks: { keys },
    cookies: { keys: ["for tests"] },
    pkce: { required: () => true },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    claims: { email: ["email", "email_verified"], groups: ["groups"] },
    conformIdTokenClaims: false,
    findAccount: (_, sub) => ({
      accountId: sub,
      claims: () => ({ sub, email: `${sub}@example.org`, email_verified: true, ...provider.people[sub] }),
    }),
    // Its own pages would fetch fonts from the internet.
    renderError: (context, out) => void (context.body = out),
    features: {
      devInteractions: { enabled: false },
      rpInitiatedLogout: {
        logoutSource(context, form) {
          context.body = html(`${form}<button form=op.logoutForm name=logout value=yes>Leave</button>`);
        },
      },
    },
    ...more,
  });
  oidc.use(async (context, next) => {
    await next();
    await provider.meddle?.(context);
  });
  return oidc;
}

/** `people` has claims by login. `meddle`, if set, gets each of its answers before that goes out. */
export async function startProvider(people, tls) {
  let oidc, handle, isChanged;
  const server = (tls ? https : http).createServer(tls ?? {}, (request, response) =>
    request.url.startsWith("/interaction/") ? interact(oidc, request, response) : handle(request, response),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const provider = {
    issuer: `${tls ? "https" : "http"}://127.0.0.1:${server.address().port}`,
    people,
    key: makeKey(),
    redirects: [],
    /** Starts it anew at the same address, with these changes to its configuration. */
    configure(changes) {
      oidc = makeProvider(provider, { redirects: provider.redirects, keys: [provider.key], ...changes });
      handle = oidc.callback();
      isChanged = changes !== undefined;
    },
    reset() {
      provider.meddle = undefined;
      if (isChanged) provider.configure();
    },
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
  return provider;
}

/** Calls `action` with the path of a file that has this text. */
export async function withFile(text, action) {
  const folder = mkdtempSync(join(tmpdir(), "tarry-sign-on-"));
  writeFileSync(join(folder, "sign-on.json"), text);
  try {
    return await action(join(folder, "sign-on.json"));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** An engine, which the provider then knows. */
export async function startClient(provider, { operands = [], env, settings } = {}) {
  const engine = await withFile(
    JSON.stringify({ issuer: provider.issuer, ...SETTINGS, ...settings }),
    (file) => startEngine(["--sign-on", file, ...operands], { TARRY_SIGN_ON_SECRET: CLIENT_SECRET, ...env }),
  );
  provider.redirects.push((await engine.api("/sign-on")).console_url);
  provider.configure();
  return engine;
}
