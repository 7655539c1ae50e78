/* The log of platform events. */
#pragma once

#include "store/ops/rows.h"

// clang-format off

enum { EVENT_READY = 1, EVENT_PROCESSED, EVENT_ERROR };

STORE_ROW(event_row,
    (integer, number) (text, name) (text, parm1) (text, parm2)
    (text, source)    /* in words */
    (text, flow)      /* that it comes from, or NULL */
    (integer, status)
    (text, problem)); /* or NULL */

/* `pending_count` is that of its notifications that are to go out. */
STORE_OP(add_event, (group, event_row, event) (integer, pending_count), NO_FIELDS);

/* A notification has gone out, or with a `problem` has not. Unless it `is_over`, it will be tried again. */
STORE_OP(note_notification, (integer, event) (text, problem) (flag, is_over), NO_FIELDS);

STORE_ROW(listed_event, (group, event_row, event) (integer, at_ms));
STORE_OP(list_events, (group, page_bounds, page) (text, name) (integer, status) (text, flows),
    (many, listed_event, events));

/* Looks at the oldest, up to `limit`. */
STORE_OP(drop_old_events, (integer, fired_by_ms) (integer, limit), NO_FIELDS);

// clang-format on
