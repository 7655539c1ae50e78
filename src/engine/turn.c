/* One transaction, and what is done when it fails. internal.h describes turns. */
#include "engine/internal.h"

#include "base/limits.h"
#include "base/text.h"

#include <stdlib.h>

enum {
    TURN_STEPS = 20000,
    TURN_BYTES = 64 * 1024 * 1024,
    CONFLICTS_BEFORE_SOLITUDE = 2,
    CONFLICT_TRIES_MAX = 6,
    PAUSE_AFTER_FAILURE_MS = 250,
};

struct queued_op {
    struct op op;
    op_done *done;
    void *context;
};

void turn_queue(struct turn *turn, enum op_kind kind, struct record in, op_done *done, void *context) {
    if (turn->offer_count > 0 && offers_must_precede(kind))
        offers_store(turn);
    struct queued_op *queued = arena_allocate_raw(turn->arena, sizeof *queued);
    in.now = turn->now_ms;
    *queued = (struct queued_op){{kind, in}, done, context};
    *(turn->batch ? &turn->last_op->next : &turn->batch) = &queued->op;
    turn->last_op = &queued->op;
}

struct op *turn_query(struct turn *turn, enum op_kind kind, struct record in) {
    struct op *op = arena_allocate_raw(turn->arena, sizeof *op);
    in.now = turn->now_ms;
    *op = (struct op){kind, in};
    turn->engine->store->methods->execute(turn->engine->store, op, turn->arena);
    return op;
}

static int by_number(const void *a, const void *b) {
    int64_t first = ((const struct record *)a)->number, second = ((const struct record *)b)->number;
    return (first > second) - (first < second);
}

void rows_sort_by_number(struct op *op) {
    if (op->row_count > 1)
        qsort(op->rows, op->row_count, sizeof *op->rows, by_number);
}

bool turn_claim(struct turn *turn, struct call *call, const char *what, const char *name) {
    const char *claim = arena_format(turn->arena, "%s %s", what, name);
    if (map_get(&turn->claims, claim)) {
        call->disposition = CALL_POSTPONED;
        return false;
    }
    map_put(&turn->claims, claim, call);
    return true;
}

void turn_blame_once(struct turn *turn, int64_t run, const char *message) {
    for (const struct damage *damage = turn->damages; damage; damage = damage->next)
        if (damage->run == run)
            return;
    turn->current_run = run;
    if (run > 0)
        escape(ERROR_DAMAGED, "%s", message);
}

json_t *turn_notice(struct turn *turn, const char *event) {
    json_t *facts = value_new_object(turn->arena);
    *ARENA_PUSH(turn->arena, turn->notices, turn->notice_count) = (struct notice){event, facts};
    return facts;
}

static void run_rounds(struct turn *turn) {
    for (; turn->batch || turn->stirred; turn->rounds++) {
        struct op *batch = turn->batch;
        turn->batch = NULL;
        if (batch)
            turn->engine->store->methods->execute(turn->engine->store, batch, turn->arena);
        for (struct op *op = batch; op; op = op->next) {
            struct queued_op *queued = (struct queued_op *)op;
            if (queued->done)
                queued->done(turn, op, queued->context);
        }
        while (turn->stirred) {
            struct live *live = turn->stirred;
            turn->stirred = live->next_stirred;
            live_work(turn, live);
        }
    }
}

static void transact(void *context) {
    struct turn *turn = context;
    struct store *store = turn->engine->store;
    int64_t began_us = steady_clock_us();
    store->methods->begin(store, turn->will_write);
    /* A new connection may lead to a standby that was behind, and gives out the same numbers again. */
    if (turn->engine->store_generation != store->generation) {
        turn->engine->store_generation = store->generation;
        turn->engine->agenda.is_known = turn->agenda.is_known = false;
        releases_trim(turn->engine, 0);
    }
    turn->now_ms = turn->world.now_ms = clock_begin_turn(turn->engine);
    /* A commit that writes nothing would succeed on a full disk. */
    if (turn->will_write && turn->engine->is_failing)
        turn_query(turn, OP_PROBE, (struct record){0});
    for (const struct damage *damage = turn->damages; damage; damage = damage->next)
        live_visit(turn, damage->run, NULL, NULL);
    if (turn->does_chores)
        chores_begin(turn);
    for (struct call *call = turn->calls; call; call = call->next) {
        call_reply(call, 0);
        if (call->watch.has_begun)
            watch_look_again(turn, call);
        else if (caller_check(turn, call))
            call->operation->perform(turn, call);
    }
    do
        run_rounds(turn);
    while (signal_triggers_settle(turn) || throttles_settle(turn));
    for (size_t i = 0; i < turn->lives.count; i++)
        live_save(turn, turn->lives.entries[i].value);
    if (turn->reads_deadlines)
        chores_end(turn);
    run_rounds(turn);
    workers_serve(turn);
    offers_store(turn);
    run_rounds(turn);
    watches_check(turn);
    const char *news = news_compose(turn);
    int64_t committing_us = steady_clock_us();
    store->methods->commit(store);
    if (turn->will_write)
        crowding_note_commit(turn, began_us, committing_us);
    if (news)
        store->methods->tell(store, news);
}

