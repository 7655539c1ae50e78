/* Records, and the log of platform events. */
#include "engine/operations.h"

#include "base/emit.h"
#include "base/text.h"
#include "engine/audit.h"
#include "engine/batch.h"
#include "engine/callers.h"
#include "engine/ids.h"
#include "engine/operations/page.h"
#include "engine/portions.h"
#include "engine/records.h"
#include "engine/turn.h"
#include "model/platform.h"
#include "store/ops/events.h"
#include "store/ops/records.h"

enum { TABLE, ID };

static const struct param_spec params[] = {
    [TABLE] = {"table", PARAM_NAME, "The table.", .is_required = true},
    [ID] = {"id", PARAM_NAME, "The record.", .is_required = true},
};

static void get(struct turn *turn, struct call *call) {
    json_t *record = record_read(turn, call_text(call, TABLE), call_text(call, ID));
    if (record)
        emit_value(call_reply(call, 200), NULL, record);
    else
        call_refuse(call, 404, "the table %s has no record \"%s\"", call_text(call, TABLE),
                    call_text(call, ID));
}

static void add_differing(json_t *changed, json_t *record, const json_t *other) {
    const char *name;
    json_t *value;
    json_object_foreach(record, name, value) {
        if (!json_equal(value, json_object_get(other, name)))
            value_put(changed, name, json_true());
    }
}

static void audit_change(struct turn *turn, const struct call *call,
                         const struct record_change_order *order) {
    json_t *changed = value_new_object(turn->arena);
    add_differing(changed, order->record, order->previous);
    add_differing(changed, order->previous, order->record);
    audit_call(
        turn, call,
        (struct audit_target){.name = arena_format(turn->arena, "%s/%s", order->table, order->id),
                              .details = order->how == WRITE_DELETE ? NULL : audit_names(turn, changed)});
}

static void change(struct turn *turn, struct call *call) {
    struct record_change_order order = {call_text(call, TABLE), call_text(call, ID),
                                        call->operation == &put_record_operation     ? WRITE_REPLACE
                                        : call->operation == &patch_record_operation ? WRITE_MERGE
                                                                                     : WRITE_DELETE};
    struct error error;
    order.giver.caller = call;
    order.by = actor_of(call).name;
    /* A run that one write starts gets to its first wait before the next write. */
    if (!turn_claim(turn, call, "record", arena_format(turn->arena, "%s\n%s", order.table, order.id)) ||
        (order.how != WRITE_DELETE && !(order.fields = call_read_object(call))))
        return;
    if (!record_write(turn, &order, &error)) {
        call_refuse(call, error.kind == ERROR_MISSING ? 404 : 422, "%s", error.message);
        return;
    }
    audit_change(turn, call, &order);
    emit_value(call_reply(call, order.previous ? 200 : 201), NULL,
               json_is_object(order.record) ? order.record : value_new_object(turn->arena));
}

const struct operation get_record_operation = {"Gives a record.", ACCESS_READ, get, PARAM_LIST_OF(params)};
const struct operation put_record_operation = {
    "Inserts or replaces a record.", ACCESS_WRITE,           change,
    PARAM_LIST_OF(params),           .takes_document = true, .audit = AUDIT_WRITE_RECORD};
const struct operation patch_record_operation = {"Merges fields into a record, or inserts it.",
                                                 ACCESS_WRITE,
                                                 change,
                                                 PARAM_LIST_OF(params),
                                                 .takes_document = true,
                                                 .audit = AUDIT_WRITE_RECORD};
const struct operation delete_record_operation = {"Deletes a record, and cancels its runs.", ACCESS_WRITE,
                                                  change, PARAM_LIST_OF(params),
                                                  .audit = AUDIT_DELETE_RECORD};

enum { LIST_TABLE = PAGE_PARAM_COUNT, PREFIX };
enum { RECORDS_PER_QUERY = 32 }; /* as each may be large */

#define LAST_CHARACTER "\U0010FFFF"

static const struct param_spec records_params[] = {
    PAGE_PARAMS,
    [LIST_TABLE] = {"table", PARAM_NAME, "The table.", .is_required = true},
    [PREFIX] = {"prefix", PARAM_NAME, "Only records whose id begins so."},
};

/* Above all keys of that table, as this character follows the line break. */
static const char *key_after(struct turn *turn, const char *table) {
    return arena_format(turn->arena, "%s\v", table);
}

static void emit_record(struct turn *turn, struct page *page, const char *id, const char *body) {
    emit_object(page->out, NULL);
    emit_text(page->out, "id", id);
    emit_value(page->out, "record", record_parse(turn, body));
    emit_object_end(page->out);
    page->last_name = id;
}

