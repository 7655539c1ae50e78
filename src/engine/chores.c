#include "engine/chores.h"

#include "base/duration.h"
#include "base/text.h"
#include "engine/agenda.h"
#include "engine/audit.h"
#include "engine/batch.h"
#include "engine/bulks.h"
#include "engine/callers.h"
#include "engine/files.h"
#include "engine/flights.h"
#include "engine/hindrances.h"
#include "engine/live.h"
#include "engine/portions.h"
#include "engine/repeats.h"
#include "engine/schedules.h"
#include "engine/signals.h"
#include "engine/slices.h"
#include "engine/state.h"
#include "engine/stats.h"
#include "engine/throttles.h"
#include "engine/tokens.h"
#include "engine/turn.h"
#include "engine/watch.h"
#include "engine/workers.h"
#include "store/ops/events.h"
#include "store/ops/owned.h"
#include "store/ops/signals.h"
#include "store/ops/timers.h"

enum { TIMERS_PER_TURN = 512, EXPIRIES_PER_TURN = 512, PURGES_PER_TURN = 512 };

const char *chores_describe(unsigned chores) {
    switch ((enum chore)chores) {
    case CHORE_EFFECTS:
        return "begin calls and scripts, or store their outcomes";
    case CHORE_FANOUTS:
        return "wake the runs that a signal is for";
    case CHORE_TIMERS:
        return "fire timers";
    case CHORE_THROTTLES:
        return "let runs pass their throttles";
    case CHORE_SCHEDULES:
        return "start scheduled runs";
    case CHORE_CLEANING:
        return "remove old runs and signals";
    case CHORE_STATS:
        return "add up statistics";
    case CHORE_BULKS:
        return "go on with a bulk action";
    case CHORES_ALL:
        break;
    }
    return "do the work that is due";
}

int64_t retention_read(const char *name, const char *text) {
    int64_t retention_ms = 0;
    struct error error;
    if (keyword_equal(text, "forever"))
        return 0;
    if (!duration_parse(text, &retention_ms, &error))
        escape(ERROR_INVALID, "%s: %s", name, error.message);
    if (retention_ms < SECOND_MS)
        escape(ERROR_INVALID, "%s must be at least 1s; to keep all, write forever", name);
    return retention_ms;
}

/* A real clock is read to the millisecond below, so a timer could be short by up to that much. */
int64_t chores_margin_ms(const struct engine *engine) {
    return engine->options.has_manual_clock ? 0 : 1;
}

/* Expired signals match nothing, so their removal can wait until there is a batch of them. */
static int64_t sweep_ms(const struct agenda *agenda) {
    return agenda->expiry_ms == TIME_NEVER ? TIME_NEVER : agenda->expiry_ms + MINUTE_MS;
}

/* Likewise, but a short retention is not to be doubled by that. */
static int64_t purge_ms(const struct engine *engine, const struct agenda *agenda) {
    int64_t retention_ms = engine->options.retention_ms;
    return !retention_ms || agenda->oldest_ms == TIME_NEVER
               ? TIME_NEVER
               : agenda->oldest_ms + retention_ms + MIN_OF(retention_ms / 8, MINUTE_MS);
}

int64_t chores_due_ms(const struct engine *engine) {
    const struct agenda *agenda = engine->agenda;
    if (engine->options.is_passive)
        return TIME_NEVER;
    if (flights_have_chores(engine))
        return TIME_MIN_MS;
    if (engine->is_draining)
        return TIME_NEVER;
    if (!agenda->is_known || agenda->has_fanouts || agenda->has_new_work || hindrance_cause(engine) ||
        stats_are_to_be_folded(engine))
        return TIME_MIN_MS;
    int64_t timer_ms =
        agenda->timer_ms == TIME_NEVER ? TIME_NEVER : agenda->timer_ms + chores_margin_ms(engine);
    int64_t cleaning_ms = MIN_OF(sweep_ms(agenda), purge_ms(engine, agenda));
    return MIN_OF(MIN_OF(timer_ms, cleaning_ms), watches_expiry_ms(engine));
}

static int by_due(const void *a, const void *b) {
    const struct due_timer *first = a, *second = b;
    if (first->due_ms != second->due_ms)
        return first->due_ms < second->due_ms ? -1 : 1;
    if (first->address.run != second->address.run)
        return first->address.run < second->address.run ? -1 : 1;
    return (first->address.activation > second->address.activation) -
           (first->address.activation < second->address.activation);
}

