#include "engine/bulks.h"

#include "base/emit.h"
#include "base/text.h"
#include "engine/agenda.h"
#include "engine/audit.h"
#include "engine/batch.h"
#include "engine/callers.h"
#include "engine/children.h"
#include "engine/ids.h"
#include "engine/live.h"
#include "engine/portions.h"
#include "engine/state.h"
#include "engine/turn.h"

enum { RUNS_PER_SLICE = 256, REFUSALS_KEPT = 20, ENDED_BULKS_KEPT = 200 };

const struct choice bulk_action_choices[] = {{"retry"}, {"skip"}, {"cancel"}, {"pause"}, {"resume"}, {0}};

static const enum audit_action audit_actions[] = {[BULK_RETRY] = AUDIT_RETRY,
                                                  [BULK_SKIP] = AUDIT_SKIP,
                                                  [BULK_CANCEL] = AUDIT_CANCEL,
                                                  [BULK_PAUSE] = AUDIT_PAUSE,
                                                  [BULK_RESUME] = AUDIT_RESUME};

struct slice {
    struct bulk_row bulk;
    const json_t *body;
    enum bulk_action action;
    struct filter filter;
    json_t *refusals;
    struct entries runs;
    struct map *suspects; /* NULL until the runs are locked */
    struct live **acted_on;
    size_t acted_on_count;
    bool is_last;
};

struct reply {
    struct call *call;
    int64_t bulk;
    int status;
};

struct bulks {
    struct map slices; /* by the number of their bulk action */
    struct reply *replies;
    size_t reply_count;
};

static struct bulks *room(struct turn *turn) {
    return TURN_ROOM(turn, bulks, .slices.arena = turn->arena);
}

static json_t *parsed(struct turn *turn, const char *text) {
    return text ? value_parse_own(turn->arena, text, strlen(text), &(struct error){0}) : NULL;
}

static bool apply(struct slice *slice, struct run *run, struct error *error) {
    switch (slice->action) {
    case BULK_RETRY:
        return run_retry(run, error);
    case BULK_SKIP:
        return run_skip(run, (struct whereabouts){slice->filter.step.name},
                        value_text_at(slice->body, "result"), error);
    case BULK_CANCEL:
        return value_flag_at(slice->body, "force") ? run_force_cancel(run, error) : run_cancel(run, error);
    case BULK_PAUSE:
        return run_pause(run, error);
    case BULK_RESUME:
        return run_resume(run, error);
    }
    return error_set(error, ERROR_DAMAGED, "the stored bulk action is damaged");
}

static bool steer(struct turn *turn, struct live *live, struct slice *slice, struct error *error) {
    if (slice->action == BULK_CANCEL && run_cancel_damaged(turn, live))
        return true;
    struct run *run = live_run(turn, live);
    if (!run || live->lack)
        return error_set(error, ERROR_INVALID, "run %s: %s", id_text(turn, live->number, live->row.label),
                         run ? live->lack : live->row.damage);
    run_set_actor(run, slice->bulk.actor);
    bool is_done = apply(slice, run, error);
    run_set_actor(run, NULL);
    return is_done;
}

static void note_action(struct turn *turn, struct live *live, struct slice *slice, const char *step) {
    json_t *details = value_new_object(turn->arena);
    value_put_text(details, "bulk", id_text(turn, slice->bulk.number, NULL));
    value_put_text(details, "result", value_text_at(slice->body, "result"));
    if (value_flag_at(slice->body, "force"))
        value_put(details, "force", json_true());
    audit_add(turn, (struct actor){slice->bulk.actor, slice->bulk.reason}, audit_actions[slice->action],
              audit_run(turn, live, step, details));
    live->is_changed = true;
    *ARENA_PUSH(turn->arena, slice->acted_on, slice->acted_on_count) = live;
    slice->bulk.done++;
}

static bool still_matches(struct turn *turn, struct live *live, struct slice *slice) {
    if (!slice->suspects) {
        slice->suspects = ARENA_NEW(turn->arena, struct map);
        *slice->suspects =
            suspects_load(turn, turn->arena, &slice->filter, slice->runs.items, slice->runs.count);
    }
    const struct suspect *suspect = map_get_number(slice->suspects, live->number);
    return live->row.number && suspect && filter_admits(&slice->filter, suspect);
}

/* The step that a retry or a skip is about. */
static const char *step_of(struct turn *turn, struct live *live, const struct slice *slice) {
    if (slice->action == BULK_SKIP && slice->filter.step.name)
        return slice->filter.step.name;
    bool is_repair = slice->action == BULK_RETRY || slice->action == BULK_SKIP;
    return is_repair && live_run(turn, live) ? run_failed_step(live->run) : NULL;
}

