/* A call's request as the history shows it. docs/monitoring.md says what is left out. */
#pragma once

#include "base/hiding.h"

#include <jansson.h>

/* As JSON. `order` is for an effect of the kind http, with a scheme in its url, and `settings` are those that
 * went into it. */
const char *request_as_shown(struct arena *arena, const json_t *order, const struct hiding *settings);
