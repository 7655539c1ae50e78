/* The schedule trigger. The engine acts on it. */
#pragma once

#include "model/flow.h"

enum { SCHEDULE_CRON, SCHEDULE_TIMEZONE, SCHEDULE_CALENDAR, SCHEDULE_OVERLAP };
enum overlap { OVERLAP_ALLOW, OVERLAP_SKIP, OVERLAP_QUEUE };

extern const struct trigger_type schedule_trigger;

/* Its own, or else that of its calendar. */
const char *schedule_zone_name(struct catalogue *catalogue, const struct trigger *trigger);

enum overlap schedule_overlap(const struct trigger *trigger);

/* Moves `*time_ms`, a firing, on to the first that is on a working day, or to TIME_NEVER if there is none by
 * `last_ms`. Fails if the zone or the calendar cannot be used. */
bool schedule_skip_days_off(struct catalogue *catalogue, const struct trigger *trigger, struct arena *arena,
                            int64_t *time_ms, int64_t last_ms, struct error *error);
