/* API tokens, of which only a hash is kept. docs/format.md has the numbers of the roles. */
#pragma once

#include "store/ops/rows.h"

// clang-format off

STORE_ROW(token_row, (integer, number) (text, name) (integer, role) (integer, created_ms)
    (flag, is_session) (integer, expires_ms) /* 0 for never */
    (text, rights));                         /* JSON; NULL if `role` says all */

/* It does nothing if that hash is there already. */
STORE_OP(add_token, (group, token_row, token) (text, hash), NO_FIELDS);
STORE_OP(find_token, (text, hash), (one, token_row, token));
/* Without the sessions that have expired. */
STORE_OP(list_tokens, (group, page_bounds, page) (flag, omits_tokens) (flag, omits_sessions), (many, token_row, tokens));
STORE_OP(drop_token, (integer, number), (one, token_row, token));
STORE_OP(first_session_end, NO_FIELDS, (one, instant, end));
STORE_OP(drop_expired_sessions, (integer, expired_by_ms) (integer, limit), NO_FIELDS);

// clang-format on
