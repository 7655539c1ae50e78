/* What callers, the clock and bad luck do to the engine. */
#include "simulation.h"

#include "base/timestamp.h"
#include "base/value.h"
#include "engine/operations.h"

#include <stdlib.h>

#define TEXT(s, ...) arena_format(&(s)->arena, __VA_ARGS__)

struct sender {
    struct simulation *s;
    const char *number;
};

static void on_answer(struct call *call) {
    struct sender *sender = call->owner;
    struct simulation *s = sender->s;
    const char *reply = buffer_text(&call->reply);
    narrate(s, "call %s is answered %d %.200s", sender->number, call->status, reply);
    if (!ledger_query(
            s,
            "UPDATE calls SET status = ?, reply = ?, step = (SELECT step + 1 FROM now) WHERE number = ? "
            "AND status IS NULL RETURNING 1",
            number_text(s, call->status), reply, sender->number))
        violation(s, "call %s is answered twice", sender->number);
    call_free(call);
}

/* `kind` is how the ledger's table of calls knows it. */
static void submit(struct simulation *s, const char *kind, const struct operation *operation,
                   const char *body) {
    struct call *call = allocated(call_new());
    struct sender *sender = ARENA_NEW(&s->arena, struct sender);
    const char *arguments = operation->takes_document ? "{}" : body;
    *sender = (struct sender){
        s, ledger_query(s, "INSERT INTO calls (kind, arguments) VALUES (?, ?) RETURNING number", kind,
                        arguments)};
    narrate(s, "call %s: %s %s", sender->number, kind, body);
    if (!call_prepare(call, operation, value_try_parse(&call->arena, arguments, strlen(arguments))))
        violation(s, "%s %s: %s", kind, body, buffer_text(&call->reply));
    call->document = body;
    call->document_length = strlen(body);
    call->answered = on_answer;
    call->owner = sender;
    engine_submit(s->engine, call);
}

static void deploy(struct simulation *s) {
    submit(s, "deploy", &deploy_operation, random_flow(s, random_below(s, FLOW_COUNT)));
}

void deploy_flows(struct simulation *s) {
    for (int64_t i = 0; i < FLOW_COUNT; i++)
        submit(s, "deploy", &deploy_operation, random_flow(s, i));
}

/* Now and then an id of the caller's own, from so few that they repeat. */
static const char *maybe_id(struct simulation *s) {
    return one_in(s, 3) ? TEXT(s, ",\"id\":\"own%d\"", (int)random_below(s, 5)) : "";
}

static void start(struct simulation *s) {
    int flow = (int)random_below(s, FLOW_COUNT);
    submit(s, "start", &start_run_operation,
           TEXT(s, "{\"flow\":\"f%d\",\"input\":" FLOW_INPUT "%s}", flow, maybe_id(s)));
}

static void fire(struct simulation *s, const char *name, const char *key, bool is_broadcast,
                 const char *more) {
    submit(s, "signal", &fire_signal_operation,
           TEXT(s, "{\"name\":\"%s\",\"correlation\":\"%s\",\"payload\":\"p%lld\",\"broadcast\":%s%s}", name,
                key, (long long)++s->last_number, is_broadcast ? "true" : "false", more));
}

static void signal_any(struct simulation *s) {
    const char *name = PICK(s, SIGNAL_NAMES);
    const char *key = PICK(s, SIGNAL_KEYS, "");
    const char *ttl = PICK(s, "5s", "1h");
    bool is_broadcast = one_in(s, 5);
    fire(s, name, key, is_broadcast, TEXT(s, ",\"ttl\":\"%s\"%s", ttl, maybe_id(s)));
}

static void call_for_run(struct simulation *s, const char *kind, const struct operation *operation,
                         const char *id) {
    if (id)
        submit(s, kind, operation, TEXT(s, "{\"id\":\"%s\"}", id));
}

/* Mostly one with one of these statuses, and sometimes any. NULL if there is none. */
static const char *some_run(struct simulation *s, const char *statuses) {
    const char *filter = one_in(s, 6) ? "" : statuses;
    return ledger_query(
        s, "SELECT id FROM run_states WHERE ?1 = '' OR instr(?1, state) ORDER BY number * ?2 % 1009, number",
        filter, number_text(s, random_below(s, 1009)));
}

static void cancel(struct simulation *s) {
    call_for_run(s, "cancel", &cancel_run_operation, some_run(s, "running waiting paused failed"));
}

static void pause_run(struct simulation *s) {
    call_for_run(s, "pause", &pause_run_operation, some_run(s, "running waiting"));
}

static void resume(struct simulation *s) {
    call_for_run(s, "resume", &resume_run_operation, some_run(s, "paused"));
}

