#include "engine/sittings.h"

#include "engine/chores.h"
#include "engine/hindrances.h"
#include "engine/outage.h"
#include "engine/portions.h"
#include "engine/state.h"
#include "engine/turn.h"
#include "engine/watch.h"

#include <assert.h>

enum { CALLS_PER_TURN_MAX = 512 };

static bool wants_own_turn(const struct call *call) {
    return call && (call->operation->access == ACCESS_WRITE_ALONE || call->operation->is_dry_run) &&
           !call->watch.has_begun;
}

static int64_t count_calls(const struct call *call) {
    int64_t count = 0;
    for (; call; call = call->next)
        count++;
    return count;
}

static struct call_list take_calls(struct call_list *waiting, int64_t most) {
    struct call_list taken = {0};
    for (int64_t count = 0; count < MIN_OF(most, CALLS_PER_TURN_MAX) && waiting->first; count++) {
        if (taken.first && (wants_own_turn(taken.first) || wants_own_turn(waiting->first)))
            break;
        call_list_add(&taken, call_list_take(waiting));
    }
    return taken;
}

static void put_back(struct call_list *waiting, struct call_list calls) {
    assert(calls.last);
    calls.last->next = waiting->first;
    *waiting = (struct call_list){calls.first, waiting->first ? waiting->last : calls.last};
}

static void refuse(struct call *call, bool will_write, const struct turn_report *report) {
    const struct error *error = &report->error;
    const char *doubt = "; this may or may not have taken effect";
    if (error->kind == ERROR_DAMAGED)
        call_refuse(call, 500, "%s", error->message);
    else if (error->kind == ERROR_MISSING)
        call_refuse(call, 503, "%s", error->message);
    else if (error->kind == ERROR_MEMORY)
        call_refuse(call, 503, "the engine has run out of memory%s", will_write ? doubt : "");
    else if (will_write)
        call_refuse(call, 503, "the store cannot be written (%s)%s", error->message, doubt);
    else
        call_refuse(call, 503, "the store cannot be read (%s)", error->message);
}

static void give_up(struct engine *engine, struct call_list calls, bool will_write,
                    const struct turn_report *report) {
    if (will_write && report->error.kind == ERROR_STORE)
        outage_begin(engine, &report->error);
    for (struct call *call; (call = call_list_take(&calls));) {
        /* It was only being looked at again, and has time left. */
        if (call->watch.has_begun && call->watch.condition != WATCH_NOTHING) {
            watch_hold_for_another_look(engine, call);
            continue;
        }
        refuse(call, will_write, report);
        call->answered(call);
    }
}

static struct turn plan_for(struct engine *engine, bool will_write, struct call *calls) {
    return (struct turn){engine, &engine->arena, .will_write = will_write, .calls = calls,
                         .portion = PORTION_WHOLE};
}

/* One call can still be divided: it may wake fewer runs at once, or give a shorter page. */
static void take_single(struct engine *engine, struct call *call, bool will_write,
                        struct turn_report *report) {
    struct turn plan = plan_for(engine, will_write, call);
    call->next = NULL;
    while (!turn_try(plan, report)) {
        if (!report->is_too_large) {
            give_up(engine, (struct call_list){call, call}, will_write, report);
            return;
        }
        plan.portion = report->widest_share / 4;
    }
}

/* Unless the store has failed, the cause may be one call, which must not spoil it for the others. */
static void take_each(struct engine *engine, struct call_list calls, bool will_write,
                      struct turn_report *report) {
    if (report->error.kind == ERROR_STORE) {
        give_up(engine, calls, will_write, report);
        return;
    }
    for (struct call *call; (call = call_list_take(&calls));)
        take_single(engine, call, will_write, report);
}

static void take_together(struct engine *engine, struct call_list *waiting, enum portion_kind kind) {
    bool will_write = kind == PORTION_OF_WRITES;
    struct call_list calls = take_calls(waiting, portion_of(engine, kind));
    int64_t count = count_calls(calls.first);
    struct turn_report report;
    if (count == 1) {
        take_single(engine, calls.first, will_write, &report);
        portion_adapt(engine, kind, &report, count);
    } else if (turn_try(plan_for(engine, will_write, calls.first), &report)) {
        portion_adapt(engine, kind, &report, count);
    } else if (report.is_too_large) {
        put_back(waiting, calls);
        portion_set(engine, kind, count / 2);
        take_together(engine, waiting, kind);
    } else {
        take_each(engine, calls, will_write, &report);
    }
}

