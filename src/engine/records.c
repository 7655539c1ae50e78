#include "engine/records.h"

#include "activities/triggers.h"
#include "base/limits.h"
#include "base/text.h"
#include "core/plain.h"
#include "engine/batch.h"
#include "engine/children.h"
#include "engine/foreign.h"
#include "engine/live.h"
#include "engine/platform.h"
#include "engine/releases.h"
#include "engine/rules.h"
#include "engine/turn.h"
#include "store/ops/records.h"

#define RECORD_IS_DAMAGED "the stored record is damaged; replace or delete it"

struct started_run {
    int64_t number;
    struct started_run *next;
};

/* The runs that records have started in this turn, which the store does not know yet. */
struct record_runs {
    struct map by_key;
};

struct change {
    const struct record_change_order *order;
    json_t *variables; /* that conditions see */
};

static struct map *started_runs(struct turn *turn) {
    return &TURN_ROOM(turn, records, .by_key.arena = turn->arena)->by_key;
}

const char *record_key(struct turn *turn, const char *table, const char *id) {
    return arena_format(turn->arena, "%s\n%s", table, id);
}

json_t *record_parse(struct turn *turn, const char *body) {
    struct error error;
    json_t *record = body ? value_parse_own(turn->arena, body, strlen(body), &error) : NULL;
    return body && !json_is_object(record) ? json_null() : record;
}

json_t *record_read(struct turn *turn, const char *table, const char *id) {
    json_t *record =
        record_parse(turn, TURN_QUERY(turn, get_record, .key = record_key(turn, table, id))->body);
    if (json_is_null(record))
        escape(ERROR_DAMAGED, RECORD_IS_DAMAGED);
    return record;
}

void record_visit_runs(struct turn *turn, const char *key, visitor *visit, void *context) {
    const struct runs_of_record_op *op = TURN_QUERY(turn, runs_of_record, .key = key);
    for (size_t i = 0; i < op->runs.count; i++)
        live_visit(turn, op->runs.items[i].number, visit, context);
    for (const struct started_run *run = map_get(started_runs(turn), key); run; run = run->next)
        live_visit(turn, run->number, visit, context);
}

/* A condition that fails is not met, and shows in the event log. */
static bool is_met(struct turn *turn, const struct flow *flow, const struct trigger *trigger, size_t param,
                   const struct change *change) {
    struct evaluation *evaluation = plain_evaluation(&turn->world, release_newest(turn), change->variables);
    json_t *truth = NULL;
    if (!argument_evaluate(trigger->config.arguments[param], &record_trigger.params.specs[param], evaluation,
                           &truth))
        platform_log_error(turn, flow->name,
                           arena_format(turn->arena, "trigger of %s on %s/%s", flow->name,
                                        change->order->table, change->order->id),
                           evaluation->error.message);
    return json_is_true(truth);
}

static bool is_for(const struct trigger *trigger, const struct change *change) {
    return trigger->type == &record_trigger &&
           text_equal(trigger_text(trigger, RECORD_TRIGGER_TABLE), change->order->table);
}

static void start_run(struct turn *turn, const struct flow *flow, const struct change *change,
                      const char *key) {
    json_t *input = value_new_object(turn->arena);
    struct error error;
    value_put(input, "record", change->order->record);
    value_put_text(input, "record_id", change->order->id);
    struct live *live = live_start(turn, release_newest(turn), NULL,
                                   (struct beginning){flow->name, input, .chain = change->order->chain,
                                                      .by = change->order->by, .data = change->order->record},
                                   &error);
    if (!live) {
        platform_log_error(turn, flow->name, arena_format(turn->arena, "trigger of %s", flow->name),
                           error.message);
        return;
    }
    struct started_run *started = ARENA_NEW(turn->arena, struct started_run);
    *started = (struct started_run){live->number, map_get(started_runs(turn), key)};
    map_put(started_runs(turn), key, started);
    live->record = key;
    files_pass(turn, change->order->record, (struct giver){.holder.record = key},
               (struct holder){live->number});
}

static void start_runs(struct turn *turn, const struct change *change, const char *key) {
    size_t index = 0;
    for (const struct flow *flow; (flow = release_next(release_newest(turn), DEFINITION_FLOW, &index));) {
        const struct trigger *trigger = flow->triggers;
        while (trigger &&
               !(is_for(trigger, change) && (!trigger->config.arguments[RECORD_TRIGGER_CONDITION] ||
                                             is_met(turn, flow, trigger, RECORD_TRIGGER_CONDITION, change))))
            trigger = trigger->next;
        if (trigger)
            start_run(turn, flow, change, key);
    }
}

