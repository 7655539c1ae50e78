/* New work. In a turn that a worker takes part in, it is kept back to the end, so that what goes straight to
 * that worker is written once, with its lease. */
#include "engine/internal.h"

void work_offer(struct turn *turn, struct live *live, const struct request *request) {
    struct record in = request_record(live, request);
    in.name = request->work.queue;
    in.body = value_to_json(turn->arena, request->work.input);
    in.amount = (int64_t)strlen(in.body);
    in.version = request->work.attempt - 1;
    in.at = turn->now_ms;
    in.due = request->work.deadline_ms;
    in.run_label = live->row.label;
    map_put(&turn->queues, in.name, turn);
    if (turn->has_takers)
        *ARENA_PUSH(turn->arena, turn->offers, turn->offer_count) = in;
    else
        turn_queue(turn, OP_OFFER_WORK, in, NULL, NULL);
}

void offers_lease(struct turn *turn, struct op *taken) {
    const struct record *wanted = &taken->in;
    int64_t room = wanted->last;
    for (size_t i = 0; i < taken->row_count; i++)
        room -= (int64_t)strlen(taken->rows[i].body ? taken->rows[i].body : "");
    for (size_t i = 0; i < turn->offer_count && room > 0 && (int64_t)taken->row_count < wanted->amount; i++) {
        struct record *offer = &turn->offers[i];
        if (offer->span || offer->due <= turn->now_ms || strcmp(offer->name, wanted->name) != 0)
            continue;
        offer->version++;
        offer->span = wanted->span;
        offer->at = wanted->due;
        room -= offer->amount;
        *ARENA_PUSH(turn->arena, taken->rows, taken->row_count) = *offer;
    }
}

void offers_store(struct turn *turn) {
    size_t count = turn->offer_count;
    turn->offer_count = 0;
    for (size_t i = 0; i < count; i++)
        turn_queue(turn, OP_OFFER_WORK, turn->offers[i], NULL, NULL);
}

bool offers_must_precede(enum op_kind kind) {
    return kind == OP_DROP_WORK || kind == OP_MOVE_DEADLINE || kind == OP_RENAME_TASK ||
           kind == OP_STRIP_RUN || kind == OP_ERASE_RUN;
}
