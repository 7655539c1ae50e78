/* Finding runs: their marks, and a walk along each index. engine/finder.c chooses among those. */
#pragma once

#include "store/ops/rows.h"

// clang-format off

STORE_OP(put_mark, (integer, run) (text, mark) (integer, since_ms), NO_FIELDS);
STORE_OP(drop_mark, (integer, run) (text, mark), NO_FIELDS);

/* All but those of its variables. */
STORE_ROW(mark_name, (text, mark));
STORE_OP(drop_place_marks, (integer, run), (many, mark_name, marks));

/* Those from `low` up to `high` that some run has, each once. */
STORE_OP(list_marks, (text, low) (text, high) (integer, limit), (many, mark_name, marks));

/* Counts the runs with a mark, up to `limit`. */
STORE_OP(survey_mark, (text, mark) (integer, limit),
    (integer, count) (integer, first_ms) (integer, last_ms) (integer, newest_run));

/* A run in an index. What that is not ordered by is 0 or NULL. */
STORE_ROW(index_entry, (integer, number) (integer, time_ms) (text, folded_key));

/* The entries between two, which are left out. The first is given by the times or keys and `after`. */
STORE_ROW(number_range, (integer, after) (integer, before) (flag, is_descending) (integer, limit));
STORE_ROW(time_range, (integer, from_ms) (integer, to_ms) (group, number_range, numbers));

/* `flows`, `statuses` and `marks` are JSON lists, and the first two may be NULL for any. `has_completed` says
 * whether that status is among them. */
STORE_OP(runs_by_number, (group, number_range, range) (text, flows) (text, statuses) (flag, has_completed),
    (many, index_entry, entries));
STORE_OP(runs_by_version, (group, number_range, range) (text, flows) (integer, version), (many, index_entry, entries));
STORE_OP(runs_by_key, (group, number_range, range) (text, key), (many, index_entry, entries));
STORE_OP(runs_by_parent, (group, number_range, range) (integer, parent), (many, index_entry, entries));
STORE_OP(runs_by_folded_key, (group, number_range, range) (text, low) (text, high), (many, index_entry, entries));
STORE_OP(runs_by_start, (group, time_range, range), (many, index_entry, entries));
STORE_OP(failed_runs_by_start, (group, time_range, range) (text, flows), (many, index_entry, entries));
STORE_OP(runs_by_end, (group, time_range, range), (many, index_entry, entries));
STORE_OP(runs_by_mark, (group, time_range, range) (text, marks), (many, index_entry, entries));

/* What filters ask about the runs in the JSON list `numbers`, in no order. */
STORE_ROW(run_outline,
    (integer, number) (text, flow) (integer, version) (text, key) (integer, status) (integer, parent)
    (integer, started_ms) (integer, ended_ms));
STORE_ROW(mark_row, (integer, run) (text, mark) (integer, since_ms));
STORE_OP(outline_runs, (text, numbers) (flag, has_marks), (many, run_outline, runs) (many, mark_row, marks));

// clang-format on
