/* Turns what runs ask for into store operations. */
#include "engine/internal.h"

static struct record record_for(const struct live *live, const struct request *request) {
    return (struct record){.run = live->number,
                           .activation = request->from.activation,
                           .part = request->from.part,
                           .task = request->task};
}

static void put_timer(struct turn *turn, struct live *live, const struct request *request) {
    struct record timer = record_for(live, request);
    /* More work is due at once; see chores.c for why a real timer is not. */
    timer.due = request->timer.due_ms - (timer.activation == 0);
    timer.flag = request->timer.is_job;
    turn->agenda.timer_ms = MIN_OF(turn->agenda.timer_ms, timer.due);
    turn_queue(turn, OP_PUT_TIMER, timer, NULL, NULL);
}

static void carry_out(struct turn *turn, struct live *live, const struct request *request) {
    static const enum op_kind plain[REQUEST_KIND_COUNT] = {
        [REQUEST_PUT_PART] = OP_PUT_PART,           [REQUEST_DROP_PARTS] = OP_DROP_PARTS,
        [REQUEST_ADD_HISTORY] = OP_ADD_HISTORY,     [REQUEST_TRIM_HISTORY] = OP_TRIM_HISTORY,
        [REQUEST_DROP_TIMER] = OP_DROP_TIMER,       [REQUEST_DROP_WAIT] = OP_DROP_WAIT,
        [REQUEST_DROP_RECEIPTS] = OP_DROP_RECEIPTS, [REQUEST_SUSPEND_WAITS] = OP_SUSPEND_WAITS,
        [REQUEST_NOTE_SIGNAL] = OP_NOTE_SIGNAL,
    };
    struct record in = record_for(live, request);
    switch (request->kind) {
    case REQUEST_PUT_TIMER:
        put_timer(turn, live, request);
        return;
    case REQUEST_FIRE_SIGNAL:
        signal_fire(turn, request->signal, NULL);
        return;
    case REQUEST_OPEN_WAIT:
        signal_open_wait(turn, live, request);
        return;
    case REQUEST_EXPIRE_WAIT:
        signal_expire_wait(turn, live, request);
        return;
    case REQUEST_RETURN_SIGNAL:
        signal_return(turn, request->receipt.signal);
        return;
    case REQUEST_RESUME_WAITS:
        signal_resume_waits(turn, live);
        return;
    case REQUEST_NOTE_SIGNAL:
        in.reader = request->receipt.reader;
        in.signal = request->receipt.signal;
        break;
    default:
        in.first = request->rows.first;
        in.last = request->rows.last;
        in.body = request->rows.text;
    }
    turn_queue(turn, plain[request->kind], in, NULL, NULL);
}

void requests_carry_out(struct turn *turn, struct live *live) {
    for (const struct request *request = run_take_requests(live->run); request; request = request->next) {
        live->is_blocked |= request->wants_answer;
        carry_out(turn, live, request);
    }
}
