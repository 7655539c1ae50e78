#include "engine/watch.h"

#include "engine/callers.h"
#include "engine/ids.h"
#include "engine/live.h"
#include "engine/portions.h"
#include "engine/state.h"
#include "engine/turn.h"
#include "engine/view.h"

#include <assert.h>

/* Sweeps look at every held call, so those with close deadlines share one. */
enum { SWEEP_GAP_MS = 10, PAUSE_AFTER_FAILED_LOOK_MS = 1000 };

struct watches {
    struct call *buckets[WATCH_BUCKETS];
    size_t count;
    int64_t deadline_ms, expiry_ms;
};

/* Held calls that a turn has answered. They stay held until it commits, as it may not. */
struct woken_calls {
    struct call **calls;
    size_t count;
    int64_t *runs_left; /* whose calls it has had no memory to look at */
    size_t runs_left_count;
};

void watches_open(struct engine *engine) {
    engine->watches = ARENA_NEW(&engine->lasting, struct watches);
    engine->watches->deadline_ms = engine->watches->expiry_ms = TIME_NEVER;
}

size_t watches_count(const struct engine *engine) {
    return engine->watches->count;
}

int64_t watches_deadline_ms(const struct engine *engine) {
    return engine->watches->deadline_ms;
}

int64_t watches_expiry_ms(const struct engine *engine) {
    return engine->watches->expiry_ms;
}

static void note_expiry(struct engine *engine, const struct call *call) {
    if (call->caller.expires_ms && call->allowed_roles)
        engine->watches->expiry_ms = MIN_OF(engine->watches->expiry_ms, call->caller.expires_ms);
}

static struct call **bucket_of(struct engine *engine, int64_t run) {
    return &engine->watches->buckets[(uint64_t)run % WATCH_BUCKETS];
}

struct call *watches_of(struct engine *engine, int64_t run) {
    return *bucket_of(engine, run);
}

void watch_run(struct turn *turn, struct call *call, struct watch watch) {
    assert(watch.demand || live_find(turn, watch.run));
    if (turn->engine->options.is_passive || watch.timeout_ms == 0)
        watch.condition = WATCH_NOTHING;
    call->watch = watch;
    call->disposition = CALL_WATCHES_RUN;
}

static void on_look(struct turn *turn, struct live *live, void *context) {
    struct call *call = context;
    if (!live->row.number)
        call_refuse(call, 404, "the run %s has been erased", id_text(turn, live->number, NULL));
}

void watch_look_again(struct turn *turn, struct call *call) {
    call->disposition = CALL_WATCHES_RUN;
    if (call->watch.run)
        live_visit(turn, call->watch.run, on_look, call);
}

static bool is_met(struct turn *turn, struct live *live, const struct watch *watch) {
    enum run_status status = (enum run_status)live->row.status;
    if (run_status_is_final(status) || watch->condition == WATCH_NOTHING)
        return true;
    if (watch->condition == WATCH_CHANGED)
        return live->row.revision != watch->revision;
    if (watch->condition == WATCH_ENDED)
        return status == RUN_FAILED;
    return status != RUN_RUNNING || !live_run(turn, live) || live->lack || !run_has_work(live->run);
}

static bool answer_if_met(struct turn *turn, struct live *live, struct call *call) {
    if (!caller_recheck(turn, call))
        return true;
    if (call->watch.try_to_answer)
        return call->watch.try_to_answer(turn, live, call);
    if (!is_met(turn, live, &call->watch))
        return false;
    view_run(turn, live, call->watch.is_brief, call_reply(call, call->watch.status));
    return true;
}

void watch_wake(struct turn *turn, struct call *call) {
    assert(call->watch.has_begun && call->status != 0);
    struct woken_calls *woken = TURN_ROOM(turn, watches, 0);
    *ARENA_PUSH(turn->arena, woken->calls, woken->count) = call;
}

static void check_held(struct turn *turn, struct live *live) {
    for (struct call *call = *bucket_of(turn->engine, live->number); call; call = call->next) {
        if (call->watch.run != live->number)
            continue;
        if (turn_is_heavy(turn)) {
            struct woken_calls *woken = TURN_ROOM(turn, watches, 0);
            *ARENA_PUSH(turn->arena, woken->runs_left, woken->runs_left_count) = live->number;
            return;
        }
        if (answer_if_met(turn, live, call))
            watch_wake(turn, call);
    }
}

