/* Runs, with their parts and their history. owned.h has what concerns all rows of a run. */
#pragma once

#include "store/ops/rows.h"

// clang-format off

STORE_ROW(run_row,
    (integer, number)
    (text, label)       /* its id, if the caller chose one */
    (text, flow) (integer, version) (integer, release)
    (text, key)
    (integer, status)   /* an enum run_status */
    (integer, parent) (text, parent_label)
    (integer, part) (integer, activation) /* of the parent's task that waits for it, or 0 */
    (integer, started_ms) (integer, ended_ms)
    (integer, revision)
    (text, damage)      /* why its state cannot be read, once that has been found */
    (text, state));

STORE_OP(find_run, (text, label), (one, numbered, run));

/* The second keeps other engines from changing it until the commit. */
STORE_OP(get_run, (integer, number), (one, run_row, run));
STORE_OP(lock_run, (integer, number), (one, run_row, run));

/* Its revision is 1. `record` is the key of the record that has started it, if any. */
STORE_OP(add_run,
    (integer, number) (text, label) (text, flow) (integer, version) (integer, release) (text, key) (integer, status)
    (integer, parent) (integer, part) (integer, activation) (integer, started_ms) (flag, has_ended) (integer, ended_ms)
    (text, record) (text, folded_key) (text, state),
    NO_FIELDS);

/* Raises its revision, and is a conflict unless that was `revision`. A `status` of 0 leaves the status alone, and a
 * `release` of 0 the release and the version. */
STORE_OP(update_run,
    (integer, number) (integer, revision) (text, state) (integer, status) (flag, has_ended) (integer, ended_ms)
    (integer, release) (integer, version),
    NO_FIELDS);

/* Its state is left as it is. */
STORE_OP(mark_damaged,
    (integer, number) (text, damage) (integer, status) (flag, has_ended) (integer, ended_ms), NO_FIELDS);

STORE_OP(old_runs, (integer, ended_by_ms) (integer, limit), (many, numbered, runs));

/* Ranges include both ends. */
STORE_ROW(part_row, (integer, number) (text, body));
STORE_OP(get_parts, (integer, run) (integer, first) (integer, last) (integer, limit), (many, part_row, parts));
/* A body is NULL if it has more than `most_bytes`, or if those before it have used up the room. */
STORE_OP(first_parts, (integer, run) (integer, limit) (integer, most_bytes) (integer, room_bytes),
    (many, part_row, parts));
STORE_OP(put_part, (integer, run) (integer, number) (text, body), NO_FIELDS);
STORE_OP(drop_parts, (integer, run) (integer, first) (integer, last), NO_FIELDS);

/* A chunk holds the entries from `first` to `last`. */
STORE_ROW(history_chunk, (integer, first) (integer, last) (integer, at_ms) (text, body));
STORE_OP(add_history, (integer, run) (integer, first) (integer, last) (text, body), NO_FIELDS);

/* Drops the chunks that lie wholly in the range. */
STORE_OP(trim_history, (integer, run) (integer, first) (integer, last), NO_FIELDS);

/* The chunks that end in the range. */
STORE_OP(get_history, (integer, run) (integer, first) (integer, last) (flag, is_descending) (integer, limit),
    (many, history_chunk, chunks));

// clang-format on
