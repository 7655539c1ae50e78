#include "engine/requests.h"

#include "engine/agenda.h"
#include "engine/approvals.h"
#include "engine/batch.h"
#include "engine/children.h"
#include "engine/flights.h"
#include "engine/live.h"
#include "engine/locks.h"
#include "engine/offers.h"
#include "engine/platform.h"
#include "engine/queues.h"
#include "engine/records.h"
#include "engine/signals.h"
#include "engine/slices.h"
#include "engine/throttles.h"
#include "engine/turn.h"
#include "engine/warmth.h"
#include "store/ops/owned.h"
#include "store/ops/runs.h"
#include "store/ops/signals.h"
#include "store/ops/timers.h"
#include "store/ops/work.h"

#include <assert.h>
#include <stdlib.h>

struct task_address request_asker(const struct live *live, const struct request *request) {
    return (struct task_address){.run = live->number,
                                 .activation = request->from.activation,
                                 .part = request->from.part,
                                 .task = request->task};
}

void reply_to(struct turn *turn, const struct task_address *task, json_t *reply) {
    reply_by(turn, task, reply, NULL);
}

void reply_by(struct turn *turn, const struct task_address *task, json_t *reply, const char *by) {
    live_deliver(
        turn, task->run,
        (struct command){
            COMMAND_REPLY, {task->part, task->activation}, task->task, turn->now_ms, reply, .by = by});
}

static void put_part(struct turn *turn, struct live *live, const struct request *request) {
    TURN_QUEUE(turn, put_part, .run = live->number, .number = request->rows.first,
               .body = request->rows.text);
}

static void drop_parts(struct turn *turn, struct live *live, const struct request *request) {
    warmth_forget(turn, live->number, request->rows.first, request->rows.last);
    TURN_QUEUE(turn, drop_parts, .run = live->number, .first = request->rows.first,
               .last = request->rows.last);
}

static void add_history(struct turn *turn, struct live *live, const struct request *request) {
    TURN_QUEUE(turn, add_history, .run = live->number, .first = request->rows.first,
               .last = request->rows.last, .body = request->rows.text);
}

static void trim_history(struct turn *turn, struct live *live, const struct request *request) {
    TURN_QUEUE(turn, trim_history, .run = live->number, .first = request->rows.first,
               .last = request->rows.last);
}

static void put_timer(struct turn *turn, struct live *live, const struct request *request) {
    int64_t due_ms = request->from.activation ? request->timer.due_ms
                                              : slice_continuation_ms(turn, live, request->timer.due_ms);
    agenda_note_timer(turn, due_ms);
    TURN_QUEUE(turn, put_timer, .address = request_asker(live, request), .due_ms = due_ms,
               .is_job = request->timer.is_job);
}

static void drop_timer(struct turn *turn, struct live *live, const struct request *request) {
    TURN_QUEUE(turn, drop_timer, .run = live->number, .activation = request->from.activation);
}

static void move_deadline(struct turn *turn, struct live *live, const struct request *request) {
    TURN_QUEUE(turn, move_deadline, .run = live->number, .activation = request->from.activation,
               .deadline_ms = request->timer.due_ms);
}

static void rename_task(struct turn *turn, struct live *live, const struct request *request) {
    TURN_QUEUE(turn, rename_task, .run = live->number, .activation = request->from.activation,
               .task = request->task);
}

static void answer_expired(struct turn *turn, struct live *live, bool has_expired) {
    json_t *reply = value_new_object(turn->arena);
    value_put(reply, "expired", json_boolean(has_expired));
    live_answer(turn, live, reply);
}

static void on_wait_expired(struct turn *turn, struct expire_wait_op *op, void *live) {
    answer_expired(turn, live, op->has_expired);
}

static void expire_wait(struct turn *turn, struct live *live, const struct request *request) {
    TURN_QUEUE_THEN(turn, expire_wait, on_wait_expired, live, .run = live->number,
                    .activation = request->from.activation);
}

static void drop_wait(struct turn *turn, struct live *live, const struct request *request) {
    TURN_QUEUE(turn, drop_wait, .run = live->number, .activation = request->from.activation);
}

static void suspend_waits(struct turn *turn, struct live *live, const struct request *request) {
    (void)request;
    TURN_QUEUE(turn, suspend_waits, .run = live->number);
}

static void fire_signal(struct turn *turn, struct live *live, const struct request *request) {
    signal_fire(turn, request->signal, NULL, NULL)->giver.holder.run = live->number;
}

static void return_signal(struct turn *turn, struct live *live, const struct request *request) {
    (void)live;
    signal_return(turn, request->receipt.signal);
}

static void note_signal(struct turn *turn, struct live *live, const struct request *request) {
    TURN_QUEUE(turn, put_receipt, .run = live->number, .reader = request->receipt.reader,
               .signal = request->receipt.signal);
}

