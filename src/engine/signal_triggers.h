/* Starts runs for signals that no consuming wait has taken. */
#pragma once

#include "engine/signals.h"

bool signal_has_trigger(struct turn *turn, const char *name, const struct call *sender); /* or NULL */
void signal_triggers_add(struct turn *turn, struct firing *firing); /* its `done` waits for the settling */
bool signal_triggers_settle(struct turn *turn);                     /* false if there was nothing to do */
