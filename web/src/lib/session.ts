import { createContext, useContext } from "react";
import type { Caller } from "./types";

export const CallerContext = createContext<Caller>({ name: null, role: "viewer" });

/** What to offer. The engine has the last word. */
export function usePermissions() {
  const { role } = useContext(CallerContext);
  const mayOperate = role === "admin" || role === "operator";
  return {
    mayDeploy: role === "admin",
    mayOperate,
    mayRead: mayOperate || role === "viewer",
    mayDecide: mayOperate || role === "approver",
  };
}
