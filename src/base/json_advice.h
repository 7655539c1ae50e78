#pragma once

#include "base/arena.h"

/* For text that is not JSON, and whose reading has stopped at the byte `stop`: the habit of another notation
 * or of a word processor that has caused it, and what to write instead. NULL if it is none of those. */
const char *json_advice(struct arena *arena, const char *text, size_t length, size_t stop);
