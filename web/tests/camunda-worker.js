// Usage: node camunda-worker.js BASE_URL TOKEN FILE
// A worker on Camunda's own client, for tests/system/test_engine_rest.py. It prints what it has seen.
import { BasicAuthInterceptor, Client, File, Variables } from "camunda-external-task-client-js";

const [baseUrl, password, localPath] = process.argv.slice(2);
const client = new Client({
  baseUrl,
  interceptors: new BasicAuthInterceptor({ username: "demo", password }),
  asyncResponseTimeout: 10_000,
  interval: 1,
  autoPoll: false,
});
const seen = { tries: [] };

client.subscribe("charge", { processVariables: { country: "DE" } }, async ({ task, taskService }) => {
  seen.tries.push([task.retries, task.errorMessage]);
  if (seen.tries.length === 1) return taskService.unlock(task);
  if (task.retries === null)
    return taskService.handleFailure(task, { errorMessage: "bank is down", retries: 2, retryTimeout: 0 });
  await taskService.extendLock(task, 5000);
  await taskService.lock(task, 5000);
  const variables = new Variables().setAll({
    total: task.variables.get("order").price * 2.5,
    count: 3,
    big: 2 ** 40,
    paid: true,
    nothing: null,
    at: new Date("2030-05-06T07:08:09.010Z"),
    lines: [{ sku: "ä" }],
    receipt: await new File({ localPath, mimetype: "text/plain" }).load(),
  });
  await taskService.complete(task, variables);
});

client.subscribe("ship", async ({ task, taskService }) => {
  const { receipt, ...others } = task.variables.getAllTyped();
  seen.businessKey = task.businessKey;
  seen.variables = Object.entries(others).map(([name, { type, value }]) => [name, type, value]);
  seen.receipt = [receipt.value.filename, String((await receipt.value.load()).content)];
  await taskService.handleBpmnError(task, "lost", "no parcel", new Variables().set("carrier", "X"));
  seen.late = await taskService.complete(task).catch((error) => [error.httpStatusCode, error.type]);
  console.log(JSON.stringify(seen));
  process.exit(0);
});

for (const event of ["poll:error", "handler:error"])
  client.on(event, (error) => {
    console.error(error);
    process.exit(1);
  });
client.start();
