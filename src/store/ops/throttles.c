#include "store/ops/throttles.h"

#include "store/ops/sql.h"

// clang-format off

DEFINE_OP(join_throttle,
    "INSERT INTO throttled (" TASK_COLUMNS ", key, number, most, span)"
    " VALUES (" TASK_VALUES ", :key, " DRAWN ", :most, :span_ms);",
    .draws_number = true);

DEFINE_OP(leave_throttle, "DELETE FROM throttled WHERE " OF_TASK " RETURNING key;");

DEFINE_OP(lock_throttle,
    "INSERT INTO throttles (key, due, last, most, span) VALUES (:key, :now, 0, 0, 0)"
    " ON CONFLICT (key) DO UPDATE SET due = excluded.due RETURNING last AS last_pass, most, span AS span_ms;"
    "waiters <- SELECT " TASK_COLUMNS ", most, span AS span_ms,"
    " (SELECT status FROM runs WHERE runs.number = throttled.run) AS run_status"
    " FROM throttled WHERE key = :key ORDER BY number LIMIT :limit;");

DEFINE_OP(set_throttle,
    "UPDATE throttles SET due = :due_ms, last = :last_pass, most = :most, span = :span_ms WHERE key = :key;"
    "DELETE FROM passes WHERE key = :key AND number <= :last_pass - :most;");

DEFINE_OP(drop_throttle, "DELETE FROM passes WHERE key = :key; DELETE FROM throttles WHERE key = :key;");

DEFINE_OP(due_throttles,
    "throttles <- SELECT key FROM throttles WHERE due <= :due_by_ms ORDER BY due LIMIT :limit" UNCLAIMED ";");

DEFINE_OP(get_passes,
    "passes <- SELECT number, at AS time_ms FROM passes WHERE key = :key AND number BETWEEN :first AND :last;");
DEFINE_OP(add_pass, "INSERT INTO passes (key, number, at) VALUES (:key, :number, :now);");

// clang-format on
