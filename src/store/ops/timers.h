/* Timers. An activation has one at most. */
#pragma once

#include "store/ops/rows.h"

// clang-format off

/* A job shows in the job queue. */
STORE_OP(put_timer, (group, task_address, address) (integer, due_ms) (flag, is_job), NO_FIELDS);
STORE_OP(drop_timer, (integer, run) (integer, activation), NO_FIELDS);

/* Removes the earliest that are due, and gives them in any order. `left_out` is NULL, or names runs whose timers
 * stay, each number between commas. So do those before `since_ms`, unless that is 0. */
STORE_ROW(due_timer, (group, task_address, address) (integer, due_ms));
STORE_OP(take_timers, (integer, since_ms) (integer, due_by_ms) (integer, limit) (text, left_out), (many, due_timer, timers));

/* By due time, run and activation. With `after_run`, the list goes on behind that job. */
STORE_ROW(job_row, (integer, run) (text, run_label) (text, flow) (integer, activation) (text, task) (integer, due_ms));
STORE_OP(list_jobs,
    (integer, run) (integer, after_due_ms) (integer, after_run) (integer, after_activation) (flag, is_descending)
    (integer, limit) (text, flows),
    (many, job_row, jobs));

// clang-format on
