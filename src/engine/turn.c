/* One transaction, from its beginning to its commit or rollback. */
#include "engine/turn.h"

#include "engine/agenda.h"
#include "engine/batch.h"
#include "engine/blame.h"
#include "engine/bulks.h"
#include "engine/callers.h"
#include "engine/children.h"
#include "engine/chores.h"
#include "engine/clock.h"
#include "engine/correlations.h"
#include "engine/crowding.h"
#include "engine/firings.h"
#include "engine/flights.h"
#include "engine/live.h"
#include "engine/locks.h"
#include "engine/news.h"
#include "engine/notices.h"
#include "engine/offers.h"
#include "engine/outage.h"
#include "engine/portions.h"
#include "engine/releases.h"
#include "engine/repeats.h"
#include "engine/signal_triggers.h"
#include "engine/slices.h"
#include "engine/state.h"
#include "engine/stats.h"
#include "engine/tally.h"
#include "engine/throttles.h"
#include "engine/warmth.h"
#include "engine/watch.h"
#include "engine/workers.h"
#include "engine/world.h"

#include <assert.h>

enum { CONFLICTS_BEFORE_SOLITUDE = 2, CONFLICT_TRIES_MAX = 6 };

struct claims {
    struct map calls; /* by what they have claimed */
};

bool turn_claim(struct turn *turn, struct call *call, const char *what, const char *name) {
    assert(turn->will_write);
    struct claims *claims = TURN_ROOM(turn, claims, .calls.arena = turn->arena);
    const char *claim = arena_format(turn->arena, "%s %s", what, name);
    if (map_get(&claims->calls, claim)) {
        call->disposition = CALL_POSTPONED;
        return false;
    }
    map_put(&claims->calls, claim, call);
    return true;
}

static bool is_quiet(const struct turn *turn) {
    return !batch_is_pending(turn) && !lives_are_stirred(turn);
}

static void run_rounds(struct turn *turn) {
    for (; !is_quiet(turn); turn->rounds++) {
        batch_carry_out(turn);
        lives_work(turn);
    }
}

/* The transaction comes first, since a shared store tells the time, and whether it is still the same one. */
static void begin(struct turn *turn) {
    struct engine *engine = turn->engine;
    struct store *store = engine->store;
    store->methods->begin(store, turn->will_write);
    /* A new connection may lead to a standby that was behind, and gives out the same numbers again. */
    if (engine->store_generation != store->generation) {
        engine->store_generation = store->generation;
        engine->agenda->is_known = false;
        releases_trim(engine, 0);
        warmth_forget_all(engine);
    }
    if (store->is_shared)
        releases_forget_newest(engine);
    turn->now_ms = clock_begin_turn(engine);
    turn->world = world_of(turn);
    agenda_begin(turn);
    outage_probe(turn);
    portion_begin(turn);
}

/* Takes in all that the turn is to do. Chores come before the calls: they compare the store's effects with
 * those under way, which holds only until this turn adds one, and what has been queued gets the room first.
 */
static void admit(struct turn *turn) {
    turn->phase = PHASE_ADMIT;
    blame_load_runs(turn);
    if (turn->does_chores)
        chores_begin(turn);
    for (struct call *call = turn->calls; call; call = call->next) {
        assert(turn->will_write || call->operation->access == ACCESS_READ || call->watch.has_begun);
        call_reply(call, 0); /* an earlier try may have answered it */
        if (call->watch.has_begun)
            watch_look_again(turn, call);
        else if (caller_check(turn, call) && repeats_admit(turn, call))
            call->operation->perform(turn, call);
        arena_count(turn->arena, call->reply.length);
    }
}

/* The runs work until nothing is left. Signal triggers, throttles and locks query the store at once, so they
 * decide only between rounds, when it has all that was queued: a wait that takes the signal after all, or a
 * task that has joined or left. What they decide stirs runs again. */
static void settle(struct turn *turn) {
    turn->phase = PHASE_SETTLE;
    do
        run_rounds(turn);
    while (signal_triggers_settle(turn) || throttles_settle(turn) || locks_settle(turn) ||
           children_settle(turn) || firings_settle(turn) || correlations_settle(turn));
}

/* Each run is written once, however often it has worked, so from here on none may work. The deadlines are
 * read behind the saves, which add the timers of runs that have more to do. */
static void save(struct turn *turn) {
    assert(is_quiet(turn));
    turn->phase = PHASE_SAVE;
    bulks_save(turn);
    lives_save(turn);
    chores_end(turn);
    run_rounds(turn);
}

/* Workers come after the runs, so that the work which a completion leads to goes out with the same commit,
 * and before the offers are stored, which then have their leases. Held calls come last: they are shown runs
 * as saved, and a worker's time may run out only if it has got nothing. */
static void serve(struct turn *turn) {
    assert(is_quiet(turn));
    turn->phase = PHASE_SERVE;
    workers_serve(turn);
    offers_store(turn);
    stats_store(turn);
    repeats_store(turn);
    run_rounds(turn);
    watches_check(turn);
}

