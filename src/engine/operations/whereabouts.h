/* What the operations share that mean one step of a run. */
#pragma once

#include "core/run.h"
#include "engine/call.h"

/* Their first parameters. The arguments of the macro describe the one that names the step. */
enum { STEP_RUN, STEP_TASK, STEP_PASS, STEP_PARAM_COUNT };

#define PASS_PARAM                                                                                           \
    {                                                                                                        \
        "pass", PARAM_VALUE,                                                                                 \
            "The foreach pass, from 0. With a foreach in another, one for each: 2,0 or [2, 0]."              \
    }

#define STEP_PARAMS(...)                                                                                     \
    [STEP_RUN] = {"id", PARAM_NAME, "The run.", .is_required = true}, [STEP_TASK] = {__VA_ARGS__},           \
    [STEP_PASS] = PASS_PARAM

bool whereabouts_read(struct call *call, struct whereabouts *where);   /* false if it has refused the call */
void whereabouts_refuse(struct call *call, const struct error *error); /* with what the run has said */
json_t *whereabouts_add_pass(json_t *details, struct whereabouts where); /* to those of an audit row */