static struct turn plan_for_chores(struct engine *engine, unsigned chores, int64_t portion) {
    struct turn plan = plan_for(engine, true, NULL);
    plan.does_chores = true;
    plan.chores = chores;
    plan.portion = portion;
    return plan;
}

/* Chores that have failed are still due, and have no caller to tell. An outage keeps them from spinning. */
static bool blames_store(struct engine *engine, const struct error *error) {
    bool is_outage = error->kind == ERROR_STORE || error->kind == ERROR_CONFLICT;
    if (is_outage)
        outage_begin(engine, error);
    return is_outage;
}

/* Does the first that is due of one kind. If that fails, its run is given what has arrived for it without
 * working on it. If that fails too, it is left out. Returns false if the store has failed. */
static bool take_one_chore(struct engine *engine, enum chore kind) {
    struct turn plan = plan_for_chores(engine, kind, PORTION_LAST_RESORT);
    struct turn_report report, resting;
    if (turn_try(plan, &report))
        return true;
    if (blames_store(engine, &report.error))
        return false;
    plan.rests_runs = true;
    if (report.first_run && turn_try(plan, &resting))
        engine_log(engine, "cannot work on run %s-%lld, and will try again in a minute: %s", engine->tag,
                   (long long)resting.first_run, report.error.message);
    else
        hindrance_add(engine, kind, kind == CHORE_TIMERS ? report.first_run : 0, &report.error);
    return true;
}

static void take_chores(struct engine *engine) {
    unsigned chores = CHORES_ALL & ~hindered_chores(engine);
    struct turn_report report;
    do {
        int64_t portion = portion_of(engine, PORTION_OF_CHORES);
        if (turn_try(plan_for_chores(engine, chores, portion), &report)) {
            portion_adapt(engine, PORTION_OF_CHORES, &report, report.run_count);
            hindrances_note_commit(engine, report.run_count > 0);
            return;
        }
        if (blames_store(engine, &report.error))
            return;
        portion_set(engine, PORTION_OF_CHORES,
                    report.is_too_large ? MIN_OF(portion, report.run_count) / 2 : PORTION_LAST_RESORT);
    } while (report.is_too_large);
    if (!chores)
        hindrance_add(engine, CHORES_ALL, 0, &report.error);
    for (unsigned kind = 1; kind <= chores; kind *= 2)
        if ((chores & kind) && !take_one_chore(engine, (enum chore)kind))
            return;
}

/* As long as both are light, they share a commit. Returns false if they need turns of their own after all. */
static bool take_with_chores(struct engine *engine) {
    struct call_list calls = take_calls(&engine->writes, PORTION_WHOLE);
    struct turn plan = plan_for_chores(engine, CHORES_ALL, PORTION_WHOLE);
    struct turn_report report;
    plan.calls = calls.first;
    if (turn_try(plan, &report)) {
        portion_adapt(engine, PORTION_OF_CHORES, &report, report.run_count);
        return true;
    }
    if (report.error.kind == ERROR_STORE) {
        give_up(engine, calls, true, &report);
        return true;
    }
    put_back(&engine->writes, calls);
    return false;
}

void sit_for_reads(struct engine *engine) {
    if (engine->reads.first)
        take_together(engine, &engine->reads, PORTION_OF_READS);
}

void sit_for_writes(struct engine *engine, bool has_chores) {
    has_chores &= !wants_own_turn(engine->writes.first);
    bool are_light = portion_of(engine, PORTION_OF_WRITES) == PORTION_WHOLE &&
                     portion_of(engine, PORTION_OF_CHORES) == PORTION_WHOLE && !hindrance_cause(engine);
    if (has_chores && engine->writes.first && are_light && take_with_chores(engine))
        return;
    if (has_chores) {
        hindrances_lift_if_due(engine);
        take_chores(engine);
    }
    if (engine->writes.first)
        take_together(engine, &engine->writes, PORTION_OF_WRITES);
}
