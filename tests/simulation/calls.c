/* What callers ask of the engine. The ledger's table `calls` has each, with its answer. */
#include "simulation.h"

#include "base/value.h"
#include "engine/operations.h"

struct sender {
    struct simulation *s;
    const char *number;
};

static void on_answer(struct call *call) {
    struct sender *sender = call->owner;
    struct simulation *s = sender->s;
    const char *reply = buffer_text(&call->reply);
    narrate(s, "call %s is answered %d %.200s", sender->number, call->status, reply);
    if (!ledger_query(s,
                      "UPDATE calls SET status = ?, reply = nullif(?, ''), step = (SELECT step + 1 FROM now) "
                      "WHERE number = ? "
                      "AND status IS NULL RETURNING 1",
                      number_text(s, call->status), reply, sender->number))
        violation(s, "call %s is answered twice", sender->number);
    call_free(call);
}

/* `kind` is how the ledger knows it. */
static struct call *prepare(struct simulation *s, const char *kind, const struct operation *operation,
                            const char *arguments, const char *document) {
    struct call *call = allocated(call_new());
    struct sender *sender = ARENA_NEW(&s->arena, struct sender);
    *sender = (struct sender){
        s, ledger_query(s,
                        "INSERT INTO calls (kind, arguments, document, sent) SELECT ?, ?, ?, step FROM now"
                        " RETURNING number",
                        kind, arguments, document)};
    narrate(s, "call %s: %s %s %s", sender->number, kind, arguments, document);
    if (!call_prepare(call, operation, value_try_parse(&call->arena, arguments, strlen(arguments))))
        violation(s, "%s %s: %s", kind, arguments, buffer_text(&call->reply));
    call->document = document;
    call->document_length = strlen(document);
    call->answered = on_answer;
    call->owner = sender;
    return call;
}

static void submit(struct simulation *s, const char *kind, const struct operation *operation,
                   const char *arguments) {
    engine_submit(s->engine, prepare(s, kind, operation, arguments, ""));
}

static void deploy(struct simulation *s, const char *document) {
    engine_submit(s->engine, prepare(s, "deploy", &deploy_operation, "{}", document));
}

void deploy_any(struct simulation *s) {
    deploy(s, random_flow(s, random_below(s, FLOW_COUNT)));
}

void deploy_shared(struct simulation *s) {
    deploy(s, shared_definitions);
}

void deploy_flows(struct simulation *s) {
    for (int64_t i = 0; i < FLOW_COUNT; i++)
        deploy(s, random_flow(s, i));
}

void remove_triggers(struct simulation *s) {
    for (int i = 0; i < FLOW_COUNT; i++)
        deploy(s, TEXT(s, "<flow name='f%d'><end/></flow>", i));
}

/* Now and then an id of the caller's own, from so few that they repeat. */
static const char *maybe_id(struct simulation *s) {
    return one_in(s, 3) ? TEXT(s, ",\"id\":\"own%d\"", (int)random_below(s, 5)) : "";
}

void start_any(struct simulation *s) {
    int flow = (int)random_below(s, FLOW_COUNT);
    submit(s, "start", &start_run_operation,
           TEXT(s, "{\"flow\":\"f%d\",\"input\":{\"by_hand\":true}%s}", flow, maybe_id(s)));
}

void call_webhook(struct simulation *s) {
    const char *key = one_in(s, 3) ? PICK(s, "k", "l") : unique(s);
    const char *request =
        TEXT(s, "{\"method\":\"POST\",\"query\":{},\"headers\":{\"idempotency-key\":\"%s\"}}", key);
    struct call *call = prepare(s, "webhook", &webhook_operation,
                                TEXT(s, "{\"flow\":\"f%d\"}", (int)random_below(s, FLOW_COUNT)), key);
    call->request = value_try_parse(&call->arena, request, strlen(request));
    engine_submit(s->engine, call);
}

static void fire(struct simulation *s, const char *name, const char *key, bool is_broadcast,
                 const char *more) {
    submit(s, "signal", &fire_signal_operation,
           TEXT(s, "{\"name\":\"%s\",\"correlation\":\"%s\",\"payload\":\"%s\",\"broadcast\":%s%s}", name,
                key, unique(s), is_broadcast ? "true" : "false", more));
}

