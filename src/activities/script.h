#pragma once

#include "core/task.h"

/* The part of a script effect's order that every script has: its source and the includes that it may need. */
json_t *script_order(struct arena *arena, struct catalogue *catalogue, const char *source, int64_t now_ms);

/* For the on_execute of a script task in a BPMN process. `process` is for effects/script/parts/process.js. */
void script_call_in_process(struct activation *task, json_t *process);

/* What is wrong with a request that a script has made, or NULL. */
const char *script_request_problem(struct arena *arena, const struct catalogue *catalogue,
                                   const json_t *request);

struct signal script_signal(const json_t *request, int64_t chain);
