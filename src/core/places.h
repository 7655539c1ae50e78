/* What a run can be found by, apart from its facts: where it is, why it has failed, and some variables. */
#pragma once

#include "base/map.h"
#include "core/run.h"

/* A step that a run is in, or has failed at. Passes that are there together make one place. */
struct place {
    int64_t since_ms; /* TIME_NEVER for a failure that was stored without its time */
    bool is_retried;  /* so the run has been there for longer */
    int64_t count;    /* of activations */
};

/* Both are by the step's id. The first is as the run was loaded, and empty for a new one. */
struct map run_stored_places(const struct run *run);
struct map run_places(struct run *run);

struct breakdown {
    const char *task, *code, *message; /* all NULL unless it has failed */
    int64_t at_ms;                     /* or TIME_NEVER */
};

struct breakdown run_breakdown(const struct run *run);

/* The variables in its flow's `search`, as texts by name. Lists, objects and large values are left out. */
struct map run_searched_variables(struct run *run);
