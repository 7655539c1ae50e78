/* Counts what runs and steps do, and gets that into the store along with the gauges.
 *
 * A turn adds up its changes, and commits them as one new row, a *delta*. So they are as exact as the runs,
 * and no two engines write the same row. Now and then a chore *folds* the deltas into the sheets and gauges,
 * one engine at a time. A reader adds those that are left by itself. */
#pragma once

#include "core/history.h"
#include "engine/live.h"

struct engine;

/* For `struct world`. A step of an inline subflow counts for the flow in which it is written. */
void stats_count_step(void *turn, const struct step *step, enum history_event event, int64_t began_ms);

void stats_count_start(struct turn *turn, const struct live *live);
void stats_count_status(struct turn *turn, const struct live *live); /* its `known_status` is new */
void stats_count_saved(struct turn *turn, const struct live *live);  /* once, when its row is as it will be */

void stats_open(struct engine *engine);
void stats_store(struct turn *turn); /* queues a delta of what has changed since the turn last did so */
void stats_commit(const struct turn *turn);

bool stats_are_to_be_folded(const struct engine *engine);
void stats_fold(struct turn *turn); /* if they are */
