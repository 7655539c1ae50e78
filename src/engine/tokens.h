/* Stored tokens. A sign-on's session is one too, so both are found, limited and revoked alike. */
#pragma once

#include "engine/call.h"
#include "store/ops/tokens.h"

/* Stores a token or session, as `caller->kind` says, for a secret from token_generate. It needs a name and a
 * grant, and a session needs an expiry. */
const struct token_row *token_issue(struct turn *turn, const struct caller *caller, const char *secret);

/* Removes it, and ends the calls that are held for it. NULL if there was none. */
const struct token_row *token_revoke(struct turn *turn, int64_t number);

/* Reads a limit: a list, or text with commas. NULL and null leave `*patterns` alone. */
bool limit_parse(struct arena *arena, const char *what, const json_t *given, const char ***patterns,
                 struct error *error);

const struct token_row *token_find(struct turn *turn, const char *hash); /* NULL if there is none */
bool token_has_expired(const struct token_row *token, int64_t now_ms);

/* A session is removed a day after it has expired. An expired token stays in the list until it is revoked. */
void tokens_read_agenda(struct turn *turn);
void tokens_drop_old_sessions(struct turn *turn); /* a chore: a slice of them */

/* A row that is damaged gives a caller without grants. */
struct caller token_caller(struct arena *arena, const struct token_row *token);

/* Adds members to an object: the name, the roles and their limits, the groups and the expiry. */
void caller_emit(const struct caller *caller, struct buffer *out);
