// Client and worker for the tarry workflow engine. "tarry/testing" starts an engine for tests.
export { Client, type ClientOptions } from "./client.js";
export { ApiError, RunError, TarryError, TaskError, TimeoutError, UnavailableError } from "./errors.js";
export type * from "./models.js";
export type { Task } from "./task.js";
export { Worker, type Handler, type TaskOptions } from "./worker.js";
