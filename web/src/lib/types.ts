/** What the API answers; /openapi.json describes it. */
import type { Json, JsonObject } from "./json";

export const RUN_STATUSES = ["running", "waiting", "paused", "failed", "completed", "cancelled"] as const;

export interface Counted {
  count?: number;
  is_count_capped?: boolean;
}

export interface Page<T> extends Counted {
  summary?: string;
  items: T[];
  next: string | null;
}

export type Role = "admin" | "operator" | "viewer" | "worker" | "approver" | "deployer";

export interface Caller {
  name: string | null;
  kind: "token" | "session";
  role: Role;
  /** Each role with the patterns of its flows, or null for all. */
  grants: { role: Role; flows: string[] | null }[];
  queues: string[] | null;
  expires_at: string | null;
}

export interface Flow {
  name: string;
  version: number;
  description: string;
  source: string;
  inputs?: FormField[];
}

export interface Param {
  name: string;
  type: string;
  alias?: string;
  required?: boolean;
  named?: boolean;
  default?: string;
  description?: string;
  choices?: string[];
  /** Of a named parameter that has these in place of a text. */
  attributes?: Param[];
}

/** A type of task or of trigger. */
export interface Activity {
  type: string;
  description: string;
  params: Param[];
  results?: string[];
  outputs?: { name: string }[];
  /** Of a webhook, if the engine has been told its public address: what a flow's name follows. */
  url?: string;
}

export interface Diagnostic {
  severity: "error" | "warning";
  code: string;
  file?: string;
  task?: string;
  line: number;
  column: number;
  message: string;
}

export interface Executing {
  task: string;
  type: string;
  description: string;
  since: string;
  until: string | null;
  deadline?: string;
  registered_events: string[];
  flow?: string;
  signal?: string;
  correlation?: string | null;
  child?: string;
  pass?: number[];
  /** The step in whose undo it is. */
  undoes?: string;
  watches?: boolean;
  shielded?: boolean;
}

interface Wording {
  code: string;
  arguments: Record<string, string>;
  templates: { en: string; [language: string]: string };
}

export interface Explanation extends Executing {
  wording: Wording;
  last_error?: string;
  calls?: string;
  holders?: { run: string; task: string; status: string }[];
  deadlock?: string[];
  signal_has_come?: boolean;
  near_misses: { id: string; name: string; correlation: string | null; reason: string; summary: string }[];
}

export interface Run {
  id: string;
  flow: string;
  version: number;
  key: string | null;
  status: (typeof RUN_STATUSES)[number];
  parent: string | null;
  started_at: string;
  revision: number;
  variables?: JsonObject;
  error: {
    task: string | null;
    message: string;
    code?: string;
    pass?: number[];
    flow?: string;
    /** With `flow`: the step of the run's own flow that has called it. */
    within?: string;
  } | null;
  cancelling?: boolean;
  executing: Executing[];
}

export interface HistoryEntry {
  number: number;
  at: string;
  task: string | null;
  type: string | null;
  description: string;
  event: string;
  result: string | null;
  message: string | null;
  variables: JsonObject;
  omitted_variables?: string[];
  request?: { method: string; url: string; headers: Record<string, string>; body?: string; file?: string };
  by?: string;
  code?: string;
  child?: string;
  flow?: string;
  pass?: number[];
}

export interface Command {
  kind: string;
  at: string;
  task: string | null;
  name: string | null;
  data: Json;
}

export interface FormField {
  name: string;
  type: "text" | "number" | "boolean" | "date" | "object" | "list" | "file";
  label: string;
  required: boolean;
  description?: string;
  default?: Json;
  example?: Json;
  is_whole?: boolean;
  min?: number;
  max?: number;
  min_length?: number;
  max_length?: number;
  choices?: { value: string | number | boolean; label: string }[];
}

export interface Approval {
  id: string;
  run: string;
  flow: string;
  is_task: boolean;
  approver: string;
  first_approver: string | null;
  title: string | null;
  task: string;
  details: string | null;
  form: FormField[] | null;
  files: Json;
  state: string;
  may_decide: boolean;
  objection?: string;
  decided_by: string | null;
  channel: string | null;
  comment: string | null;
  fields: JsonObject | null;
  requested_at: string;
  due: string | null;
  until: string | null;
  closed_at: string | null;
}

export interface Person {
  name: string;
  deputy: string | null;
  from: string | null;
  until: string | null;
  language: string | null;
  timezone: string | null;
  stands_in_for: string[];
}

export interface Signal {
  id: string;
  name: string;
  correlation: string | null;
  payload: string;
  state: string;
  at: string;
  consumed_by: { run: string; task: string } | null;
}

export interface Job {
  run: string;
  flow: string;
  task: string;
  due: string;
}

export interface PlatformEvent {
  id: string;
  name: string;
  parm1: string | null;
  parm2: string | null;
  state: string;
  at: string;
  message: string | null;
}

interface Outcomes {
  started: number;
  failed: number;
  cancelled: number;
}

interface Durations {
  median_ms: number | null;
  p95_ms: number | null;
}

export type StepFigures = Outcomes &
  Durations & { task: string; finished: number; waiting: number; failed_runs: number };

export interface FlowStats {
  runs: Outcomes & Durations & { completed: number };
  items: StepFigures[];
}

export interface RunStats {
  since: string;
  until: string;
  period_ms: number;
  unfinished: Record<"running" | "waiting" | "paused" | "failed", number>;
  timer_lateness_ms: number;
  items: (Outcomes & { at: string; completed: number })[];
}

export interface Queue {
  name: string;
  depth: number;
  leases: number;
  oldest_at: string | null;
  oldest_run: string | null;
  asked_at: string | null;
}
