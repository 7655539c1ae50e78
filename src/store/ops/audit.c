#include "store/ops/audit.h"

#include "store/ops/sql.h"

// clang-format off

#define AUDIT_COLUMNS "actor, action, run_id, flow, target, reason, details"

DEFINE_OP(add_audit_row,
    "INSERT INTO audit (number, at, " AUDIT_COLUMNS ")"
    " VALUES (" DRAWN ", :now, :actor, :action, :run_id, :flow, :target, :reason, :details);",
    .draws_number = true);

// clang-format on
