/* The audit trail. Its rows are only ever added, and dropped when they are old. */
#pragma once

#include "store/ops/rows.h"

// clang-format off

STORE_ROW(audit_row,
    (text, actor) (text, action)
    (text, run_id) (text, flow) (text, target) (text, reason) (text, details)); /* each may be NULL */

STORE_OP(add_audit_row, (group, audit_row, row), NO_FIELDS);

// clang-format on
