#include "engine/workers.h"

#include "base/emit.h"
#include "base/limits.h"
#include "engine/agenda.h"
#include "engine/batch.h"
#include "engine/callers.h"
#include "engine/hindrances.h"
#include "engine/ids.h"
#include "engine/offers.h"
#include "engine/portions.h"
#include "engine/queues.h"
#include "engine/turn.h"
#include "engine/watch.h"
#include "engine/work_inputs.h"

#include <assert.h>

enum { LAPSES_PER_TURN = 512 };

struct workers {
    bool rechecks_all;
    struct map dry_queues;
};

static struct workers *room(struct turn *turn) {
    return TURN_ROOM(turn, workers, .dry_queues.arena = turn->arena);
}

struct map *workers_dry_queues(struct turn *turn) {
    return &room(turn)->dry_queues;
}

/* NULL after the last. */
static const char *queue_at(const struct demand *demand, size_t index) {
    return demand->take ? demand->queues[index] : index == 0 ? demand->queue : NULL;
}

static bool answer_if_time_is_up(struct turn *turn, struct live *live, struct call *call) {
    (void)live;
    if (call->watch.condition == WATCH_NOTHING)
        call->watch.demand->answer(turn, call, NULL);
    return call->watch.condition == WATCH_NOTHING;
}

void workers_await(struct turn *turn, struct call *call, struct demand demand, int64_t timeout_ms) {
    assert(turn->will_write);
    struct demand *kept = ARENA_NEW(&call->arena, struct demand);
    *kept = demand;
    if (!demand.take)
        offers_keep_back(turn);
    for (size_t i = 0; queue_at(&demand, i); i++)
        queue_note_worker(turn, queue_at(&demand, i));
    watch_run(turn, call,
              (struct watch){.try_to_answer = answer_if_time_is_up,
                             .condition = WATCH_CHANGED,
                             .timeout_ms = timeout_ms,
                             .demand = kept});
}

void workers_recheck(struct turn *turn) {
    room(turn)->rechecks_all = true;
}

/* The row decides which lapse is the last, since its run may be paused and hear of it much later. A lease
 * that has outlasted the task's timeout is no lapse, nor is the end of a pause. */
static void end_lease(struct turn *turn, const struct lapsed_work *work) {
    const struct task_address *address = &work->address;
    bool is_pause = work->lease_ms < 0, counts = !is_pause && work->due_ms < work->deadline_ms;
    bool is_last = counts && work->max_lapses > 0 && work->lapses >= work->max_lapses;
    if (is_last) {
        TURN_QUEUE_THEN(turn, drop_work, queue_count_dropped, NULL, .run = address->run,
                        .activation = address->activation);
    } else {
        TURN_QUEUE(turn, offer_work_again, .run = address->run, .activation = address->activation,
                   .lapses = work->lapses - is_pause);
        offers_note(turn, work->queue);
    }
    if (!counts)
        return;
    json_t *reply = value_new_object(turn->arena);
    value_put_integer(reply, "lapses", work->lapses);
    value_put_integer(reply, "attempt", work->lease_count);
    value_put(reply, "is_last", json_boolean(is_last));
    reply_to(turn, address, reply);
}

static void on_lapsed(struct turn *turn, struct find_lapsed_work_op *op, void *context) {
    (void)context;
    for (size_t i = 0; i < op->lapsed.count; i++)
        end_lease(turn, &op->lapsed.items[i]);
}

void workers_take_lapsed(struct turn *turn, int64_t due_ms) {
    TURN_QUEUE_THEN(turn, find_lapsed_work, on_lapsed, NULL, .due_by_ms = due_ms,
                    .limit = turn_share(turn, LAPSES_PER_TURN), .left_out = hindered_runs(turn->engine));
}

struct work_limits work_limits_of(struct turn *turn, const struct call *call) {
    return (struct work_limits){call_patterns(turn, call), call_queue_patterns(turn, call)};
}

