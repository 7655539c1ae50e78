/* Turns what runs ask for into store operations. */
#include "engine/internal.h"

struct record request_record(const struct live *live, const struct request *request) {
    return (struct record){.run = live->number,
                           .activation = request->from.activation,
                           .part = request->from.part,
                           .task = request->task};
}

void reply_to(struct turn *turn, const struct record *task, json_t *reply) {
    live_deliver(
        turn, task->run,
        (struct command){COMMAND_REPLY, {task->part, task->activation}, task->task, turn->now_ms, reply});
}

void answer_expired(struct turn *turn, struct op *op, void *live) {
    json_t *reply = value_new_object(turn->arena);
    value_put(reply, "expired", json_boolean(op->row_count > 0));
    live_answer(turn, live, reply);
}

static void put_timer(struct turn *turn, struct live *live, const struct request *request) {
    struct record timer = request_record(live, request);
    /* More work is due at once; see chores.c for why a real timer is not. */
    timer.due = request->timer.due_ms - (timer.activation == 0);
    timer.flag = request->timer.is_job;
    turn->agenda.timer_ms = MIN_OF(turn->agenda.timer_ms, timer.due);
    turn_queue(turn, OP_PUT_TIMER, timer, NULL, NULL);
}

static void move_deadline(struct turn *turn, struct live *live, const struct request *request) {
    struct record in = request_record(live, request);
    in.due = request->timer.due_ms;
    turn_queue(turn, OP_MOVE_DEADLINE, in, NULL, NULL);
}

static void fire_signal(struct turn *turn, struct live *live, const struct request *request) {
    (void)live;
    signal_fire(turn, request->signal, NULL);
}

static void return_signal(struct turn *turn, struct live *live, const struct request *request) {
    (void)live;
    signal_return(turn, request->receipt.signal);
}

static void note_signal(struct turn *turn, struct live *live, const struct request *request) {
    turn_queue(turn, OP_NOTE_SIGNAL,
               (struct record){
                   .run = live->number, .reader = request->receipt.reader, .signal = request->receipt.signal},
               NULL, NULL);
}

/* A request without a handler is one operation on the asker's own rows. */
static const struct {
    request_handler *handle;
    enum op_kind op;
    op_done *done;
} ways[REQUEST_KIND_COUNT] = {
    [REQUEST_PUT_PART] = {.op = OP_PUT_PART},
    [REQUEST_DROP_PARTS] = {.op = OP_DROP_PARTS},
    [REQUEST_PUT_TIMER] = {put_timer},
    [REQUEST_DROP_TIMER] = {.op = OP_DROP_TIMER},
    [REQUEST_ADD_HISTORY] = {.op = OP_ADD_HISTORY},
    [REQUEST_TRIM_HISTORY] = {.op = OP_TRIM_HISTORY},
    [REQUEST_MOVE_DEADLINE] = {move_deadline},
    [REQUEST_RENAME_TASK] = {.op = OP_RENAME_TASK},
    [REQUEST_FIRE_SIGNAL] = {fire_signal},
    [REQUEST_OPEN_WAIT] = {signal_open_wait},
    [REQUEST_EXPIRE_WAIT] = {.op = OP_EXPIRE_WAIT, answer_expired},
    [REQUEST_DROP_WAIT] = {.op = OP_DROP_WAIT},
    [REQUEST_NOTE_SIGNAL] = {note_signal},
    [REQUEST_RETURN_SIGNAL] = {return_signal},
    [REQUEST_DROP_RECEIPTS] = {.op = OP_DROP_RECEIPTS},
    [REQUEST_SUSPEND_WAITS] = {.op = OP_SUSPEND_WAITS},
    [REQUEST_RESUME_WAITS] = {signal_resume_waits},
    [REQUEST_EFFECT] = {effect_request},
    [REQUEST_DROP_EFFECT] = {effect_drop},
    [REQUEST_START_RUN] = {child_start},
    [REQUEST_CANCEL_RUN] = {child_cancel},
    [REQUEST_RETRY_RUN] = {child_retry},
    [REQUEST_CHECK_RUN] = {child_check},
    [REQUEST_OFFER_WORK] = {work_offer},
    [REQUEST_EXPIRE_WORK] = {.op = OP_DROP_WORK, answer_expired},
    [REQUEST_DROP_WORK] = {.op = OP_DROP_WORK},
    [REQUEST_JOIN_THROTTLE] = {throttle_join},
    [REQUEST_LEAVE_THROTTLE] = {throttle_leave},
    [REQUEST_ASK_APPROVERS] = {approvals_ask},
    [REQUEST_REMIND_APPROVERS] = {approvals_remind},
    [REQUEST_SETTLE_APPROVALS] = {approvals_close},
    [REQUEST_CANCEL_APPROVALS] = {approvals_close},
    [REQUEST_FIRE_PLATFORM_EVENT] = {platform_request},
    [REQUEST_WRITE_RECORD] = {record_request},
};

void requests_carry_out(struct turn *turn, struct live *live) {
    for (const struct request *request = run_take_requests(live->run); request; request = request->next) {
        live->is_blocked |= request->wants_answer;
        if (ways[request->kind].handle) {
            ways[request->kind].handle(turn, live, request);
            continue;
        }
        struct record in = request_record(live, request);
        in.first = request->rows.first;
        in.last = request->rows.last;
        in.body = request->rows.text;
        turn_queue(turn, ways[request->kind].op, in, ways[request->kind].done, live);
    }
}
