/* The commands that print a table. */
#include "cli/commands/commands.h"

#include "base/duration.h"
#include "base/text.h"
#include "cli/connection.h"
#include "cli/listing.h"
#include "client/phrases.h"

#include <stdlib.h>

static const struct option run_option = {"run", "RUN", "Only those of this run"};

static void add_entry(struct table *table, const json_t *entry, int64_t now_ms) {
    (void)now_ms;
    table_add(table, STYLE_FAINT, time_for_people(table->arena, value_text_or_empty(entry, "at")));
    table_add(table, STYLE_PLAIN, phrase_task(table->arena, entry));
    table_add(table, STYLE_FAINT, value_text_or_empty(entry, "type"));
    table_add(table, style_of_status(value_text_or_empty(entry, "event")),
              value_text_or_empty(entry, "event"));
    const char *details = phrase_entry(table->arena, entry, true), *by = value_text_at(entry, "by");
    details = details ? details : "";
    table_add(table, STYLE_PLAIN,
              by ? arena_format(table->arena, "%s%s(by %s)", details, *details ? " " : "", by) : details);
}

static int list_history(struct invocation *invocation) {
    return print_list(invocation,
                      run_target(invocation->arena, invocation->operands[0], "/history?order=asc"), 0,
                      (struct listing){"TIME (UTC), TASK, TYPE, EVENT, DETAILS", add_entry, "No history."});
}

const struct command_spec history_command = {"history",
                                             "RUN",
                                             "Show what has happened in a run, step by step",
                                             list_history,
                                             1,
                                             1,
                                             OPTIONS(&json_option, CLIENT_OPTIONS)};

static void add_job(struct table *table, const json_t *job, int64_t now_ms) {
    table_add(table, STYLE_PLAIN, value_text_or_empty(job, "run"));
    table_add(table, STYLE_PLAIN, value_text_or_empty(job, "flow"));
    table_add(table, STYLE_PLAIN, value_text_or_empty(job, "task"));
    table_add(table, STYLE_PLAIN, time_for_people(table->arena, value_text_or_empty(job, "due")));
    table_add(table, STYLE_WAITING, time_left(table->arena, value_text_or_empty(job, "due"), now_ms));
}

static int list_jobs(struct invocation *invocation) {
    struct buffer target = {.arena = invocation->arena};
    buffer_add_text(&target, "/v1/jobs?order=asc");
    const char *run =
        invocation->operand_count ? invocation->operands[0] : option_text(invocation, &run_option);
    query_add(&target, "run", run);
    const char *if_empty = run ? arena_format(invocation->arena, "No job belongs to a run \"%s\".", run)
                               : "The job queue is empty.";
    return print_list(invocation, buffer_text(&target), read_limit(invocation),
                      (struct listing){"RUN, FLOW, TASK, DUE (UTC), WHEN", add_job, if_empty});
}

const struct command_spec jobs_command = {
    "jobs", "[RUN]", "List the job queue: sleeps, timeouts and retries that are to come", list_jobs,
    0,      1,       OPTIONS(&run_option, &limit_option, &json_option, CLIENT_OPTIONS)};

static const char *time_ago(struct arena *arena, const char *time, int64_t now_ms) {
    int64_t time_ms;
    if (!time || !timestamp_parse(time, &time_ms, &(struct error){0}))
        return "-";
    return arena_format(arena, "%s ago", duration_format(MAX_OF(now_ms - time_ms, 0)).text);
}

static void add_queue(struct table *table, const json_t *queue, int64_t now_ms) {
    long long depth = value_integer_at(queue, "depth");
    table_add(table, STYLE_PLAIN, value_text_or_empty(queue, "name"));
    table_add(table, depth ? STYLE_WAITING : STYLE_PLAIN, arena_format(table->arena, "%lld", depth));
    table_add(table, STYLE_PLAIN,
              arena_format(table->arena, "%lld", (long long)value_integer_at(queue, "leases")));
    table_add(table, STYLE_PLAIN, time_ago(table->arena, value_text_at(queue, "asked_at"), now_ms));
    table_add(table, STYLE_PLAIN, time_ago(table->arena, value_text_at(queue, "oldest_at"), now_ms));
    table_add(table, STYLE_FAINT, value_text_or_empty(queue, "oldest_run"));
}