static void on_run_of_updated(struct turn *turn, struct live *live, void *context) {
    const struct change *change = context;
    struct run *run = live_run(turn, live);
    if (!run || run_status_is_final(live_status(live)))
        return;
    const struct flow *flow = flow_or_outline(turn, release_get(turn, live->row.release), live->row.flow);
    bool cancels = false;
    for (const struct trigger *trigger = flow ? flow->triggers : NULL; trigger && !cancels;
         trigger = trigger->next)
        cancels = is_for(trigger, change) && trigger->config.arguments[RECORD_TRIGGER_CANCEL_WHEN] &&
                  is_met(turn, flow, trigger, RECORD_TRIGGER_CANCEL_WHEN, change);
    live->is_changed = true;
    files_pass(turn, change->order->record,
               (struct giver){.holder.record = record_key(turn, change->order->table, change->order->id)},
               (struct holder){live->number});
    /* What goes past the queue, a cancel or a retry, is to see the record as it is now. */
    run_set_actor(run, change->order->by);
    if (cancels || live_status(live) == RUN_FAILED || live_status(live) == RUN_PAUSED)
        run_set_record(run, change->order->record);
    run_set_actor(run, NULL);
    run_deliver(run, (struct command){COMMAND_RECORD, .at_ms = turn->now_ms, .data = change->order->record,
                                      .chain = change->order->chain, .by = change->order->by});
    if (cancels)
        live_cancel(turn, live, change->order->by);
}

static void on_run_of_deleted(struct turn *turn, struct live *live, void *change) {
    live_cancel(turn, live, ((const struct change *)change)->order->by);
}

static bool store_record(struct turn *turn, struct record_change_order *order, const char *key,
                         struct error *error) {
    size_t bytes;
    const char *before = TURN_QUERY(turn, lock_record, .key = key)->body;
    order->previous = record_parse(turn, before);
    if (order->how == WRITE_DELETE) {
        order->record = order->previous;
        TURN_QUERY(turn, drop_record, .key = key);
        files_follow_record(turn, key, before, NULL, order->giver);
        return order->previous ||
               error_set(error, ERROR_MISSING, "the table %s has no record \"%s\"", order->table, order->id);
    }
    if (order->how == WRITE_MERGE && json_is_null(order->previous))
        return error_set(error, ERROR_INVALID, RECORD_IS_DAMAGED);
    if (!value_measure(order->fields, &bytes, error))
        return false;
    order->record =
        order->how == WRITE_MERGE ? value_merge(turn->arena, order->previous, order->fields) : order->fields;
    const char *body = value_to_json(turn->arena, order->record);
    if (strlen(body) > DOCUMENT_MAX_BYTES)
        return error_set(error, ERROR_LIMIT, "the record would be over the limit of 8 MiB");
    TURN_QUERY(turn, put_record, .key = key, .body = body);
    files_follow_record(turn, key, before, body, order->giver);
    return true;
}

bool record_write(struct turn *turn, struct record_change_order *given, struct error *error) {
    const char *key = record_key(turn, given->table, given->id);
    if (!store_record(turn, given, key, error))
        return false;
    struct record_change_order *order = ARENA_NEW(turn->arena, struct record_change_order);
    struct change *change = ARENA_NEW(turn->arena, struct change);
    *order = *given;
    *change = (struct change){order, value_new_object(turn->arena)};
    value_put_text(change->variables, "table", order->table);
    value_put_text(change->variables, "record_id", order->id);
    value_put(change->variables, "record", order->record);
    value_put(change->variables, "previous", order->previous ? order->previous : json_null());
    rules_apply(turn, order, key, change->variables);
    if (order->how == WRITE_DELETE)
        record_visit_runs(turn, key, on_run_of_deleted, change);
    else if (!order->previous)
        start_runs(turn, change, key);
    else if (!json_equal(order->previous, order->record))
        record_visit_runs(turn, key, on_run_of_updated, change);
    return true;
}

void record_read_for_task(struct turn *turn, struct live *live, const struct request *request) {
    const char *key = record_key(turn, request->record.table, request->record.id);
    json_t *record = record_parse(turn, TURN_QUERY(turn, get_record, .key = key)->body);
    json_t *reply = value_new_object(turn->arena);
    if (json_is_null(record)) {
        value_put_text(reply, "error", RECORD_IS_DAMAGED);
    } else if (record) {
        value_put(reply, "record", record);
        files_pass(turn, record, (struct giver){.holder.record = key}, (struct holder){live->number});
    }
    live_answer(turn, live, reply);
}

void record_write_for_task(struct turn *turn, struct live *live, const struct request *request) {
    struct record_change_order order = {request->record.table, request->record.id,
                                        WRITE_MERGE,           request->record.fields,
                                        request->record.chain, {.holder.run = live->number}};
    json_t *reply = value_new_object(turn->arena);
    struct error error;
    if (!record_write(turn, &order, &error)) {
        value_put_text(reply, "error", error.message);
        value_put_text(reply, "code", error.kind == ERROR_LIMIT ? "limit" : NULL);
    }
    live_answer(turn, live, reply);
}
