/* The store as a whole: its own row, and when there is next something to do. */
#pragma once

#include "store/ops/rows.h"

// clang-format off

/* A sound store has exactly one. */
STORE_ROW(identity_row, (text, tag) (text, link_key));
STORE_OP(get_identity, NO_FIELDS, (many, identity_row, identities));

/* A write that harms nothing, and that no database can skip. */
STORE_OP(probe_writing, NO_FIELDS, NO_FIELDS);

/* Timers before `since_ms` are left out, unless that is 0. */
STORE_OP(next_deadlines, (integer, since_ms),
    (many, instant, chores) /* the first of the timers, throttles, schedules, deferred effects, leases, files, bulk actions and of each free queue */
    (one, instant, expiry)  /* of a signal */
    (flag, has_fanouts) (flag, has_firings));

/* Of what retention removes. */
STORE_OP(oldest_ended, NO_FIELDS, (one, instant, run_end) (one, instant, event));

// clang-format on
