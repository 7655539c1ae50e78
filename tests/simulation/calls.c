/* What other programs and approvers ask of the engine. */
#include "simulation.h"

#include "engine/operations.h"

/* Now and then an id of the caller's own, from so few that they repeat. */
static const char *maybe_id(struct simulation *s) {
    return one_in(s, 3) ? TEXT(s, ",\"id\":\"own%d\"", (int)random_below(s, 3)) : "";
}

void start_any(struct simulation *s) {
    int flow = (int)random_below(s, FLOW_COUNT);
    SUBMIT(s, "start", &start_run_operation,
           TEXT(s,
                "{\"flow\":\"f%d\",\"input\":{\"by_hand\":true}%s,\"traceparent\":\"00-%032x-"
                "b7ad6b7169203331-01\"}",
                flow, maybe_id(s), flow + 1));
}

void call_webhook(struct simulation *s) {
    const char *key = one_in(s, 3) ? PICK(s, "k", "l") : unique(s);
    SUBMIT(s, "webhook", &webhook_operation, TEXT(s, "{\"flow\":\"f%d\"}", (int)random_below(s, FLOW_COUNT)),
           key, TEXT(s, "{\"method\":\"POST\",\"query\":{},\"headers\":{\"idempotency-key\":\"%s\"}}", key));
}

