/** test_openapi.py compiles this against the types that openapi-typescript makes, and runs it. */
import createClient from "openapi-fetch";
import type { components, operations, paths } from "./api.js";

type Work = components["schemas"]["Work"];

const FLOW = `<flow name="double"><task type="worker" id="work">
  <config><queue>q</queue><input>{{n}}</input></config></task></flow>`;

function given<T>(answer: { data?: T; error?: { detail: string } }): T {
  if (answer.data === undefined) throw new Error(answer.error?.detail);
  return answer.data;
}

export async function main(baseUrl: string, token: string): Promise<string> {
  const api = createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${token}` } });
  given(await api.POST("/v1/definitions", { body: { files: [{ name: "double.xml", source: FLOW }] } }));
  const { id } = given(await api.POST("/v1/runs", { body: { flow: "double", input: { n: 21 } } }));
  const items: Work[] = given(await api.POST("/v1/work/take", { body: { queue: "q" } })).items;
  const complete = items.map((item) => ({ id: item.id, output: 2 * Number(item.input) }));
  given(await api.POST("/v1/work/report", { body: { complete } }));
  const run = given(await api.GET("/v1/runs/{id}", { params: { path: { id }, query: { wait: "30s" } } }));
  const history = given(await api.GET("/v1/runs/{id}/history", { params: { path: { id } } }));
  const missing = await api.POST("/v1/runs/{id}/cancel", { params: { path: { id: "none" } } });
  return JSON.stringify({
    status: run.status,
    output: run.variables?.work_output,
    events: history.items.length,
    refusal: missing.error?.detail,
  });
}

type Report = NonNullable<operations["reportWork"]["requestBody"]>["content"]["application/json"];
// @ts-expect-error: work is handed back by its id
export const nameless: Report = { complete: [{ output: 1 }] };
// @ts-expect-error: there is no such status
export const status: components["schemas"]["Run"]["status"] = "done";
