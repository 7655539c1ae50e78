// Does the external tasks of rental.bpmn with Camunda's own client. docs/bpmn.md says how to run it.
import { BasicAuthInterceptor, Client, Variables, logger } from "camunda-external-task-client-js";

const { TARRY_URL = "http://127.0.0.1:7420", TARRY_TOKEN } = process.env;
const CARD_LIMIT = 1000;

const client = new Client({
  baseUrl: `${TARRY_URL}/engine-rest`,
  interceptors: new BasicAuthInterceptor({ username: "worker", password: TARRY_TOKEN }),
  asyncResponseTimeout: 20_000,
  use: logger,
});

client.subscribe("reserve", ({ task, taskService }) =>
  taskService.complete(task, new Variables().set("machine", "EX-12")),
);

client.subscribe("take-deposit", ({ task, taskService }) =>
  task.variables.get("amount") > CARD_LIMIT
    ? taskService.handleBpmnError(task, "declined", "the deposit is over the card's limit")
    : taskService.complete(task, new Variables().set("payment", `P-${task.businessKey}`)),
);

for (const topic of ["release", "refund"])
  client.subscribe(topic, ({ task, taskService }) => taskService.complete(task));
