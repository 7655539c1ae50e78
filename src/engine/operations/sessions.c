#include "engine/operations/sessions.h"

#include "base/emit.h"
#include "engine/audit.h"
#include "engine/ids.h"
#include "engine/notices.h"
#include "engine/tokens.h"
#include "engine/turn.h"

/* An operation, and the arguments that only the server can give it. */
struct prepared {
    struct operation operation;
    union {
        struct sign_in sign_in;
        struct refused_sign_in refusal;
    };
};

static void prepare(struct call *call, struct prepared prepared) {
    struct prepared *kept = ARENA_NEW(&call->arena, struct prepared);
    *kept = prepared;
    call->operation = &kept->operation;
}

static const struct prepared *prepared_of(const struct call *call) {
    return (const struct prepared *)call->operation;
}

static json_t *roles_of(struct arena *arena, const struct caller *caller) {
    json_t *roles = value_new_list(arena);
    for (enum role role = 0; role < ROLE_NONE; role++)
        if (caller_has_role(caller, 1U << role))
            value_append(roles, value_from_text(arena, role_choices[role].name));
    return roles;
}

static void sign_in(struct turn *turn, struct call *call) {
    const struct sign_in *person = &prepared_of(call)->sign_in;
    const char *secret = token_generate(turn->arena);
    struct caller caller = {CALLER_SESSION,           .name = person->name,
                            .grants = person->grants, .grant_count = person->grant_count,
                            .groups = person->groups, .expires_ms = turn->now_ms + person->life_ms};
    const char *id = id_text(turn, token_issue(turn, &caller, secret)->number, NULL);
    json_t *details = value_new_object(turn->arena);
    value_put_text(details, "subject", person->subject);
    value_put(details, "roles", roles_of(turn->arena, &caller));
    audit_add(turn, (struct actor){caller.name}, AUDIT_SIGN_IN,
              (struct audit_target){.name = id, .details = details});
    struct buffer *out = call_reply(call, 200);
    emit_object(out, NULL);
    emit_text(out, "id", id);
    caller_emit(&caller, out);
    emit_text(out, "token", secret);
    emit_text(out, "sign_out_url", person->sign_out_url);
    emit_object_end(out);
}

void sign_in_prepare(struct call *call, struct sign_in person) {
    prepare(call, (struct prepared){{.access = ACCESS_WRITE, sign_in}, .sign_in = person});
}

void refused_sign_in_answer(struct call *call, struct refused_sign_in refusal) {
    struct buffer *out = call_begin_problem(call, refusal.status, refusal.detail);
    emit_text(out, "cause", refusal.cause);
    emit_object_end(out);
}

static void record_refusal(struct turn *turn, struct call *call) {
    struct refused_sign_in refusal = prepared_of(call)->refusal;
    json_t *details = value_new_object(turn->arena);
    value_put_text(details, "cause", refusal.cause);
    value_put_text(details, "subject", refusal.subject);
    if (refusal.omitted)
        value_put_integer(details, "omitted", refusal.omitted);
    audit_add(turn, (struct actor){refusal.name ? refusal.name : "unknown", refusal.detail},
              AUDIT_SIGN_IN_REFUSED, (struct audit_target){.details = details});
    value_put_text(turn_notice(turn, "sign_in_failed"), "message", refusal.detail);
    refused_sign_in_answer(call, refusal);
}

void refused_sign_in_prepare(struct call *call, struct refused_sign_in refusal) {
    prepare(call, (struct prepared){{.access = ACCESS_WRITE, record_refusal}, .refusal = refusal});
}

static void sign_out(struct turn *turn, struct call *call) {
    if (call->caller.kind != CALLER_SESSION) {
        call_refuse(call, 409, "this is a token, not a session; an admin can revoke it");
        return;
    }
    if (token_revoke(turn, call->caller.number))
        audit_call(turn, call, (struct audit_target){.name = id_text(turn, call->caller.number, NULL)});
    buffer_add_text(call_reply(call, 200), "{}");
}

const struct operation sign_out_operation = {"Ends the caller's session.", ACCESS_WRITE, sign_out,
                                             .limits = LIMITS_MOOT, .audit = AUDIT_SIGN_OUT};
