#include "base/trace_context.h"

#include "base/text.h"

enum { PARENT_BYTES = 55, STATE_MAX_BYTES = 512 };

static bool is_parent(const char *text) {
    static const size_t lengths[] = {2, 32, 16, 2}; /* the version, the two ids and the flags */
    const char *at = text;
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        if ((i > 0 && *at++ != '-') || strspn(at, "0123456789abcdef") != lengths[i] ||
            (lengths[i] > 2 && strspn(at, "0") == lengths[i]))
            return false;
        at += lengths[i];
    }
    return !text_starts_with(text, "ff") && (!*at || (*at == '-' && !text_starts_with(text, "00")));
}

static bool is_printable(const char *text) {
    while ((*text >= ' ' && *text <= '~') || *text == '\t')
        text++;
    return !*text;
}

/* One that is too long loses whole entries from its end. */
static const char *read_state(struct arena *arena, const char *state) {
    if (!state || !is_printable(state))
        return NULL;
    size_t length = strlen(state);
    if (length > STATE_MAX_BYTES)
        for (length = STATE_MAX_BYTES; length > 0 && state[length] != ',';)
            length--;
    state = text_trim(arena, arena_copy(arena, state, length));
    return *state ? state : NULL;
}

struct trace_context trace_context_read(struct arena *arena, const char *parent, const char *state) {
    if (!parent)
        return (struct trace_context){0};
    parent = is_printable(parent) ? text_change_case(arena, text_trim(arena, parent), false) : "";
    if (!is_parent(parent))
        return (struct trace_context){0};
    return (struct trace_context){arena_format(arena, "00%.*s", PARENT_BYTES - 2, parent + 2),
                                  read_state(arena, state)};
}
