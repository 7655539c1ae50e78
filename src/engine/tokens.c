/* A token is random and long, so a plain hash keeps it safe. */
#include "engine/tokens.h"

#include "base/emit.h"
#include "base/text.h"
#include "engine/agenda.h"
#include "engine/batch.h"
#include "engine/callers.h"
#include "engine/state.h"
#include "engine/turn.h"

#include <assert.h>
#include <sodium.h>

enum { TOKEN_BYTES = 24, PATTERNS_MAX = 100, DROPS_PER_TURN = 512 };

/* For so long, whoever comes with an expired session is told that it is one. */
#define SESSION_GRACE_MS DAY_MS

const char *token_generate(struct arena *arena) {
    unsigned char bytes[TOKEN_BYTES];
    char hex[2 * sizeof bytes + 1];
    if (sodium_init() < 0)
        escape(ERROR_INVALID, "this system gives no random numbers");
    randombytes_buf(bytes, sizeof bytes);
    return arena_format(arena, TOKEN_PREFIX "%s", sodium_bin2hex(hex, sizeof hex, bytes, sizeof bytes));
}

const char *token_hash(struct arena *arena, const char *token) {
    unsigned char hash[crypto_hash_sha256_BYTES];
    char hex[2 * sizeof hash + 1];
    if (!text_starts_with(token, TOKEN_PREFIX) || strlen(token) != strlen(TOKEN_PREFIX) + 2 * TOKEN_BYTES)
        return NULL;
    crypto_hash_sha256(hash, (const unsigned char *)token, strlen(token));
    return arena_text(arena, sodium_bin2hex(hex, sizeof hex, hash, sizeof hash));
}

bool limit_parse(struct arena *arena, const char *what, const json_t *given, const char ***patterns,
                 struct error *error) {
    const struct param_spec each = {what, PARAM_NAME, .is_required = true};
    json_t *name;
    size_t count = 0;
    if (!given || json_is_null(given))
        return true;
    if (json_is_string(given)) {
        *patterns = text_split_list(arena, json_string_value(given));
    } else {
        *patterns = ARENA_ARRAY(arena, const char *, json_array_size(given) + 1);
        for (size_t i = 0; i < json_array_size(given); i++) {
            if (!json_is_string(json_array_get(given, i)))
                return error_set(error, ERROR_INVALID, "%s must be a list of names", what);
            (*patterns)[i] = text_trim(arena, json_string_value(json_array_get(given, i)));
        }
    }
    for (; (*patterns)[count]; count++)
        if (!param_convert(arena, &each, value_from_text(arena, (*patterns)[count]), &name, error))
            return error_set(error, ERROR_INVALID, "a name in %s", error->message);
    return (count > 0 && count <= PATTERNS_MAX) ||
           error_set(error, ERROR_INVALID, "%s must be a list of 1 to %d names; leave it out for no limit",
                     what, PATTERNS_MAX);
}

const struct token_row *token_find(struct turn *turn, const char *hash) {
    return TURN_QUERY(turn, find_token, .hash = hash)->token;
}

bool token_has_expired(const struct token_row *token, int64_t now_ms) {
    return token->expires_ms && token->expires_ms <= now_ms;
}

static void emit_names(struct buffer *out, const char *key, const char *const *names) {
    if (!names) {
        emit_text(out, key, NULL);
        return;
    }
    emit_list(out, key);
    for (; *names; names++)
        emit_text(out, NULL, *names);
    emit_list_end(out);
}

static void emit_rights(const struct caller *caller, struct buffer *out) {
    emit_list(out, "grants");
    for (size_t i = 0; i < caller->grant_count; i++) {
        emit_object(out, NULL);
        emit_text(out, "role", role_choices[caller->grants[i].role].name);
        emit_names(out, "flows", caller->grants[i].flows);
        emit_object_end(out);
    }
    emit_list_end(out);
    emit_names(out, "queues", caller->queues);
    emit_names(out, "groups", caller->groups);
}

