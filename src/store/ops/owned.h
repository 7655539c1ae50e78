/* What is done to all the rows that belong to a run, or to one of its tasks. owned.c lists their tables. */
#pragma once

#include "store/ops/rows.h"

// clang-format off

/* Ends whatever the run waits for. What is only there to be read stays. */
STORE_OP(strip_run, (integer, run), NO_FIELDS);

STORE_OP(erase_run, (integer, run), NO_FIELDS);

/* `task` is the new id. */
STORE_OP(rename_task, (integer, run) (integer, activation) (text, task), NO_FIELDS);

/* The task's timer is not moved with it. */
STORE_OP(move_deadline, (integer, run) (integer, activation) (integer, deadline_ms), NO_FIELDS);

/* The rows that its tasks have. */
STORE_ROW(task_row, (text, table_name) (integer, activation));
STORE_OP(task_rows, (integer, run), (many, task_row, rows));

/* Counts the rows of runs that are not there. */
STORE_ROW(stray_count, (text, table_name) (integer, count));
STORE_OP(stray_rows, NO_FIELDS, (many, stray_count, tables));

/* The names of all tables with a column `run`, ended by NULL. */
extern const char *const run_tables[];

// clang-format on
