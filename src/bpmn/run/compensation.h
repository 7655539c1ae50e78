/* The block that runs compensation handlers, which are undos. Its `own` is the node whose handlers those are,
 * or that has them inside. */
#pragma once

#include "model/grammar.h"

extern const struct step_kind compensation_kind;
