/* How much a run may do in one turn.
 *
 * What has just started or woken has a number of steps, so that its caller's answer does not depend on how
 * busy the machine is. Runs that go on from an earlier turn also share an amount of time, so that nobody
 * waits long for them. */
#pragma once

#include "engine/live.h"

struct budget slice_budget(const struct turn *turn); /* of a run that comes into the turn */
void slice_work(struct turn *turn, struct live *live);
bool slices_were_put_off(const struct turn *turn); /* some, as the others had made so many values */

/* A run's timer for more work has fired, and when the next is to be due. One whose turn had no time left for
 * it keeps its place in line. */
void slice_note_continuation(struct turn *turn, int64_t run, int64_t due_ms);
int64_t slice_continuation_ms(const struct turn *turn, const struct live *live, int64_t asked_ms);
