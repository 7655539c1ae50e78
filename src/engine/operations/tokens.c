#include "engine/operations.h"

#include "base/emit.h"
#include "base/text.h"
#include "engine/audit.h"
#include "engine/batch.h"
#include "engine/callers.h"
#include "engine/ids.h"
#include "engine/notices.h"
#include "engine/operations/page.h"
#include "engine/tokens.h"
#include "engine/turn.h"

static void relay_refusal(struct turn *turn, struct call *call) {
    (void)turn;
    buffer_add_text(call_reply(call, call->watch.status), call->note);
}

const struct operation relay_refusal_operation = {"Gives the refusal in `note`, if the caller passes.",
                                                  ACCESS_READ, relay_refusal, .limits = LIMITS_MOOT};

static void emit_token(struct turn *turn, const struct token_row *token, const char *secret,
                       struct buffer *out) {
    emit_object(out, NULL);
    emit_text(out, "id", id_text(turn, token->number, NULL));
    struct caller caller = token_caller(turn->arena, token);
    caller_emit(&caller, out);
    emit_time(out, "created_at", token->created_ms);
    emit_text_if_set(out, "token", secret);
    emit_object_end(out);
}

/* In the log and in the audit trail. */
static void report(struct turn *turn, struct call *call, enum audit_action action,
                   const struct token_row *token) {
    struct caller caller = token_caller(turn->arena, token);
    json_t *facts = turn_notice(turn, action == AUDIT_CREATE_TOKEN ? "token_created" : "token_revoked");
    value_put_text(facts, "name", token->name);
    value_put_text(facts, "role", role_choices[caller_first_role(&caller)].name);
    struct buffer text = {.arena = turn->arena};
    emit_token(turn, token, NULL, &text);
    json_t *all = allocated(value_try_parse(turn->arena, text.data, text.length));
    json_t *details = value_new_object(turn->arena);
    static const char *const kept[] = {"id", "role", "flows", "queues", "expires_at"};
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (json_is_string(json_object_get(all, kept[i])) || json_is_array(json_object_get(all, kept[i])))
            value_put(details, kept[i], json_object_get(all, kept[i]));
    audit_add(turn, actor_of(call), action, (struct audit_target){.name = token->name, .details = details});
}

enum { NAME, ROLE, FLOWS, QUEUES, TTL, EXPIRES_AT, TOKEN };

/* A limit that is given and empty is a mistake, and must not come to mean none. */
static const struct param_spec create_params[] = {
    [NAME] = {"name", PARAM_NAME, "Whose it is. An approver's is the name by which flows ask them.",
              .is_required = true},
    [ROLE] = {"role", PARAM_CHOICE, "What it may do.", .choices = role_choices, .is_required = true},
    [FLOWS] = {"flows", PARAM_VALUE,
               "Only for these flows: a list, or text with commas. In a name, * stands for any text.",
               .keeps_empty = true},
    [QUEUES] = {"queues", PARAM_VALUE, "For a worker: only these queues, likewise.", .keeps_empty = true},
    [TTL] = {"ttl", PARAM_DURATION, "It expires after this long.", .is_positive = true},
    [EXPIRES_AT] = {"expires_at", PARAM_TIME, "Or at this time."},
    [TOKEN] = {"token", PARAM_NAME, "One that another tarry has made, in place of a new one."},
};

static bool read_patterns(struct call *call, size_t param, const char ***patterns) {
    struct error error;
    return limit_parse(&call->arena, create_params[param].name, call->arguments[param], patterns, &error) ||
           call_refuse(call, 422, "%s", error.message);
}

static bool read_limits(struct turn *turn, struct call *call, struct caller *caller) {
    if (!read_patterns(call, FLOWS, &caller->grants->flows) || !read_patterns(call, QUEUES, &caller->queues))
        return false;
    if (caller->queues && caller->grants->role != ROLE_WORKER)
        return call_refuse(call, 422, "only a worker's token can be limited to queues");
    if (call->arguments[TTL] && call->arguments[EXPIRES_AT])
        return call_refuse(call, 422, "give either ttl or expires_at, not both");
    if (call->arguments[EXPIRES_AT] && call_integer(call, EXPIRES_AT) <= turn->now_ms)
        return call_refuse(call, 422, "expires_at has passed already");
    caller->expires_ms = call->arguments[TTL] ? MIN_OF(turn->now_ms + call_integer(call, TTL), TIME_MAX_MS)
                                              : call_integer(call, EXPIRES_AT);
    return true;
}

