/* Calls that are answered with a run, as soon as it meets a condition or their time is up. */
#include "engine/internal.h"

/* Sweeps look at every held call, so those with close deadlines share one. */
enum { SWEEP_GAP_MS = 10 };

static struct call **bucket_of(struct engine *engine, int64_t run) {
    return &engine->watches[(uint64_t)run % WATCH_BUCKETS];
}

struct call *watches_of(struct engine *engine, int64_t run) {
    return *bucket_of(engine, run);
}

void watch_run(struct turn *turn, struct call *call, struct watch watch) {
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

void watches_check(struct turn *turn) {
    for (struct call *call = turn->calls; call; call = call->next)
        if (call->disposition == CALL_WATCHES_RUN)
            answer_if_met(turn, map_get_number(&turn->lives, call->watch.run), call);
    for (size_t i = 0; i < turn->lives.count && turn->engine->watch_count > 0; i++) {
        struct live *live = turn->lives.entries[i].value;
        for (struct call *call = *bucket_of(turn->engine, live->number); call && live->is_changed;
             call = call->next)
            if (call->watch.run == live->number && answer_if_met(turn, live, call))
                *ARENA_PUSH(turn->arena, turn->woken, turn->woken_count) = call;
    }
    turn->current_run = 0;
}

void watch_hold(struct engine *engine, struct call *call) {
    struct call **bucket = bucket_of(engine, call->watch.run);
    if (!call->watch.has_begun)
        call->watch.deadline_ms = steady_clock_ms() + (call->is_abandoned ? 0 : call->watch.timeout_ms);
    call->watch.has_begun = true;
    call->next = *bucket;
    *bucket = call;
    engine->watch_deadline_ms = engine->watch_count++
                                    ? MIN_OF(engine->watch_deadline_ms, call->watch.deadline_ms)
                                    : call->watch.deadline_ms;
}

void watch_release(struct engine *engine, struct call *call) {
    struct call **link = bucket_of(engine, call->watch.run);
    while (*link != call)
        link = &(*link)->next;
    *link = call->next;
    engine->watch_count--;
}

void watches_sweep(struct engine *engine, int64_t steady_ms) {
    engine->watch_deadline_ms = TIME_NEVER;
    for (size_t i = 0; i < WATCH_BUCKETS && engine->watch_count > 0; i++) {
        for (struct call **link = &engine->watches[i], *call; (call = *link);) {
            if (call->watch.deadline_ms > steady_ms && !call->is_abandoned) {
                int64_t deadline_ms = MAX_OF(call->watch.deadline_ms, steady_ms + SWEEP_GAP_MS);
                engine->watch_deadline_ms = MIN_OF(engine->watch_deadline_ms, deadline_ms);
                link = &call->next;
                continue;
            }
            *link = call->next;
            engine->watch_count--;
            call->watch.condition = WATCH_NOTHING;
            call_list_add(&engine->reads, call);
        }
    }
}

void watches_look_again(struct engine *engine, size_t bucket) {
    for (struct call **link = &engine->watches[bucket], *call; (call = *link);) {
        if (!call->watch.run) {
            link = &call->next;
            continue;
        }
        *link = call->next;
        engine->watch_count--;
        call_list_add(&engine->reads, call);
    }
}
