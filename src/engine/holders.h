/* For explain: who holds the lock that a scope waits for, and whether runs wait for each other. */
#pragma once

#include "base/value.h"

struct holders; /* what one explanation has found so far */
struct call;
struct turn;

/* `tasks` are all the executing tasks of the run, as the API shows them. Those that wait for a lock get their
 * `place`. Runs of flows that the call does not reach are counted, and not named. */
struct holders *holders_begin(struct turn *turn, const struct call *call, int64_t run, json_t *tasks);

/* Adds `holders`, `holder_count` and `deadlock` to one of those tasks, where they apply. */
void holders_describe(struct holders *holders, json_t *task);