static void list_records(struct turn *turn, struct call *call) {
    struct page *page = page_begin(turn, call, 0);
    const char *table = call_text(call, LIST_TABLE), *prefix = call_text(call, PREFIX);
    const char *first = record_key(turn, table, prefix ? prefix : "");
    const char *last =
        prefix ? arena_format(turn->arena, "%s" LAST_CHARACTER, first) : key_after(turn, table);
    for (bool may_be_more = true; may_be_more && !page->has_more;) {
        const char *cursor = page->last_name ? record_key(turn, table, page->last_name) : NULL;
        int64_t limit = MIN_OF(turn_share(turn, RECORDS_PER_QUERY), page->limit - page->count + 1);
        const struct list_records_op *op =
            TURN_QUERY(turn, list_records, .first = first, .last = last, .cursor = cursor,
                       .is_descending = page->is_descending, .limit = limit);
        for (size_t i = 0; i < op->records.count && page_has_room(page); i++)
            emit_record(turn, page, op->records.items[i].key + strlen(table) + 1, op->records.items[i].body);
        may_be_more = (int64_t)op->records.count == limit;
    }
    page_end(page);
}

const struct operation list_records_operation = {"Lists the records of a table, by their ids.", ACCESS_READ,
                                                 list_records, PARAM_LIST_OF(records_params)};

/* One look at the index for each table, however many records it has. */
static const char *next_table(struct turn *turn, const struct page *page) {
    const char *cursor = page->is_descending ? LAST_CHARACTER : "";
    if (page->last_name)
        cursor =
            page->is_descending ? record_key(turn, page->last_name, "") : key_after(turn, page->last_name);
    const char *key =
        TURN_QUERY(turn, next_record_key, .cursor = cursor, .is_descending = page->is_descending)->key;
    return key ? arena_copy(turn->arena, key, strcspn(key, "\n")) : NULL;
}

static void list_tables(struct turn *turn, struct call *call) {
    struct page *page = page_begin(turn, call, 0);
    for (const char *table; (table = next_table(turn, page)) && page_has_room(page);
         page->last_name = table) {
        emit_object(page->out, NULL);
        emit_text(page->out, "table", table);
        emit_object_end(page->out);
    }
    page_end(page);
}

static const struct param_spec tables_params[] = {PAGE_PARAMS};

const struct operation list_tables_operation = {"Lists the tables that have records.", ACCESS_READ,
                                                list_tables, PARAM_LIST_OF(tables_params)};

enum { NAME = PAGE_PARAM_COUNT, STATE };

static const struct choice states[] = {{"ready"}, {"processed"}, {"error"}, {0}};

static const struct param_spec list_params[] = {
    PAGE_PARAMS,
    [NAME] = {"name", PARAM_NAME, "Only events of this name."},
    [STATE] = {"state", PARAM_CHOICE, "Only those in this state.", .choices = states},
};

static void list_events(struct turn *turn, struct call *call) {
    struct page *page = page_begin(turn, call, 1);
    if (!page)
        return;
    const struct list_events_op *op =
        TURN_QUERY(turn, list_events, .page = page_bounds(page), .name = call_text(call, NAME),
                   .status = call_choice(call, STATE), .flows = call_flows(turn, call));
    for (size_t i = 0; i < op->events.count && page_has_room(page); i++) {
        const struct event_row *event = &op->events.items[i].event;
        emit_object(page->out, NULL);
        emit_text(page->out, "id", id_text(turn, event->number, NULL));
        emit_text(page->out, "name", event->name);
        emit_text(page->out, "parm1", event->parm1);
        /* With the link, a viewer could decide. */
        bool is_hidden = !caller_may(&call->caller, OPERATORS, event->flow) &&
                         text_equal(event->name, APPROVAL_REQUESTED_EVENT);
        emit_text(page->out, "parm2", is_hidden ? "[hidden]" : event->parm2);
        emit_text(page->out, "state",
                  states[MIN_OF(MAX_OF(event->status, EVENT_READY), EVENT_ERROR) - 1].name);
        emit_time(page->out, "at", op->events.items[i].at_ms);
        emit_text(page->out, "source", event->source);
        emit_text(page->out, "message", event->problem);
        emit_object_end(page->out);
        page->cursor[0] = event->number;
    }
    page_end(page);
}

const struct operation list_events_operation = {
    "Lists platform events, and the failures of rules and notifications.", ACCESS_READ, list_events,
    PARAM_LIST_OF(list_params), .limits = LIMITS_CHECKED};