void caller_emit(const struct caller *caller, struct buffer *out) {
    struct caller shown = *caller;
    if (caller->kind == CALLER_OWNER) {
        static struct grant all = {ROLE_ADMIN};
        shown = (struct caller){.grants = &all, .grant_count = 1};
    }
    emit_text(out, "name", caller->name);
    emit_text(out, "kind", caller->kind == CALLER_SESSION ? "session" : "token");
    emit_text(out, "role", role_choices[caller_first_role(caller)].name);
    if (shown.grant_count == 1)
        emit_names(out, "flows", shown.grants->flows);
    emit_rights(&shown, out);
    emit_time(out, "expires_at", caller->expires_ms ? caller->expires_ms : TIME_NEVER);
}

/* NULL where the role says all. */
static const char *write_rights(struct arena *arena, const struct caller *caller) {
    if (caller->grant_count == 1 && !caller->grants->flows && !caller->queues && !caller->groups)
        return NULL;
    struct buffer out = {.arena = arena};
    emit_object(&out, NULL);
    emit_rights(caller, &out);
    emit_object_end(&out);
    return buffer_text(&out);
}

const struct token_row *token_issue(struct turn *turn, const struct caller *caller, const char *secret) {
    struct store *store = turn->engine->store;
    struct token_row *token = ARENA_NEW(turn->arena, struct token_row);
    assert(caller->name && caller->grant_count > 0 && (caller->kind == CALLER_TOKEN || caller->expires_ms));
    *token = (struct token_row){.number = store->methods->next_number(store),
                                .name = caller->name,
                                .role = caller_first_role(caller) + 1,
                                .created_ms = turn->now_ms,
                                .is_session = caller->kind == CALLER_SESSION,
                                .expires_ms = caller->expires_ms,
                                .rights = write_rights(turn->arena, caller)};
    if (token->is_session)
        agenda_note_timer(turn, token->expires_ms + SESSION_GRACE_MS);
    TURN_QUERY(turn, add_token, .token = *token, .hash = token_hash(turn->arena, secret));
    return token;
}

const struct token_row *token_revoke(struct turn *turn, int64_t number) {
    const struct token_row *token = TURN_QUERY(turn, drop_token, .number = number)->token;
    if (token)
        callers_note_revocation(turn);
    return token;
}

static void on_first_end(struct turn *turn, struct first_session_end_op *op, void *context) {
    (void)context;
    if (op->end)
        agenda_note_timer(turn, time_clamp(op->end->time_ms) + SESSION_GRACE_MS);
}

void tokens_read_agenda(struct turn *turn) {
    TURN_QUEUE_THEN(turn, first_session_end, on_first_end, NULL);
}

void tokens_drop_old_sessions(struct turn *turn) {
    TURN_QUEUE(turn, drop_expired_sessions, .expired_by_ms = turn->now_ms - SESSION_GRACE_MS,
               .limit = DROPS_PER_TURN);
}

static void add_grant(struct arena *arena, struct caller *caller, int64_t role, const char **flows) {
    if (role >= 0 && role < ROLE_NONE)
        *ARENA_PUSH(arena, caller->grants, caller->grant_count) = (struct grant){(enum role)role, flows};
}

static void read_rights(struct arena *arena, struct caller *caller, const json_t *rights) {
    const json_t *grants = json_object_get(rights, "grants");
    for (size_t i = 0; i < json_array_size(grants); i++) {
        const json_t *grant = json_array_get(grants, i);
        enum role role = ROLE_ADMIN;
        while (role < ROLE_NONE && !text_equal(role_choices[role].name, value_text_or_empty(grant, "role")))
            role++;
        add_grant(arena, caller, role, patterns_read(arena, json_object_get(grant, "flows")));
    }
    caller->queues = patterns_read(arena, json_object_get(rights, "queues"));
    caller->groups = patterns_read(arena, json_object_get(rights, "groups"));
}

struct caller token_caller(struct arena *arena, const struct token_row *token) {
    struct caller caller = {.kind = token->is_session ? CALLER_SESSION : CALLER_TOKEN,
                            .number = token->number,
                            .name = arena_text(arena, token->name),
                            .expires_ms = token->expires_ms};
    struct error error;
    if (token->rights)
        read_rights(arena, &caller, value_parse_own(arena, token->rights, strlen(token->rights), &error));
    else if (token->role > 0)
        add_grant(arena, &caller, token->role - 1, NULL);
    return caller;
}
