import { createContext, useContext } from "react";
import type { Caller, Role } from "./types";

export const CallerContext = createContext<Pick<Caller, "name" | "grants">>({ name: null, grants: [] });

/** In a pattern, * stands for any text. */
function matches(pattern: string, name: string): boolean {
  const pieces = pattern.split("*").map((piece) => piece.replace(/[^\w]/g, "\\$&"));
  return new RegExp(`^${pieces.join(".*")}$`).test(name);
}

/** What to offer for that flow, or without one for any. The engine has the last word. */
export function usePermissions(flow?: string) {
  const { grants } = useContext(CallerContext);
  const here = grants.filter(({ flows }) => !flow || !flows || flows.some((each) => matches(each, flow)));
  const everywhere = grants.filter(({ flows }) => !flows);
  const has = (among: typeof grants, ...roles: Role[]) =>
    among.some(({ role }) => role === "admin" || roles.includes(role));
  return {
    mayRemove: has(here),
    mayDeploy: has(here, "deployer"),
    mayOperate: has(here, "operator"),
    mayRead: has(here, "operator", "viewer"),
    mayDecide: has(here, "operator", "approver"),
    maySeeRequests: has(here, "operator", "viewer", "approver"),
    /** What belongs to no flow. */
    mayReadShared: has(everywhere, "operator", "viewer"),
    mayWriteShared: has(everywhere, "operator"),
    mayDeployShared: has(everywhere, "deployer"),
    mayManageTokens: has(everywhere),
  };
}
