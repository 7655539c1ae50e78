/** Whether a flow's source is a BPMN document. A flow that only mentions the namespace is none. */
export const isProcess = (source: string) =>
  /^[^<]*<(?:[\w.-]+:)?definitions\s[^>]*omg\.org\/spec\/BPMN\/20100524\/MODEL/i.test(
    source.replace(/<!--[^]*?-->|<\?[^]*?\?>/g, ""),
  );

const TYPES = {
  worker: /[<:](?:service|send|businessRule)Task\s/,
  user_task: /[<:]userTask\s/,
  script: /[<:]scriptTask\s/,
  subflow: /[<:]callActivity\s/,
  signal_wait: /[<:](?:receiveTask|(?:message|signal)EventDefinition)\b/,
  sleep: /[<:]timerEventDefinition\b/,
};

/** The task types of flows that a document's elements are, for a glance at it. */
export const typesIn = (source: string) =>
  Object.entries(TYPES).flatMap(([type, tag]) => (tag.test(source) ? type : []));
