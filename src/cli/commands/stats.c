/* Statistics of a flow's steps, and of runs over time. */
#include "cli/commands/commands.h"

#include "base/duration.h"
#include "base/text.h"
#include "cli/connection.h"
#include "cli/filters.h"
#include "cli/terminal.h"
#include "client/phrases.h"

#include <stdlib.h>

static const struct option last_option = {"last", "DURATION", "Only so far back, such as 1h or 7d"};
static const struct option since_option = {"since", "TIME", "Only from this time on"};
static const struct option until_option = {"until", "TIME", "Only before this time"};
static const struct option version_option = {"flow-version", "N", "Only this version of the flow"};

static void add_count(struct table *table, enum style style, const json_t *figures, const char *key) {
    long long count = value_integer_at(figures, key);
    table_add(table, count ? style : STYLE_FAINT, arena_format(table->arena, "%lld", count));
}

static const char *duration_at(struct arena *arena, const json_t *figures, const char *key) {
    return json_is_integer(json_object_get(figures, key))
               ? arena_text(arena, duration_format(value_integer_at(figures, key)).text)
               : "-";
}

static void print_steps(struct arena *arena, const json_t *stats) {
    const json_t *runs = json_object_get(stats, "runs"), *step;
    struct table table = {arena, 8};
    size_t i;
    print_line(stdout, STYLE_BOLD,
               "Runs: %lld started, %lld completed, %lld failed, %lld cancelled; median %s, p95 %s",
               (long long)value_integer_at(runs, "started"), (long long)value_integer_at(runs, "completed"),
               (long long)value_integer_at(runs, "failed"), (long long)value_integer_at(runs, "cancelled"),
               duration_at(arena, runs, "median_ms"), duration_at(arena, runs, "p95_ms"));
    table_add_headings(&table, "TASK, STARTED, FINISHED, FAILED, CANCELLED, WAITING, MEDIAN, P95");
    json_array_foreach(json_object_get(stats, "items"), i, step) {
        table_add(&table, STYLE_PLAIN, value_text_or_empty(step, "task"));
        add_count(&table, STYLE_PLAIN, step, "started");
        add_count(&table, STYLE_PLAIN, step, "finished");
        add_count(&table, STYLE_BAD, step, "failed");
        add_count(&table, STYLE_PLAIN, step, "cancelled");
        add_count(&table, STYLE_WAITING, step, "waiting");
        table_add(&table, STYLE_PLAIN, duration_at(arena, step, "median_ms"));
        table_add(&table, STYLE_PLAIN, duration_at(arena, step, "p95_ms"));
    }
    table_print(&table);
}

static void print_periods(struct arena *arena, const json_t *stats) {
    const json_t *now = json_object_get(stats, "unfinished"), *period;
    struct table table = {arena, 5};
    size_t i;
    print_line(stdout, STYLE_BOLD, "Now: %lld running, %lld waiting, %lld paused, %lld failed",
               (long long)value_integer_at(now, "running"), (long long)value_integer_at(now, "waiting"),
               (long long)value_integer_at(now, "paused"), (long long)value_integer_at(now, "failed"));
    table_add_headings(&table, "FROM (UTC), STARTED, COMPLETED, FAILED, CANCELLED");
    json_array_foreach(json_object_get(stats, "items"), i, period) {
        table_add(&table, STYLE_FAINT, time_for_people(arena, value_text_at(period, "at")));
        add_count(&table, STYLE_PLAIN, period, "started");
        add_count(&table, STYLE_GOOD, period, "completed");
        add_count(&table, STYLE_BAD, period, "failed");
        add_count(&table, STYLE_PLAIN, period, "cancelled");
    }
    table_print(&table);
}

static int show_stats(struct invocation *invocation) {
    struct buffer target = {.arena = invocation->arena};
    if (invocation->operand_count > 0) {
        buffer_add_text(&target, "/v1/flows/");
        text_add_percent_encoded(&target, invocation->operands[0]);
    } else if (option_text(invocation, &version_option)) {
        misuse(invocation, "--flow-version needs a flow");
    }
    buffer_add_text(&target, invocation->operand_count > 0 ? "/stats?" : "/v1/stats?");
    struct client *client = client_open(invocation, CLIENT_VISITS);
    query_add(&target, "last", option_text(invocation, &last_option));
    query_add(&target, "since", option_past_time(invocation, client, &since_option));
    query_add(&target, "until", option_past_time(invocation, client, &until_option));
    query_add(&target, "version", option_text(invocation, &version_option));
    json_t *stats = client_get(client, buffer_text(&target));
    if (option_flag(invocation, &json_option))
        print_json(invocation->arena, stats);
    else if (invocation->operand_count > 0)
        print_steps(invocation->arena, stats);
    else
        print_periods(invocation->arena, stats);
    return EXIT_SUCCESS;
}

const struct command_spec stats_command = {
    "stats",
    "[FLOW]",
    "Show counts and durations of a flow's steps, or starts, ends and failures over time",
    show_stats,
    0,
    1,
    OPTIONS(&last_option, &since_option, &until_option, &version_option, &json_option, CLIENT_OPTIONS)};
