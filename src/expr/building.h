/* Expressions that are put together, and not parsed. */
#pragma once

#include "expr/expression.h"

const struct expression *expression_of_constant(struct arena *arena, json_t *value);
/* Of any name. Unless it `is_needed`, one that is missing is null. */
const struct expression *expression_of_variable(struct arena *arena, const char *name, bool is_needed);
const struct expression *expression_of_list(struct arena *arena, const struct expression **items,
                                            size_t count);
/* From keys and values in turn. */
const struct expression *expression_of_object(struct arena *arena, const struct expression **parts,
                                              size_t count);
/* The list of the numbers from 0 to below `count`, which must not be negative. */
const struct expression *expression_of_count(struct arena *arena, const struct expression *count);

json_t *expression_constant(const struct expression *expression);     /* NULL unless it is one */
const char *expression_variable(const struct expression *expression); /* its name, if it is just that */
