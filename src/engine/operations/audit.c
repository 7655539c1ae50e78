/* Reading the audit trail. Nothing in the API changes it. */
#include "engine/operations.h"

#include "base/emit.h"
#include "base/people.h"
#include "engine/audit_csv.h"
#include "engine/batch.h"
#include "engine/callers.h"
#include "engine/ids.h"
#include "engine/operations/page.h"
#include "engine/turn.h"
#include "expr/csv_cell.h"
#include "store/ops/audit.h"

enum { RUN = PAGE_PARAM_COUNT, FLOW, BY, ACTION, SINCE, UNTIL, SEPARATOR, BOM };
enum { CURSOR_TIME, CURSOR_NUMBER, CURSOR_LENGTH };
enum { FLOWS_APART_MAX = 50 };

#define FILTER_PARAMS                                                                                        \
    [RUN] = {"run", PARAM_NAME, "Only what was done to the run of this id, even if it has been erased."},    \
    [FLOW] = {"flow", PARAM_NAME, "Only what was done to this flow or its runs."},                           \
    [BY] = {"by", PARAM_NAME, "Only what this token or person has done."},                                   \
    [ACTION] = {"action", PARAM_CHOICE, "Only this action.", .choices = audit_action_choices},               \
    [SINCE] = {"since", PARAM_TIME, "Only from this time on."},                                              \
    [UNTIL] = {"until", PARAM_TIME, "Only before this time."}

static const struct param_spec list_params[] = {PAGE_PARAMS, FILTER_PARAMS};

static const struct choice separators[] = {{"comma"}, {"semicolon"}, {0}};

static const struct param_spec export_params[] = {
    PAGE_PARAMS_UP_TO("10000", 10000),
    FILTER_PARAMS,
    [SEPARATOR] = {"separator", PARAM_CHOICE, "A German Excel expects semicolons.", .fallback = "comma",
                   .choices = separators},
    [BOM] = {"bom", PARAM_BOOLEAN, "Begin with a byte-order mark, by which Excel knows UTF-8."},
};

struct rows {
    struct listed_audit_row *items;
    size_t count;
};

static void add_rows(struct turn *turn, const struct page *page, const char *flow, const char *flows,
                     struct rows *rows) {
    const struct call *call = page->call;
    int64_t from_ms = call->arguments[SINCE] ? call_integer(call, SINCE) : TIME_MIN_MS, from_number = 0;
    int64_t to_ms = call->arguments[UNTIL] ? call_integer(call, UNTIL) : TIME_MAX_MS + 1, to_number = 0;
    int64_t at_ms = page->cursor[CURSOR_TIME], number = page->cursor[CURSOR_NUMBER];
    if (number && page->is_descending && at_ms < to_ms) {
        to_ms = at_ms;
        to_number = number;
    } else if (number && !page->is_descending && at_ms >= from_ms) {
        from_ms = at_ms;
        from_number = number + 1;
    }
    const char *actor = call_text(call, BY) ? name_identity(turn->arena, call_text(call, BY)) : NULL;
    const struct list_audit_rows_op *op =
        TURN_QUERY(turn, list_audit_rows, .run_id = call_text(call, RUN), .flow = flow, .actor = actor,
                   .action = call_text(call, ACTION), .flows = flows, .from_ms = from_ms,
                   .from_number = from_number, .to_ms = to_ms, .to_number = to_number,
                   .is_descending = page->is_descending, .limit = page->limit + 1);
    for (size_t i = 0; i < op->rows.count; i++)
        *ARENA_PUSH(turn->arena, rows->items, rows->count) = op->rows.items[i];
}

static int oldest_first(const void *a, const void *b) {
    const struct listed_audit_row *first = a, *second = b;
    if (first->at_ms != second->at_ms)
        return first->at_ms < second->at_ms ? -1 : 1;
    return (first->number > second->number) - (first->number < second->number);
}

static int newest_first(const void *a, const void *b) {
    return oldest_first(b, a);
}

