/* How many of something there are in the store at present, without counting them. Whoever adds or removes
 * one says so here, in the same turn. engine/stats.h says how the changes are stored. */
#pragma once

#include "base/timestamp.h"
#include "core/run.h"
#include "engine/call.h"
#include "store/ops/stats.h"

/* These numbers are stored. */
enum gauge_kind {
    GAUGE_AT_STEP = 1,        /* runs, by their flow, its version and the id of a step that they are at */
    GAUGE_RUNS = 2,           /* those that have not ended, by their flow and the name of their status */
    GAUGE_WORK = 3,           /* on offer or leased, by its queue */
    GAUGE_ASKED = 4,          /* no count, but the latest time at which a worker asked for a queue's work */
    GAUGE_FAILED_AT_STEP = 5, /* those of the first kind that have failed there */
};

#define ASKED_KEPT_MS (7 * DAY_MS)

struct gauge {
    enum gauge_kind kind;
    const char *name;
    int64_t version;
    const char *detail; /* or NULL */
};

void gauge_add(struct turn *turn, struct gauge gauge, int64_t amount);

struct gauge_rows {
    struct gauge_row *items; /* by name, version and detail */
    size_t count;
};

/* Those above 0 with that name, or with any for NULL. Only a turn that does not write is sure to see one
 * moment. */
struct gauge_rows gauges_read(struct turn *turn, enum gauge_kind kind, const char *name);

/* Adds up those of GAUGE_RUNS that have this status, and that the caller may see. */
int64_t gauges_count_runs(struct gauge_rows gauges, const struct call *call, enum run_status status);

/* For deltas. The first takes the turn's changes away, and gives NULL if they come to nothing. */
const char *gauges_take_changes(struct turn *turn);
void gauges_fold(struct turn *turn, const struct delta_row *deltas, size_t count);
