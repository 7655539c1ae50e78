#include "engine/crowding.h"

#include "engine/state.h"
#include "engine/turn.h"

enum { CROWDED_AFTER_COMMITS = 8, LINGER_MAX_US = 1000, LINGER_MAX_COMMITS = 3 };

/* How the last commits went. */
struct crowding {
    int64_t commit_us;
    int64_t usual_us; /* it follows a quicker one at once, and slower ones, such as checkpoints, slowly */
    int callers;      /* of the last, if it took longer than the work in it */
    int streak;
    int awaited_calls; /* under the engine's lock: writes for which the next turn is lingering */
};

void crowding_open(struct engine *engine) {
    engine->crowding = ARENA_NEW(&engine->lasting, struct crowding);
}

bool crowding_note_call(struct engine *engine, const struct call *call) {
    if (engine->crowding->awaited_calls > 0 && call->operation->access != ACCESS_READ)
        return --engine->crowding->awaited_calls == 0;
    return !engine->inbox.first;
}

void crowding_note_commit(struct turn *turn, int64_t began_us, int64_t committing_us) {
    struct crowding *crowding = turn->engine->crowding;
    crowding->commit_us = steady_clock_us() - committing_us;
    crowding->usual_us = MIN_OF(crowding->commit_us, crowding->usual_us + crowding->usual_us / 4 + 100);
    crowding->callers = 0;
    if (crowding->commit_us > committing_us - began_us)
        for (const struct call *call = turn->calls; call; call = call->next)
            crowding->callers++;
}

int64_t crowding_commit_us(const struct engine *engine) {
    return engine->crowding->usual_us;
}

void crowding_linger(struct engine *engine) {
    struct crowding *crowding = engine->crowding;
    int callers = crowding->callers;
    crowding->callers = 0;
    bool is_crowded = callers > 0 && engine->inbox.first && !engine->writes.first;
    crowding->streak =
        is_crowded ? MIN_OF(crowding->streak + 1, CROWDED_AFTER_COMMITS) : crowding->streak / 2;
    if (crowding->streak < CROWDED_AFTER_COMMITS)
        return;
    struct timespec until =
        clock_after_us(CLOCK_MONOTONIC, MIN_OF(LINGER_MAX_COMMITS * crowding->commit_us, LINGER_MAX_US));
    crowding->awaited_calls = callers;
    while (crowding->awaited_calls > 0 &&
           pthread_cond_clockwait(&engine->stirred, &engine->lock, CLOCK_MONOTONIC, &until) == 0)
        continue;
    crowding->awaited_calls = 0;
}