static void on_timers(struct turn *turn, struct take_timers_op *op, void *context) {
    (void)context;
    ROWS_SORT(op->timers, by_due);
    for (size_t i = 0; i < op->timers.count; i++) {
        const struct task_address *to = &op->timers.items[i].address;
        live_deliver(turn, to->run,
                     (struct command){
                         COMMAND_TIMER, {to->part, to->activation}, to->task, op->timers.items[i].due_ms});
        if (to->activation == 0)
            slice_note_continuation(turn, to->run, op->timers.items[i].due_ms);
    }
}

/* Leases come first, since a lapse counts only before its task's timeout. */
static void take_due(struct turn *turn, int64_t due_ms) {
    if (turn->chores & CHORE_TIMERS) {
        workers_take_lapsed(turn, due_ms);
        TURN_QUEUE_THEN(turn, take_timers, on_timers, NULL, .since_ms = agenda_timers_since_ms(turn),
                        .due_by_ms = due_ms, .limit = turn_share(turn, TIMERS_PER_TURN),
                        .left_out = hindered_runs(turn->engine));
    }
    if (turn->chores & CHORE_BULKS)
        bulks_take_due(turn);
    if (turn->chores & CHORE_THROTTLES)
        throttles_take_due(turn, due_ms);
    if (turn->chores & CHORE_SCHEDULES)
        schedules_take_due(turn, due_ms);
    if (turn->chores & CHORE_EFFECTS)
        flights_wake_due(turn, due_ms);
    if (turn->chores & CHORE_CLEANING) {
        files_collect(turn);
        audit_drop_old(turn);
        tokens_drop_old_sessions(turn);
        repeats_drop_old(turn);
    }
}

void chores_begin(struct turn *turn) {
    struct agenda *agenda = turn->agenda;
    int64_t due_ms = turn->now_ms - chores_margin_ms(turn->engine);
    if (!agenda->is_known)
        flights_reconcile(turn);
    if (turn->chores & CHORE_EFFECTS)
        flights_begin_chores(turn);
    if ((turn->chores & CHORE_FANOUTS) && (!agenda->is_known || agenda->has_fanouts))
        signal_drain_fanouts(turn);
    if (turn->chores & CHORE_STATS)
        stats_fold(turn);
    agenda->is_to_be_read = !agenda->is_known || agenda->has_fanouts;
    if (!agenda->is_known || agenda->timer_ms <= due_ms) {
        take_due(turn, due_ms);
        agenda->is_to_be_read = true;
    }
    if ((turn->chores & CHORE_CLEANING) && agenda->is_known && sweep_ms(agenda) <= turn->now_ms) {
        TURN_QUEUE(turn, expire_signals, .limit = EXPIRIES_PER_TURN);
        agenda->is_to_be_read = true;
    }
    agenda->is_to_be_read |= purge_ms(turn->engine, agenda) <= turn->now_ms;
    if (watches_expiry_ms(turn->engine) <= turn->now_ms)
        callers_note_revocation(turn);
    if (!agenda->is_known || agenda->has_new_work) {
        agenda->has_new_work = false;
        workers_recheck(turn);
    }
}

/* Last in a turn, so that no call of it is looking at such a run. */
static void purge(struct turn *turn) {
    int64_t limit_ms = turn->now_ms - turn->engine->options.retention_ms;
    const struct old_runs_op *old =
        TURN_QUERY(turn, old_runs, .ended_by_ms = limit_ms, .limit = PURGES_PER_TURN);
    for (size_t i = 0; i < old->runs.count; i++)
        if (!live_find(turn, old->runs.items[i].number))
            TURN_QUEUE(turn, erase_run, .run = old->runs.items[i].number);
    TURN_QUEUE(turn, drop_old_events, .fired_by_ms = limit_ms, .limit = PURGES_PER_TURN);
}

void chores_end(struct turn *turn) {
    if (!turn->agenda->is_to_be_read)
        return;
    if ((turn->chores & CHORE_CLEANING) && turn->agenda->is_known &&
        purge_ms(turn->engine, turn->agenda) <= turn->now_ms)
        purge(turn);
    agenda_read(turn);
}