/* Parents come before their children, and may have taken those along. */
static bool has_followed_parent(struct live *live, const struct slice *slice) {
    return slice->action == BULK_CANCEL && live->row.activation && live_status(live) == RUN_CANCELLED &&
           live->row.ended_ms >= slice->bulk.began_ms;
}

static void on_run(struct turn *turn, struct live *live, void *context) {
    struct slice *slice = context;
    struct error error;
    if (has_followed_parent(live, slice)) {
        slice->bulk.done++;
        return;
    }
    if (!still_matches(turn, live, slice)) {
        slice->bulk.passed++;
        return;
    }
    const char *step = step_of(turn, live, slice);
    if (steer(turn, live, slice, &error)) {
        note_action(turn, live, slice, step);
    } else if (slice->bulk.refused++ < REFUSALS_KEPT) {
        json_t *refusal = value_new_object(turn->arena);
        value_put_text(refusal, "run", id_text(turn, live->number, live->row.label));
        value_put_text(refusal, "detail", error.message);
        value_append(slice->refusals, refusal);
    }
}

static enum bulk_action action_in(const json_t *body) {
    for (size_t i = 0; bulk_action_choices[i].name; i++)
        if (text_equal(bulk_action_choices[i].name, value_text_or_empty(body, "action")))
            return (enum bulk_action)(i + 1);
    return 0;
}

static void take_slice(struct turn *turn, const struct bulk_row *bulk) {
    if (!bulk || bulk->has_ended || map_get_number(&room(turn)->slices, bulk->number))
        return;
    struct slice *slice = ARENA_NEW(turn->arena, struct slice);
    json_t *body = parsed(turn, bulk->body), *refusals = parsed(turn, bulk->refusals);
    *slice = (struct slice){*bulk, body, action_in(body), filter_from_json(json_object_get(body, "check")),
                            json_is_array(refusals) ? refusals : value_new_list(turn->arena)};
    map_put_number(&room(turn)->slices, bulk->number, slice);
    int64_t limit = turn_share(turn, RUNS_PER_SLICE);
    struct take_bulk_runs_op *op = TURN_QUERY(turn, take_bulk_runs, .bulk = bulk->number, .limit = limit);
    ROWS_SORT_BY(op->runs, number);
    slice->is_last = (int64_t)op->runs.count < limit;
    for (size_t i = 0; i < op->runs.count; i++) {
        ARENA_PUSH(turn->arena, slice->runs.items, slice->runs.count)->number = op->runs.items[i].number;
        live_visit(turn, op->runs.items[i].number, on_run, slice);
    }
}

void bulks_take_due(struct turn *turn) {
    const struct bulk_row *bulk = TURN_QUERY(turn, next_bulk)->bulk;
    if (bulk)
        take_slice(turn, bulk);
}

static void reply_later(struct turn *turn, struct reply reply) {
    struct bulks *bulks = room(turn);
    *ARENA_PUSH(turn->arena, bulks->replies, bulks->reply_count) = reply;
}

static void take_slice_for(struct turn *turn, struct call *call, int64_t number) {
    take_slice(turn, TURN_QUERY(turn, get_bulk, .number = number, .locks = true)->bulk);
    reply_later(turn, (struct reply){call, number, 201});
}

static const char *body_of(struct turn *turn, const struct bulk_order *order) {
    json_t *body = value_new_object(turn->arena);
    value_put_text(body, "action", bulk_action_choices[order->action - 1].name);
    value_put_text(body, "result", order->result);
    if (order->forces)
        value_put(body, "force", json_true());
    value_put(body, "filter", order->asked);
    value_put(body, "check", filter_to_json(turn->arena, &order->filter));
    if (order->flows)
        value_put(body, "flows", order->flows);
    return value_to_json(turn->arena, body);
}

static void audit_bulk(struct turn *turn, const struct call *call, int64_t number, const json_t *flows,
                       json_t *details) {
    const char *flow = json_array_size(flows) == 1 ? json_string_value(json_array_get(flows, 0)) : NULL;
    audit_call(turn, call, (struct audit_target){NULL, flow, id_text(turn, number, NULL), details});
}

void bulk_begin(struct turn *turn, struct call *call, const struct bulk_order *order) {
    struct store *store = turn->engine->store;
    int64_t number = store->methods->next_number(store);
    struct buffer runs = {.arena = turn->arena};
    emit_list(&runs, NULL);
    for (size_t i = 0; i < order->runs.count; i++)
        emit_integer(&runs, NULL, order->runs.items[i].number);
    emit_list_end(&runs);
    TURN_QUERY(turn, add_bulk, .number = number, .actor = actor_of(call).name, .reason = call->reason,
               .body = body_of(turn, order), .total = (int64_t)order->runs.count, .runs = buffer_text(&runs),
               .kept = ENDED_BULKS_KEPT);
    json_t *details = value_new_object(turn->arena);
    value_put_text(details, "action", bulk_action_choices[order->action - 1].name);
    value_put_integer(details, "runs", (int64_t)order->runs.count);
    audit_bulk(turn, call, number, order->flows, details);
    take_slice_for(turn, call, number);
}