static void fire(struct simulation *s, const char *name, const char *key, bool is_broadcast,
                 const char *more) {
    SUBMIT(s, "signal", &fire_signal_operation,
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

/* The ledger takes each payload once. */
void signal_twice(struct simulation *s) {
    const char *name = PICK(s, SIGNAL_NAMES), *payload = unique(s);
    const char *arguments =
        TEXT(s,
             "{\"name\":\"%s\",\"correlation\":\"\",\"payload\":\"%s\",\"broadcast\":false,"
             "\"ttl\":\"1h\",\"request_id\":\"%s\"}",
             name, payload, payload);
    SUBMIT(s, "signal", &fire_signal_operation, arguments);
    SUBMIT(s, "repeat", &fire_signal_operation, arguments);
}

void answer_wait(struct simulation *s, const char *name_and_key) {
    const char *space = strchr(name_and_key, ' ');
    fire(s, arena_copy(&s->arena, name_and_key, (size_t)(space - name_and_key)), space + 1, one_in(s, 2), "");
}

void answer_any_wait(struct simulation *s) {
    const char *wait = some_row(s, "SELECT name, key FROM waits WHERE instr(name, char(10)) = 0"
                                   " ORDER BY number * ? % 1009, number LIMIT 1");
    if (wait)
        answer_wait(s, wait);
}

/* Its data begins with its name. */
static void send(struct simulation *s, const char *id, const char *name, bool is_broadcast) {
    SUBMIT(s, "event", &send_event_operation,
           TEXT(s, "{\"id\":\"%s\",\"name\":\"%s\",\"data\":\"%s %s\",\"broadcast\":%s}", id, name, name,
                unique(s), is_broadcast ? "true" : "false"));
}

void send_event(struct simulation *s, const char *id) {
    send(s, id, "ping", true);
    send(s, id, "pong", true);
}

const char *some_listener(struct simulation *s) {
    const char *id = some_row(s, "SELECT id FROM listeners ORDER BY run * ? % 1009, run LIMIT 1");
    return id && !one_in(s, 4) ? id : some_run(s, "running waiting paused failed");
}

void send_any_event(struct simulation *s) {
    const char *id = some_listener(s);
    for (int64_t count = 1 + random_below(s, 3); id && count > 0; count--) {
        const char *name = PICK(s, EVENT_NAMES);
        send(s, id, name, one_in(s, 2));
    }
}

void take_work(struct simulation *s, const char *queue) {
    SUBMIT(s, "take", &take_work_operation,
           TEXT(s, "{\"queue\":\"%s\",\"max\":9,\"lease\":\"3600000ms\"}", queue));
}

/* With a `lease`, it hands that back first. The output is the lease. */
static void take_more(struct simulation *s, const char *lease) {
    const char *queue = PICK(s, QUEUE_NAMES), *wait = PICK(s, "0s", "1h"), *ms = PICK(s, "2000", "20000");
    const char *done = lease ? TEXT(s, "{\"id\":\"%s\",\"output\":\"%s\"}", lease, lease) : "";
    SUBMIT(s, "take", &take_work_operation,
           TEXT(s, "{\"queue\":\"%s\",\"wait\":\"%s\",\"max\":2,\"lease\":\"%sms\",\"complete\":[%s]}", queue,
                wait, ms, done),
           .lease = lease);
}

void take_any_work(struct simulation *s) {
    take_more(s, NULL);
}

static void give_up(struct simulation *s, const char *lease) {
    bool is_final = one_in(s, 2);
    SUBMIT(s, "give_up", &fail_work_operation,
           TEXT(s, "{\"id\":\"%s\",\"message\":\"simulated%s\",\"code\":\"refused\",\"retry\":%s}", lease,
                is_final ? " for good" : "", is_final ? "false" : "true"),
           .lease = lease);
}

/* A release undoes what the invariants on shielded work and on max_lapses count on, so it spares those. */
static void report(struct simulation *s, const char *lease) {
    bool releases = one_in(s, 2) && ledger_query(s,
                                                 "SELECT 1 FROM leases WHERE id = ? AND queue <> 'r'"
                                                 " AND task NOT IN (SELECT rtrim(task, '_') FROM planned)",
                                                 lease);
    SUBMIT(s, "report", &report_work_operation,
           TEXT(s, "{\"%s\":[\"%s\"]}", releases ? "release" : "renew", lease));
}

void use_lease(struct simulation *s, const char *lease) {
    if (one_in(s, 4))
        take_more(s, lease);
    else if (one_in(s, 4))
        give_up(s, lease);
    else if (one_in(s, 3))
        call_for(s, "heartbeat", &renew_lease_operation, lease);
    else if (one_in(s, 3))
        report(s, lease);
    else
        SUBMIT(s, "complete", &complete_work_operation,
               TEXT(s, "{\"id\":\"%s\",\"output\":\"%s\"}", lease, lease), .lease = lease);
}

void use_any_lease(struct simulation *s) {
    const char *lease =
        some_row(s, "SELECT id FROM (SELECT rowid AS n, id FROM leases ORDER BY 1 DESC LIMIT 3)"
                    " ORDER BY n * ? % 1009, n");
    if (lease)
        use_lease(s, lease);
    else
        take_any_work(s);
}

static void use_link(struct simulation *s, const char *id, const char *form) {
    const char *link = ledger_query(
        s, "SELECT parm2 FROM logged WHERE instr(parm2, '/approve/' || ? || '/') ORDER BY number DESC", id);
    if (!link)
        violation(s, "the request %s has no link", id);
    bool is_wrong = one_in(s, 8);
    const char *signature = is_wrong ? "0123456789abcdef0123456789abcdef" : strrchr(link, '/') + 1;
    const char *arguments = TEXT(s, "{\"id\":\"%s\",\"signature\":\"%s\"}", id, signature);
    if (one_in(s, 2))
        SUBMIT(s, is_wrong ? "wrong_link" : "page", &show_approval_page_operation, arguments, form, "{}");
    SUBMIT(s, is_wrong ? "wrong_link" : "decide", &submit_approval_page_operation, arguments, form, "{}");
}

/* The ledger has the decision as a form, whichever way it goes. */
void decide(struct simulation *s, const char *id) {
    const char *decision = PICK(s, "approved", "approved", "rejected"), *comment = unique(s);
    const char *form = TEXT(s, "decision=%s&comment=%s", decision, comment);
    if (one_in(s, 3))
        use_link(s, id, form);
    else
        SUBMIT(s, "decide", &decide_approval_operation,
               TEXT(s, "{\"id\":\"%s\",\"decision\":\"%s\",\"comment\":\"%s\"}", id, decision, comment),
               form);
}

static void look_at_request(struct simulation *s, const char *id) {
    const char *file =
        ledger_query(s, "SELECT terms ->> '$.files[0].id' FROM approvals WHERE number = substr(?, 3)", id);
    call_for(s, "fetch", &get_approval_operation, id);
    if (file)
        SUBMIT(s, "fetch", &download_approval_file_operation,
               TEXT(s, "{\"id\":\"%s\",\"file\":\"%s\"}", id, file));
}

void name_any_deputy(struct simulation *s) {
    SUBMIT(s, "person", &patch_person_operation,
           TEXT(s, "{\"name\":\"bob@example.org\",%s}",
                PICK(s, "\"deputy\":null", "\"deputy\":\"dee@example.org\",\"until\":\"9999-01-01\"")));
    SUBMIT(s, "fetch", &get_person_operation, "{\"name\":\"ann\"}");
}

void decide_any(struct simulation *s) {
    for (int64_t count = 1 + random_below(s, 2); count > 0; count--) {
        const char *id = some_row(
            s,
            "SELECT 'r-' || number FROM approvals ORDER BY status <> 1, number * ? % 1009, number LIMIT 1");
        if (id && one_in(s, 3))
            look_at_request(s, id);
        if (id && one_in(s, 3))
            SUBMIT(
                s, "reassign", &reassign_approval_operation,
                TEXT(s, "{\"id\":\"%s\",\"approver\":\"%s\"}", id, PICK(s, "ann", "cy", "Eve@example.org")));
        else if (id)
            decide(s, id);
    }
}

void write_any_record(struct simulation *s) {
    const char *which = TEXT(s, "{\"table\":\"t\",\"id\":\"%s\"}", PICK(s, RECORD_IDS));
    const char *more = PICK(s, "", "", "", ",\"gate\":true", ",\"is_void\":true");
    const char *fields = TEXT(s, "{\"n\":\"%s\"%s}", unique(s), more);
    if (one_in(s, 4))
        SUBMIT(s, "delete", &delete_record_operation, which);
    else
        SUBMIT(s, "write", one_in(s, 2) ? &put_record_operation : &patch_record_operation, which, fields);
    if (one_in(s, 4))
        SUBMIT(s, "fetch", &get_record_operation, which);
}
