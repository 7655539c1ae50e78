#include "engine/operations.h"

#include "base/emit.h"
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

static void notice_token(struct turn *turn, const char *event, const struct token_row *token) {
    json_t *facts = turn_notice(turn, event);
    value_put_text(facts, "name", token->name);
    struct caller caller = token_caller(turn->arena, token);
    value_put_text(facts, "role", role_choices[caller_first_role(&caller)].name);
}

enum { NAME, ROLE, FLOWS, QUEUES, TOKEN };

static const struct param_spec create_params[] = {
    [NAME] = {"name", PARAM_NAME, "Whose it is. An approver's is the name by which flows ask them.",
              .is_required = true},
    [ROLE] = {"role", PARAM_CHOICE, "What it may do.", .choices = role_choices, .is_required = true},
    [FLOWS] = {"flows", PARAM_LIST, "Only for these flows. In a name, * stands for any text."},
    [QUEUES] = {"queues", PARAM_LIST, "For a worker: only these queues, likewise."},
    [TOKEN] = {"token", PARAM_NAME, "One that another tarry has made, in place of a new one."},
};

static const char **patterns_of(struct call *call, size_t param) {
    const json_t *list = call->arguments[param];
    const char **patterns = list ? ARENA_ARRAY(&call->arena, const char *, json_array_size(list) + 1) : NULL;
    for (size_t i = 0; i < json_array_size(list); i++)
        patterns[i] = value_as_text(&call->arena, json_array_get(list, i));
    return patterns;
}

static void create(struct turn *turn, struct call *call) {
    const char *secret = call_text(call, TOKEN) ? call_text(call, TOKEN) : token_generate(turn->arena);
    const char *hash = token_hash(turn->arena, secret);
    struct grant grant = {(enum role)(call_choice(call, ROLE) - 1), patterns_of(call, FLOWS)};
    struct caller caller = {CALLER_TOKEN, .name = call_text(call, NAME), .grants = &grant, .grant_count = 1,
                            .queues = patterns_of(call, QUEUES)};
    if (!hash) {
        call_refuse(call, 422,
                    "token must be " TOKEN_PREFIX " and 48 more characters; leave it out to get a new one");
    } else if (token_find(turn, hash)) {
        call_refuse(call, 409, "that token exists already");
    } else {
        const struct token_row *token = token_issue(turn, &caller, secret);
        notice_token(turn, "token_created", token);
        emit_token(turn, token, secret, call_reply(call, 201));
    }
}

const struct operation create_token_operation = {"Makes a token, which only this answer shows.", ACCESS_WRITE,
                                                 create, PARAM_LIST_OF(create_params)};

static void list(struct turn *turn, struct call *call) {
    struct page *page = page_begin(turn, call, 1);
    if (!page)
        return;
    const struct list_tokens_op *op = TURN_QUERY(turn, list_tokens, .page = page_bounds(page));
    for (size_t i = 0; i < op->tokens.count && page_has_room(page); i++) {
        emit_token(turn, &op->tokens.items[i], NULL, page->out);
        page->cursor[0] = op->tokens.items[i].number;
    }
    page_end(page);
}

static const struct param_spec list_params[] = {PAGE_PARAMS};

const struct operation list_tokens_operation = {"Lists the tokens, without their secrets.", ACCESS_READ, list,
                                                PARAM_LIST_OF(list_params)};

static void revoke(struct turn *turn, struct call *call) {
    const struct token_row *token = token_revoke(turn, id_number(turn->engine, call_text(call, 0)));
    if (!token) {
        call_refuse(call, 404, "no token has that id; the list of tokens has the ids");
        return;
    }
    notice_token(turn, "token_revoked", token);
    emit_token(turn, token, NULL, call_reply(call, 200));
}

static const struct param_spec revoke_params[] = {{"id", PARAM_NAME, "The token's id.", .is_required = true}};

const struct operation revoke_token_operation = {"Revokes a token.", ACCESS_WRITE, revoke,
                                                 PARAM_LIST_OF(revoke_params)};

static void describe_caller(struct turn *turn, struct call *call) {
    (void)turn;
    struct buffer *out = call_reply(call, 200);
    emit_object(out, NULL);
    caller_emit(&call->caller, out);
    emit_object_end(out);
}

const struct operation describe_caller_operation = {"Gives the name and role of the caller's token.",
                                                    ACCESS_READ, describe_caller, .limits = LIMITS_MOOT};
