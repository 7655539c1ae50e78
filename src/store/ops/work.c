#include "store/ops/work.h"

#include "store/ops/sql.h"

// clang-format off

DEFINE_OP(offer_work,
    "INSERT INTO work (" TASK_COLUMNS ", queue, due, deadline, attempt, lease_ms, size, body, max_lapses,"
    " traceparent, tracestate)"
    " VALUES (" TASK_VALUES ", :queue, :due_ms, :deadline_ms, :lease_count, :lease_ms, :size_bytes, :input, :max_lapses,"
    " :traceparent, :tracestate);");

DEFINE_OP(take_work,
    "leased <- UPDATE work SET attempt = attempt + 1, lease_ms = :lease_ms, due = :now + :lease_ms, worker = NULL"
    " WHERE lease_ms + 0 = 0 AND (run, activation) IN " ONCE("SELECT run, activation FROM"
    " (SELECT run, activation, sum(size) OVER (ORDER BY due, run, activation) - size AS ahead FROM"
    "  (SELECT run, activation, due, " SAFE_SIZE " FROM work WHERE queue = :queue AND lease_ms = 0 AND deadline > :now"
        IN_WORK_LIMITS
    "   ORDER BY due, run, activation LIMIT :limit" UNCLAIMED ") AS oldest) AS sized WHERE ahead < :room_bytes")
    " RETURNING run, activation, attempt AS lease_count, " LABEL_OF("work.run") " AS run_label, task,"
    " size AS size_bytes, body AS input, traceparent, tracestate;");

DEFINE_OP(find_lapsed_work,
    "lapsed <- SELECT " TASK_COLUMNS ", queue, due AS due_ms, deadline AS deadline_ms, attempt AS lease_count,"
    " lease_ms, lapses % 1000000000 + 1 AS lapses, max_lapses FROM work WHERE lease_ms <> 0 AND due <= :due_by_ms"
    " [left_out: AND :left_out NOT LIKE '%,' || run || ',%'] ORDER BY due, run, activation LIMIT :limit" UNCLAIMED ";");

DEFINE_OP(offer_work_again, "UPDATE work SET lease_ms = 0, lapses = :lapses WHERE " OF_TASK " AND due + 0 <= :now;");

DEFINE_OP(renew_lease,
    "lapse <- UPDATE work SET due = :now + [lease_ms: :lease_ms][!lease_ms: lease_ms] WHERE " IS_LEASED
    " RETURNING due AS time_ms;");

DEFINE_OP(release_lease, "UPDATE work SET lease_ms = 0, due = :now WHERE " IS_LEASED " RETURNING queue;");

DEFINE_OP(finish_work, "work <- DELETE FROM work WHERE " IS_LEASED " RETURNING " TASK_COLUMNS ", queue;");

DEFINE_OP(drop_work, "DELETE FROM work WHERE " OF_TASK " RETURNING queue;", .changes_offers = true);

DEFINE_OP(withdraw_work, "DELETE FROM work WHERE " OF_TASK " AND lease_ms + 0 = 0 AND lapses = 0 RETURNING queue;",
    .changes_offers = true);

DEFINE_OP(drop_all_work, "queues <- DELETE FROM work WHERE run = :run RETURNING queue, 1 AS count;", .changes_offers = true);

DEFINE_OP(offering_queues,
    "found <- SELECT value AS queue FROM " TEXTS_OF(":queues") " AS wanted WHERE (SELECT due FROM work"
    " WHERE queue = wanted.value AND lease_ms = 0 ORDER BY due LIMIT 1) IS NOT NULL;");

DEFINE_OP(count_leases,
    "queues <- SELECT queue, count(*) AS count FROM work WHERE lease_ms <> 0 AND lease_ms + 0 > 0 GROUP BY queue;");

DEFINE_OP(oldest_offer,
    "work <- SELECT run, " LABEL_OF("work.run") " AS run_label, due AS since_ms FROM work"
    " WHERE queue = :queue AND lease_ms = 0 ORDER BY due LIMIT 1;");

// clang-format on
