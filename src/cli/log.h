/* The engine's log on stderr: a line for each entry, as `key=value` pairs or as JSON. */
#pragma once

#include "cli/invocation.h"
#include "engine/engine.h"

/* Trouble is always logged, and notices only `with_notices`. */
void log_attach(struct engine_options *options, const struct invocation *invocation, bool with_notices);

void log_upgrades(const struct invocation *invocation); /* how those get on that take a while */

void log_warning(const struct invocation *invocation, const char *message);
