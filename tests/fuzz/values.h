/* The variables that fuzzed expressions, templates and flows can read. */
#pragma once

#include "expr/expression.h"

#define FUZZ_NOW_MS INT64_C(1798761600000) /* 2027-01-01 */

json_t *sample_variables(struct arena *arena);

/* Every setting whose name begins with a capital letter is an address. */
const char *sample_setting(void *owner, const char *name);

struct evaluation *evaluation_over(struct arena *arena, json_t *variables);
/* NULL if it fails. */
const char *json_of_evaluation(struct arena *arena, const struct expression *expression, json_t *variables);
