/* Carries calls to the engine. The ledger's table `calls` has each, with its answer. */
#include "simulation.h"

#include "base/text.h"
#include "base/value.h"
#include "engine/checking.h"
#include "engine/operations.h"
#include "server/routes.h"

struct sender {
    struct simulation *s;
    const char *number, *kind;
    struct call *call; /* NULL once it is answered */
    struct member *addressee;
    struct sender *next;
};

static void on_answer(struct call *call) {
    struct sender *sender = call->owner;
    struct simulation *s = sender->s;
    const char *reply = buffer_text(&call->reply);
    narrate(s, "call %s is answered %d %.200s", sender->number, call->status, reply);
    if (!sender->call)
        violation(s, "call %s is answered twice", sender->number);
    bool is_kept = *reply == '{' && (call->status >= 300 || !text_equal(sender->kind, "list"));
    ledger_query(s, "UPDATE calls SET status = ?, reply = ?, step = step() + 1 WHERE number = ?",
                 number_text(s, call->status), is_kept ? reply : NULL, sender->number);
    ledger_note("answer");
    ledger_note(sender->kind);
    if (call->token_hash)
        ledger_note("token_used");
    sender->call = NULL;
    call_free(call);
}

static json_t *parse(struct call *call, const char *json) {
    return value_try_parse(&call->arena, json, strlen(json));
}

/* Now and then with the latest token, whatever has become of it. */
static void identify(struct simulation *s, struct call *call, const struct route *route) {
    bool is_allowed = route->roles >> s->token_role & 1;
    if (!s->token_hash || !route->roles || s->is_calm || !one_in(s, is_allowed ? 2 : 12))
        return;
    call->token_hash = s->token_hash;
    call->allowed_roles = route->roles;
}

void send_order(struct simulation *s, struct order order) {
    const struct route *route = routes;
    while (route->operation != order.operation)
        route++;
    struct call *call = allocated(call_new());
    json_t *arguments = parse(call, order.arguments);
    if (!arguments || !call_prepare(call, order.operation, arguments))
        violation(s, "%s %s: %s", order.kind, order.arguments, buffer_text(&call->reply));
    if (!call->request_id) /* a repeat must come from the same caller */
        identify(s, call, route);
    call->document = order.document ? order.document : "";
    call->document_length = strlen(call->document);
    call->request = order.request ? parse(call, order.request) : NULL;
    call->answered = on_answer;
    struct member *addressee =
        stage.member_count > 1 && s->step > 0 && one_in(s, 3) ? some_member(s) : s->addressee;
    struct sender *sender = call->owner = ARENA_NEW(&s->arena, struct sender);
    *sender = (struct sender){s, number_text(s, ++s->last_number), order.kind, call, addressee, s->senders};
    s->senders = sender;
    ledger_query(s, "INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, step(), NULL, NULL, NULL)",
                 sender->number, order.kind, number_text(s, route - routes), value_text_at(arguments, "id"),
                 order.arguments, text_equal(order.kind, "deploy") ? NULL : order.document, order.lease,
                 call->token_hash, route->roles >> s->token_role & 1 ? "1" : "0",
                 call->token_hash ? s->token_flows : NULL, call->token_hash ? s->token_queues : NULL);
    enum audit_action audit =
        order.operation == &submit_approval_page_operation ? AUDIT_DECIDE : order.operation->audit;
    if (audit) {
        call->reason = sender->number;
        ledger_query(s, "INSERT INTO audited VALUES (?, ?)", sender->number,
                     audit_action_choices[audit - 1].name);
    }
    narrate(s, "call %s to engine %lld: %s %s %s%s", sender->number, (long long)addressee->epoch, order.kind,
            order.arguments, call->document, call->token_hash ? " with a token" : "");
    engine_submit(addressee->engine, call);
}

static void on_checked(struct call *call) {
    struct simulation *s = call->owner;
    if ((call->status != 503 || s->is_calm) && !text_starts_with(buffer_text(&call->reply), "{\"damage\":[]"))
        violation(s, "a check of the store says %s", buffer_text(&call->reply));
    call_free(call);
}

/* As `tarry check` does. It must find nothing, whatever a storm has left and even if it cannot read. */
void check_store(struct simulation *s) {
    for (const struct choice *kind = check_kinds; kind->name; kind++) {
        struct call *call = allocated(call_new());
        json_t *arguments = value_new_object(&call->arena);
        value_put_text(arguments, "kind", kind->name);
        call_prepare(call, &check_operation, arguments);
        call->answered = on_checked;
        call->owner = s;
        engine_submit(s->addressee->engine, call);
    }
}

void hang_up(struct simulation *s) {
    for (struct sender *sender = s->senders; sender; sender = sender->next) {
        if (sender->call && one_in(s, 2)) {
            narrate(s, "the sender of call %s hangs up", sender->number);
            engine_abandon(sender->addressee->engine, sender->call);
            return;
        }
    }
}

void call_for(struct simulation *s, const char *kind, const struct operation *operation, const char *id) {
    if (id)
        SUBMIT(s, kind, operation, TEXT(s, "{\"id\":\"%s\"}", id));
}

const char *some_run(struct simulation *s, const char *statuses) {
    const char *filter = one_in(s, 6) ? "" : statuses;
    return ledger_query(s,
                        "SELECT id FROM run_states WHERE ?1 = '' OR (instr(?1, state) AND NOT gone)"
                        " ORDER BY number * ?2 % 1009, number LIMIT 1",
                        filter, number_text(s, random_below(s, 1009)));
}

const char *some_row(struct simulation *s, const char *query) {
    return ledger_query(s, query, number_text(s, random_below(s, 1009)));
}
