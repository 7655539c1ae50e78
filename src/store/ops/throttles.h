/* Throttles, the tasks that wait at them, and their latest passes, which are numbered from 1. */
#pragma once

#include "store/ops/rows.h"

// clang-format off

/* The task may pass when there have been fewer than `most` passes in the last `span_ms`. */
STORE_OP(join_throttle, (group, task_address, address) (text, key) (integer, most) (integer, span_ms), NO_FIELDS);
STORE_OP(leave_throttle, (integer, run) (integer, activation), (text, key)); /* NULL if it was not waiting */

/* `most` and `span_ms` are the largest so far. */
STORE_ROW(throttle_row, (integer, last_pass) (integer, most) (integer, span_ms));
STORE_ROW(throttled_task, (group, task_address, address) (integer, most) (integer, span_ms) (integer, run_status));

/* Makes the throttle if there is none, and gives it with those that have waited longest. */
STORE_OP(lock_throttle, (text, key) (integer, limit), (group, throttle_row, throttle) (many, throttled_task, waiters));

/* It also forgets all but the last `most` passes. */
STORE_OP(set_throttle, (text, key) (group, throttle_row, throttle) (integer, due_ms), NO_FIELDS);
STORE_OP(drop_throttle, (text, key), NO_FIELDS);

STORE_ROW(throttle_key, (text, key));
STORE_OP(due_throttles, (integer, due_by_ms) (integer, limit), (many, throttle_key, throttles));

STORE_ROW(pass_row, (integer, number) (integer, time_ms));
STORE_OP(get_passes, (text, key) (integer, first) (integer, last), (many, pass_row, passes));
STORE_OP(add_pass, (text, key) (integer, number), NO_FIELDS);

// clang-format on
