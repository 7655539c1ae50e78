/* W3C Trace Context. tarry adds no spans of its own, so it hands on what it was given. */
#pragma once

#include "base/arena.h"

struct trace_context {
    const char *parent; /* NULL for none */
    const char *state;  /* may be NULL */
};

/* From the headers traceparent and tracestate, which may be NULL. As the standard asks, what is not valid is
 * dropped, and a later version is read as version 00. */
struct trace_context trace_context_read(struct arena *arena, const char *parent, const char *state);
