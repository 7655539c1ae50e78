// Writes flows for the stories.
export function task(type, id, config = {}, more = "") {
  const params = Object.entries(config).map(([name, value]) => `<${name}>${value}</${name}>`);
  return `<task type="${type}" id="${id}"><config>${params.join("")}</config>${more}</task>`;
}

export const sleep = (id) => task("sleep", id, { duration: 1, unit: "days" });

/** Fails where `divisor` is 0. */
export const divide = (id, divisor) =>
  `<task type="set" id="${id}"><config><var name="share">{{1 / ${divisor}}}</var></config></task>`;

export const deploy = (engine, name, steps) =>
  engine.api("/v1/definitions", `<flow name="${name}">${steps}</flow>`);

/** Deploys a flow, and starts a run whose id is the flow's name. */
export async function startRun(engine, name, steps, input = {}) {
  await deploy(engine, name, steps);
  return engine.api("/v1/runs", { flow: name, id: name, input });
}
