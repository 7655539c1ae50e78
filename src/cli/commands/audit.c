#include "cli/commands/commands.h"

#include "base/limits.h"
#include "base/text.h"
#include "cli/connection.h"
#include "cli/filters.h"
#include "cli/listing.h"
#include "client/phrases.h"
#include "engine/audit_csv.h"
#include "expr/csv_cell.h"

#include <stdlib.h>

static const struct option run_option = {"run", "RUN", "Only what was done to this run"};
static const struct option flow_option = {"flow", "NAME", "Only what was done to this flow or its runs"};
static const struct option by_option = {"by", "NAME", "Only what this token or person has done"};
static const struct option action_option = {"action", "ACTION", "Only this action, such as set or decide"};
static const struct option since_option = {"since", "TIME", "Only from this time on, or from this long ago"};
static const struct option until_option = {"until", "TIME", "Only before this time, or before this long ago"};
static const struct option csv_option = {"csv", NULL, "Print all that match as CSV, oldest first"};
static const struct option excel_option = {"excel", NULL, "The same with semicolons and a byte-order mark"};

static const char *target_of(struct invocation *invocation, struct client *client, const char *order) {
    struct buffer target = {.arena = invocation->arena};
    buffer_format(&target, "/v1/audit?order=%s", order);
    query_add(&target, "run",
              invocation->operand_count ? invocation->operands[0] : option_text(invocation, &run_option));
    query_add(&target, "flow", option_text(invocation, &flow_option));
    query_add(&target, "by", option_text(invocation, &by_option));
    query_add(&target, "action", option_text(invocation, &action_option));
    query_add(&target, "since", option_past_time(invocation, client, &since_option));
    query_add(&target, "until", option_past_time(invocation, client, &until_option));
    return buffer_text(&target);
}

static const char *phrase_target(struct arena *arena, const json_t *row) {
    struct buffer phrase = {.arena = arena};
    const char *name;
    json_t *value;
    buffer_add_text(&phrase, value_text_or_empty(row, "target"));
    json_object_foreach(json_object_get(row, "details"), name, value)
        buffer_format(&phrase, "%s%s %s", phrase.length ? ", " : "", name, value_as_text(arena, value));
    return buffer_text(&phrase);
}

static void add_row(struct table *table, const json_t *row, int64_t now_ms) {
    (void)now_ms;
    table_add(table, STYLE_FAINT, time_for_people(table->arena, value_text_or_empty(row, "at")));
    table_add(table, STYLE_PLAIN, value_text_or_empty(row, "by"));
    table_add(table, STYLE_BOLD, value_text_or_empty(row, "action"));
    table_add(table, STYLE_PLAIN, value_text_or_empty(row, "flow"));
    table_add(table, STYLE_PLAIN, value_text_or_empty(row, "run"));
    table_add(table, STYLE_PLAIN, phrase_target(table->arena, row));
    table_add(table, STYLE_PLAIN, value_text_or_empty(row, "reason"));
}

/* A file gets the bytes as they are, and a terminal no control characters. */
static void print_csv_line(struct buffer *line) {
    if (is_terminal(stdout))
        print_line(stdout, STYLE_PLAIN, "%.*s", (int)line->length - 2, line->data);
    else
        fwrite(line->data, 1, line->length, stdout);
    line->length = 0;
}

/* Page by page, so that any length of trail takes the same memory. */
static int print_csv(struct invocation *invocation, struct client *client) {
    bool is_for_excel = option_flag(invocation, &excel_option);
    char separator = is_for_excel ? ';' : ',';
    const char *first = target_of(invocation, client, "asc"), *cursor = NULL;
    int64_t limit = option_is_given(invocation, &limit_option) ? read_limit(invocation) : 0;
    int64_t left = limit ? limit : INT64_MAX;
    struct arena *scratch = arena_nested(invocation->arena);
    do {
        struct buffer target = {.arena = scratch}, line = {.arena = scratch};
        buffer_format(&target, "%s&limit=%d", first, (int)MIN_OF(left, PAGE_ITEMS_MAX));
        query_add(&target, "cursor", cursor);
        json_t *page = client_send(client, scratch, "GET", buffer_text(&target), NULL).body, *row;
        size_t i;
        if (!cursor) {
            buffer_add_text(&line, is_for_excel ? CSV_BOM : "");
            audit_csv_add_heading(&line, separator);
            print_csv_line(&line);
        }
        json_array_foreach(json_object_get(page, "items"), i, row) {
            audit_csv_add_row(&line, row, separator);
            print_csv_line(&line);
            left--;
        }
        cursor = arena_text(invocation->arena, value_text_at(page, "next"));
        arena_reset(scratch);
    } while (cursor && left > 0);
    return EXIT_SUCCESS;
}

static int list_audit(struct invocation *invocation) {
    bool is_csv = option_flag(invocation, &csv_option) || option_flag(invocation, &excel_option);
    if (is_csv && option_flag(invocation, &json_option))
        misuse(invocation, "choose between CSV and --json");
    struct client *client = client_open(invocation, CLIENT_VISITS);
    if (is_csv)
        return print_csv(invocation, client);
    return print_list_from(invocation, client, target_of(invocation, client, "desc"), read_limit(invocation),
                           (struct listing){"TIME (UTC), BY, ACTION, FLOW, RUN, TARGET, REASON", add_row,
                                            "The audit trail has no such action.", true});
}

const struct command_spec audit_command = {
    "audit",
    "[RUN]",
    "List who has done what, and why",
    list_audit,
    0,
    1,
    OPTIONS(&run_option, &flow_option, &by_option, &action_option, &since_option, &until_option,
            &limit_option, &csv_option, &excel_option, &json_option, CLIENT_OPTIONS),
    "  tarry audit --by ops --since 7d\n  tarry audit --since 2030-01-01 --until 2030-04-01 --csv > q1.csv"};