void watches_check(struct turn *turn) {
    for (struct call *call = turn->calls; call; call = call->next)
        if (call->disposition == CALL_WATCHES_RUN)
            answer_if_met(turn, live_find(turn, call->watch.run), call);
    for (size_t i = 0; i < lives_count(turn) && turn->engine->watches->count > 0; i++)
        if (lives_at(turn, i)->is_changed)
            check_held(turn, lives_at(turn, i));
    turn->current_run = 0;
}

void watch_hold(struct engine *engine, struct call *call) {
    struct call **bucket = bucket_of(engine, call->watch.run);
    if (!call->watch.has_begun)
        call->watch.deadline_ms = steady_clock_ms() + (call->is_abandoned ? 0 : call->watch.timeout_ms);
    call->watch.has_begun = true;
    call->watch.needs_look = false;
    note_expiry(engine, call);
    call->next = *bucket;
    *bucket = call;
    engine->watches->deadline_ms = engine->watches->count++
                                       ? MIN_OF(engine->watches->deadline_ms, call->watch.deadline_ms)
                                       : call->watch.deadline_ms;
}

void watch_hold_for_another_look(struct engine *engine, struct call *call) {
    int64_t due_ms = steady_clock_ms() + (engine->has_thread ? PAUSE_AFTER_FAILED_LOOK_MS : 0);
    watch_hold(engine, call);
    call->watch.needs_look = true;
    engine->watches->deadline_ms = MIN_OF(engine->watches->deadline_ms, due_ms);
}

static void release(struct engine *engine, struct call *call) {
    struct call **link = bucket_of(engine, call->watch.run);
    while (*link != call) {
        assert(*link);
        link = &(*link)->next;
    }
    *link = call->next;
    engine->watches->count--;
}

struct call_list watches_commit(const struct turn *turn) {
    struct call_list woken = {0};
    for (size_t i = 0; turn->watches && i < turn->watches->count; i++) {
        release(turn->engine, turn->watches->calls[i]);
        call_list_add(&woken, turn->watches->calls[i]);
    }
    for (size_t i = 0; turn->watches && i < turn->watches->runs_left_count; i++)
        watches_look_again(turn->engine, (uint64_t)turn->watches->runs_left[i] % WATCH_BUCKETS);
    return woken;
}

void watches_sweep(struct engine *engine, int64_t steady_ms) {
    engine->watches->deadline_ms = TIME_NEVER;
    for (size_t i = 0; i < WATCH_BUCKETS && engine->watches->count > 0; i++) {
        for (struct call **link = &engine->watches->buckets[i], *call; (call = *link);) {
            bool has_time = call->watch.deadline_ms > steady_ms && !call->is_abandoned;
            if (has_time && !call->watch.needs_look) {
                int64_t deadline_ms = MAX_OF(call->watch.deadline_ms, steady_ms + SWEEP_GAP_MS);
                engine->watches->deadline_ms = MIN_OF(engine->watches->deadline_ms, deadline_ms);
                link = &call->next;
                continue;
            }
            *link = call->next;
            engine->watches->count--;
            if (!has_time)
                call->watch.condition = WATCH_NOTHING;
            call_list_add(&engine->reads, call);
        }
    }
}

static void look_again(struct engine *engine, size_t bucket, bool needs_token) {
    for (struct call **link = &engine->watches->buckets[bucket], *call; (call = *link);) {
        if (!call->watch.run || (needs_token && !call->token_hash)) {
            note_expiry(engine, call);
            link = &call->next;
            continue;
        }
        *link = call->next;
        engine->watches->count--;
        call_list_add(&engine->reads, call);
    }
}

void watches_look_again(struct engine *engine, size_t bucket) {
    look_again(engine, bucket, false);
}

void watches_recheck_callers(struct engine *engine) {
    engine->watches->expiry_ms = TIME_NEVER;
    for (size_t i = 0; i < WATCH_BUCKETS; i++)
        look_again(engine, i, true);
}
