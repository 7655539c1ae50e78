import type { Diagnostic, Flow } from "../lib/types";

export interface Definition extends Flow {
  kind: string;
  /** That it was read from. */
  release: number;
  /** The settings and secrets that the engine lacks. */
  missing: string[];
}

/** A definition in the version that a text stems from. */
export type Origin = Pick<Definition, "kind" | "name" | "version">;

export interface Change {
  kind: string;
  name: string;
  change: "added" | "changed" | "removed";
  previous_version: number | null;
  version: number | null;
  diff?: string;
}

export interface Release {
  release: number;
  at: string;
  by: string | null;
  reason?: string;
  restores?: number;
  changes: Change[];
}

/** The answer to a deployment or restore, of which a dry run has `missing`. */
export interface Deployment {
  release: number;
  changes: Change[];
  missing?: { variable: string; kind: string; name: string }[];
  /** Those of the files. A restore has neither of these. */
  definitions?: Origin[];
  diagnostics?: Diagnostic[];
}
