/* What operators and administrators ask of the engine. */
#include "simulation.h"

#include "base/text.h"
#include "base/timestamp.h"
#include "engine/operations.h"
#include "server/routes.h"

#define UNFINISHED "running waiting paused failed"

static bool is_process(const char *source) {
    return text_starts_with(source, "<process");
}

static void deploy(struct simulation *s, const char *definitions, bool is_trial) {
    SUBMIT(s, is_trial ? "list" : "deploy", &deploy_operation, is_trial ? "{\"dry_run\":true}" : "{}",
           TEXT(s, "%s%s</definitions>", is_process(definitions) ? process_heading : "<definitions>",
                definitions));
}

/* A third of the seeds have processes. */
static const char *random_source(struct simulation *s, int64_t index) {
    return s->seed % 3 == 0 && !one_in(s, 4) ? random_process(s, index) : random_flow(s, index);
}

void deploy_all(struct simulation *s) {
    struct buffer all = {.arena = &s->arena};
    buffer_add_text(&all, shared_definitions);
    for (int64_t i = 0; i < FLOW_COUNT; i++)
        if (!is_process(s->flows[i].source = random_source(s, i)))
            buffer_add_text(&all, s->flows[i].source);
    deploy(s, buffer_text(&all), false);
    for (int64_t i = 0; i < FLOW_COUNT; i++)
        if (is_process(s->flows[i].source))
            deploy(s, s->flows[i].source, false);
}

static void deploy_edition(struct simulation *s, struct edition *edition) {
    edition->number++;
    deploy(s, edition_source(s, edition), false);
}

void deploy_any(struct simulation *s) {
    int64_t index = random_below(s, FLOW_COUNT);
    if (one_in(s, 8)) {
        deploy(s, random_source(s, index), true);
    } else if (one_in(s, 2)) {
        deploy_edition(s, &s->flows[index]);
    } else {
        s->is_redrawn[index] = true;
        deploy(s, (s->flows[index] = (struct edition){random_source(s, index)}).source, false);
    }
}

void remove_any_flow(struct simulation *s) {
    SUBMIT(s, "remove", &remove_flow_operation,
           TEXT(s, "{\"name\":\"f%d\"}", (int)random_below(s, FLOW_COUNT)));
}

void remove_triggers(struct simulation *s) {
    struct buffer all = {.arena = &s->arena};
    for (int i = 0; i < FLOW_COUNT; i++)
        buffer_format(&all, "<flow name='f%d'><end/></flow>", i);
    deploy(s, buffer_text(&all), false);
}

void cancel_any(struct simulation *s) {
    call_for(s, "cancel", &cancel_run_operation, some_run(s, UNFINISHED));
}

void cancel_with_undos(struct simulation *s) {
    call_for(
        s, "cancel", &cancel_run_operation,
        some_row(s, "SELECT id FROM seen WHERE body -> 'x' NOT NULL ORDER BY number * ? % 1009, number"));
}

/* A worker often gets there first. */
void cancel_at_shield(struct simulation *s) {
    const char *queue =
        ledger_query(s, "SELECT queue FROM work CROSS JOIN planned USING (task) WHERE due <= now()");
    if (queue && !one_in(s, 4))
        take_work(s, queue);
    call_for(
        s, "cancel", &cancel_run_operation,
        some_row(s, "SELECT id FROM holdings CROSS JOIN planned USING (task) CROSS JOIN seen ON number = run"
                    " ORDER BY what <> 'work', run * ? % 1009, run"));
}

void force_run(struct simulation *s, const char *id) {
    if (id)
        SUBMIT(s, "cancel", &cancel_run_operation, TEXT(s, "{\"id\":\"%s\",\"force\":true}", id));
}

void force_any(struct simulation *s) {
    const char *id = some_row(s, "SELECT id FROM seen WHERE flags & 1 ORDER BY number * ? % 1009, number");
    force_run(s, id ? id : some_run(s, UNFINISHED));
}

void pause_run(struct simulation *s, const char *id) {
    call_for(s, "pause", &pause_run_operation, id);
}

void pause_any(struct simulation *s) {
    pause_run(s, some_run(s, "running waiting"));
}

void resume_run(struct simulation *s, const char *id) {
    call_for(s, "resume", &resume_run_operation, id);
}

void resume_any(struct simulation *s) {
    resume_run(s, some_run(s, "paused"));
}

void retry_run(struct simulation *s, const char *id) {
    call_for(s, "retry", &retry_run_operation, id);
}

void retry_any(struct simulation *s) {
    retry_run(s, some_run(s, "failed"));
}

void erase_any(struct simulation *s) {
    call_for(s, "erase", &erase_run_operation, some_run(s, "completed cancelled"));
}

static void patch(struct simulation *s, const char *id, const char *document) {
    if (id)
        SUBMIT(s, "patch", &patch_variables_operation, TEXT(s, "{\"id\":\"%s\"}", id), document);
}

