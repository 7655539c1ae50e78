/* Reads a whole store and names what is damaged. It changes nothing, and may be done while others work. */
#pragma once

#include "engine/call.h"

/* It checks a few things of one `kind`, from after `cursor` on. The answer has their `count`, the `next`
 * cursor or null, and as `damage` a list of objects with `what` and `problem`. It has no route. */
extern const struct operation check_operation;

extern const struct choice check_kinds[];
