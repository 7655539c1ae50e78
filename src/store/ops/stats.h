/* Statistics and gauges, and the deltas by which they come about. engine/stats.h explains that. */
#pragma once

#include "store/ops/rows.h"

// clang-format off

STORE_OP(add_delta, (text, sheets) (text, gauges), NO_FIELDS);

/* What was not asked for is NULL. */
STORE_ROW(delta_row, (integer, at_ms) (text, sheets) (text, gauges));
STORE_OP(read_deltas, (flag, wants_sheets), (many, delta_row, deltas));

/* Removes some. It gives none while another engine has a transaction open that has called it. */
STORE_OP(take_deltas, (integer, limit), (many, delta_row, deltas));

STORE_ROW(sheet_key, (text, flow) (integer, span_ms) (integer, at_ms) (integer, version) (integer, piece));
STORE_ROW(run_counts, (integer, started) (integer, completed) (integer, failed) (integer, cancelled));
STORE_OP(get_sheet, (group, sheet_key, key), (text, body));
STORE_OP(put_sheet, (group, sheet_key, key) (group, run_counts, runs) (text, body), NO_FIELDS);
STORE_OP(drop_old_sheets, (integer, span_ms) (integer, before_ms) (integer, limit), NO_FIELDS);

/* The periods of one length that begin from `since_ms` on, and before `until_ms`. */
STORE_ROW(period_range, (integer, span_ms) (integer, since_ms) (integer, until_ms));

/* Version 0 stands for all. */
STORE_ROW(sheet_row, (text, body));
STORE_OP(read_sheets, (text, flow) (integer, version) (group, period_range, range), (many, sheet_row, sheets));

/* Of one flow, or added up over all. */
STORE_ROW(period_row, (integer, at_ms) (group, run_counts, runs));
STORE_OP(read_periods, (text, flow) (text, flows) (group, period_range, range), (many, period_row, periods));

STORE_ROW(gauge_row, (integer, kind) (text, name) (integer, version) (text, detail) (integer, value));
STORE_OP(read_gauges, (integer, kind) (text, name), (many, gauge_row, gauges));

/* Adds `value` to the gauge, or with `keeps_most` takes the greater. One that comes to 0 has no row. */
STORE_OP(move_gauge, (group, gauge_row, gauge) (flag, keeps_most), NO_FIELDS);
STORE_OP(drop_low_gauges, (integer, kind) (integer, below), NO_FIELDS);

// clang-format on
