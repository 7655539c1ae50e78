#include "store/ops/events.h"

#include "store/ops/sql.h"

// clang-format off

DEFINE_OP(add_event,
    "INSERT INTO events (number, name, at, status, pending, failures, source, message, parm1, parm2, flow) VALUES"
    " (:number, :name, :now, :status, :pending_count, [problem: 1][!problem: 0], :source, :problem, :parm1, :parm2,"
    " :flow);");

DEFINE_OP(note_notification,
    "UPDATE events SET pending = pending - :is_over,"
    " [problem: status = 3, message = :problem, failures = failures + :is_over]"
    " [!problem: status = CASE WHEN failures = 0 AND pending = 1 THEN 2 ELSE status END,"
    "  message = CASE WHEN failures = 0 AND pending = 1 THEN NULL ELSE message END] WHERE number = :event;");

DEFINE_OP(list_events,
    "events <- SELECT number, name, parm1, parm2, source, flow, status, message AS problem, at AS at_ms FROM events WHERE true"
    " [name: AND name = :name [!status: AND status IN (1, 2, 3)]] [status: AND status = :status]" IN_FLOWS("flow")
    IN_PAGE ";");

DEFINE_OP(drop_old_events,
    "DELETE FROM events WHERE at <= :fired_by_ms AND number IN "
    ONCE("SELECT number FROM events ORDER BY number LIMIT :limit" UNCLAIMED) ";");

// clang-format on
