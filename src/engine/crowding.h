/* Under steady load, commits can follow each other without a gap while each holds only a few calls. The
 * engine then does little but sync. So it waits a moment for the callers that it has just answered to come
 * back, which makes the next commit larger. A request that finds the engine idle, or only briefly busy, never
 * waits. */
#pragma once

#include "engine/call.h"

struct engine;

void crowding_open(struct engine *engine);
void crowding_note_commit(struct turn *turn, int64_t began_us, int64_t committing_us);
int64_t crowding_commit_us(const struct engine *engine); /* how long commits have taken of late */

/* These two are called under the engine's lock. */
void crowding_linger(struct engine *engine); /* after a step that did something */
/* Before a call joins the inbox. True if the engine's thread is to be woken for it. */
bool crowding_note_call(struct engine *engine, const struct call *call);