static void drop_receipts(struct turn *turn, struct live *live, const struct request *request) {
    (void)request;
    TURN_QUEUE(turn, drop_receipts, .run = live->number);
}

static void on_work_expired(struct turn *turn, struct drop_work_op *op, void *live) {
    queue_count_work(turn, op->queue, -1);
    answer_expired(turn, live, op->queue != NULL);
}

static void expire_work(struct turn *turn, struct live *live, const struct request *request) {
    TURN_QUEUE_THEN(turn, drop_work, on_work_expired, live, .run = live->number,
                    .activation = request->from.activation);
}

static void drop_work(struct turn *turn, struct live *live, const struct request *request) {
    TURN_QUEUE_THEN(turn, drop_work, queue_count_dropped, NULL, .run = live->number,
                    .activation = request->from.activation);
}

static void on_work_withdrawn(struct turn *turn, struct withdraw_work_op *op, void *live) {
    json_t *reply = value_new_object(turn->arena);
    queue_count_work(turn, op->queue, -1);
    value_put(reply, "withdrawn", json_boolean(op->queue));
    live_answer(turn, live, reply);
}

static void withdraw_work(struct turn *turn, struct live *live, const struct request *request) {
    TURN_QUEUE_THEN(turn, withdraw_work, on_work_withdrawn, live, .run = live->number,
                    .activation = request->from.activation);
}

/* It has no default, so that the compiler names a kind that is missing. */
static request_handler *handler_of(enum request_kind kind) {
    switch (kind) {
    case REQUEST_PUT_PART:
        return put_part;
    case REQUEST_DROP_PARTS:
        return drop_parts;
    case REQUEST_PUT_TIMER:
        return put_timer;
    case REQUEST_DROP_TIMER:
        return drop_timer;
    case REQUEST_ADD_HISTORY:
        return add_history;
    case REQUEST_TRIM_HISTORY:
        return trim_history;
    case REQUEST_MOVE_DEADLINE:
        return move_deadline;
    case REQUEST_RENAME_TASK:
        return rename_task;
    case REQUEST_FIRE_SIGNAL:
        return fire_signal;
    case REQUEST_OPEN_WAIT:
        return signal_open_wait;
    case REQUEST_EXPIRE_WAIT:
        return expire_wait;
    case REQUEST_DROP_WAIT:
        return drop_wait;
    case REQUEST_NOTE_SIGNAL:
        return note_signal;
    case REQUEST_RETURN_SIGNAL:
        return return_signal;
    case REQUEST_DROP_RECEIPTS:
        return drop_receipts;
    case REQUEST_SUSPEND_WAITS:
        return suspend_waits;
    case REQUEST_RESUME_WAITS:
        return signal_resume_waits;
    case REQUEST_EFFECT:
        return effect_request;
    case REQUEST_DROP_EFFECT:
        return effect_drop;
    case REQUEST_START_RUN:
        return child_start;
    case REQUEST_CANCEL_RUN:
        return child_cancel;
    case REQUEST_RETRY_RUN:
        return child_retry;
    case REQUEST_CHECK_RUN:
        return child_check;
    case REQUEST_TELL_CALLER:
        return child_tell_caller;
    case REQUEST_OFFER_WORK:
        return work_offer;
    case REQUEST_EXPIRE_WORK:
        return expire_work;
    case REQUEST_DROP_WORK:
        return drop_work;
    case REQUEST_WITHDRAW_WORK:
        return withdraw_work;
    case REQUEST_TAKE_LOCK:
        return lock_take;
    case REQUEST_RELEASE_LOCK:
        return lock_release;
    case REQUEST_JOIN_THROTTLE:
        return throttle_join;
    case REQUEST_LEAVE_THROTTLE:
        return throttle_leave;
    case REQUEST_ASK_APPROVERS:
        return approvals_ask;
    case REQUEST_REMIND_APPROVERS:
        return approvals_remind;
    case REQUEST_SETTLE_APPROVALS:
    case REQUEST_CANCEL_APPROVALS:
        return approvals_close;
    case REQUEST_FIRE_PLATFORM_EVENT:
        return platform_request;
    case REQUEST_READ_RECORD:
        return record_read_for_task;
    case REQUEST_WRITE_RECORD:
        return record_write_for_task;
    case REQUEST_WARN:
        return platform_warn;
    case REQUEST_KIND_COUNT:
        break;
    }
    abort();
}

void requests_carry_out(struct turn *turn, struct live *live) {
    for (const struct request *request = run_take_requests(live->run); request; request = request->next) {
        assert(turn->will_write && (turn->phase < PHASE_SAVE || !request->wants_answer));
        live->is_blocked |= request->wants_answer;
        handler_of(request->kind)(turn, live, request);
    }
}
