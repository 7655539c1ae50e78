/* Starts runs for signals that no consuming wait has taken. */
#pragma once

#include "engine/signals.h"

bool signal_has_trigger(struct turn *turn, const char *name, const struct call *sender); /* or NULL */
void signal_triggers_add(struct turn *turn, struct firing *firing); /* its `done` waits for the settling */
bool signal_triggers_settle(struct turn *turn);                     /* false if there was nothing to do */

/* For a message that is not stored, and so has no number: how many flows it would start, and starting them.
 */
size_t signal_trigger_count(struct turn *turn, const char *name, const struct call *sender);
void signal_triggers_start(struct turn *turn, struct firing *firing);
