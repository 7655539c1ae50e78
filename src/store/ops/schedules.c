#include "store/ops/schedules.h"

#include "store/ops/sql.h"

// clang-format off

DEFINE_OP(put_schedule,
    "INSERT INTO schedules (flow, cron, zone, due, since) VALUES (:flow, :cron, :zone, :due_ms, :armed_ms)"
    " ON CONFLICT (flow, cron, zone) DO UPDATE SET due = excluded.due;");

DEFINE_OP(drop_schedule, "DELETE FROM schedules WHERE flow = :flow AND cron = :cron AND zone = :zone;");
DEFINE_OP(list_schedules,
    "schedules <- SELECT flow, cron, zone FROM schedules; queues <- SELECT DISTINCT flow FROM firings;");

DEFINE_OP(due_schedules,
    "schedules <- SELECT flow, cron, zone, due AS due_ms, since AS armed_ms FROM schedules WHERE due <= :due_by_ms"
    " ORDER BY due LIMIT :limit" UNCLAIMED ";"
    "queues <- SELECT flow " FREE_QUEUES " LIMIT :limit;");

DEFINE_OP(lock_firings,
    "runs <- SELECT number, label, status FROM runs WHERE flow = :flow AND " HAS_NOT_ENDED " LIMIT :limit;"
    "firings <- SELECT at AS at_ms, number FROM firings WHERE flow = :flow ORDER BY at, number;",
    .lock_sql = "nothing <- SELECT pg_advisory_xact_lock(hashtextextended(:flow, 7));", .has_own_lock = true);

DEFINE_OP(add_firing, "INSERT INTO firings (flow, at, number) VALUES (:flow, :at_ms, :number);");
DEFINE_OP(drop_firing, "DELETE FROM firings WHERE flow = :flow AND at = :at_ms AND number = :number;");

// clang-format on
