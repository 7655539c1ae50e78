#pragma once

#include "base/arena.h"

/* For text that is not JSON, and whose reading has stopped at the byte `stop`: the cause in plain words if it
 * is a common one, such as a habit of another notation or of a word processor. Else NULL. */
const char *json_advice(struct arena *arena, const char *text, size_t length, size_t stop);
