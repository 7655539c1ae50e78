/* The tasks of a process are those of flows, but that they take and give variables as a whole. */
#pragma once

#include "bpmn/run/passing.h"

/* The `own` of such a task. */
struct exchange {
    struct passing in, out; /* of a call */
    bool keeps_results;     /* to itself, for its output mappings to choose from */
};

/* Each has the parameters of the type of flows that it is made from. */
struct process_types {
    struct activity_type worker, subflow, script;
    struct handlers worker_handlers, subflow_handlers, script_handlers;
};

const struct process_types *process_types(void);
