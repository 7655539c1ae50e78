/* Takes secrets out of text that is to be stored, such as the answer of a peer that quotes the request. */
#pragma once

#include "base/arena.h"

/* Begin with `struct hiding hiding = {arena}`. */
struct hiding {
    struct arena *arena;
    const char **secrets;
    size_t count;
};

/* Ignores NULL, and a secret so short that it would match by chance. */
void hiding_add(struct hiding *hiding, const char *secret);

/* The text with `[secret]` wherever it has one: plainly, or in the escapes of JSON, XML or a URL. */
const char *hiding_apply(const struct hiding *hiding, const char *text);