static const char *read_setting(void *owner, const char *name) {
    struct turn *turn = owner;
    const struct engine_options *options = &turn->engine->options;
    const char *value = options->setting ? options->setting(options->owner, name)
                                         : getenv(arena_format(turn->arena, "TARRY_SETTING_%s", name));
    return value ? utf8_repair(turn->arena, value, strlen(value)) : NULL;
}

static bool admits_circling(void *owner) {
    struct turn *turn = owner;
    struct engine *engine = turn->engine;
    if (turn->now_ms / MINUTE_MS != engine->circling_minute && engine->circling_count <= CIRCLING_LINKS_MAX)
        engine->circling_count = 0;
    /* Once tripped, it stays so until a whole minute has passed without any. */
    if (turn->now_ms / MINUTE_MS > engine->circling_minute + 1)
        engine->circling_count = 0;
    engine->circling_minute = turn->now_ms / MINUTE_MS;
    return ++engine->circling_count <= CIRCLING_LINKS_MAX;
}

static void announce(struct turn *turn) {
    struct engine *engine = turn->engine;
    engine->agenda = turn->agenda;
    flights_commit(turn);
    turn->counts[COUNT_COMMITS] = turn->will_write;
    turn->counts[COUNT_STEPS] = TURN_STEPS - turn->budget.steps;
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        engine->counts[i] += turn->counts[i];
    for (size_t i = 0; i < turn->notice_count && engine->options.notice; i++)
        engine->options.notice(engine->options.owner, turn->notices[i].event, turn->notices[i].facts);
    turn->has_recovered = turn->will_write && engine->is_failing;
    if (turn->has_recovered) {
        engine->is_failing = false;
        engine_log(engine, "the store is working again");
    }
    for (struct damage *damage = turn->damages; damage && turn->will_write; damage = damage->next)
        if (damage->error.kind == ERROR_DAMAGED)
            engine_log(engine, "run %s-%lld has failed: %s", engine->tag, (long long)damage->run,
                       damage->error.message);
    for (size_t i = 0; i < turn->woken_count; i++) {
        watch_release(engine, turn->woken[i]);
        call_list_add(&turn->answered, turn->woken[i]);
    }
}

/* Only once the turn's arena is empty: it shares values with the calls, which other threads are about to
 * free. */
static void answer(struct turn *turn) {
    for (struct call *call; (call = call_list_take(&turn->answered));)
        call->answered(call);
    for (struct call *call = turn->calls, *next; call; call = next) {
        next = call->next;
        engine_dispose(turn->engine, call);
    }
    /* A commit that reported failure may still have brought about what a held call waits for. */
    for (size_t i = 0; i < WATCH_BUCKETS && turn->has_recovered; i++)
        watches_look_again(turn->engine, i);
}

enum { BLAMES_NOBODY = 0, COMMITTED = -1, BLAMES_A_NEW_RUN = -2 };

static int64_t blame(const struct turn *turn, const struct error *error) {
    const struct live *live = map_get_number(&turn->lives, turn->current_run);
    if (turn->current_run <= 0 || (error->kind != ERROR_DAMAGED && error->kind != ERROR_MISSING))
        return BLAMES_NOBODY;
    return !live || !live->is_new  ? turn->current_run
           : turn->defers_new_runs ? BLAMES_NOBODY
                                   : BLAMES_A_NEW_RUN;
}

