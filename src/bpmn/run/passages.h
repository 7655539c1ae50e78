/* The steps of a process that are over at once. */
#pragma once

#include "model/grammar.h"

/* A token passes these. One that `chooses_way` sends it along its node's edges. */
extern const struct step_kind gateway_kind, event_kind, manual_kind;
bool step_is_passage(const struct step *step);

/* These begin a token at their `target` in the graph around them, and end their own thread. The second first
 * discards all others, and without a target ends the graph. */
extern const struct step_kind fork_kind, interrupt_kind;

/* Ends its token if the condition holds that is its `own`. */
extern const struct step_kind stop_kind;

#define NO_WAY_ON "no_way_on" /* an error code */