void open_gate(struct simulation *s, const char *id) {
    patch(s, id, "{\"gate\":true}");
}

void patch_any(struct simulation *s) {
    const char *id = some_listener(s);
    patch(s, id, PICK(s, "{\"gate\":true}", "{\"gate\":null,\"u\":null}", "{\"v\":{\"a\":1}}"));
}

/* The arguments that name an open step, as the member ?2. One that owes a webhook its answer is left alone,
 * as it could never park without its respond task. */
static const char *some_step(struct simulation *s, const char *member) {
    return ledger_query(
        s,
        "SELECT json_patch('{}', json_object('id', id, ?2, written, 'pass', nullif(substr(place, "
        "length(task) + 1), '')))"
        " FROM open_tasks o CROSS JOIN seen ON number = run WHERE NOT flags & 8 AND ended_at IS NULL"
        " ORDER BY ?1 % 2 AND place = task,"
        " (run + o.step + length(place)) * ?1 % 1009, run, place LIMIT 1",
        number_text(s, random_below(s, 1009)), member);
}

/* The ledger has the time as the call's document. */
void wake_any(struct simulation *s) {
    const char *timer =
        some_row(s, "SELECT id, task FROM timers CROSS JOIN seen ON number = run WHERE task NOT NULL"
                    " ORDER BY (run + timers.activation) * ? % 1009, run, timers.activation LIMIT 1");
    const char *step =
        some_row(s, "SELECT json_object('id', id, 'task', written, 'pass', substr(place, length(task) + 1))"
                    " FROM open_tasks CROSS JOIN seen ON number = run WHERE place <> task AND asked ->> 'ms'"
                    " ORDER BY (run + length(place)) * ? % 1009, run, place");
    if (step && !one_in(s, 3)) {
        SUBMIT(s, "wake", &wake_run_operation, step);
        return;
    }
    if (!timer || one_in(s, 6)) {
        call_for(s, "wake", &wake_run_operation, some_run(s, UNFINISHED));
        return;
    }
    const char *task = strchr(timer, ' ') + 1;
    int64_t at_ms = s->now_ms + (random_below(s, 6) - 1) * 3 * SECOND_MS;
    SUBMIT(s, "wake", &wake_run_operation,
           TEXT(s, "{\"id\":\"%.*s\",\"task\":\"%s\",\"at\":\"%s\"}", (int)(task - timer - 1), timer, task,
                timestamp_format(at_ms).text),
           number_text(s, at_ms));
}

void skip_any(struct simulation *s) {
    const char *failed = some_row(
        s, "SELECT id FROM seen WHERE status = 5 AND NOT flags & 8 ORDER BY number * ? % 1009, number");
    const char *step = some_step(s, "task");
    if (failed && !one_in(s, 3))
        call_for(s, "skip", &skip_step_operation, failed);
    else if (step)
        SUBMIT(s, "skip", &skip_step_operation, step);
}

/* To a step that is under way, one that has been, or any. */
void jump_any(struct simulation *s) {
    const char *id = some_row(s, "SELECT id FROM seen WHERE ended_at IS NULL AND NOT flags & 8"
                                 " ORDER BY number * ? % 1009, number");
    const char *step = some_step(s, "to");
    if (step && one_in(s, 4))
        SUBMIT(s, "jump", &jump_run_operation, step);
    if (!id)
        return;
    const char *flow = ledger_query(s, "SELECT flow FROM seen WHERE id = ? ORDER BY number DESC", id);
    const char *to = *flow == 'f' && one_in(s, 2)
                         ? edition_some_id(s, &s->flows[flow[1] - '0'])
                         : ledger_query(s,
                                        "SELECT e.id FROM seen r CROSS JOIN entries e ON run = r.number "
                                        "WHERE r.id = ? AND e.id NOT NULL"
                                        " ORDER BY e.number * ? % 1009, e.number",
                                        id, number_text(s, random_below(s, 1009)));
    if (to)
        SUBMIT(s, "jump", &jump_run_operation, TEXT(s, "{\"id\":\"%s\",\"to\":\"%s\"}", id, to));
}

void patch_any_pass(struct simulation *s) {
    const char *step = some_step(s, "task");
    if (!step)
        return;
    SUBMIT(s, "mend", &get_variables_operation, step);
    SUBMIT(s, "mend", &patch_variables_operation, step,
           PICK(s, "{\"u\":\"mended\"}", "{\"u\":null}", "{\"list\":[3,4]}", "{\"list\":[3]}"));
}

