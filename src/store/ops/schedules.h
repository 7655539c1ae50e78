/* The next firing of each schedule, and the firings that wait for their flow's runs to end. */
#pragma once

#include "store/ops/rows.h"

// clang-format off

/* For the timer start event of a process, `cron` is its time as written, and `zone` is # and its id. */
STORE_ROW(schedule_key, (text, flow) (text, cron) (text, zone));
STORE_OP(put_schedule, (group, schedule_key, schedule) (integer, due_ms) (integer, armed_ms), NO_FIELDS);
STORE_OP(drop_schedule, (group, schedule_key, schedule), NO_FIELDS);

STORE_ROW(queued_flow, (text, flow));
STORE_OP(list_schedules, NO_FIELDS, (many, schedule_key, schedules) (many, queued_flow, queues));

/* Earliest first. `queues` are the flows that have firings queued, and no run that goes on. */
STORE_ROW(due_schedule, (group, schedule_key, schedule) (integer, due_ms) (integer, armed_ms));
STORE_OP(due_schedules, (integer, due_by_ms) (integer, limit),
    (many, due_schedule, schedules) (many, queued_flow, queues));

/* Keeps other engines from deciding about the flow's firings until the commit. `runs` have not ended, and
 * `firings` are in their order. */
STORE_ROW(open_run, (integer, number) (text, label) (integer, status));
STORE_ROW(firing_row, (integer, at_ms) (integer, number));
STORE_OP(lock_firings, (text, flow) (integer, limit), (many, open_run, runs) (many, firing_row, firings));

STORE_OP(add_firing, (text, flow) (group, firing_row, firing), NO_FIELDS);
STORE_OP(drop_firing, (text, flow) (group, firing_row, firing), NO_FIELDS);

// clang-format on
