/* The commands that find runs, their failures, and the actions on many of them. */
#include "cli/commands/commands.h"

#include "base/text.h"
#include "cli/connection.h"
#include "cli/filters.h"
#include "cli/listing.h"
#include "client/phrases.h"

#include <stdlib.h>

static const struct option count_option = {"count", NULL, "Only print how many there are"};

static void add_run(struct table *table, const json_t *run, int64_t now_ms) {
    table_add(table, STYLE_PLAIN, value_text_or_empty(run, "id"));
    table_add(table, STYLE_PLAIN, value_text_or_empty(run, "flow"));
    table_add(table, STYLE_PLAIN, value_text_or_empty(run, "key"));
    table_add(table, style_of_status(value_text_or_empty(run, "status")), phrase_status(run));
    table_add(table, STYLE_FAINT, time_for_people(table->arena, value_text_or_empty(run, "started_at")));
    table_add(table, STYLE_PLAIN, phrase_run(table->arena, run, now_ms));
}

static const char *count_in(struct arena *arena, const json_t *counted) {
    return arena_format(arena, "%lld%s", (long long)value_integer_at(counted, "count"),
                        value_flag_at(counted, "is_count_capped") ? "+" : "");
}

static int print_count(struct invocation *invocation, struct client *client, const char *target) {
    json_t *page =
        client_get(client, arena_format(invocation->arena, "%s&limit=1&count_limit=100000", target));
    json_object_del(page, "items");
    json_object_del(page, "next");
    if (option_flag(invocation, &json_option))
        print_json(invocation->arena, page);
    else
        print_line(stdout, STYLE_PLAIN, "%s", count_in(invocation->arena, page));
    return EXIT_SUCCESS;
}

static int list_runs(struct invocation *invocation) {
    struct buffer target = {.arena = invocation->arena};
    int64_t limit = read_limit(invocation);
    struct client *client = client_open(invocation, CLIENT_VISITS);
    const char *search = invocation->operand_count ? invocation->operands[0] : NULL;
    buffer_format(&target, "/v1/runs?order=desc&brief=%d", !option_flag(invocation, &json_option));
    query_add(&target, "search", search);
    query_add_all(&target, filters_read(invocation, client));
    if (option_flag(invocation, &count_option))
        return print_count(invocation, client, buffer_text(&target));
    return print_list_from(
        invocation, client, buffer_text(&target), limit,
        (struct listing){"RUN, FLOW, KEY, STATUS, STARTED (UTC), AT", add_run, "No runs.", !search});
}

const struct command_spec runs_command = {
    "runs",
    "[SEARCH]",
    "List and find runs, and what each waits for",
    list_runs,
    0,
    1,
    OPTIONS(FILTER_OPTIONS, TASK_FILTER, &count_option, &limit_option, &json_option, CLIENT_OPTIONS),
    "SEARCH is a run's id, or a key or any part of it.\n\n  tarry runs --flow order --task payment "
    "--waiting-for 2d"};

static void add_group(struct table *table, const json_t *group, int64_t now_ms) {
    (void)now_ms;
    table_add(table, STYLE_BAD, count_in(table->arena, group));
    table_add(table, STYLE_PLAIN, value_text_or_empty(group, "flow"));
    table_add(table, STYLE_PLAIN, value_text_or_empty(group, "task"));
    table_add(table, STYLE_FAINT, time_for_people(table->arena, value_text_or_empty(group, "last_at")));
    table_add(table, STYLE_PLAIN, value_text_or_empty(group, "cause"));
}

static int list_failures(struct invocation *invocation) {
    struct buffer target = {.arena = invocation->arena};
    buffer_add_text(&target, "/v1/failures?count_limit=100000");
    query_add(&target, "flow", option_text(invocation, FLOW_FILTER));
    query_add(&target, "task", option_text(invocation, TASK_FILTER));
    return print_list(
        invocation, buffer_text(&target), read_limit(invocation),
        (struct listing){"RUNS, FLOW, TASK, LAST (UTC), CAUSE", add_group, "No run has failed."});
}

const struct command_spec failures_command = {
    "failures",
    "",
    "Group the failed runs by flow, step and cause",
    list_failures,
    0,
    0,
    OPTIONS(FLOW_FILTER, TASK_FILTER, &limit_option, &json_option, CLIENT_OPTIONS),
    "retry, skip and cancel take a group as their filter.\n\n  tarry retry --flow order --task charge "
    "--cause "
    "'CAUSE'"};

static const struct option stop_option = {"stop", "ID", "Leave alone the runs that this one has not got to"};

static const char *filter_in_words(struct arena *arena, json_t *filter) {
    struct buffer words = {.arena = arena};
    const char *name;
    json_t *value;
    json_object_foreach(filter, name, value)
        buffer_format(&words, "%s%s=%s", words.length ? " " : "", name, value_as_text(arena, value));
    return buffer_text(&words);
}

static const char *progress_in_words(struct arena *arena, const json_t *bulk) {
    return arena_format(arena, "%lld of %lld", (long long)value_integer_at(bulk, "done"),
                        (long long)value_integer_at(bulk, "total"));
}

static void add_bulk(struct table *table, const json_t *bulk, int64_t now_ms) {
    (void)now_ms;
    table_add(table, STYLE_PLAIN, value_text_or_empty(bulk, "id"));
    table_add(table, STYLE_FAINT, time_for_people(table->arena, value_text_or_empty(bulk, "started_at")));
    table_add(table, STYLE_PLAIN, value_text_or_empty(bulk, "by"));
    table_add(table, STYLE_PLAIN, value_text_or_empty(bulk, "action"));
    table_add(table, value_text_at(bulk, "ended_at") ? STYLE_PLAIN : STYLE_WAITING,
              value_text_or_empty(bulk, "state"));
    table_add(table, STYLE_PLAIN, progress_in_words(table->arena, bulk));
    table_add(table, STYLE_PLAIN, filter_in_words(table->arena, json_object_get(bulk, "filter")));
}

static int stop_bulk(struct invocation *invocation) {
    struct arena *arena = invocation->arena;
    struct buffer target = {.arena = arena};
    json_t *body = value_new_object(arena);
    buffer_add_text(&target, "/v1/bulk/");
    text_add_percent_encoded(&target, option_text(invocation, &stop_option));
    buffer_add_text(&target, "/stop");
    body_add(arena, body, "reason", option_text(invocation, &reason_option));
    const json_t *bulk = client_post(client_open(invocation, CLIENT_VISITS), buffer_text(&target), body);
    if (option_flag(invocation, &json_option))
        print_json(arena, bulk);
    else
        print_line(stdout, STYLE_GOOD, "It is %s, with %s done.", value_text_or_empty(bulk, "state"),
                   progress_in_words(arena, bulk));
    return EXIT_SUCCESS;
}

static int list_bulks(struct invocation *invocation) {
    if (option_text(invocation, &stop_option))
        return stop_bulk(invocation);
    return print_list(invocation, "/v1/bulk?order=desc", read_limit(invocation),
                      (struct listing){"ID, STARTED (UTC), BY, ACTION, STATE, DONE, FILTER", add_bulk,
                                       "No bulk actions.", true});
}

const struct command_spec bulk_command = {
    "bulk",
    "",
    "List the actions on many runs and their progress, or stop one",
    list_bulks,
    0,
    0,
    OPTIONS(&stop_option, &reason_option, &limit_option, &json_option, CLIENT_OPTIONS),
    "retry, skip, cancel, pause and resume begin one when they are given a filter. It goes on in the engine "
    "if the\n"
    "command is interrupted."};
