/* What the tasks share that wait for a span of time, which a calendar may count. */
#pragma once

#include "base/duration.h"
#include "core/task.h"

#define TIMEOUT_PARAM(description)                                                                           \
    { "timeout", PARAM_DURATION, description, .is_positive = true, .keeps_text = true }
#define CALENDAR_PARAM                                                                                       \
    { "calendar", PARAM_NAME, "With a calendar, days are working days and hours are working time." }

/* `param` and `calendar` are parameters of the task. The former is set, and keeps its text. */

/* Sets the task's timer to that long after `from_ms`. False if it has failed the task. */
bool timing_set_timer(struct activation *task, int64_t from_ms, struct workspan span, size_t calendar);

/* When the span in `param` is over from now, or TIME_NEVER. */
int64_t timing_end_ms(const struct activation *task, size_t param, size_t calendar);

/* False if it has failed the task. */
bool timing_knows_calendar(struct activation *task, size_t calendar);

/* Parks the task, with a timer if that parameter is set. */
bool park_with_timeout(struct activation *task, size_t param, size_t calendar);
void finish_by_timeout(struct activation *task);

/* `has_span` says whether the step has anything for a calendar to count. */
void timing_check(const struct step *step, size_t calendar, bool has_span, struct diagnostics *found);
