#include "engine/queues.h"

#include "base/text.h"
#include "engine/batch.h"
#include "engine/callers.h"
#include "engine/gauges.h"
#include "engine/ids.h"
#include "engine/state.h"
#include "engine/turn.h"

#include <stdio.h>

enum { REMEMBERED_MAX = 256, ASKED_PRECISION_MS = 10 * 1000 };

/* The queues for which this engine has stored that a worker has asked, since `since_ms`. Without it each poll
 * of an empty queue would cost a write to disk. If such a turn fails, the stored time is only that much
 * older. */
struct queues {
    int64_t since_ms;
    size_t count;
    char names[REMEMBERED_MAX][64]; /* a longer one is never found again */
};

void queues_open(struct engine *engine) {
    engine->queues = ARENA_NEW(&engine->lasting, struct queues);
}

void queue_count_work(struct turn *turn, const char *queue, int64_t amount) {
    gauge_add(turn, (struct gauge){GAUGE_WORK, queue}, amount);
}

void queue_count_dropped(struct turn *turn, struct drop_work_op *op, void *context) {
    (void)context;
    queue_count_work(turn, op->queue, -1);
}

static void on_all_dropped(struct turn *turn, struct drop_all_work_op *op, void *context) {
    (void)context;
    for (size_t i = 0; i < op->queues.count; i++)
        queue_count_work(turn, op->queues.items[i].queue, -op->queues.items[i].count);
}

void queue_drop_all_work(struct turn *turn, int64_t run) {
    TURN_QUEUE_THEN(turn, drop_all_work, on_all_dropped, NULL, .run = run);
}

void queue_note_worker(struct turn *turn, const char *queue) {
    struct queues *queues = turn->engine->queues;
    if (turn->now_ms < queues->since_ms || turn->now_ms - queues->since_ms >= ASKED_PRECISION_MS) {
        queues->since_ms = turn->now_ms;
        queues->count = 0;
    }
    for (size_t i = 0; i < queues->count; i++)
        if (text_equal(queues->names[i], queue))
            return;
    gauge_add(turn, (struct gauge){GAUGE_ASKED, queue}, turn->now_ms);
    if (queues->count < REMEMBERED_MAX)
        snprintf(queues->names[queues->count++], sizeof *queues->names, "%s", queue);
}

static struct queue_state *state_of(struct map *states, const char *name) {
    struct queue_state *state = map_get(states, name);
    if (!state) {
        map_put(states, name, state = ARENA_NEW(states->arena, struct queue_state));
        *state = (struct queue_state){name, .oldest_ms = TIME_NEVER, .asked_ms = TIME_NEVER};
    }
    return state;
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const struct queue_state *)a)->name, ((const struct queue_state *)b)->name);
}

/* A queue can have the work of any flow, so it is hidden from those who may see only some. */
struct queue_states queues_read(struct turn *turn, const struct call *call) {
    struct queue_states found = {0};
    if (call_is_limited(call))
        return found;
    struct map states = {.arena = turn->arena};
    struct gauge_rows work = gauges_read(turn, GAUGE_WORK, NULL),
                      asked = gauges_read(turn, GAUGE_ASKED, NULL);
    const struct count_leases_op *leased = TURN_QUERY(turn, count_leases);
    for (size_t i = 0; i < work.count; i++)
        state_of(&states, work.items[i].name)->depth = work.items[i].value;
    for (size_t i = 0; i < asked.count; i++)
        if (asked.items[i].value >= turn->now_ms - ASKED_KEPT_MS)
            state_of(&states, asked.items[i].name)->asked_ms = time_clamp(asked.items[i].value);
    for (size_t i = 0; i < leased->queues.count; i++)
        if (leased->queues.items[i].queue)
            state_of(&states, leased->queues.items[i].queue)->lease_count = leased->queues.items[i].count;
    for (size_t i = 0; i < states.count; i++) {
        struct queue_state *state = states.entries[i].value;
        state->depth = MAX_OF(state->depth - state->lease_count, 0);
        if (caller_may_use_queue(&call->caller, state->name))
            *ARENA_PUSH(turn->arena, found.items, found.count) = *state;
    }
    ROWS_SORT(found, by_name);
    return found;
}

void queue_find_oldest(struct turn *turn, struct queue_state *queue) {
    const struct offered_work *oldest =
        queue->depth ? TURN_QUERY(turn, oldest_offer, .queue = queue->name)->work : NULL;
    if (!oldest)
        return;
    queue->oldest_ms = time_clamp(oldest->since_ms);
    queue->oldest_run = id_text(turn, oldest->run, oldest->run_label);
}
