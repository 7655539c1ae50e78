/* Records, and the log of platform events. */
#include "engine/operations.h"

#include "base/emit.h"
#include "base/text.h"
#include "engine/batch.h"
#include "engine/ids.h"
#include "engine/operations/page.h"
#include "engine/records.h"
#include "engine/turn.h"
#include "model/platform.h"
#include "store/ops/events.h"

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

static void change(struct turn *turn, struct call *call) {
    struct record_change_order order = {call_text(call, TABLE), call_text(call, ID),
                                        call->operation == &put_record_operation     ? WRITE_REPLACE
                                        : call->operation == &patch_record_operation ? WRITE_MERGE
                                                                                     : WRITE_DELETE};
    struct error error;
    order.giver.caller = call;
    /* A run that one write starts gets to its first wait before the next write. */
    if (!turn_claim(turn, call, "record", arena_format(turn->arena, "%s\n%s", order.table, order.id)) ||
        (order.how != WRITE_DELETE && !(order.fields = call_read_object(call))))
        return;
    if (!record_write(turn, &order, &error))
        call_refuse(call, error.kind == ERROR_MISSING ? 404 : 422, "%s", error.message);
    else
        emit_value(call_reply(call, order.previous ? 200 : 201), NULL,
                   json_is_object(order.record) ? order.record : value_new_object(turn->arena));
}

const struct operation get_record_operation = {"Gives a record.", ACCESS_READ, get, PARAM_LIST_OF(params)};
const struct operation put_record_operation = {"Inserts or replaces a record.", ACCESS_WRITE, change,
                                               PARAM_LIST_OF(params), .takes_document = true};
const struct operation patch_record_operation = {"Merges fields into a record, or inserts it.", ACCESS_WRITE,
                                                 change, PARAM_LIST_OF(params), .takes_document = true};
const struct operation delete_record_operation = {"Deletes a record, and cancels its runs.", ACCESS_WRITE,
                                                  change, PARAM_LIST_OF(params)};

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
                   .status = call_choice(call, STATE));
    for (size_t i = 0; i < op->events.count && page_has_room(page); i++) {
        const struct event_row *event = &op->events.items[i].event;
        emit_object(page->out, NULL);
        emit_text(page->out, "id", id_text(turn, event->number, NULL));
        emit_text(page->out, "name", event->name);
        emit_text(page->out, "parm1", event->parm1);
        /* With the link, a viewer could decide. */
        bool is_hidden =
            !caller_may(&call->caller, OPERATORS, NULL) && text_equal(event->name, APPROVAL_REQUESTED_EVENT);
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
    PARAM_LIST_OF(list_params)};