/* The rows of a caller's few flows may be rare among all, so each flow is looked up by its index. */
static struct rows find_rows(struct turn *turn, const struct page *page) {
    const char *flow = call_text(page->call, FLOW), *flows = call_flows(turn, page->call);
    const json_t *names = flows && !flow ? value_try_parse(turn->arena, flows, strlen(flows)) : NULL;
    struct rows rows = {0};
    if (!names || json_array_size(names) > FLOWS_APART_MAX || call_text(page->call, RUN) ||
        call_text(page->call, BY)) {
        add_rows(turn, page, flow, flows, &rows);
        return rows;
    }
    for (size_t i = 0; i < json_array_size(names); i++)
        add_rows(turn, page, json_string_value(json_array_get(names, i)), NULL, &rows);
    ROWS_SORT(rows, page->is_descending ? newest_first : oldest_first);
    return rows;
}

static void put_text_or_null(struct turn *turn, json_t *item, const char *key, const char *text) {
    value_put(item, key, text ? value_from_text(turn->arena, text) : json_null());
}

/* Also moves the page's cursor there. */
static json_t *take_item(struct turn *turn, struct page *page, const struct listed_audit_row *listed) {
    const struct audit_row *row = &listed->row;
    json_t *item = value_new_object(turn->arena);
    json_t *details = row->details ? value_try_parse(turn->arena, row->details, strlen(row->details)) : NULL;
    value_put_text(item, "id", id_text(turn, listed->number, NULL));
    value_put_text(item, "at", timestamp_format(time_clamp(listed->at_ms)).text);
    value_put_text(item, "by", row->actor);
    value_put_text(item, "action", row->action);
    put_text_or_null(turn, item, "run", row->run_id);
    put_text_or_null(turn, item, "flow", row->flow);
    put_text_or_null(turn, item, "target", row->target);
    put_text_or_null(turn, item, "reason", row->reason);
    value_put(item, "details", json_is_object(details) ? details : value_new_object(turn->arena));
    page->cursor[CURSOR_TIME] = listed->at_ms;
    page->cursor[CURSOR_NUMBER] = listed->number;
    return item;
}

static void list(struct turn *turn, struct call *call) {
    struct page *page = page_begin(turn, call, CURSOR_LENGTH);
    if (!page)
        return;
    struct rows rows = find_rows(turn, page);
    for (size_t i = 0; i < rows.count && page_has_room(page); i++)
        emit_value(page->out, NULL, take_item(turn, page, &rows.items[i]));
    page_end(page);
}

const struct operation list_audit_operation = {"Lists who has done what, and why.", ACCESS_READ, list,
                                               PARAM_LIST_OF(list_params), .limits = LIMITS_CHECKED};

static void export(struct turn *turn, struct call *call) {
    struct page *page = page_begin(turn, call, CURSOR_LENGTH);
    if (!page)
        return;
    struct rows rows = find_rows(turn, page);
    char separator = call_choice(call, SEPARATOR) == 1 ? ',' : ';';
    page->out = call_reply(call, 200);
    if (!call_text(call, PAGE_CURSOR)) {
        buffer_add_text(page->out, call_flag(call, BOM) ? CSV_BOM : "");
        audit_csv_add_heading(page->out, separator);
    }
    for (size_t i = 0; i < rows.count && page_has_room(page); i++)
        audit_csv_add_row(page->out, take_item(turn, page, &rows.items[i]), separator);
    call->reply_headers = value_new_object(&call->arena);
    value_put_text(call->reply_headers, "Content-Type", "text/csv; charset=utf-8");
    if (page->has_more)
        value_put_text(call->reply_headers, "Next-Cursor", page_next(page));
}

const struct operation export_audit_operation = {
    "Gives the audit trail as CSV. If there is more, the header Next-Cursor says where to go on.",
    ACCESS_READ, export, PARAM_LIST_OF(export_params), .limits = LIMITS_CHECKED};
