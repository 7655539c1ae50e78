#include "engine/agenda.h"

#include "engine/audit.h"
#include "engine/batch.h"
#include "engine/live.h"
#include "engine/repeats.h"
#include "engine/state.h"
#include "engine/tokens.h"
#include "engine/turn.h"
#include "store/ops/general.h"

#include <assert.h>

enum { CLAIMED_PAUSE_MS = 10, OTHERS_TIMERS_MS = 50 };

void agenda_open(struct engine *engine) {
    engine->agenda = ARENA_NEW(&engine->lasting, struct agenda);
}

void agenda_begin(struct turn *turn) {
    assert(!turn->engine->agenda->is_to_be_read);
    turn->agenda = ARENA_NEW(turn->arena, struct agenda);
    *turn->agenda = *turn->engine->agenda;
}

void agenda_note_timer(struct turn *turn, int64_t due_ms) {
    turn->agenda->timer_ms = MIN_OF(turn->agenda->timer_ms, due_ms);
}

void agenda_note_expiry(struct turn *turn, int64_t due_ms) {
    turn->agenda->expiry_ms = MIN_OF(turn->agenda->expiry_ms, due_ms);
}

void agenda_note_fanouts(struct turn *turn) {
    turn->agenda->has_fanouts = true;
}

void agenda_note_ended(struct turn *turn) {
    turn->agenda->oldest_ms = MIN_OF(turn->agenda->oldest_ms, turn->now_ms);
    if (turn->agenda->has_firings)
        agenda_note_timer(turn, turn->now_ms);
}

static int64_t bounded(const struct instant *due) {
    return MIN_OF(MAX_OF(due->time_ms, TIME_MIN_MS), TIME_MAX_MS + 1);
}

static void on_deadlines(struct turn *turn, struct next_deadlines_op *op, void *context) {
    (void)context;
    struct agenda *agenda = turn->agenda;
    *agenda = (struct agenda){.is_known = true,
                              .timer_ms = TIME_NEVER,
                              .expiry_ms = op->expiry ? bounded(op->expiry) : TIME_NEVER,
                              .has_fanouts = op->has_fanouts,
                              .has_firings = op->has_firings,
                              .oldest_ms = TIME_NEVER};
    for (size_t i = 0; i < op->chores.count; i++)
        agenda_note_timer(turn, bounded(&op->chores.items[i]));
    /* What is due and could not be had is in the hands of another engine. */
    if (turn->engine->store->is_shared && !turn->engine->options.has_manual_clock && lives_count(turn) == 0 &&
        (agenda->timer_ms < turn->now_ms - 1 || agenda->has_fanouts)) {
        agenda->timer_ms = MAX_OF(agenda->timer_ms, turn->now_ms + CLAIMED_PAUSE_MS);
        agenda->has_fanouts = false;
    }
}

static void on_oldest(struct turn *turn, struct oldest_ended_op *op, void *context) {
    (void)context;
    if (op->run_end)
        turn->agenda->oldest_ms = MIN_OF(turn->agenda->oldest_ms, time_clamp(op->run_end->time_ms));
    if (op->event)
        turn->agenda->oldest_ms = MIN_OF(turn->agenda->oldest_ms, time_clamp(op->event->time_ms));
}

/* While any session holds an old snapshot, PostgreSQL keeps all timers that have fired since then at the head
 * of their index. Earlier ones than this engine knows of are another's, and are found by the look of each
 * second. */
int64_t agenda_timers_since_ms(const struct turn *turn) {
    const struct engine *engine = turn->engine;
    if (!engine->store->is_shared || engine->options.has_manual_clock || !turn->agenda->is_known)
        return 0;
    return MIN_OF(turn->agenda->timer_ms, turn->now_ms) - OTHERS_TIMERS_MS;
}

void agenda_read(struct turn *turn) {
    TURN_QUEUE_THEN(turn, next_deadlines, on_deadlines, NULL, .since_ms = agenda_timers_since_ms(turn));
    if (turn->engine->options.retention_ms)
        TURN_QUEUE_THEN(turn, oldest_ended, on_oldest, NULL);
    audit_read_agenda(turn);
    tokens_read_agenda(turn);
    repeats_read_agenda(turn);
}

int64_t agenda_lateness_ms(const struct turn *turn) {
    const struct agenda *agenda = turn->engine->agenda;
    return agenda->is_known && agenda->timer_ms < turn->now_ms ? turn->now_ms - agenda->timer_ms : 0;
}
