/* What FEEL's operators and functions do. Private to this folder. All fail as tarry's own do, and it is the
 * node that makes null of that. */
#pragma once

#include "expr/calls.h"

#define FEEL_INPUT "?"    /* the variable that holds what `in` tests */
#define FEEL_FILTERED "[" /* the one that holds the list of a filter */

/* operators.c. The node of feel_compare and feel_calculate has the operator as its `operation` and `name`. */
extern const struct function feel_compare, feel_calculate, feel_path, feel_matches, feel_instance_of,
    feel_is_true, feel_count_between;
bool feel_is_context(const json_t *value);
bool feel_are_equal(json_t *a, json_t *b, struct evaluation *evaluation);
bool feel_order(struct invocation *call, const json_t *a, const json_t *b, int *order);

/* forms.c: what decides which of its operands are evaluated, and what they see */
extern const struct function feel_whole; /* of a text */
extern const struct function feel_and, feel_or;
extern const struct function feel_with_input; /* the value of FEEL_INPUT, and the test */
extern const struct function feel_context;    /* keys and values in turn */
extern const struct function feel_filter;     /* the list, what is in brackets, and the comprehension */
extern const struct function feel_item;       /* of that, even if it has a field named item */
json_t *feel_sort(struct invocation *call);   /* the list, two names, and whether the first precedes */

/* numbers.c. Decimal fractions give exact results as long as those have at most 15 digits. */
extern const struct function feel_power;
json_t *feel_arithmetic(struct invocation *call, enum node_kind operation, json_t *a, json_t *b);

/* lists.c */
extern const struct function feel_any, feel_all;
json_t *feel_item_at(const json_t *list, int64_t position); /* from 1, or from -1 backwards; else NULL */

/* Each table is in the file of its subject, and ends with a zeroed row. A usage names the parameters. */
extern const struct function FEEL_TEXT_FUNCTIONS[], FEEL_LIST_FUNCTIONS[], FEEL_NUMBER_FUNCTIONS[],
    FEEL_CONTEXT_FUNCTIONS[], FEEL_TEMPORAL_FUNCTIONS[];
