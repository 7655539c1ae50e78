/* "Did you mean": finds the known name that is closest to a mistyped one.
 *
 *     struct suggestion near = {.typed = name};
 *     for (...) suggest_consider(&near, known[i]);
 *     ... "unknown name %s%s", name, suggest_phrase(arena, &near) */
#pragma once

#include "base/arena.h"

struct suggestion {
    const char *typed;
    const char *best; /* NULL while nothing is close */
    size_t distance;
};

void suggest_consider(struct suggestion *suggestion, const char *known);

/* `; did you mean "x"?`, or empty text. */
const char *suggest_phrase(struct arena *arena, const struct suggestion *suggestion);
