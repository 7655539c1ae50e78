/** Tokens, and the sessions of people who have signed on. */
import { KeyRound, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { request, url } from "../lib/api";
import { useRoute } from "../lib/router";
import { useStore } from "../lib/store";
import { now } from "../lib/time";
import type { Caller, Role } from "../lib/types";
import { t, term } from "../text/language";
import { Button, IconButton, Tabs, When } from "../ui/controls";
import { Dialog, FormDialog, Input, Reason } from "../ui/Dialog";
import { type Column, PagedList, Table, usePage } from "../ui/PagedList";
import { Empty, PageFrame } from "../ui/states";

interface Token extends Caller {
  id: string;
  name: string;
  created_at: string;
}

const ROLES: Role[] = ["viewer", "operator", "worker", "approver", "deployer", "admin"];

function Rights({ token }: { token: Token }) {
  return (
    <>
      {token.grants.map(({ role, flows }, index) => (
        <div key={index}>
          {term(`role_${role}`)} <span className="muted">· {flows?.join(", ") ?? t("All flows")}</span>
        </div>
      ))}
      {token.queues && (
        <div className="muted">
          {t("Work queues")}: {token.queues.join(", ")}
        </div>
      )}
    </>
  );
}

function Expiry({ time }: { time: string | null }) {
  const hasPassed = Date.parse(time ?? "") <= useStore(now);
  if (!time) return t("Never");
  return hasPassed ? <span className="status failed">{t("Expired")}</span> : <When time={time} />;
}

function CreateDialog({ onCreated, onClose }: { onCreated: (secret: string) => void; onClose: () => void }) {
  const [role, setRole] = useState(ROLES[0]);
  return (
    <FormDialog
      title={t("New token")}
      action={t("Create")}
      onClose={onClose}
      onSubmit={async (field) => {
        const given = ["name", "role", "flows", "queues", "ttl", "reason"].filter(field);
        const body = Object.fromEntries(given.map((name) => [name, field(name)]));
        onCreated((await request<{ token: string }>("POST", "/v1/tokens", body)).token);
      }}
    >
      <Input name="name" label={term("name")} required />
      <label className="field">
        <span>{t("Role")}</span>
        <select name="role" value={role} onChange={(event) => setRole(event.target.value as Role)}>
          {ROLES.map((each) => (
            <option key={each} value={each}>
              {term(`role_${each}`)}
            </option>
          ))}
        </select>
      </label>
      <Input name="flows" label={t("Only these flows, such as shop_*, billing")} />
      {role === "worker" && <Input name="queues" label={t("Only these queues")} />}
      <Input name="ttl" label={t("Expires after, such as 90d")} />
      <Reason />
    </FormDialog>
  );
}

const SecretDialog = ({ secret, onClose }: { secret: string; onClose: () => void }) => (
  <Dialog title={t("The new token")} onClose={onClose}>
    <form method="dialog">
      <h2>{t("The new token")}</h2>
      <label className="field">
        <span>{t("Copy it now. It is not shown again.")}</span>
        <input className="mono" readOnly value={secret} onFocus={(event) => event.target.select()} />
      </label>
      <footer>
        <Button type="submit" tone="primary">
          {t("Close")}
        </Button>
      </footer>
    </form>
  </Dialog>
);

function RevokeDialog({ token, onClose }: { token: Token; onClose: () => void }) {
  return (
    <FormDialog
      title={t(token.kind === "session" ? "End the session of {0}?" : "Revoke the token of {0}?", token.name)}
      action={t("Revoke")}
      isDangerous
      onSubmit={(field) => request("DELETE", url`/v1/tokens/${token.id}`, { reason: field("reason") })}
      onClose={onClose}
    >
      <p>{t("It stops working at once.")}</p>
      <Reason />
    </FormDialog>
  );
}

export function Tokens() {
  const { query, setQuery } = useRoute();
  const page = usePage<Token>("/v1/tokens?order=desc", { kind: query.kind });
  const [isCreating, setCreating] = useState(false);
  const [secret, setSecret] = useState("");
  const [doomed, setDoomed] = useState<Token>();
  const columns: Column<Token>[] = [
    [term("name"), (token) => <b title={token.id}>{token.name}</b>],
    [t("Kind"), (token) => t(token.kind === "session" ? "Session" : "Token")],
    [t("Role"), (token) => <Rights token={token} />],
    [t("Created"), (token) => <When time={token.created_at} />],
    [t("Expires"), (token) => <Expiry time={token.expires_at} />],
    ["", (token) => <IconButton icon={Trash2} label={t("Revoke")} onClick={() => setDoomed(token)} />],
  ];
  return (
    <PageFrame
      title={t("Access")}
      text={t("The tokens of programs and people, and who is signed on.")}
      actions={
        <Button icon={Plus} tone="primary" onClick={() => setCreating(true)}>
          {t("New token")}
        </Button>
      }
    >
      <div className="filters">
        <Tabs
          value={query.kind ?? ""}
          onChange={(kind) => setQuery({ kind })}
          options={[
            ["", term("all")],
            ["token", t("Tokens")],
            ["session", t("Sessions")],
          ]}
        />
      </div>
      <PagedList
        page={page}
        empty={<Empty icon={KeyRound} title={query.kind ? t("Nothing matches") : t("No tokens yet")} />}
      >
        {(items) => <Table items={items} columns={columns} />}
      </PagedList>
      {isCreating && <CreateDialog onCreated={setSecret} onClose={() => setCreating(false)} />}
      {secret && <SecretDialog secret={secret} onClose={() => setSecret("")} />}
      {doomed && <RevokeDialog token={doomed} onClose={() => setDoomed(undefined)} />}
    </PageFrame>
  );
}