static void retry(struct simulation *s) {
    call_for_run(s, "retry", &retry_run_operation, some_run(s, "failed"));
}

static void look(struct simulation *s) {
    call_for_run(s, "get", &get_run_operation, some_run(s, "running waiting paused failed"));
    if (one_in(s, 2))
        call_for_run(s, "history", &list_history_operation, some_run(s, ""));
}

static void set_clock(struct simulation *s, int64_t now_ms) {
    s->now_ms = MAX_OF(s->now_ms, now_ms);
    engine_set_clock(s->engine, s->now_ms);
    narrate(s, "the clock has moved");
}

static void pass_time(struct simulation *s) {
    set_clock(s, s->now_ms + (one_in(s, 10) ? 2 * MINUTE_MS : random_below(s, 4) * SECOND_MS));
}

static void go_to_deadline(struct simulation *s, int64_t offset_ms) {
    const char *due = ledger_query(s, "SELECT due FROM timers ORDER BY due LIMIT 1");
    if (due)
        set_clock(s, strtoll(due, NULL, 10) + offset_ms);
}

static void near_deadline(struct simulation *s) {
    go_to_deadline(s, random_below(s, 3) - 1);
}

static void break_or_mend_tasks(struct simulation *s) {
    s->is_broken = !one_in(s, 3);
    narrate(s, "flaky tasks %s", s->is_broken ? "fail" : "work");
}

static void break_store(struct simulation *s) {
    static const enum error_kind kinds[] = {ERROR_STORE, ERROR_STORE, ERROR_STORE, ERROR_CONFLICT,
                                            ERROR_MEMORY};
    struct faults *faults = &s->faults;
    faults->spares_operations = one_in(s, 2);
    faults->countdown = 1 + random_below(s, faults->spares_operations ? 3 : 30);
    faults->length = one_in(s, 4) ? 1 + random_below(s, 6) : 1;
    faults->kind = kinds[random_below(s, COUNT_OF(kinds))];
    faults->commits_anyway = !one_in(s, 3);
    narrate(s, "the store will fail with error %d in %lld", faults->kind, (long long)faults->countdown);
}

/* In a crash, the store is out of reach for whatever the engine would do as it stops. */
static void restart(struct simulation *s) {
    if (!one_in(s, 4))
        s->faults = (struct faults){1, INT64_MAX, ERROR_STORE, .false_alarms = s->faults.false_alarms};
    engine_close(s->engine);
    s->is_passive = one_in(s, 8);
    open_engine(s);
}

static const struct {
    void (*act)(struct simulation *s);
    int weight;
} actions[] = {
    {deploy, 2},
    {start, 12},
    {signal_any, 24},
    {cancel, 4},
    {pause_run, 5},
    {resume, 5},
    {retry, 6},
    {look, 4},
    {pass_time, 10},
    {near_deadline, 8},
    {break_or_mend_tasks, 4},
    {break_store, 8},
    {restart, 3},
};

void act_at_random(struct simulation *s) {
    int64_t total = 0;
    size_t i = 0;
    for (size_t each = 0; each < COUNT_OF(actions); each++)
        total += biased(s, each, actions[each].weight);
    for (int64_t draw = random_below(s, total); (draw -= biased(s, i, actions[i].weight)) >= 0;)
        i++;
    actions[i].act(s);
}

static void resume_one(struct simulation *s, const char *id) {
    call_for_run(s, "resume", &resume_run_operation, id);
}

static void retry_one(struct simulation *s, const char *id) {
    call_for_run(s, "retry", &retry_run_operation, id);
}

static void answer_wait(struct simulation *s, const char *name_and_key) {
    const char *space = strchr(name_and_key, ' ');
    fire(s, arena_copy(&s->arena, name_and_key, (size_t)(space - name_and_key)), space + 1, one_in(s, 2), "");
}

static void reach_timer(struct simulation *s, const char *unused) {
    (void)unused;
    go_to_deadline(s, 0);
}

/* Each is applied to the first row of its query. None may cancel, which would hide a run that is stuck. */
static const struct {
    const char *query;
    void (*apply)(struct simulation *s, const char *row);
} remedies[] = {
    {"SELECT id FROM run_states WHERE state = 'paused'", resume_one},
    {"SELECT id FROM run_states WHERE state = 'failed'", retry_one},
    {"SELECT name, key FROM waits ORDER BY number", answer_wait},
    {"SELECT 1 FROM timers", reach_timer},
};

void apply_remedies(struct simulation *s) {
    for (size_t i = 0; i < COUNT_OF(remedies); i++) {
        const char *row = ledger_query(s, remedies[i].query);
        if (row)
            remedies[i].apply(s, row);
    }
}