static int list_queues(struct invocation *invocation) {
    return print_list(invocation, "/v1/queues?order=asc", read_limit(invocation),
                      (struct listing){"QUEUE, DEPTH, LEASES, A WORKER ASKED, OLDEST CAME, FROM RUN",
                                       add_queue, "No queue has work, and no worker has asked for any."});
}

const struct command_spec queues_command = {
    "queues", "", "List the queues of work, and when a worker last asked", list_queues,
    0,        0,  OPTIONS(&limit_option, &json_option, CLIENT_OPTIONS)};

static const struct option approver_option = {"approver", "NAME", "Only those to this approver"};
static const struct option request_state_option = {
    "state", "STATE", "requested, approved, rejected, completed, not_required, cancelled or all",
    "requested"};

static void add_approval(struct table *table, const json_t *approval, int64_t now_ms) {
    const char *state = value_text_or_empty(approval, "state");
    table_add(table, STYLE_PLAIN, value_text_or_empty(approval, "id"));
    table_add(table, STYLE_PLAIN, value_text_or_empty(approval, "run"));
    table_add(table, STYLE_PLAIN, value_text_or_empty(approval, "approver"));
    table_add(table, text_equal(state, "requested") ? STYLE_WAITING : STYLE_PLAIN,
              text_equal(state, "requested") && value_flag_at(approval, "is_task") ? "to complete" : state);
    table_add(table, STYLE_FAINT,
              text_equal(state, "requested")
                  ? time_left(table->arena, value_text_at(approval, "until"), now_ms)
                  : "");
    table_add(table, STYLE_PLAIN, value_text_or_empty(approval, "title"));
}

static int list_approvals(struct invocation *invocation) {
    struct buffer target = {.arena = invocation->arena};
    const char *state = option_text(invocation, &request_state_option);
    buffer_add_text(&target, "/v1/approvals?order=desc");
    query_add(&target, "run", option_text(invocation, &run_option));
    query_add(&target, "approver", option_text(invocation, &approver_option));
    query_add(&target, "state", keyword_equal(state, "all") ? NULL : state);
    return print_list(invocation, buffer_text(&target), read_limit(invocation),
                      (struct listing){"REQUEST, RUN, APPROVER, STATE, CLOSES, TITLE", add_approval,
                                       "No such requests.", true});
}

const struct command_spec approvals_command = {
    "approvals",
    "",
    "List approval requests and user tasks, by default the open ones",
    list_approvals,
    0,
    0,
    OPTIONS(&run_option, &approver_option, &request_state_option, &limit_option, &json_option,
            CLIENT_OPTIONS)};

static const struct option event_state_option = {"state", "STATE", "ready, processed or error"};

static void add_event(struct table *table, const json_t *event, int64_t now_ms) {
    (void)now_ms;
    const char *message = value_text_or_empty(event, "message");
    table_add(table, STYLE_FAINT, time_for_people(table->arena, value_text_or_empty(event, "at")));
    table_add(table, STYLE_PLAIN, value_text_or_empty(event, "name"));
    table_add(table, *message ? STYLE_BAD : STYLE_PLAIN, value_text_or_empty(event, "state"));
    table_add(table, STYLE_PLAIN, value_text_or_empty(event, "source"));
    table_add(table, STYLE_PLAIN,
              *message ? message
                       : text_trim(table->arena,
                                   arena_format(table->arena, "%s  %s", value_text_or_empty(event, "parm1"),
                                                value_text_or_empty(event, "parm2"))));
}

static int list_events(struct invocation *invocation) {
    struct buffer target = {.arena = invocation->arena};
    buffer_add_text(&target, "/v1/events?order=desc");
    query_add(&target, "name", invocation->operand_count ? invocation->operands[0] : NULL);
    query_add(&target, "state", option_text(invocation, &event_state_option));
    return print_list(
        invocation, buffer_text(&target), read_limit(invocation),
        (struct listing){"TIME (UTC), EVENT, STATE, FROM, DETAILS", add_event, "No platform events.", true});
}

const struct command_spec events_command = {
    "events", "[NAME]", "List platform events, and failures of rules and notifications",          list_events,
    0,        1,        OPTIONS(&event_state_option, &limit_option, &json_option, CLIENT_OPTIONS)};
