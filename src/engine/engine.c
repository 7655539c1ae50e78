/* The engine's life, its thread, and the order in which it does things. */
#include "engine/engine.h"

#include "base/thread.h"
#include "engine/agenda.h"
#include "engine/chores.h"
#include "engine/clock.h"
#include "engine/crowding.h"
#include "engine/errands.h"
#include "engine/flights.h"
#include "engine/foreign.h"
#include "engine/hindrances.h"
#include "engine/news.h"
#include "engine/outage.h"
#include "engine/portions.h"
#include "engine/queues.h"
#include "engine/releases.h"
#include "engine/sittings.h"
#include "engine/state.h"
#include "engine/stats.h"
#include "engine/tally.h"
#include "engine/warmth.h"
#include "engine/watch.h"
#include "engine/world.h"
#include "store/ops/general.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

enum { DRAINING_MAX_MS = 3000 };

void engine_log(struct engine *engine, const char *format, ...) {
    struct error text;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&text, ERROR_INVALID, format, arguments);
    va_end(arguments);
    if (engine->options.log)
        engine->options.log(engine->options.owner, text.message);
}

static void read_tag(void *context) {
    struct engine *engine = context;
    struct get_identity_op *op = NEW_OP(get_identity);
    engine->store->methods->begin(engine->store, false);
    engine->store->methods->execute(engine->store, &op->op, &engine->arena);
    engine->store->methods->commit(engine->store);
    const struct identity_row *identity = op->identities.items;
    if (op->identities.count != 1 || !identity->tag || !identity->link_key ||
        strlen(identity->tag) >= sizeof engine->tag)
        escape(ERROR_DAMAGED, "the store is damaged: it has no tag");
    snprintf(engine->tag, sizeof engine->tag, "%s", identity->tag);
    snprintf(engine->link_key, sizeof engine->link_key, "%s", identity->link_key);
}

static void open_rooms(void *context) {
    struct engine *engine = context;
    agenda_open(engine);
    clock_open(engine);
    crowding_open(engine);
    errands_open(engine);
    flights_open(engine);
    foreign_open(engine);
    hindrances_open(engine);
    news_open(engine);
    outage_open(engine);
    portions_open(engine);
    queues_open(engine);
    releases_open(engine);
    stats_open(engine);
    tally_open(engine);
    warmth_open(engine);
    watches_open(engine);
    world_open(engine);
}

static struct engine *new_engine(void) {
    struct engine *engine = calloc(1, sizeof *engine);
    struct error no_memory;
    if (!engine || attempt(open_rooms, engine, &no_memory))
        return engine;
    arena_free(&engine->lasting);
    free(engine);
    return NULL;
}

struct engine *engine_open(const struct engine_options *options, struct error *error) {
    struct engine *engine = new_engine();
    if (!engine) {
        options->store->methods->close(options->store);
        if (options->performer)
            options->performer->close(options->performer);
        return error_null(error, ERROR_MEMORY, "out of memory");
    }
    engine->options = *options;
    engine->store = options->store;
    engine->language = options->language ? *options->language : engine_language();
    pthread_mutex_init(&engine->lock, NULL);
    pthread_cond_init(&engine->stirred, NULL);
    if (attempt(read_tag, engine, error) &&
        (!engine->store->is_shared || options->is_passive || attempt(news_join, engine, error)))
        return engine;
    engine_close(engine);
    return NULL;
}

void engine_dispose(struct engine *engine, struct call *call) {
    switch (call->disposition) {
    case CALL_ANSWERED:
        call->answered(call);
        break;
    case CALL_POSTPONED:
        call->progress = call->progress_if_committed;
        call_list_add(&engine->writes, call);
        break;
    case CALL_WATCHES_RUN:
        watch_hold(engine, call);
        break;
    case CALL_MOVES_CLOCK:
        clock_add_move(engine, call);
        break;
    }
}

static void refuse_all(struct call_list *calls) {
    for (struct call *call; (call = call_list_take(calls));) {
        if (call->progress.count > 0)
            call_refuse(call, 503, "the engine has stopped midway; a part of this has taken effect");
        else
            call_refuse(call, 503, ENGINE_IS_STOPPING);
        call->answered(call);
    }
}

void engine_submit(struct engine *engine, struct call *call) {
    struct call_list refused = {0};
    pthread_mutex_lock(&engine->lock);
    bool stirs = crowding_note_call(engine, call);
    bool is_late = engine->is_stopping && (engine->has_stopped || !call->operation->is_errand);
    call_list_add(is_late ? &refused : &engine->inbox, call);
    pthread_mutex_unlock(&engine->lock);
    if (stirs)
        pthread_cond_signal(&engine->stirred);
    refuse_all(&refused);
}

void engine_abandon(struct engine *engine, struct call *call) {
    pthread_mutex_lock(&engine->lock);
    call->is_abandoned = engine->has_abandoned = true;
    pthread_cond_signal(&engine->stirred);
    pthread_mutex_unlock(&engine->lock);
}

static void sort_inbox(struct engine *engine) {
    pthread_mutex_lock(&engine->lock);
    struct call_list inbox = engine->inbox;
    bool has_abandoned = engine->has_abandoned;
    engine->inbox.first = NULL;
    engine->has_abandoned = false;
    pthread_mutex_unlock(&engine->lock);
    for (struct call *call; (call = call_list_take(&inbox));)
        call_list_add(call->operation->access == ACCESS_READ ? &engine->reads : &engine->writes, call);
    if (watches_count(engine) > 0 && (has_abandoned || steady_clock_ms() >= watches_deadline_ms(engine)))
        watches_sweep(engine, steady_clock_ms());
}

