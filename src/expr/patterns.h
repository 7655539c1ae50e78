/* Regular expressions for the dialects, on PCRE2. Private to src/expr/. The arguments of a call are the text,
 * the pattern and any replacement. `flags` has letters from "imsx". */
#pragma once

#include "expr/calls.h"

bool pattern_check(struct arena *arena, const char *pattern, struct error *error);

json_t *pattern_matches(struct invocation *call, const char *flags, bool as_a_whole);
json_t *pattern_replace(struct invocation *call, const char *flags, bool all); /* $1 is the first group */
json_t *pattern_split(struct invocation *call);                                /* a new list */
json_t *pattern_extract(struct invocation *call);
