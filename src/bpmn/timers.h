/* When timer events fire. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum timer_form { TIMER_DURATION, TIMER_DATE, TIMER_CYCLE };

struct timer_due {
    int64_t time_ms; /* TIME_NEVER if it does not fire any more */
    int64_t index;   /* among the times of a cycle, from 0 */
};

/* The first firing of a timer that was armed at `armed_ms`, after the one with the index `last`, which is -1
 * at first. A cycle is ISO 8601's `R3/PT1H`, also with a start or an end, or a cron expression with or
 * without seconds. The times that it has missed by `now_ms` count as one. */
bool timer_next(enum timer_form form, const char *text, int64_t armed_ms, int64_t last, int64_t now_ms,
                struct timer_due *due, struct error *error);
