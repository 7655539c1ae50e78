#include "engine/offers.h"

#include "core/holes.h"
#include "engine/batch.h"
#include "engine/callers.h"
#include "engine/live.h"
#include "engine/queues.h"
#include "engine/requests.h"
#include "engine/turn.h"

struct offer {
    struct work_row work;
    const char *run_label, *flow;
    const json_t *input;
};

struct offers {
    struct map queues; /* by name: those with new work */
    bool keeps_back;
    struct offer *kept; /* not yet in the batch */
    size_t kept_count;
};

static struct offers *room(struct turn *turn) {
    return TURN_ROOM(turn, offers, .queues.arena = turn->arena);
}

bool offers_were_made(const struct turn *turn) {
    return turn->offers && turn->offers->queues.count > 0;
}

bool offers_were_made_to(const struct turn *turn, const char *queue) {
    return turn->offers && map_get(&turn->offers->queues, queue);
}

void offers_note(struct turn *turn, const char *queue) {
    map_put(&room(turn)->queues, queue, turn);
}

void offers_keep_back(struct turn *turn) {
    room(turn)->keeps_back = true;
}

bool offers_are_kept_back(const struct turn *turn) {
    return turn->offers && turn->offers->kept_count > 0;
}

void work_offer(struct turn *turn, struct live *live, const struct request *request) {
    struct offers *offers = room(turn);
    struct work_row work = {.address = request_asker(live, request),
                            .queue = request->work.queue,
                            .due_ms = turn->now_ms,
                            .deadline_ms = request->work.deadline_ms,
                            .lease_count = request->work.attempt - 1,
                            .size_bytes = request->work.input_bytes,
                            .input = request->work.stowed_input,
                            .max_lapses = request->work.max_lapses,
                            .traceparent = run_trace(live->run).parent,
                            .tracestate = run_trace(live->run).state};
    offers_note(turn, work.queue);
    queue_count_work(turn, work.queue, 1);
    if (offers->keeps_back)
        *ARENA_PUSH(turn->arena, offers->kept, offers->kept_count) =
            (struct offer){work, live->row.label, live->row.flow, request->work.input};
    else
        TURN_QUEUE(turn, offer_work, .work = work);
}

void offers_lease(struct turn *turn, const struct call *worker, struct take_work_op *taken) {
    const struct take_work_in *wanted = &taken->in;
    struct offers *offers = room(turn);
    int64_t bytes_left = wanted->room_bytes;
    for (size_t i = 0; i < taken->leased.count; i++)
        bytes_left -= (int64_t)strlen(taken->leased.items[i].input);
    for (size_t i = 0;
         i < offers->kept_count && bytes_left > 0 && (int64_t)taken->leased.count < wanted->limit; i++) {
        struct work_row *work = &offers->kept[i].work;
        if (work->lease_ms || work->deadline_ms <= turn->now_ms || strcmp(work->queue, wanted->queue) != 0 ||
            !call_reaches(worker, offers->kept[i].flow))
            continue;
        work->lease_count++;
        work->lease_ms = wanted->lease_ms;
        work->due_ms = turn->now_ms + wanted->lease_ms;
        bytes_left -= work->size_bytes;
        *ARENA_PUSH(turn->arena, taken->leased.items, taken->leased.count) = (struct leased_work){
            .lease = {work->address.run, work->address.activation, work->lease_count},
            .run_label = offers->kept[i].run_label,
            .task = work->address.task,
            .size_bytes = work->size_bytes,
            .input =
                text_has_holes(work->input) ? value_to_json(turn->arena, offers->kept[i].input) : work->input,
            .traceparent = work->traceparent,
            .tracestate = work->tracestate};
    }
}

void offers_store(struct turn *turn) {
    if (!offers_are_kept_back(turn))
        return;
    size_t count = turn->offers->kept_count;
    turn->offers->kept_count = 0;
    for (size_t i = 0; i < count; i++)
        TURN_QUEUE(turn, offer_work, .work = turn->offers->kept[i].work);
}
