#include "engine/callers.h"

#include "base/emit.h"
#include "engine/batch.h"
#include "engine/tokens.h"
#include "engine/turn.h"
#include "engine/workers.h"
#include "store/ops/releases.h"

struct callers {
    struct map known; /* what the store has said, by the hash of their token */
    bool has_revoked;
};

static struct callers *room(struct turn *turn) {
    return TURN_ROOM(turn, callers, .known.arena = turn->arena);
}

static const struct token_row *token_with(struct turn *turn, const char *hash) {
    struct find_token_op *found = map_get(&room(turn)->known, hash);
    if (!found) {
        found = TURN_QUERY(turn, find_token, .hash = hash);
        map_put(&room(turn)->known, hash, found);
    }
    return found->token;
}

static void on_token(struct turn *turn, struct find_token_op *op, void *context) {
    (void)context;
    map_put(&room(turn)->known, op->in.hash, op);
}

void caller_look_up(struct turn *turn, const struct call *call) {
    if (!call->token_hash || map_get(&room(turn)->known, call->token_hash))
        return;
    map_put(&room(turn)->known, call->token_hash, turn); /* until the answer is there */
    TURN_QUEUE_THEN(turn, find_token, on_token, NULL, .hash = call->token_hash);
}

/* A token never changes, so a call that is tried again or held reads it only once. Returns why there is no
 * caller, or NULL. */
static const char *identify(struct turn *turn, struct call *call) {
    const struct token_row *token = token_with(turn, call->token_hash);
    if (!token || token_has_expired(token, turn->now_ms)) {
        call->caller = (struct caller){CALLER_STRANGER};
        return !token              ? "this engine does not know that token; it may have been revoked"
               : token->is_session ? "that session has expired; sign in again"
                                   : "that token has expired";
    }
    if (call->caller.number != token->number)
        call->caller = token_caller(&call->arena, token);
    return NULL;
}

static const char *roles_in_words(struct arena *arena, unsigned roles, const char *separator) {
    struct buffer words = {.arena = arena};
    for (unsigned role = 0; role < ROLE_NONE; role++)
        if (roles >> role & 1)
            buffer_format(&words, "%s%s", words.length ? separator : "", role_choices[role].name);
    return words.length ? buffer_text(&words) : "none";
}

static bool refuse_role(struct turn *turn, struct call *call) {
    unsigned roles = 0;
    for (size_t i = 0; i < call->caller.grant_count; i++)
        roles |= 1U << call->caller.grants[i].role;
    return call_refuse(call, 403, "this needs the role %s, and the token has the role %s",
                       roles_in_words(turn->arena, call->allowed_roles, " or "),
                       roles_in_words(turn->arena, roles, ", "));
}

bool caller_check(struct turn *turn, struct call *call) {
    const char *problem = call->token_hash ? identify(turn, call) : NULL;
    if (!call->allowed_roles)
        return true;
    if (problem)
        return call_refuse(call, 401, "%s", problem);
    if (!caller_has_role(&call->caller, call->allowed_roles))
        return refuse_role(turn, call);
    if (call->operation->limits == LIMITS_REFUSED && (call_is_limited(call) || call->caller.queues))
        return call_refuse(call, 403, "this concerns all flows, and the token is limited to some");
    return true;
}

/* A write that was let in has happened, and its caller is to learn how, though without waiting any longer. A
 * worker is yet to get its work. */
bool caller_recheck(struct turn *turn, struct call *call) {
    if (call->operation->access == ACCESS_READ || call->watch.demand)
        return caller_check(turn, call);
    if (call->token_hash && call->allowed_roles && identify(turn, call))
        call->watch.condition = WATCH_NOTHING;
    return true;
}

static unsigned roles_of(const struct call *call) {
    return call->allowed_roles ? call->allowed_roles : ALL_ROLES;
}

bool call_is_limited(const struct call *call) {
    return !caller_may(&call->caller, roles_of(call), NULL);
}

bool call_reaches(const struct call *call, const char *flow) {
    return caller_may(&call->caller, roles_of(call), flow);
}

bool call_check_flow(struct call *call, const char *flow) {
    return call_reaches(call, flow) ||
           call_refuse(call, 403, "the flow \"%s\" is not among those for which the token may do this", flow);
}

const char *caller_flows(struct turn *turn, const struct caller *caller, unsigned roles) {
    if (caller_may(caller, roles, NULL))
        return NULL;
    const struct flow_names_op *op = TURN_QUERY(turn, flow_names);
    struct buffer names = {.arena = turn->arena};
    emit_list(&names, NULL);
    for (size_t i = 0; i < op->flows.count; i++)
        if (caller_may(caller, roles, op->flows.items[i].name))
            emit_text(&names, NULL, op->flows.items[i].name);
    emit_list_end(&names);
    return buffer_text(&names);
}

const char *call_flows(struct turn *turn, const struct call *call) {
    return caller_flows(turn, &call->caller, roles_of(call));
}

static void emit_patterns(const char *const *patterns, struct buffer *out) {
    for (; *patterns; patterns++)
        emit_text(out, NULL, *patterns);
}

const char *call_patterns(struct turn *turn, const struct call *call) {
    if (!call_is_limited(call))
        return NULL;
    struct buffer list = {.arena = turn->arena};
    emit_list(&list, NULL);
    for (size_t i = 0; i < call->caller.grant_count; i++)
        if (roles_of(call) >> call->caller.grants[i].role & 1)
            emit_patterns(call->caller.grants[i].flows, &list);
    emit_list_end(&list);
    return buffer_text(&list);
}

const char *call_queue_patterns(struct turn *turn, const struct call *call) {
    if (!call->caller.queues)
        return NULL;
    struct buffer list = {.arena = turn->arena};
    emit_list(&list, NULL);
    emit_patterns(call->caller.queues, &list);
    emit_list_end(&list);
    return buffer_text(&list);
}

/* Only null means no limit, so damage cannot widen one. */
const char **patterns_read(struct arena *arena, const json_t *list) {
    if (json_is_null(list))
        return NULL;
    const char **names = ARENA_ARRAY(arena, const char *, json_array_size(list) + 1);
    for (size_t i = 0; i < json_array_size(list); i++)
        names[i] = json_string_value(json_array_get(list, i));
    return names;
}

void callers_note_revocation(struct turn *turn) {
    *room(turn) = (struct callers){.known.arena = turn->arena, .has_revoked = true};
    workers_recheck(turn);
}

bool callers_were_revoked(const struct turn *turn) {
    return turn->callers && turn->callers->has_revoked;
}
