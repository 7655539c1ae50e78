#include "store/ops/audit.h"

#include "store/ops/sql.h"

// clang-format off

#define AUDIT_COLUMNS "actor, action, run_id, flow, target, reason, details"

/* Holds for every row. Only a query that says so can use the index by time alone, which PostgreSQL would
 * otherwise search from end to end for a rare actor. */
#define BY_TIME "number + 0 > 0"

DEFINE_OP(add_audit_row,
    "INSERT INTO audit (number, at, " AUDIT_COLUMNS ")"
    " VALUES (" DRAWN ", :now, :actor, :action, :run_id, :flow, :target, :reason, :details);",
    .draws_number = true);

/* The first of the filters that is given chooses the index, and || '' keeps the others from doing so. */
DEFINE_OP(list_audit_rows,
    "rows <- SELECT number, at AS at_ms, " AUDIT_COLUMNS " FROM audit"
    " WHERE (at, number) >= (:from_ms, :from_number) AND (at, number) < (:to_ms, :to_number)"
    " [!run_id: [!actor: [!flow: [!action: AND " BY_TIME "]]]] [run_id: AND run_id = :run_id]"
    " [actor: AND actor [run_id: || ''] = :actor]"
    " [flow: AND flow [run_id: || ''] [actor: || ''] = :flow]"
    " [action: AND action [run_id: || ''] [actor: || ''] [flow: || ''] = :action]" IN_FLOWS("flow || ''")
    " ORDER BY at [is_descending: DESC], number [is_descending: DESC] LIMIT :limit;");

DEFINE_OP(oldest_audit_row, "oldest <- SELECT at AS time_ms FROM audit WHERE " BY_TIME " ORDER BY at LIMIT 1;");

DEFINE_OP(drop_old_audit_rows,
    "DELETE FROM audit WHERE number IN "
    ONCE("SELECT number FROM audit WHERE " BY_TIME " AND at <= :made_by_ms ORDER BY at LIMIT :limit" UNCLAIMED) ";");

// clang-format on