/* The ledger has the release that the run must have reached as the call's document, unless it is a trial. */
void migrate_any(struct simulation *s) {
    const char *id = some_run(s, UNFINISHED);
    if (!id)
        return;
    const char *flow = ledger_query(s, "SELECT flow FROM seen WHERE id = ? ORDER BY number DESC", id);
    if (*flow == 'f' && !one_in(s, 3))
        deploy_edition(s, &s->flows[flow[1] - '0']);
    bool is_trial = one_in(s, 8);
    bool forgets_map = one_in(s, 5);
    SUBMIT(s, "migrate", &migrate_run_operation,
           TEXT(s, "{\"id\":\"%s\",\"dry_run\":%s,\"map\":%s}", id, is_trial ? "true" : "false",
                forgets_map ? "{}" : edition_renames(s)),
           is_trial ? NULL : ledger_query(s, "SELECT max(number) FROM releases"));
}

void look_at_any(struct simulation *s) {
    static const struct operation *const operations[] = {&list_history_operation, &list_commands_operation,
                                                         &explain_run_operation, &get_run_flow_operation,
                                                         &get_variables_operation};
    const char *id = some_run(s, UNFINISHED);
    if (id)
        SUBMIT(s, "get", &get_run_operation,
               TEXT(s, "{\"id\":\"%s\",\"wait\":\"%s\"}", id, PICK(s, "0s", "1h")));
    id = some_run(s, UNFINISHED);
    call_for(s, "list", operations[random_below(s, COUNT_OF(operations))], id);
}

void list_any(struct simulation *s) {
    static const struct {
        const struct operation *operation;
        const char *kind, *arguments;
    } reads[] = {
        {&list_runs_operation, "list", "{}"},
        {&list_signals_operation, "list", "{}"},
        {&list_jobs_operation, "list", "{}"},
        {&list_approvals_operation, "list", "{}"},
        {&list_events_operation, "list", "{}"},
        {&list_audit_operation, "list", "{}"},
        {&export_audit_operation, "list", "{}"},
        {&list_tables_operation, "list", "{}"},
        {&list_records_operation, "list", "{\"table\":\"t\"}"},
        {&list_flows_operation, "list", "{}"},
        {&list_activities_operation, "list", "{}"},
        {&list_triggers_operation, "list", "{}"},
        {&list_steps_operation, "list", "{}"},
        {&list_tokens_operation, "list", "{}"},
        {&describe_caller_operation, "list", "{}"},
        {&run_stats_operation, "list", "{}"},
        {&list_queues_operation, "list", "{}"},
        {&flow_stats_operation, "fetch", "{\"name\":\"f0\"}"},
        {&metrics_operation, "list", "{}"},
        {&health_operation, "list", "{}"},
        {&openapi_operation, "list", "{}"},
        {&get_flow_operation, "fetch", "{\"name\":\"f0\"}"},
    };
    for (size_t i = 0; i < COUNT_OF(reads); i++)
        if (one_in(s, 4))
            SUBMIT(s, reads[i].kind, reads[i].operation, reads[i].arguments);
}

static const char *json_or_null(struct simulation *s, const char *text) {
    return text ? TEXT(s, "\"%s\"", text) : "null";
}

/* The ledger has its hash as the call's document. */
void create_token(struct simulation *s) {
    const char *secret = TEXT(s, TOKEN_PREFIX "%048lld", (long long)++s->last_number);
    const char *hash = token_hash(&s->arena, secret);
    enum role role = one_in(s, 2) ? ROLE_WORKER : (enum role)random_below(s, ROLE_NONE);
    const char *flows = one_in(s, 2) ? TEXT(s, "f%d*", (int)random_below(s, FLOW_COUNT)) : NULL;
    const char *waiting =
        some_row(s, "SELECT flow || '*' FROM waits ORDER BY number * ? % 1009, number LIMIT 1");
    bool signals = waiting && one_in(s, 2);
    if (signals) {
        flows = one_in(s, 2) ? waiting : "none*";
        role = ROLE_OPERATOR;
    }
    const char *queues = role == ROLE_WORKER && one_in(s, 3) ? PICK(s, QUEUE_NAMES) : NULL;
    const char *ttl = PICK(s, "", "", "2s", "3m");
    SUBMIT(
        s, "token", &create_token_operation,
        TEXT(s,
             "{\"name\":\"ann\",\"role\":\"%s\",\"token\":\"%s\",\"ttl\":\"%s\",\"flows\":%s,\"queues\":%s}",
             role_choices[role].name, secret, ttl, json_or_null(s, flows), json_or_null(s, queues)),
        hash);
    s->token_hash = hash;
    s->token_role = role;
    s->token_flows = flows;
    s->token_queues = queues;
    if (signals) {
        stage.step(s);
        answer_any_wait(s);
    }
}

void revoke_any_token(struct simulation *s) {
    call_for(s, "revoke", &revoke_token_operation,
             ledger_query(s, "SELECT 'r-' || number FROM issued ORDER BY number DESC LIMIT 1"));
}

void advance_clock(struct simulation *s) {
    SUBMIT(s, "clock", &advance_clock_operation, TEXT(s, "{\"advance\":\"%s\"}", PICK(s, "0s", "2s", "12s")));
}
