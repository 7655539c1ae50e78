#include "store/ops/general.h"

#include "store/ops/sql.h"

// clang-format off

DEFINE_OP(get_identity, "identities <- SELECT tag, link_key FROM store;");
DEFINE_OP(probe_writing, "UPDATE store SET numbers_used = numbers_used + 1;");

#define FIRST_DUE(rows) "SELECT * FROM (SELECT due AS time_ms FROM " rows " ORDER BY due LIMIT 1) AS earliest"

DEFINE_OP(next_deadlines,
    "chores <- " FIRST_DUE("timers [since_ms: WHERE due >= :since_ms]") " UNION ALL " FIRST_DUE("throttles") " UNION ALL " FIRST_DUE("schedules")
    " UNION ALL " FIRST_DUE("files WHERE due IS NOT NULL") " UNION ALL " FIRST_DUE("bulks WHERE ended_at IS NULL")
    " UNION ALL " FIRST_DUE("effects WHERE due > 0") " UNION ALL " FIRST_DUE("work WHERE lease_ms <> 0")
    " UNION ALL SELECT min(at) " FREE_QUEUES ";"
    "SELECT 1 AS has_firings FROM firings LIMIT 1;"
    "expiry <- SELECT due AS time_ms FROM signals ORDER BY due LIMIT 1;"
    "SELECT 1 AS has_fanouts FROM fanouts LIMIT 1;");

DEFINE_OP(oldest_ended,
    "run_end <- SELECT ended_at AS time_ms FROM runs WHERE ended_at IS NOT NULL ORDER BY ended_at LIMIT 1;"
    "event <- SELECT at AS time_ms FROM events ORDER BY number LIMIT 1;");

// clang-format on
