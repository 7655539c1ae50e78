// What a script task of a BPMN process has beside vars. It is set up for each script, on that one's `global`.
(function (given) {
  "use strict";
  const { global, element, flow } = given;
  const { vars, workflow } = global;
  const shown = new Set(Object.keys(vars).filter((name) => !(name in global || name in globalThis)));
  for (const name of shown) Object.defineProperty(global, name, Object.getOwnPropertyDescriptor(vars, name));

  const get = (name) => (Object.hasOwn(vars, name) ? vars[name] : null);
  const has = (name) => Object.hasOwn(vars, name);
  const remove = (name) => void delete vars[name];
  function set(name, value = null) {
    Object.defineProperty(vars, name, { value, writable: true, enumerable: true, configurable: true });
    if (shown.has(name)) global[name] = value;
  }
  global.execution = {
    getVariable: get,
    getVariableLocal: get,
    getVariables: () => ({ ...vars }),
    hasVariable: has,
    hasVariableLocal: has,
    setVariable: set,
    setVariableLocal: set,
    setVariables: (all) => Object.entries(all).forEach(([name, value]) => set(name, value)),
    removeVariable: remove,
    removeVariableLocal: remove,
    getBusinessKey: () => get("businessKey"),
    getProcessBusinessKey: () => get("businessKey"),
    getProcessInstanceId: () => workflow.runId,
    getProcessDefinitionId: () => flow,
    getCurrentActivityId: () => element,
  };
  global.print = global.log;
  global.BpmnError = class BpmnError extends Error {
    name = "BpmnError";
    constructor(code, message) {
      super(message ?? code);
      this.code = code;
    }
  };
});
