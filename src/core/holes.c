#include "core/holes.h"

#include "base/emit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EDGE '\x01'

void hole_emit(struct buffer *out, const char *key, int64_t part) {
    char hole[24];
    snprintf(hole, sizeof hole, "%c%lld%c", EDGE, (long long)part, EDGE);
    emit_json(out, key, hole);
}

bool text_has_holes(const char *text) {
    return strchr(text, EDGE) != NULL;
}

const char *holes_fill(struct arena *arena, const char *text, const char *(*part_text)(void *, int64_t part),
                       void *context) {
    struct buffer whole = {.arena = arena};
    for (const char *hole; (hole = strchr(text, EDGE));) {
        char *end;
        int64_t part = strtoll(hole + 1, &end, 10);
        const char *filling = *end == EDGE ? part_text(context, part) : NULL;
        if (!filling)
            return "";
        if (hole == text && !end[1] && whole.length == 0)
            return filling;
        buffer_add(&whole, text, (size_t)(hole - text));
        buffer_add_text(&whole, filling);
        text = end + 1;
    }
    if (whole.length == 0)
        return text;
    buffer_add_text(&whole, text);
    return buffer_text(&whole);
}
