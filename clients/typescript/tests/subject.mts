// The worker that tests/system/test_client_workers.py drives. Usage: subject.mjs LEASE_SECONDS
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { TaskError, Worker, type StoredFile, type Task } from "tarry";

type Job = { do?: string; gate?: string; value?: unknown; file: StoredFile };

async function act(job: Job, task: Task): Promise<unknown> {
  if (job.gate) {
    console.log("began", task.run);
    task.signal.onabort = () => console.log("cancelled", task.run);
    while (!existsSync(job.gate)) await sleep(10, undefined, { signal: task.signal });
  }
  switch (job.do) {
    case "throw":
      throw new RangeError("as planned");
    case "refuse":
    case "refuse_oddly":
      throw new TaskError("out_of_stock".repeat(job.do === "refuse" ? 1 : 100), "none left");
    case "deep":
      return Array.from({ length: 600 }).reduce((inner) => [inner], 0);
    case "huge":
      return "x".repeat(9 << 20);
    case "file":
      return task.client.upload(Buffer.from(`${await task.download(job.file)}`.toUpperCase()));
    case "function":
      return act;
    case "nan":
      return NaN;
    default:
      return job.value;
  }
}

const lease = 1000 * Number(process.argv[2]);
await new Worker()
  .task("jobs", { concurrency: 2, lease }, act)
  .task("add", { concurrency: 4, lease }, (n: number) => sleep(5, n + 1))
  .run();
