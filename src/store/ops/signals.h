/* Signals, the waits for them, and who gets which. docs/architecture.md explains fan-outs and receipts. */
#pragma once

#include "store/ops/rows.h"

// clang-format off

enum { SIGNAL_STORED = 1, SIGNAL_CONSUMED = 2 };

STORE_ROW(signal_payload, (signal, number) (text, payload) (text, sender));
STORE_ROW(woken_wait, (integer, number) (group, task_address, address)); /* they come in any order */

/* 0 if there is none. A label is free again once its signal has expired, whether or not that has been removed. */
STORE_OP(find_signal, (text, label), (integer, number) (text, flow_patterns));

STORE_OP(fire_signal,
    (text, label) (text, name)
    (text, key)           /* NULL for none */
    (integer, likeness)   /* the same for keys that look alike */
    (text, payload) (flag, is_broadcast) (integer, expires_ms)
    (text, sender)        /* NULL unless a caller has fired it */
    (text, flow_patterns) /* a JSON list, if it is only for waits of some flows */
    (integer, wake_limit),
    (signal, number)
    (one, task_address, taker)  /* the wait that consumes it; a broadcast has none */
    (integer, fanout_count)     /* of the other waits that it wakes, now or later */
    (flag, fanout_has_consumer)
    (many, woken_wait, woken)); /* those of now, up to `wake_limit` */

/* A signal that only one wait of that run gets, whether it consumes or not: the oldest that matches, or with
 * `activation` that one. Without such a wait, nothing is stored. */
STORE_OP(address_signal,
    (text, label) (text, name) (text, key) (integer, likeness) (text, payload) (integer, expires_ms) (text, sender)
    (text, flow_patterns) (integer, run) (integer, activation),
    (signal, number) (one, task_address, taker));

/* Offers a consumed signal again, to the waits that could have had it. */
STORE_OP(return_signal, (integer, number), (one, signal_payload, signal) (one, task_address, taker));

/* For a trigger. It fails if a wait has consumed the signal meanwhile. */
STORE_OP(claim_signal, (integer, number), (flag, is_claimed));
STORE_OP(note_triggered_run, (integer, signal) (integer, run), NO_FIELDS);

/* Spares those with a fan-out. */
STORE_OP(expire_signals, (integer, limit), NO_FIELDS);

/* The oldest signals that have waits left to wake, and a slice of those. */
STORE_OP(next_fanouts, (integer, limit), (many, signal_payload, signals));
STORE_OP(drain_fanout, (integer, signal) (integer, wake_limit), (many, woken_wait, woken));

STORE_ROW(signal_row,
    (integer, number) (text, label) (text, name)
    (text, key) /* empty for none */
    (integer, at_ms) (integer, expires_ms) (flag, is_broadcast) (integer, status)
    (integer, run) (text, run_label)   /* that took it, or 0 */
    (text, for_flows));                /* its `flow_patterns` */

/* Those that have not expired. `likeness` must be that of `key`. With `flow_patterns`, only those that a run of such
 * a flow took, or that are for no other flows. */
STORE_ROW(listed_signal,
    (group, signal_row, signal) (text, task)
    (text, payload_start)       /* 16,384 characters at most */
    (integer, payload_length)); /* of all of it, in characters */
STORE_OP(list_signals, (group, page_bounds, page) (text, name) (text, key) (integer, likeness) (integer, status)
    (text, flow_patterns),
    (many, listed_signal, signals));

/* The newest of that likeness, or with 0 of all. `flow_patterns` is as above, but also lets through what is stored
 * under `name` for any flow. */
STORE_OP(like_signals, (integer, likeness) (integer, limit) (text, flow_patterns) (text, name), (many, signal_row, signals));

STORE_ROW(wait_row,
    (group, task_address, address) (text, flow) (text, name)
    (text, key)     /* NULL for any */
    (flag, consumes) (integer, deadline_ms)
    (text, reader)); /* the name of its receipt, if it has one */

/* For signals from now on. */
STORE_OP(open_wait, (group, wait_row, wait), NO_FIELDS);

/* Gives the oldest stored signal with a number above `since`, or else opens the wait.
 * With `for_broadcasts`, a wait that does not consume finds those instead of stored signals. */
STORE_OP(look_back, (group, wait_row, wait) (integer, since) (flag, for_broadcasts), (one, signal_payload, signal));

/* The timeout loses if a signal has taken the wait, or a fan-out has claimed it. */
STORE_OP(expire_wait, (integer, run) (integer, activation), (flag, has_expired));
STORE_OP(drop_wait, (integer, run) (integer, activation), NO_FIELDS);

/* A suspended wait takes no signal. Taking removes them, and gives them in any order, to look back again. */
STORE_ROW(suspended_wait, (integer, number) (group, wait_row, wait) (integer, since));
STORE_OP(suspend_waits, (integer, run), NO_FIELDS);
STORE_OP(take_suspended_waits, (integer, run), (many, suspended_wait, waits));

/* The waits of that name that no signal has claimed, with the suspended ones. `key` and `run` count if they are
 * set. `pieces` is a JSON list of members, as text, which must occur in the stored run, or in the wait's pass. */
STORE_OP(find_waits,
    (text, name) (text, key) (integer, run) (flag, consumes) (text, pieces) (text, flow_patterns) (integer, limit),
    (many, woken_wait, waits));

/* `key` is empty for any. */
STORE_ROW(listed_wait, (text, task) (text, name) (text, key) (integer, since));
STORE_OP(list_waits, (integer, run) (integer, limit), (many, listed_wait, waits));

/* A receipt never goes backwards: a second migration with the same map copies a stale one. */
STORE_ROW(receipt_row, (text, reader) (signal, signal));
STORE_OP(put_receipt, (integer, run) (text, reader) (integer, signal), NO_FIELDS);
STORE_OP(get_receipts, (integer, run), (many, receipt_row, receipts));
STORE_OP(drop_receipts, (integer, run), NO_FIELDS);

// clang-format on
