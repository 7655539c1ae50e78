/* The triggers that only processes have. The engine acts on them. */
#pragma once

#include "bpmn/timers.h"
#include "core/run.h"

/* It has one of these parameters, by its `enum timer_form`. */
extern const struct trigger_type timer_trigger;

/* Its time as it is written. */
const char *timer_start_text(const struct trigger *trigger);

/* When one that is deployed at `now_ms` first fires, and when one that was deployed at `armed_ms` fires again
 * after `now_ms`. Either may be TIME_NEVER. */
int64_t timer_start_first_ms(const struct trigger *trigger, int64_t now_ms);
int64_t timer_start_next_ms(const struct trigger *trigger, int64_t armed_ms, int64_t now_ms);

enum { CONDITION_TRIGGER_TEST, CONDITION_TRIGGER_IS_NEEDED /* as the process has no plain start event */ };

extern const struct trigger_type condition_trigger;

/* A variable that is missing leaves it false. */
bool condition_start_test(const struct world *world, struct catalogue *catalogue,
                          const struct trigger *trigger, json_t *variables, bool *holds, struct error *error);

/* Where a start by hand with that input begins, or NULL for the usual place. It fails if the flow needs a
 * condition to hold, and none does. */
bool start_choose_entry(const struct world *world, struct catalogue *catalogue, const struct flow *flow,
                        json_t *input, const struct step **entry, struct error *error);
