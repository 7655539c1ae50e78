/* Bulk actions, and the runs that each has yet to get to. */
#pragma once

#include "store/ops/rows.h"

// clang-format off

STORE_ROW(bulk_row,
    (integer, number) (integer, began_ms) (flag, has_ended) (integer, ended_ms) (text, actor) (text, reason)
    (text, body)      /* JSON: the action, its options and its filter */
    (integer, total) (integer, done) (integer, failed) (integer, passed) (integer, refused)
    (text, refusals)); /* a JSON list of the first few */

/* `runs` is a JSON list of numbers. Of the bulk actions that have ended, the newest `kept` stay. */
STORE_OP(add_bulk,
    (integer, number) (text, actor) (text, reason) (text, body) (integer, total) (text, runs) (integer, kept),
    NO_FIELDS);

STORE_OP(get_bulk, (integer, number) (flag, locks), (one, bulk_row, bulk));
STORE_OP(list_bulks, NO_FIELDS, (many, bulk_row, bulks)); /* oldest first */

/* The one that has waited longest for a slice, and that no other engine is at. */
STORE_OP(next_bulk, NO_FIELDS, (one, bulk_row, bulk));

/* Removes its lowest runs, and gives them in no order. */
STORE_OP(take_bulk_runs, (integer, bulk) (integer, limit), (many, numbered, runs));

STORE_OP(advance_bulk,
    (integer, number) (integer, done) (integer, failed) (integer, passed) (integer, refused) (text, refusals),
    NO_FIELDS);
STORE_OP(end_bulk, (integer, number), NO_FIELDS);

// clang-format on