/* Returns true if it has answered the call. */
static bool serve(struct turn *turn, struct call *call) {
    const struct demand *demand = call->watch.demand;
    if (!caller_recheck(turn, call))
        return true;
    if (demand->take)
        return !call->is_abandoned && demand->take(turn, call);
    const char *flows = call_patterns(turn, call);
    const char *share = flows ? arena_format(turn->arena, "%s\n%s", demand->queue, flows) : demand->queue;
    if (map_get(&room(turn)->dry_queues, share) || map_get(&room(turn)->dry_queues, demand->queue) ||
        call->is_abandoned)
        return false;
    struct take_work_op *taken =
        TURN_QUERY(turn, take_work, .queue = demand->queue, .lease_ms = demand->lease_ms,
                   .limit = demand->max, .room_bytes = DOCUMENT_MAX_BYTES, .limits.flow_patterns = flows);
    work_inputs_read(turn, taken);
    offers_lease(turn, call, taken);
    if (taken->leased.count > 0) {
        agenda_note_timer(turn, turn->now_ms + demand->lease_ms);
        demand->answer(turn, call, taken);
        arena_count(turn->arena, 2 * call->reply.length);
        return true;
    }
    map_put(&room(turn)->dry_queues, share, turn);
    return false;
}

static void on_offering(struct turn *turn, struct offering_queues_op *op, void *context) {
    (void)context;
    for (size_t i = 0; i < op->found.count; i++)
        map_put(&room(turn)->dry_queues, op->found.items[i].queue, NULL);
}

/* Finds out about the queues and tokens of all these workers at once, where each would take a round trip. */
static void survey(struct turn *turn, const struct call *calls, bool are_held) {
    struct map queues = {.arena = turn->arena};
    struct buffer list = {.arena = turn->arena};
    for (const struct call *call = calls; call; call = call->next) {
        const struct demand *demand = call->watch.demand;
        if (demand && are_held)
            caller_look_up(turn, call);
        for (size_t i = 0; demand && queue_at(demand, i); i++)
            if (!offers_were_made_to(turn, queue_at(demand, i)))
                map_put(&queues, queue_at(demand, i), turn);
    }
    if (queues.count > 1) {
        emit_list(&list, NULL);
        for (size_t i = 0; i < queues.count; i++) {
            emit_text(&list, NULL, queues.entries[i].text);
            map_put(&room(turn)->dry_queues, queues.entries[i].text, turn);
        }
        emit_list_end(&list);
        TURN_QUEUE_THEN(turn, offering_queues, on_offering, NULL, .queues = buffer_text(&list));
    }
    if (queues.count > 1 || are_held)
        batch_carry_out(turn);
}

static bool has_new_offers(const struct turn *turn, const struct demand *demand) {
    bool has_any = false;
    for (size_t i = 0; !has_any && queue_at(demand, i); i++)
        has_any = offers_were_made_to(turn, queue_at(demand, i));
    return has_any;
}

void workers_serve(struct turn *turn) {
    if (!turn->will_write)
        return;
    survey(turn, turn->calls, false);
    for (struct call *call = turn->calls; call; call = call->next)
        if (call->watch.demand && call->disposition == CALL_WATCHES_RUN)
            serve(turn, call);
    bool rechecks_all = turn->workers && turn->workers->rechecks_all;
    if (!offers_were_made(turn) && !rechecks_all)
        return;
    if (rechecks_all)
        survey(turn, watches_of(turn->engine, 0), true);
    for (struct call *call = watches_of(turn->engine, 0); call; call = call->next) {
        if (!call->watch.demand || !(rechecks_all || has_new_offers(turn, call->watch.demand)) ||
            !serve(turn, call))
            continue;
        watch_wake(turn, call);
        if (turn_is_heavy(turn)) {
            turn->agenda->has_new_work = true; /* so the next chores look at the others */
            return;
        }
    }
}

static bool read_number(const char *text, int64_t *integer) {
    struct number number;
    if (!text || !number_parse(text, strlen(text), &number) || !number.is_integer)
        return false;
    *integer = number.integer;
    return true;
}

bool lease_read(struct turn *turn, const char *id, struct work_lease *lease) {
    char *rest = arena_text(turn->arena, id);
    *lease = (struct work_lease){.run = id_number(turn->engine, strsep(&rest, "."))};
    return lease->run && read_number(strsep(&rest, "."), &lease->activation) &&
           read_number(rest, &lease->lease_count);
}
