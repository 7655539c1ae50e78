/* Messages as Camunda delivers them. One goes to a wait that is open now and is found by what its run holds,
 * or else starts a run. It is not stored, and its sender learns what has become of it. */
#pragma once

#include "engine/call.h"

enum { CORRELATED_MAX = 1000 }; /* waits that one message looks at */

enum correlation_outcome {
    CORRELATED, /* if it is for all, that may be with none */
    CORRELATES_WITH_NONE,
    CORRELATES_WITH_SEVERAL_WAITS,
    CORRELATES_WITH_SEVERAL_FLOWS,
    CORRELATES_WITH_TOO_MANY,
};

struct correlation {
    struct call *sender;
    const char *name, *payload;
    /* What a wait must have. Each may be NULL or 0. */
    const char *key;
    int64_t run;
    json_t *variables; /* plain values that it sees */
    bool is_for_all;
    bool is_signal; /* it is for the waits that do not consume */
    /* Called in this turn, unless the call is postponed. */
    void (*done)(struct turn *turn, struct correlation *correlation, enum correlation_outcome outcome);

    size_t match_count; /* of waits, or of flows */
    int64_t *runs;      /* those that it has woken, and then those that it has started */
    size_t run_count, woken_count;
};

void correlations_add(struct turn *turn, struct correlation correlation);

/* Between rounds, when the store has all waits as they are. False if there was nothing to do. */
bool correlations_settle(struct turn *turn);