static void create(struct turn *turn, struct call *call) {
    const char *secret = call_text(call, TOKEN) ? call_text(call, TOKEN) : token_generate(turn->arena);
    const char *hash = token_hash(turn->arena, secret);
    struct grant grant = {(enum role)(call_choice(call, ROLE) - 1)};
    struct caller caller = {CALLER_TOKEN, .name = call_text(call, NAME), .grants = &grant, .grant_count = 1};
    if (!hash) {
        call_refuse(call, 422,
                    "token must be " TOKEN_PREFIX " and 48 more characters; leave it out to get a new one");
    } else if (token_find(turn, hash)) {
        call_refuse(call, 409, "that token exists already");
    } else if (read_limits(turn, call, &caller)) {
        const struct token_row *token = token_issue(turn, &caller, secret);
        report(turn, call, AUDIT_CREATE_TOKEN, token);
        emit_token(turn, token, secret, call_reply(call, 201));
    }
}

const struct operation create_token_operation = {"Makes a token, which only this answer shows.", ACCESS_WRITE,
                                                 create, PARAM_LIST_OF(create_params),
                                                 .audit = AUDIT_CREATE_TOKEN};

enum { KIND = PAGE_PARAM_COUNT };
enum { ONLY_TOKENS = 1, ONLY_SESSIONS };

static const struct choice kinds[] = {{"token"}, {"session"}, {0}};

static const struct param_spec list_params[] = {
    PAGE_PARAMS, [KIND] = {"kind", PARAM_CHOICE,
                           "Only tokens, or only the sessions of people who have signed on.",
                           .choices = kinds}};

static void list(struct turn *turn, struct call *call) {
    struct page *page = page_begin(turn, call, 1);
    if (!page)
        return;
    const struct list_tokens_op *op = TURN_QUERY(turn, list_tokens, .page = page_bounds(page),
                                                 .omits_tokens = call_choice(call, KIND) == ONLY_SESSIONS,
                                                 .omits_sessions = call_choice(call, KIND) == ONLY_TOKENS);
    for (size_t i = 0; i < op->tokens.count && page_has_room(page); i++) {
        emit_token(turn, &op->tokens.items[i], NULL, page->out);
        page->cursor[0] = op->tokens.items[i].number;
    }
    page_end(page);
}

const struct operation list_tokens_operation = {"Lists tokens and sessions, without their secrets.",
                                                ACCESS_READ, list, PARAM_LIST_OF(list_params)};

static void revoke(struct turn *turn, struct call *call) {
    const struct token_row *token = token_revoke(turn, id_number(turn->engine, call_text(call, 0)));
    if (!token) {
        call_refuse(call, 404, "no token has that id; the list of tokens has the ids");
        return;
    }
    report(turn, call, token->is_session ? AUDIT_REVOKE_SESSION : AUDIT_REVOKE_TOKEN, token);
    emit_token(turn, token, NULL, call_reply(call, 200));
}

static const struct param_spec revoke_params[] = {{"id", PARAM_NAME, "The token's id.", .is_required = true}};

const struct operation revoke_token_operation = {"Revokes a token or a session.", ACCESS_WRITE, revoke,
                                                 PARAM_LIST_OF(revoke_params), .audit = AUDIT_REVOKE_TOKEN};

static void describe_caller(struct turn *turn, struct call *call) {
    (void)turn;
    struct buffer *out = call_reply(call, 200);
    emit_object(out, NULL);
    caller_emit(&call->caller, out);
    emit_object_end(out);
}

const struct operation describe_caller_operation = {"Gives the name, roles and limits of the caller's token.",
                                                    ACCESS_READ, describe_caller, .limits = LIMITS_MOOT};
