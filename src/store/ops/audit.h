/* The audit trail. Its rows are only ever added, and dropped when they are old. */
#pragma once

#include "store/ops/rows.h"

// clang-format off

STORE_ROW(audit_row,
    (text, actor) (text, action)
    (text, run_id) (text, flow) (text, target) (text, reason) (text, details)); /* each may be NULL */

STORE_OP(add_audit_row, (group, audit_row, row), NO_FIELDS);

/* In the order of time and number, between two places in that order, of which the second is left out. */
STORE_ROW(listed_audit_row, (integer, number) (integer, at_ms) (group, audit_row, row));
STORE_OP(list_audit_rows,
    (text, run_id) (text, flow) (text, actor) (text, action) (text, flows)
    (integer, from_ms) (integer, from_number) (integer, to_ms) (integer, to_number)
    (flag, is_descending) (integer, limit),
    (many, listed_audit_row, rows));

STORE_OP(oldest_audit_row, NO_FIELDS, (one, instant, oldest));
STORE_OP(drop_old_audit_rows, (integer, made_by_ms) (integer, limit), NO_FIELDS);

// clang-format on
