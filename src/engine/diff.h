#pragma once

#include "base/arena.h"

/* The hunks of a unified diff, without the lines that name files. NULL stands for no text. A text need not
 * end in a line break. */
const char *diff_texts(struct arena *arena, const char *before, const char *after);
