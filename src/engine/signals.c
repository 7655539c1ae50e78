#include "engine/signals.h"

#include "base/limits.h"
#include "engine/agenda.h"
#include "engine/audit.h"
#include "engine/batch.h"
#include "engine/callers.h"
#include "engine/likeness.h"
#include "engine/live.h"
#include "engine/portions.h"
#include "engine/signal_triggers.h"
#include "engine/tally.h"
#include "engine/turn.h"
#include "store/ops/signals.h"

#include <assert.h>

enum { WAKES_AT_ONCE = 64, WAKES_PER_SLICE = 512, FANOUTS_PER_TURN = 4 };

/* Each woken run gets its own copy of the payload. */
static int64_t wakes_for(const char *payload, int64_t most) {
    return MAX_OF(MIN_OF((int64_t)(DOCUMENT_MAX_BYTES / (strlen(payload) + 1)), most), 1);
}

static json_t *reply_from(struct turn *turn, const struct signal_payload *signal) {
    json_t *reply = value_new_object(turn->arena);
    value_put(reply, "signal", value_from_integer(turn->arena, signal->number));
    value_put_text(reply, "payload", signal->payload ? signal->payload : "");
    value_put_text(reply, "sender", signal->sender);
    return reply;
}

static void pass_files(struct turn *turn, const json_t *reply, int64_t run) {
    files_pass_text(turn, value_text_at(reply, "payload"),
                    (struct giver){.holder.signal = value_integer_at(reply, "signal")}, (struct holder){run});
}

static void wake(struct turn *turn, const struct task_address *wait, json_t *reply, bool has_consumed) {
    pass_files(turn, reply, wait->run);
    live_deliver(turn, wait->run,
                 (struct command){COMMAND_REPLY,
                                  {wait->part, wait->activation},
                                  wait->task,
                                  turn->now_ms,
                                  reply,
                                  has_consumed ? value_integer_at(reply, "signal") : 0});
}

/* Oldest first. */
static void wake_fanout(struct turn *turn, struct woken_wait *waits, size_t count, json_t *reply) {
    rows_sort_by(waits, count, sizeof *waits, offsetof(struct woken_wait, number));
    for (size_t i = 0; i < count; i++)
        wake(turn, &waits[i].address, reply, false);
}

static void on_fired(struct turn *turn, struct fire_signal_op *op, void *context) {
    struct firing *firing = context;
    firing->number = op->number;
    files_pass_text(turn, op->in.payload, firing->giver, (struct holder){.signal = op->number});
    firing->woken = (op->taker ? 1 : 0) + op->fanout_count;
    if (firing->woken > 0) {
        json_t *reply = reply_from(turn, &(struct signal_payload){op->number, op->in.payload, op->in.sender});
        if (op->taker)
            wake(turn, op->taker, reply, true);
        wake_fanout(turn, op->woken.items, op->woken.count, reply);
    }
    if ((int64_t)op->woken.count < op->fanout_count)
        agenda_note_fanouts(turn);
    bool is_taken = op->taker || op->fanout_has_consumer;
    if (!is_taken && signal_has_trigger(turn, firing->signal.name, firing->sender))
        signal_triggers_add(turn, firing);
    else if (firing->done)
        firing->done(turn, firing);
}

struct firing *signal_fire(struct turn *turn, struct signal signal, const char *label,
                           const struct call *sender) {
    assert(turn->will_write && turn->phase < PHASE_SAVE);
    struct firing *firing = ARENA_NEW(turn->arena, struct firing);
    int64_t expires_ms = MIN_OF(turn->now_ms + signal.ttl_ms, TIME_MAX_MS);
    int64_t wake_limit =
        lives_count(turn) > WAKES_PER_SLICE ? 1 : wakes_for(signal.payload, turn_share(turn, WAKES_AT_ONCE));
    agenda_note_expiry(turn, expires_ms);
    *firing = (struct firing){.signal = signal, .sender = sender, .giver.caller = sender};
    tally_add(turn, COUNT_SIGNALS, 1);
    TURN_QUEUE_THEN(turn, fire_signal, on_fired, firing, .label = label, .name = signal.name,
                    .key = *signal.key ? signal.key : NULL, .likeness = key_likeness(turn->arena, signal.key),
                    .payload = signal.payload, .sender = sender ? actor_of(sender).name : NULL,
                    .is_broadcast = signal.is_broadcast, .expires_ms = expires_ms,
                    .flow_patterns = sender ? call_patterns(turn, sender) : NULL, .wake_limit = wake_limit);
    return firing;
}

