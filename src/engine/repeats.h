/* Requests that are safe to send again. The answer to one with a `request_id` is committed with its action,
 * and given again in place of a second action. A refusal is not kept, as it has changed nothing. */
#pragma once

#include "engine/call.h"

/* For a caller who has been checked. False if it has answered or postponed the call instead. */
bool repeats_admit(struct turn *turn, struct call *call);

void repeats_store(struct turn *turn); /* once all calls have their answer, or watch their run */

void repeats_read_agenda(struct turn *turn);
void repeats_drop_old(struct turn *turn); /* a chore: a slice of them */
