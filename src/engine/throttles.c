#include "engine/throttles.h"

#include "base/duration.h"
#include "engine/agenda.h"
#include "engine/batch.h"
#include "engine/blame.h"
#include "engine/chores.h"
#include "engine/live.h"
#include "engine/portions.h"
#include "engine/requests.h"
#include "engine/turn.h"
#include "store/ops/throttles.h"

#include <assert.h>

/* Mostly few may pass, so a turn looks at more waiters only if all of the first have. */
enum { FIRST_WAITERS = 64, FURTHER_WAITERS = 1024, THROTTLES_PER_TURN = 64 };

struct throttles {
    struct map keys;         /* of those that may let someone pass */
    struct map crowded_keys; /* of those that have let all their first waiters pass */
};

static struct throttles *room(struct turn *turn) {
    return TURN_ROOM(turn, throttles, .keys.arena = turn->arena, .crowded_keys.arena = turn->arena);
}

static void attend_to(struct turn *turn, const char *key) {
    assert(turn->phase < PHASE_SAVE);
    map_put(&room(turn)->keys, key, turn);
}

void throttle_join(struct turn *turn, struct live *live, const struct request *request) {
    TURN_QUEUE(turn, join_throttle, .address = request_asker(live, request), .key = request->throttle.key,
               .most = request->throttle.limit, .span_ms = request->throttle.span_ms);
    attend_to(turn, request->throttle.key);
}

static void on_left(struct turn *turn, struct leave_throttle_op *op, void *context) {
    (void)context;
    if (op->key)
        attend_to(turn, op->key);
}

void throttle_leave(struct turn *turn, struct live *live, const struct request *request) {
    TURN_QUEUE_THEN(turn, leave_throttle, on_left, NULL, .run = live->number,
                    .activation = request->from.activation);
}

static void on_due(struct turn *turn, struct due_throttles_op *op, void *context) {
    (void)context;
    for (size_t i = 0; i < op->throttles.count; i++)
        attend_to(turn, op->throttles.items[i].key);
}

void throttles_take_due(struct turn *turn, int64_t due_ms) {
    TURN_QUEUE_THEN(turn, due_throttles, on_due, NULL, .due_by_ms = due_ms,
                    .limit = turn_share(turn, THROTTLES_PER_TURN));
}

/* A throttle's passes, of which several are read at once. */
struct known_passes {
    const char *key;
    int64_t last_stored; /* those after it are of this turn */
    int64_t first, count;
    struct map rows; /* by number, of those `count` */
};

/* When a pass leaves the span, or TIME_MIN_MS if there is no such pass. */
static int64_t pass_over_ms(struct turn *turn, struct known_passes *known, int64_t number, int64_t span_ms) {
    if (number < 1 || number > known->last_stored)
        return number < 1 ? TIME_MIN_MS : turn->now_ms + span_ms;
    if (!known->first || number < known->first || number >= known->first + known->count) {
        struct get_passes_op *op = TURN_QUERY(turn, get_passes, .key = known->key, .first = number,
                                              .last = number + known->count - 1);
        known->first = number;
        for (size_t i = 0; i < op->passes.count; i++)
            map_put_number(&known->rows, op->passes.items[i].number, &op->passes.items[i]);
    }
    const struct pass_row *pass = map_get_number(&known->rows, number);
    return pass ? pass->time_ms + span_ms : TIME_MIN_MS;
}

/* Such a run would use its pass at some later time, so it has to queue again then. */
static bool stands_still(struct turn *turn, const struct throttled_task *waiter) {
    struct live *live = live_find(turn, waiter->address.run);
    int64_t status = live ? live_status(live) : waiter->run_status;
    return status == RUN_PAUSED || status == RUN_FAILED;
}

static bool is_sound(struct turn *turn, const struct throttled_task *waiter) {
    if (waiter->most >= 1 && waiter->most <= INT32_MAX && waiter->span_ms >= 1 &&
        waiter->span_ms <= DURATION_MAX_MS)
        return true;
    turn_blame_once(turn, waiter->address.run,
                    "the stored run is damaged: its place in a throttle makes no sense");
    return false;
}

static void let_pass(struct turn *turn, const char *key) {
    bool is_crowded = map_get(&room(turn)->crowded_keys, key);
    const struct lock_throttle_op *op =
        TURN_QUERY(turn, lock_throttle, .key = key,
                   .limit = turn_share(turn, is_crowded ? FURTHER_WAITERS : FIRST_WAITERS));
    struct throttle_row throttle = op->throttle;
    struct known_passes known = {key, throttle.last_pass, .count = MAX_OF((int64_t)op->waiters.count, 1),
                                 .rows.arena = turn->arena};
    int64_t now_ms = turn->now_ms - chores_margin_ms(turn->engine), due_ms = now_ms;
    size_t next = 0;
    for (; next < op->waiters.count; next++) {
        const struct throttled_task *waiter = &op->waiters.items[next];
        const struct task_address *address = &waiter->address;
        if (!is_sound(turn, waiter)) {
            TURN_QUEUE(turn, leave_throttle, .run = address->run, .activation = address->activation);
            continue;
        }
        bool passes = !stands_still(turn, waiter);
        throttle.most = MAX_OF(throttle.most, waiter->most);
        throttle.span_ms = MAX_OF(throttle.span_ms, waiter->span_ms);
        if (passes && (due_ms = pass_over_ms(turn, &known, throttle.last_pass + 1 - waiter->most,
                                             waiter->span_ms)) > now_ms)
            break;
        if (passes)
            TURN_QUEUE(turn, add_pass, .key = key, .number = ++throttle.last_pass);
        json_t *reply = value_new_object(turn->arena);
        value_put(reply, "passed", json_boolean(passes));
        TURN_QUEUE(turn, leave_throttle, .run = address->run, .activation = address->activation);
        reply_to(turn, address, reply);
    }
    bool is_empty = next == op->waiters.count && (int64_t)next < op->in.limit;
    if (next == op->waiters.count)
        due_ms = is_empty ? pass_over_ms(turn, &known, throttle.last_pass, throttle.span_ms) : now_ms;
    if (is_empty && due_ms <= now_ms) {
        TURN_QUEUE(turn, drop_throttle, .key = key);
    } else {
        TURN_QUEUE(turn, set_throttle, .key = key, .throttle = throttle, .due_ms = due_ms);
        agenda_note_timer(turn, due_ms);
    }
    if (next == FIRST_WAITERS && !is_crowded) {
        map_put(&room(turn)->crowded_keys, key, turn);
        attend_to(turn, key);
    }
}

bool throttles_settle(struct turn *turn) {
    assert(!batch_is_pending(turn));
    if (!turn->throttles || turn->throttles->keys.count == 0)
        return false;
    struct map keys = turn->throttles->keys;
    turn->throttles->keys = (struct map){.arena = turn->arena};
    for (size_t i = 0; i < keys.count; i++)
        let_pass(turn, keys.entries[i].text);
    return true;
}