static void on_addressed(struct turn *turn, struct address_signal_op *op, void *context) {
    struct firing *firing = context;
    if (op->taker) {
        firing->number = op->number;
        firing->woken = 1;
        agenda_note_expiry(turn, op->in.expires_ms);
        tally_add(turn, COUNT_SIGNALS, 1);
        files_pass_text(turn, op->in.payload, firing->giver, (struct holder){.signal = op->number});
        wake(turn, op->taker,
             reply_from(turn, &(struct signal_payload){op->number, op->in.payload, op->in.sender}), false);
    }
    firing->done(turn, firing);
}

struct firing *signal_address(struct turn *turn, struct signal signal, const char *label,
                              const struct call *sender, int64_t run, int64_t activation) {
    struct firing *firing = ARENA_NEW(turn->arena, struct firing);
    *firing = (struct firing){.signal = signal, .sender = sender, .giver.caller = sender};
    TURN_QUEUE_THEN(turn, address_signal, on_addressed, firing, .label = label, .name = signal.name,
                    .key = *signal.key ? signal.key : NULL, .likeness = key_likeness(turn->arena, signal.key),
                    .payload = signal.payload, .sender = actor_of(sender).name,
                    .expires_ms = MIN_OF(turn->now_ms + signal.ttl_ms, TIME_MAX_MS),
                    .flow_patterns = call_patterns(turn, sender), .run = run, .activation = activation);
    return firing;
}

static void on_returned(struct turn *turn, struct return_signal_op *op, void *context) {
    (void)context;
    if (op->signal && op->taker)
        wake(turn, op->taker, reply_from(turn, op->signal), true);
}

void signal_return(struct turn *turn, int64_t signal) {
    TURN_QUEUE_THEN(turn, return_signal, on_returned, NULL, .number = signal);
}

static void on_drained(struct turn *turn, struct drain_fanout_op *op, void *reply) {
    wake_fanout(turn, op->woken.items, op->woken.count, reply);
}

static void on_fanouts(struct turn *turn, struct next_fanouts_op *op, void *context) {
    (void)context;
    for (size_t i = 0; i < op->signals.count; i++) {
        json_t *reply = reply_from(turn, &op->signals.items[i]);
        int64_t wake_limit = wakes_for(value_text_at(reply, "payload"),
                                       turn_share(turn, WAKES_PER_SLICE) / (int64_t)op->signals.count);
        TURN_QUEUE_THEN(turn, drain_fanout, on_drained, reply, .signal = op->signals.items[i].number,
                        .wake_limit = wake_limit);
    }
}

void signal_drain_fanouts(struct turn *turn) {
    TURN_QUEUE_THEN(turn, next_fanouts, on_fanouts, NULL, .limit = turn_share(turn, FANOUTS_PER_TURN));
}

static void on_looked_back(struct turn *turn, struct look_back_op *op, void *live) {
    json_t *reply = op->signal ? reply_from(turn, op->signal) : NULL;
    if (reply)
        pass_files(turn, reply, op->in.wait.address.run);
    live_answer(turn, live, reply);
}

void signal_open_wait(struct turn *turn, struct live *live, const struct request *request) {
    const struct signal_wait *wait = &request->wait;
    struct wait_row row = {.address = request_asker(live, request),
                           .flow = live->row.flow,
                           .name = wait->name,
                           .key = *wait->key ? wait->key : NULL,
                           .consumes = wait->consumes,
                           .deadline_ms = wait->deadline_ms,
                           .reader = wait->reader};
    if (wait->look_back == LOOK_BACK_NONE)
        TURN_QUEUE(turn, open_wait, .wait = row);
    else
        TURN_QUEUE_THEN(turn, look_back, on_looked_back, live, .wait = row,
                        .since = wait->look_back == LOOK_BACK_TO_RUN ? live->number : wait->last_signal,
                        .for_broadcasts = wait->look_back == LOOK_BACK_TO_SIGNAL && !wait->consumes);
}

static void on_reopened(struct turn *turn, struct look_back_op *op, void *context) {
    (void)context;
    if (op->signal)
        wake(turn, &op->in.wait.address, reply_from(turn, op->signal), op->in.wait.consumes);
}

/* Whatever the run asks for from now on is queued behind these, so its timers come after them. */
static void on_suspended_taken(struct turn *turn, struct take_suspended_waits_op *op, void *context) {
    struct live *live = context;
    ROWS_SORT_BY(op->waits, number);
    for (size_t i = 0; i < op->waits.count; i++)
        TURN_QUEUE_THEN(turn, look_back, on_reopened, NULL, .wait = op->waits.items[i].wait,
                        .since = op->waits.items[i].since);
    live->is_blocked = false;
    live_stir(turn, live);
}

void signal_resume_waits(struct turn *turn, struct live *live, const struct request *request) {
    (void)request;
    live->is_blocked = true;
    TURN_QUEUE_THEN(turn, take_suspended_waits, on_suspended_taken, live, .run = live->number);
}