static int64_t chores_wait_ms(const struct engine *engine) {
    int64_t due_ms = chores_due_ms(engine), now_ms = engine_now_ms(engine);
    if (due_ms == TIME_NEVER || (engine->options.has_manual_clock && due_ms > now_ms))
        return TIME_NEVER;
    int64_t pause_ms = MAX_OF(outage_pause_ms(engine), hindrances_pause_ms(engine));
    return MAX_OF(MAX_OF(due_ms - now_ms, pause_ms), 0);
}

bool engine_step(struct engine *engine) {
    assert(!engine->turn);
    sort_inbox(engine);
    flights_collect(engine);
    if (engine->store->is_shared)
        news_read(engine);
    bool has_calls = engine->reads.first || engine->writes.first, has_chores = chores_wait_ms(engine) == 0;
    /* Reads come first: they need not wait for a sync, and a held one sees the commit that follows. */
    sit_for_reads(engine);
    sit_for_writes(engine, has_chores);
    return clock_step(engine) || has_calls || has_chores;
}

/* The wait is on the wall clock, so that a timer is on time after a suspend or a correction. */
static void wait_for_work(struct engine *engine, int64_t most_ms) {
    if (engine->inbox.first || flights_have_outcomes(engine) || news_has_come(engine) ||
        engine->has_abandoned)
        return;
    int64_t wait_ms = MIN_OF(chores_wait_ms(engine), most_ms);
    if (watches_count(engine) > 0)
        wait_ms = MIN_OF(wait_ms, watches_deadline_ms(engine) - steady_clock_ms());
    if (wait_ms <= 0)
        return;
    struct timespec until = clock_after_us(CLOCK_REALTIME, wait_ms * 1000);
    until.tv_nsec -= until.tv_nsec % 1000000; /* deadlines are whole milliseconds */
    pthread_cond_timedwait(&engine->stirred, &engine->lock, &until);
}

/* Effects that are under way get a moment to end, or they would be repeated at the next start. */
static void *work(void *context) {
    struct engine *engine = context;
    for (int64_t end_ms = TIME_NEVER;
         !engine->is_draining || (flights_are_pending(engine) && steady_clock_ms() < end_ms);) {
        bool was_busy = engine_step(engine);
        int64_t cooling_ms = warmth_cool(engine);
        pthread_mutex_lock(&engine->lock);
        if (engine->is_stopping && !engine->is_draining) {
            engine->is_draining = true;
            end_ms = steady_clock_ms() + DRAINING_MAX_MS;
        } else if (was_busy) {
            crowding_linger(engine);
        } else {
            wait_for_work(engine, engine->is_draining ? end_ms - steady_clock_ms() : cooling_ms);
        }
        pthread_mutex_unlock(&engine->lock);
    }
    return NULL;
}

bool engine_start(struct engine *engine, struct error *error) {
    engine->has_thread = true;
    int problem = thread_start(&engine->thread, work, engine);
    if (!problem)
        return true;
    engine->has_thread = false;
    return error_set(error, ERROR_MEMORY, "cannot start a thread: %s", strerror(problem));
}

bool engine_has_thread(const struct engine *engine) {
    return engine->has_thread;
}

void engine_stop(struct engine *engine) {
    pthread_mutex_lock(&engine->lock);
    bool was_stopping = engine->is_stopping;
    engine->is_stopping = true;
    pthread_cond_signal(&engine->stirred);
    pthread_mutex_unlock(&engine->lock);
    if (was_stopping)
        return;
    if (engine->has_thread)
        pthread_join(engine->thread, NULL);
    pthread_mutex_lock(&engine->lock);
    engine->has_stopped = true;
    pthread_mutex_unlock(&engine->lock);
    /* Held calls get the run as it is now: a start that is on disk must not look as if it had failed. */
    struct call_list unserved = {0};
    for (struct call *call; (call = call_list_take(&engine->reads));) {
        if (call->watch.has_begun) /* it was to be looked at again */
            watch_hold(engine, call);
        else
            call_list_add(&unserved, call);
    }
    watches_sweep(engine, TIME_NEVER);
    while (engine->reads.first)
        sit_for_reads(engine);
    refuse_all(&unserved);
    refuse_all(&engine->inbox);
    refuse_all(&engine->writes);
    struct call_list clock_moves = clock_take_moves(engine);
    refuse_all(&clock_moves);
}

void engine_close(struct engine *engine) {
    if (!engine)
        return;
    engine_stop(engine);
    arena_free(&engine->arena);
    flights_close(engine);
    releases_trim(engine, 0);
    warmth_forget_all(engine);
    engine->store->methods->close(engine->store);
    pthread_cond_destroy(&engine->stirred);
    pthread_mutex_destroy(&engine->lock);
    arena_free(&engine->lasting);
    free(engine);
}

struct waiter {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool is_answered;
};

static void wake_waiter(struct call *call) {
    struct waiter *waiter = call->owner;
    pthread_mutex_lock(&waiter->lock);
    waiter->is_answered = true;
    pthread_cond_signal(&waiter->changed);
    pthread_mutex_unlock(&waiter->lock);
}

void engine_call(struct engine *engine, struct call *call) {
    struct waiter waiter = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    call->answered = wake_waiter;
    call->owner = &waiter;
    engine_submit(engine, call);
    while (!engine->has_thread && !waiter.is_answered)
        if (!engine_step(engine))
            watches_sweep(engine, TIME_NEVER); /* nothing else could end the wait */
    pthread_mutex_lock(&waiter.lock);
    while (!waiter.is_answered)
        pthread_cond_wait(&waiter.changed, &waiter.lock);
    pthread_mutex_unlock(&waiter.lock);
    call->owner = NULL;
}
