/* What becomes of a schedule's firing: a run, a place in its flow's queue, or a note that it was skipped.
 * Nothing links a queue to the runs before it. The store counts one among the deadlines while its flow has no
 * run that goes on, so it moves however those have ended, and on whichever engine. */
#pragma once

#include "activities/schedule.h"

struct turn;

void firings_add(struct turn *turn, const char *flow, int64_t at_ms, enum overlap overlap);
void firings_start_at(struct turn *turn, const struct trigger *timer); /* of a process; runs may overlap */
void firings_attend_to(struct turn *turn, const char *flow);           /* whose queue may be free to move */
void firings_drop(struct turn *turn, const char *flow);                /* of a flow that queues no more */

/* Between rounds, so that a run which ends in this turn is in nobody's way. False if there was nothing to do.
 */
bool firings_settle(struct turn *turn);
