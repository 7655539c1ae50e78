/* Stored statistics. A *sheet* has the figures of one version of a flow in one period. All that happens is on
 * four of them: that of its minute, its hour, its day and its 30 days. So any span of time is made up of a
 * few, and the short ones can go when they are old. */
#pragma once

#include "base/map.h"
#include "engine/call.h"
#include "engine/stats_figures.h"
#include "store/ops/stats.h"

/* A large flow has several sheets, so that a change does not rewrite the figures of all its steps. */
enum { STEPS_PER_PIECE = 64 };

/* In place of a step's id: the runs themselves. They are in piece 0. */
#define RUNS_ON_SHEET ""

struct sheet {
    struct sheet_key key;
    struct map figures; /* by the step's id */
    struct sheet *next; /* of the same flow */
};

/* These take a map from the name of a flow to its sheets, and add what is missing. */
struct sheet *sheet_in(struct map *sheets, struct sheet_key key);
struct figures *sheet_figures(struct sheet *sheet, const char *step);

const char *sheets_encode(const struct map *sheets); /* for a delta */
void sheets_fold(struct turn *turn, const struct delta_row *deltas, size_t count);

struct time_span {
    int64_t since_ms, until_ms; /* TIME_MIN_MS and TIME_NEVER for open ends */
};

/* These two widen the span to the periods that are still kept of its ends. */

/* The sum, as a sheet without a key. Version 0 stands for all. */
struct sheet *sheets_read(struct turn *turn, const char *flow, int64_t version, struct time_span *span);

struct series {
    int64_t period_ms;
    struct run_counts *periods; /* from the beginning of the span on */
    size_t count;
};

enum { SERIES_PERIODS_MAX = 200 };

/* The runs of one flow or, for NULL, of all that the caller may see, in the shortest periods of which the
 * span has no more than that many. A span that is longer yet loses its beginning. */
struct series sheets_read_series(struct turn *turn, const struct call *call, const char *flow,
                                 struct time_span *span);
