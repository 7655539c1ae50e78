/* Under steady load, commits can follow each other without a gap while each holds only a few calls. The
 * engine then does little but sync. So it waits a moment for the callers that it has just answered to come
 * back, which makes the next commit larger. A request that finds the engine idle, or only briefly busy, never
 * waits. */
#include "engine/internal.h"

enum { CROWDED_AFTER_COMMITS = 8, LINGER_MAX_US = 1000, LINGER_MAX_COMMITS = 3 };

void crowding_note_commit(struct turn *turn, int64_t began_us, int64_t committing_us) {
    struct crowding *crowding = &turn->engine->crowding;
    crowding->commit_us = steady_clock_us() - committing_us;
    crowding->callers = 0;
    if (crowding->commit_us > committing_us - began_us)
        for (const struct call *call = turn->calls; call; call = call->next)
            crowding->callers++;
}

void crowding_linger(struct engine *engine) {
    struct crowding *crowding = &engine->crowding;
    int callers = crowding->callers;
    crowding->callers = 0;
    bool is_crowded = callers > 0 && engine->inbox.first && !engine->writes.first;
    crowding->streak =
        is_crowded ? MIN_OF(crowding->streak + 1, CROWDED_AFTER_COMMITS) : crowding->streak / 2;
    if (crowding->streak < CROWDED_AFTER_COMMITS)
        return;
    struct timespec until =
        clock_after_us(CLOCK_MONOTONIC, MIN_OF(LINGER_MAX_COMMITS * crowding->commit_us, LINGER_MAX_US));
    engine->awaited_calls = callers;
    while (engine->awaited_calls > 0 &&
           pthread_cond_clockwait(&engine->stirred, &engine->lock, CLOCK_MONOTONIC, &until) == 0)
        continue;
    engine->awaited_calls = 0;
}
