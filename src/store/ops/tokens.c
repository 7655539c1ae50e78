#include "store/ops/tokens.h"

#include "store/ops/sql.h"

// clang-format off

#define TOKEN_COLUMNS "number, name, role, at AS created_ms, is_session, due AS expires_ms, rights"

DEFINE_OP(add_token,
    "INSERT INTO tokens (number, name, role, at, hash, is_session, due, rights)"
    " VALUES (:number, :name, :role, :created_ms, :hash, :is_session, :expires_ms, :rights)"
    " ON CONFLICT (hash) DO NOTHING;");

DEFINE_OP(find_token, "token <- SELECT " TOKEN_COLUMNS " FROM tokens WHERE hash = :hash;");
DEFINE_OP(list_tokens,
    "tokens <- SELECT " TOKEN_COLUMNS " FROM tokens WHERE (is_session = 0 OR due > :now)"
    " [omits_tokens: AND is_session <> 0] [omits_sessions: AND is_session = 0]" IN_PAGE ";");
DEFINE_OP(drop_token, "token <- DELETE FROM tokens WHERE number = :number RETURNING " TOKEN_COLUMNS ";");

DEFINE_OP(first_session_end, "end <- SELECT due AS time_ms FROM tokens WHERE is_session = 1 ORDER BY due LIMIT 1;");

DEFINE_OP(drop_expired_sessions,
    "DELETE FROM tokens WHERE number IN "
    ONCE("SELECT number FROM tokens WHERE is_session = 1 AND due <= :expired_by_ms LIMIT :limit" UNCLAIMED) ";");

// clang-format on
