/* Counters since the engine's start. What a turn counts is added when it commits. */
#pragma once

#include "base/map.h"
#include "engine/stats_figures.h"

struct engine;
struct sheet;
struct turn;

enum counter { COUNT_SIGNALS, COUNT_STEPS, COUNT_COMMITS, COUNT_FAILED_COMMITS, COUNTER_COUNT };

enum { METER_BOUNDS = 12 };
extern const struct meter_bound {
    int64_t duration_ms;
    const char *seconds;
} meter_bounds[METER_BOUNDS];

/* The figures of one step, or of a flow's runs, in the shape of a Prometheus histogram. */
struct meter {
    int64_t counts[FIGURE_COUNT];
    int64_t up_to[METER_BOUNDS]; /* the durations above the bound before, and up to that one */
    double total_ms;
};

/* Each is some twenty series to a scraper. Steps that first run after so many others go without. */
enum { STEP_METERS_MAX = 1000 };

void tally_open(struct engine *engine);
void tally_add(struct turn *turn, enum counter counter, int64_t amount);
void tally_add_sheet(struct turn *turn, const struct sheet *sheet); /* which must not change any more */
void tally_commit(const struct turn *turn);
void tally_rollback(const struct turn *turn);
int64_t tally_total(const struct engine *engine, enum counter counter);

/* From the name of each flow to a map of its meters, with the keys of a sheet. */
const struct map *tally_meters(const struct engine *engine);
