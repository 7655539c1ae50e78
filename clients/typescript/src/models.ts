// The engine's answers. Its manual describes the members. Times are text such as 2030-01-31T08:00:00.000Z.

/** An integer that a number cannot hold exactly is a bigint. */
export type Json = null | boolean | number | bigint | string | Json[] | { [name: string]: Json };
export type Variables = Record<string, Json>;

/** Milliseconds, or text such as "14d". */
export type Duration = number | string;

export type Status = "running" | "waiting" | "paused" | "completed" | "failed" | "cancelled";

export interface StoredFile {
  id: string;
  name: string;
  type: string;
  size: number;
  sha256: string;
}

export interface Run {
  id: string;
  flow: string;
  version: number;
  key: string | null;
  status: Status;
  parent: string | null;
  revision: number;
  started_at: string;
  ended_at: string | null;
  error: { task: string | null; message: string; code?: string | null } | null;
  /** Absent from a list with `brief`. */
  variables?: Variables;
  executing: { task: string; type: string; since: string; [more: string]: Json }[];
}

export interface RunFilters {
  /** An id, or any part of a key. */
  search?: string;
  flow?: string;
  version?: number;
  status?: Status | Status[];
  key?: string;
  key_prefix?: string;
  task?: string;
  waiting_for?: Duration;
  waiting_since?: Date | string;
  cause?: string;
  variable?: string;
  value?: string | number | bigint | boolean;
  parent?: string;
  started_after?: Date | string;
  started_before?: Date | string;
  ended_after?: Date | string;
  ended_before?: Date | string;
  brief?: boolean;
}

export interface Paging {
  /** The size of a page. */
  limit?: number;
  order?: "asc" | "desc";
}

/** Of a run's history. */
export interface Entry {
  number: number;
  at: string;
  event: string;
  task: string | null;
  type: string | null;
  result: string | null;
  message: string | null;
  variables: Variables;
  code?: string;
  by?: string;
}

export interface Signal {
  id: string;
  woken: number;
  started?: string[];
}

export interface PlatformEvent {
  id: string;
  name: string;
  state: string;
  at: string;
  parm1: string | null;
  parm2: string | null;
  source: string | null;
  message: string | null;
}

export interface Approval {
  id: string;
  run: string;
  flow: string;
  task: string;
  approver: string;
  title: string | null;
  details: string | null;
  form: Variables[] | null;
  files: StoredFile[] | null;
  state: "requested" | "approved" | "rejected" | "completed" | "not_required" | "cancelled";
  may_decide: boolean;
  requested_at: string;
  until: string | null;
  closed_at: string | null;
  decided_by: string | null;
  comment: string | null;
  fields: Variables | null;
}

export interface Diagnostic {
  severity: string;
  code: string;
  message: string;
  line: number;
  column: number;
  file?: string;
  task?: string;
}

export interface Deployment {
  release: number;
  definitions: { kind: string; name: string; version: number; changed: boolean }[];
  changes: { kind: string; name: string; change: "added" | "changed" | "removed"; diff?: Json }[];
  diagnostics: Diagnostic[];
  missing?: { variable: string; kind: string; name: string }[];
}

export interface Problem {
  detail: string;
  detail_wording?: { code: string };
  diagnostics?: Diagnostic[];
  [more: string]: unknown;
}