void bulk_go_on(struct turn *turn, struct call *call) {
    take_slice_for(turn, call, (int64_t)call->progress.count);
}

void bulk_stop(struct turn *turn, struct call *call, const struct bulk_row *bulk) {
    json_t *details = value_new_object(turn->arena);
    value_put_text(details, "action", "stop");
    TURN_QUERY(turn, end_bulk, .number = bulk->number);
    audit_bulk(turn, call, bulk->number, json_object_get(parsed(turn, bulk->body), "flows"), details);
    reply_later(turn, (struct reply){call, bulk->number, 200});
}

bool bulk_is_in_reach(struct turn *turn, const struct call *call, const struct bulk_row *bulk) {
    if (!call_is_limited(call))
        return true;
    const json_t *flows = json_object_get(parsed(turn, bulk->body), "flows");
    for (size_t i = 0; i < json_array_size(flows); i++)
        if (!call_reaches(call, json_string_value(json_array_get(flows, i))))
            return false;
    return json_array_size(flows) > 0;
}

static int64_t remaining(const struct bulk_row *bulk) {
    return (int64_t)((uint64_t)bulk->total - (uint64_t)bulk->done - (uint64_t)bulk->passed -
                     (uint64_t)bulk->refused);
}

void bulk_emit(struct turn *turn, const struct bulk_row *bulk, struct buffer *out) {
    const json_t *body = parsed(turn, bulk->body);
    emit_object(out, NULL);
    emit_text(out, "id", id_text(turn, bulk->number, NULL));
    emit_text(out, "action", value_text_at(body, "action"));
    emit_value(out, "filter", json_object_get(body, "filter"));
    emit_text(out, "state", !bulk->has_ended ? "running" : remaining(bulk) > 0 ? "stopped" : "finished");
    emit_text(out, "by", bulk->actor);
    emit_text(out, "reason", bulk->reason);
    emit_time(out, "started_at", time_clamp(bulk->began_ms));
    emit_time(out, "ended_at", bulk->has_ended ? time_clamp(bulk->ended_ms) : TIME_NEVER);
    emit_integer(out, "total", bulk->total);
    emit_integer(out, "done", bulk->done);
    emit_integer(out, "failed", bulk->failed);
    emit_integer(out, "passed_over", bulk->passed);
    emit_integer(out, "refused", bulk->refused);
    emit_integer(out, "remaining", remaining(bulk));
    emit_value(out, "refusals", parsed(turn, bulk->refusals));
    emit_object_end(out);
}

static void save_slice(struct turn *turn, struct slice *slice) {
    struct bulk_row *bulk = &slice->bulk;
    for (size_t i = 0; i < slice->acted_on_count; i++)
        bulk->failed += live_status(slice->acted_on[i]) == RUN_FAILED;
    TURN_QUERY(turn, advance_bulk, .number = bulk->number, .done = bulk->done, .failed = bulk->failed,
               .passed = bulk->passed, .refused = bulk->refused,
               .refusals = value_to_json(turn->arena, slice->refusals));
    if (slice->is_last || remaining(bulk) <= 0)
        TURN_QUERY(turn, end_bulk, .number = bulk->number);
    else
        agenda_note_timer(turn, turn->now_ms - 1);
}

/* An engine that a command has opened for a moment does no chores, so there the call sees its action through.
 */
static void answer(struct turn *turn, struct reply reply) {
    const struct bulk_row *bulk = TURN_QUERY(turn, get_bulk, .number = reply.bulk)->bulk;
    if (!bulk) {
        call_refuse(reply.call, 404, "there is no bulk action \"%s\"", id_text(turn, reply.bulk, NULL));
        return;
    }
    bulk_emit(turn, bulk, call_reply(reply.call, reply.status));
    if (!bulk->has_ended && turn->engine->options.is_passive) {
        reply.call->disposition = CALL_POSTPONED;
        reply.call->progress_if_committed.count = (size_t)bulk->number;
    }
}

void bulks_save(struct turn *turn) {
    const struct bulks *bulks = turn->bulks;
    for (size_t i = 0; bulks && i < bulks->slices.count; i++)
        save_slice(turn, bulks->slices.entries[i].value);
    for (size_t i = 0; bulks && i < bulks->reply_count; i++)
        answer(turn, bulks->replies[i]);
}
