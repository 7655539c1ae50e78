/* A mistyped name in a filter finds nothing, which must not pass for "nothing is stuck". */
#pragma once

#include "engine/call.h"

/* For filter arguments from `first` on that have found no run: a sentence about a name among them that the
 * deployed flows do not have, or NULL. It tells only of flows that the caller reaches. */
const char *filter_doubt(struct turn *turn, const struct call *call, size_t first);
