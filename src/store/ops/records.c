#include "store/ops/records.h"

// clang-format off

DEFINE_OP(get_record, "SELECT body FROM records WHERE key = :key;");

DEFINE_OP(lock_record, "SELECT body FROM records WHERE key = :key;",
    .lock_sql = "nothing <- SELECT pg_advisory_xact_lock(hashtextextended(:key, 1));", .has_own_lock = true);

DEFINE_OP(put_record,
    "INSERT INTO records (key, body) VALUES (:key, :body) ON CONFLICT (key) DO UPDATE SET body = excluded.body;");

DEFINE_OP(drop_record, "DELETE FROM records WHERE key = :key;");

#define PAST_CURSOR "key [is_descending: <][!is_descending: >] :cursor"

/* With a cursor, || '' keeps the bound that it replaces from being the one at which the index is entered. */
DEFINE_OP(list_records,
    "records <- SELECT key, body FROM records WHERE key [cursor: [!is_descending: || '']] >= :first"
    " AND key [cursor: [is_descending: || '']] <= :last [cursor: AND " PAST_CURSOR "]"
    " ORDER BY key [is_descending: DESC] LIMIT :limit;");

DEFINE_OP(next_record_key, "SELECT key FROM records WHERE " PAST_CURSOR " ORDER BY key [is_descending: DESC] LIMIT 1;");

DEFINE_OP(runs_of_record, "runs <- SELECT number FROM runs WHERE record = :key AND ended_at IS NULL ORDER BY number;");

// clang-format on
