/** A step in its inline subflow and its pass, such as pricing › divide[3]. */
export const placeOf = ({ flow, task, pass = [] }: { flow?: string; task: string | null; pass?: number[] }) =>
  `${flow ? `${flow} › ` : ""}${task ?? ""}${pass.map((index) => `[${index}]`).join("")}`;
