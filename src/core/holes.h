/* JSON with *holes*: where a value belongs that is stored in a part of the run, it has that part's number
 * between two control characters, which JSON itself never has. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

void hole_emit(struct buffer *out, const char *key, int64_t part);
bool text_has_holes(const char *text);

/* `part_text` may give NULL for one that is missing. The result is then no JSON. */
const char *holes_fill(struct arena *arena, const char *text, const char *(*part_text)(void *, int64_t part),
                       void *context);
