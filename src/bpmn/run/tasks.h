/* The tasks of a process are those of flows, but that they take and give variables as a whole. */
#pragma once

#include "bpmn/run/passing.h"

/* The `own` of such a task. */
struct exchange {
    struct passing in, out; /* of a call */
    bool keeps_results;     /* to itself, for its output mappings to choose from */
    /* Of a worker's task. Each is an object, or NULL. */
    json_t *locals;     /* by name: what its mappings and its loop set for it alone */
    json_t *properties; /* Camunda's, for the worker */
    bool has_nest;      /* which can hold the worker's local variables */
};

/* Each has the parameters of the type of flows that it is made from. */
struct process_types {
    struct activity_type worker, subflow, script;
    struct handlers worker_handlers, subflow_handlers, script_handlers;
};

const struct process_types *process_types(void);

/* NULL unless that is the worker's task of a process. */
const struct exchange *worker_exchange(const struct flow *flow, const char *id);