/* All that needs memory is done before, so that a turn which is on disk is not taken to have failed. */
static void commit(struct turn *turn, int64_t began_us) {
    struct store *store = turn->engine->store;
    assert(is_quiet(turn) && !offers_are_kept_back(turn) && !turn->gauges);
    for (const struct call *call = turn->calls; call; call = call->next)
        assert(call->status != 0 || call->disposition != CALL_ANSWERED);
    const char *news = news_compose(turn);
    portion_end(turn);
    turn->phase = PHASE_COMMIT;
    int64_t committing_us = steady_clock_us();
    store->methods->commit(store);
    if (turn->will_write)
        crowding_note_commit(turn, began_us, committing_us);
    if (news)
        store->methods->tell(store, news);
}

static void transact(void *context) {
    struct turn *turn = context;
    int64_t began_us = steady_clock_us();
    begin(turn);
    admit(turn);
    settle(turn);
    save(turn);
    serve(turn);
    commit(turn, began_us);
}

/* What the turn has planned becomes true of the engine, and its effects begin. Nothing here may escape. */
static void take_effect(struct turn *turn) {
    struct engine *engine = turn->engine;
    assert(turn->phase == PHASE_COMMIT);
    *engine->agenda = *turn->agenda;
    flights_commit(turn);
    stats_commit(turn);
    tally_commit(turn);
    notices_commit(turn);
    warmth_commit(turn);
    bool has_recovered = turn->will_write && outage_end(engine);
    bool has_revoked = callers_were_revoked(turn);
    blame_log(turn);
    struct call_list woken = watches_commit(turn);
    /* Answers come only once the arena is empty: it shares values with the calls, which other threads are
     * about to free. */
    engine->turn = NULL;
    arena_reset(&engine->arena);
    for (struct call *call; (call = call_list_take(&woken));)
        call->answered(call);
    for (struct call *call = turn->calls, *next; call; call = next) {
        next = call->next;
        engine_dispose(engine, call);
    }
    /* A commit that reported failure may still have brought about what a held call waits for. */
    for (size_t i = 0; i < WATCH_BUCKETS && has_recovered; i++)
        watches_look_again(engine, i);
    if (has_revoked)
        watches_recheck_callers(engine);
    releases_trim(engine, RELEASES_KEPT);
}

/* A write that has failed may be on disk all the same, so what the engine knows of the store is in doubt. */
static void roll_back(struct turn *turn, const struct turn_report *report) {
    struct engine *engine = turn->engine;
    engine->store->methods->rollback(engine->store);
    releases_forget_newest(engine);
    engine->agenda->is_known &= !turn->will_write;
    tally_rollback(turn);
    engine->turn = NULL;
    arena_reset(&engine->arena);
    /* Each try at a flow with a missing task type takes more of its release's memory. */
    bool lacks_memory = report->error.kind == ERROR_MEMORY && !report->is_too_large;
    if (lacks_memory)
        warmth_forget_all(engine);
    bool forgets_releases = lacks_memory || report->error.kind == ERROR_MISSING || turn->has_derived_release;
    releases_trim(engine, forgets_releases ? 0 : RELEASES_KEPT);
}

static void measure(const struct turn *turn, struct turn_report *report) {
    report->is_too_large = turn->arena->has_met_limit;
    report->has_put_off_runs = slices_were_put_off(turn);
    report->memory_bytes = arena_bytes(turn->arena);
    report->widest_share = turn->widest_share;
    report->run_count = (int64_t)lives_count(turn);
    report->first_run = report->run_count > 0 ? lives_at(turn, 0)->number : 0;
}

enum try_result { TRY_COMMITTED, TRY_HAS_BLAMED, TRY_FAILED };

/* `turn` is a copy of the plan, so each try begins with empty rooms. */
static enum try_result try_turn(struct turn turn, struct turn_report *report) {
    assert(!turn.engine->turn);
    turn.engine->turn = &turn;
    bool has_committed = attempt(transact, &turn, &report->error);
    measure(&turn, report);
    if (has_committed) {
        take_effect(&turn);
        return TRY_COMMITTED;
    }
    bool has_blamed = blame_learn(&turn, &report->error);
    roll_back(&turn, report);
    return has_blamed ? TRY_HAS_BLAMED : TRY_FAILED;
}

/* Repeats the turn for as long as there is reason to expect another result: a run has been blamed, or
 * another engine was faster. Neither try has committed, so the calls cannot take effect twice. After a store
 * error that is not certain, and so it is never repeated here. */
bool turn_try(struct turn plan, struct turn_report *report) {
    struct blame blame = {0};
    enum try_result result;
    int conflicts = 0;
    bool is_alone = plan.calls && plan.calls->operation->access == ACCESS_WRITE_ALONE;
    plan.blame = &blame;
    do {
        /* A turn that keeps losing to other engines has them wait for it. */
        plan.engine->store->wants_solitude = is_alone || conflicts >= CONFLICTS_BEFORE_SOLITUDE;
        result = try_turn(plan, report);
    } while (result == TRY_HAS_BLAMED || (result == TRY_FAILED && report->error.kind == ERROR_CONFLICT &&
                                          ++conflicts < CONFLICT_TRIES_MAX));
    blame_free(&blame);
    return result == TRY_COMMITTED;
}
