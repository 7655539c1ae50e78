/* Runs that other runs have started. A child's row names the task that waits for it. */
#pragma once

#include "engine/live.h"
#include "engine/requests.h"

request_handler child_start, child_cancel, child_retry, child_check, child_tell_caller;

/* Tells its parent of a new status. */
void child_report(struct turn *turn, struct live *live, enum run_status before);
/* Of a cancel it is told only by this, once the runs have nothing else to do. A cancel from further up has
 * then reached it, and it does not fail first. False if there was nothing to tell. */
bool children_settle(struct turn *turn);

void live_cancel(struct turn *turn, struct live *live, const char *by); /* `by` may be NULL */
visitor visit_to_cancel;                                                /* by nobody */
/* False unless it is damaged and has not ended. */
bool run_cancel_damaged(struct turn *turn, struct live *live);