/* Returns one of the above, or the run to blame. */
static int64_t try_turn(struct turn plan, struct error *error) {
    struct engine *engine = plan.engine;
    struct turn *turn = engine->turn = &plan;
    turn->arena = turn->lives.arena = turn->claims.arena = &engine->arena;
    turn->callers.arena = turn->record_runs.arena = turn->dropped_effects.arena = turn->throttles.arena =
        turn->queues.arena = turn->arena;
    turn->world = (struct world){turn->arena, 0, live_load_parts, read_setting, turn, admits_circling};
    turn->budget = (struct budget){TURN_STEPS, TURN_BYTES};
    turn->agenda = engine->agenda;

    bool is_committed = attempt(transact, turn, error);
    int64_t blamed = is_committed ? COMMITTED : blame(turn, error);
    if (is_committed) {
        announce(turn);
    } else {
        engine->store->methods->rollback(engine->store);
        engine->newest_release = -1;
        engine->agenda.is_known &= !turn->will_write;
        engine->counts[COUNT_FAILED_COMMITS] += turn->will_write;
    }
    engine->turn = NULL;
    arena_reset(&engine->arena);
    if (is_committed)
        answer(turn);
    /* Each try at a flow with a missing task type takes more of its release's memory. */
    bool frees_releases = !is_committed && (error->kind == ERROR_MEMORY || error->kind == ERROR_MISSING);
    releases_trim(engine, frees_releases ? 0 : RELEASES_KEPT);
    return blamed;
}

static bool note_damage(struct turn *plan, int64_t run, const struct error *error) {
    for (struct damage *known = plan->damages; known; known = known->next)
        if (known->run == run)
            return false;
    struct damage *damage = malloc(sizeof *damage);
    if (damage) {
        *damage = (struct damage){run, *error, plan->damages};
        plan->damages = damage;
    }
    return damage;
}

static bool try_until_sure(struct turn plan, struct error *error) {
    int64_t blamed;
    bool is_alone = plan.calls && plan.calls->operation->access == ACCESS_WRITE_ALONE;
    for (int conflicts = 0;;) {
        /* A turn that keeps losing to other engines has them wait for it. */
        plan.engine->store->wants_solitude = is_alone || conflicts >= CONFLICTS_BEFORE_SOLITUDE;
        if ((blamed = try_turn(plan, error)) == BLAMES_A_NEW_RUN)
            plan.defers_new_runs = true;
        else if (blamed == COMMITTED ||
                 (blamed ? !note_damage(&plan, blamed, error)
                         : error->kind != ERROR_CONFLICT || ++conflicts == CONFLICT_TRIES_MAX))
            break;
    }
    while (plan.damages) {
        struct damage *damage = plan.damages;
        plan.damages = damage->next;
        free(damage);
    }
    return blamed == COMMITTED;
}

static void give_up(struct engine *engine, struct call_list calls, bool will_write,
                    const struct error *error) {
    if (will_write && (error->kind == ERROR_STORE || !calls.first)) {
        if (!engine->is_failing)
            engine_log(engine, "cannot write to the store, and will keep trying: %s", error->message);
        engine->is_failing = true;
        engine->failure = *error;
        engine->resume_ms = steady_clock_ms() + PAUSE_AFTER_FAILURE_MS;
    }
    for (struct call *call; (call = call_list_take(&calls));) {
        if (call->watch.has_begun && call->watch.condition != WATCH_NOTHING) {
            watch_hold(engine, call);
            continue;
        }
        if (error->kind == ERROR_DAMAGED)
            call_refuse(call, 500, "%s", error->message);
        else if (error->kind == ERROR_MISSING)
            call_refuse(call, 503, "%s", error->message);
        else if (will_write)
            call_refuse(call, 503, "the store cannot be written (%s); this may or may not have taken effect",
                        error->message);
        else
            call_refuse(call, 503, "the store cannot be read (%s)", error->message);
        call->answered(call);
    }
}

void turn_take(struct engine *engine, struct call_list calls, bool will_write, bool does_chores) {
    struct error error;
    struct turn plan = {engine, .will_write = will_write, .does_chores = does_chores, .calls = calls.first};
    if (try_until_sure(plan, &error))
        return;
    bool is_alone = !calls.first || (!calls.first->next && !does_chores);
    if (error.kind == ERROR_STORE || is_alone) {
        give_up(engine, calls, will_write, &error);
        return;
    }
    /* One of them may be the cause, and must not spoil it for the others. */
    for (struct call *call; (call = call_list_take(&calls));) {
        struct call_list single = {0};
        call_list_add(&single, call);
        turn_take(engine, single, will_write, false);
    }
    if (does_chores)
        turn_take(engine, (struct call_list){0}, true, true);
}