void signal_any(struct simulation *s) {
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

void cancel_any(struct simulation *s) {
    call_for_run(s, "cancel", &cancel_run_operation, some_run(s, "running waiting paused failed"));
}

void pause_any(struct simulation *s) {
    call_for_run(s, "pause", &pause_run_operation, some_run(s, "running waiting"));
}

void resume_any(struct simulation *s) {
    call_for_run(s, "resume", &resume_run_operation, some_run(s, "paused"));
}

void retry_any(struct simulation *s) {
    call_for_run(s, "retry", &retry_run_operation, some_run(s, "failed"));
}

void look_at_any(struct simulation *s) {
    call_for_run(s, "get", &get_run_operation, some_run(s, "running waiting paused failed"));
    if (one_in(s, 2))
        call_for_run(s, "history", &list_history_operation, some_run(s, ""));
    if (one_in(s, 2))
        call_for_run(s, "commands", &list_commands_operation, some_run(s, "running paused failed"));
}

void resume_run(struct simulation *s, const char *id) {
    call_for_run(s, "resume", &resume_run_operation, id);
}

void retry_run(struct simulation *s, const char *id) {
    call_for_run(s, "retry", &retry_run_operation, id);
}

void answer_wait(struct simulation *s, const char *name_and_key) {
    const char *space = strchr(name_and_key, ' ');
    fire(s, arena_copy(&s->arena, name_and_key, (size_t)(space - name_and_key)), space + 1, one_in(s, 2), "");
}

/* The first row of a query that orders by a hash of its parameter. */
static const char *some_row(struct simulation *s, const char *query) {
    return ledger_query(s, query, number_text(s, random_below(s, 1009)));
}

/* Its data begins with its name. */
static void send(struct simulation *s, const char *id, bool is_broadcast) {
    const char *name = PICK(s, EVENT_NAMES);
    submit(s, "event", &send_event_operation,
           TEXT(s, "{\"id\":\"%s\",\"name\":\"%s\",\"data\":\"%s %s\",\"broadcast\":%s}", id, name, name,
                unique(s), is_broadcast ? "true" : "false"));
}

void send_event(struct simulation *s, const char *id) {
    send(s, id, true);
}

static const char *some_listener(struct simulation *s) {
    const char *id = some_row(s, "SELECT id FROM listeners ORDER BY run * ? % 1009, run");
    return id && !one_in(s, 4) ? id : some_run(s, "running waiting paused failed");
}

void send_any_event(struct simulation *s) {
    const char *id = some_listener(s);
    for (int64_t count = 1 + random_below(s, 3); id && count > 0; count--)
        send(s, id, one_in(s, 2));
}

static void patch(struct simulation *s, const char *id, const char *document) {
    if (id)
        engine_submit(s->engine, prepare(s, "patch", &patch_variables_operation,
                                         TEXT(s, "{\"id\":\"%s\"}", id), document));
}

void open_gate(struct simulation *s, const char *id) {
    patch(s, id, "{\"gate\":true}");
}

void patch_any(struct simulation *s) {
    const char *id = some_listener(s);
    patch(s, id, PICK(s, "{\"gate\":true}", "{\"gate\":null,\"u\":null}", "{\"v\":{\"a\":1}}"));
}

void take_work(struct simulation *s, const char *queue) {
    submit(s, "take", &take_work_operation,
           TEXT(s, "{\"queue\":\"%s\",\"max\":9,\"lease\":\"3600000ms\"}", queue));
}

void take_any_work(struct simulation *s) {
    const char *queue = PICK(s, QUEUE_NAMES), *wait = PICK(s, "0s", "1h");
    submit(s, "take", &take_work_operation,
           TEXT(s, "{\"queue\":\"%s\",\"wait\":\"%s\",\"max\":2,\"lease\":\"%sms\"}", queue, wait,
                PICK(s, "2000", "20000")));
}

/* The output is the lease. */
void complete_work(struct simulation *s, const char *lease) {
    submit(s, "complete", &complete_work_operation,
           TEXT(s, "{\"id\":\"%s\",\"output\":\"%s\"}", lease, lease));
}

void use_any_lease(struct simulation *s) {
    const char *lease =
        some_row(s, "SELECT id FROM (SELECT rowid AS n, id FROM leases ORDER BY 1 DESC LIMIT 3)"
                    " ORDER BY n * ? % 1009, n");
    if (lease && one_in(s, 4))
        submit(s, "fail", &fail_work_operation, TEXT(s, "{\"id\":\"%s\",\"message\":\"simulated\"}", lease));
    else if (lease && one_in(s, 4))
        call_for_run(s, "heartbeat", &renew_lease_operation, lease);
    else if (lease)
        complete_work(s, lease);
}

void decide(struct simulation *s, const char *id) {
    const char *decision = PICK(s, "approved", "approved", "rejected");
    submit(s, "decide", &decide_approval_operation,
           TEXT(s, "{\"id\":\"%s\",\"decision\":\"%s\",\"comment\":\"%s\"}", id, decision, unique(s)));
}

void decide_any(struct simulation *s) {
    for (int64_t count = 1 + random_below(s, 2); count > 0; count--) {
        const char *id = some_row(
            s, "SELECT 'r-' || number FROM approvals ORDER BY status <> 1, number * ? % 1009, number");
        if (id)
            decide(s, id);
    }
}

void write_any_record(struct simulation *s) {
    const char *which = TEXT(s, "{\"table\":\"t\",\"id\":\"%s\"}", PICK(s, RECORD_IDS));
    const char *more = PICK(s, "", "", "", ",\"gate\":true", ",\"is_void\":true");
    const char *fields = TEXT(s, "{\"n\":\"%s\"%s}", unique(s), more);
    if (one_in(s, 4))
        submit(s, "delete", &delete_record_operation, which);
    else
        engine_submit(s->engine,
                      prepare(s, "write", one_in(s, 2) ? &put_record_operation : &patch_record_operation,
                              which, fields));
}
