/** Whether a flow's source is a BPMN document. A flow that only mentions the namespace is none. */
export const isProcess = (source: string) =>
  /^[^<]*<(?:[\w.-]+:)?definitions\s[^>]*omg\.org\/spec\/BPMN\/20100524\/MODEL/i.test(
    source.replace(/<!--[^]*?-->|<\?[^]*?\?>/g, ""),
  );
