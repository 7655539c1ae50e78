/* Work for other programs. It is either on offer or leased, and each has an index of its own. */
#pragma once

#include "store/ops/rows.h"

// clang-format off

STORE_ROW(work_row,
    (group, task_address, address) (text, queue)
    (integer, due_ms) /* since when it is on offer, or when its lease lapses */
    (integer, deadline_ms)
    (integer, lease_count)
    (integer, lease_ms) /* the length of its lease, or 0 while it is on offer */
    (integer, size_bytes) (text, input)
    (integer, max_lapses) /* or 0 */
    (text, traceparent) (text, tracestate));
STORE_OP(offer_work, (group, work_row, work), NO_FIELDS);

/* Of a worker, as JSON lists. NULL is no limit. Work outside them is as if it were not there. */
STORE_ROW(work_limits, (text, flow_patterns) (text, queue_patterns));

/* Names one lease of a task's work. */
STORE_ROW(work_lease, (integer, run) (integer, activation) (integer, lease_count));

/* Leases the oldest of a queue, but no more once they add up to `room_bytes`. They come in any order. */
STORE_ROW(leased_work, (group, work_lease, lease) (text, run_label) (text, task) (integer, size_bytes) (text, input)
    (text, traceparent) (text, tracestate));
STORE_OP(take_work, (text, queue) (integer, lease_ms) (integer, limit) (integer, room_bytes) (group, work_limits, limits),
    (many, leased_work, leased));

/* The leases that have lapsed, earliest first. `lapses` includes this one. Each is to be ended by
 * offer_work_again or drop_work. `left_out` is as for take_timers. */
STORE_ROW(lapsed_work,
    (group, task_address, address) (text, queue) (integer, due_ms) (integer, deadline_ms) (integer, lease_count)
    (integer, lease_ms) /* below 0 for work that was only put off; see named_work.h */
    (integer, lapses) (integer, max_lapses));
STORE_OP(find_lapsed_work, (integer, due_by_ms) (integer, limit) (text, left_out), (many, lapsed_work, lapsed));
STORE_OP(offer_work_again, (integer, run) (integer, activation) (integer, lapses), NO_FIELDS);

/* These three give nothing if the lease is over. A `lease_ms` of 0 is the length with which it was taken. */
STORE_OP(renew_lease, (group, work_lease, lease) (group, work_limits, limits) (integer, lease_ms), (one, instant, lapse));
STORE_OP(release_lease, (group, work_lease, lease) (group, work_limits, limits), (text, queue)); /* it is no lapse */
STORE_ROW(finished_work, (group, task_address, address) (text, queue));
STORE_OP(finish_work, (group, work_lease, lease) (group, work_limits, limits), (one, finished_work, work));

/* These give the queue of what they have removed, which is to be counted: see engine/queues.h. */
STORE_OP(drop_work, (integer, run) (integer, activation), (text, queue));
STORE_OP(withdraw_work, (integer, run) (integer, activation), (text, queue)); /* unless it has had a lease */
STORE_ROW(queue_count, (text, queue) (integer, count));
STORE_OP(drop_all_work, (integer, run), (many, queue_count, queues));

/* Those of a JSON list that have work on offer. */
STORE_ROW(queue_name, (text, queue));
STORE_OP(offering_queues, (text, queues), (many, queue_name, found));

STORE_OP(count_leases, NO_FIELDS, (many, queue_count, queues));
STORE_ROW(offered_work, (integer, run) (text, run_label) (integer, since_ms));
STORE_OP(oldest_offer, (text, queue), (one, offered_work, work));

// clang-format on
