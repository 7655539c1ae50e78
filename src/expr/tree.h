/* The parsed form of an expression. Private to src/expr/. */
#pragma once

#include "expr/expression.h"

enum node_kind {
    NODE_CONSTANT,
    NODE_VARIABLE,
    NODE_INDEX, /* a[b], and a.b with a constant */
    NODE_LIST,
    NODE_OBJECT,        /* keys and values in turn */
    NODE_COMPREHENSION, /* the item, and then its clauses: a NODE_FOR, or a condition */
    NODE_FOR,           /* a name, and the list as its operand */
    NODE_CALL,
    NODE_CHOICE,
    NODE_DEFAULT,
    NODE_OR,
    NODE_AND,
    NODE_NOT,
    NODE_NEGATE,
    NODE_EQUAL,
    NODE_UNEQUAL,
    NODE_LESS,
    NODE_LESS_EQUAL,
    NODE_GREATER,
    NODE_GREATER_EQUAL,
    NODE_IN,
    NODE_ADD,
    NODE_SUBTRACT,
    NODE_MULTIPLY,
    NODE_DIVIDE,
    NODE_REMAINDER,
};

struct expression {
    enum node_kind kind;
    int height;
    const char *source; /* as written, for messages; not ended by a NUL */
    size_t source_length;
    json_t *constant;
    const char *name; /* of a variable or an operator */
    const struct function *function;
    enum node_kind operation; /* of a function that is a dialect's operator */
    bool is_forgiven;  /* gives null instead of failing, as all does in FEEL, unless it meets a limit */
    bool shows_fields; /* of a NODE_FOR: as in struct binding */
    const struct expression **operands;
    size_t operand_count;
};

struct invocation {
    struct evaluation *evaluation;
    const struct expression *node;
    json_t **arguments;
    size_t count;
};

enum { CALENDAR_ARGUMENT = 2 };

struct function {
    const char *name;
    const char *usage;
    size_t arguments_min, arguments_max;
    json_t *(*apply)(struct invocation *call);
    bool sees_missing;   /* a missing first argument arrives as NULL and is no error */
    bool takes_calendar; /* by its name, as the argument CALENDAR_ARGUMENT */
    bool is_lazy;        /* it gets no arguments, and evaluates the node's operands as it needs them */
    /* Optional, in the dialects: refuses a second argument that is a constant text, when that is parsed. */
    bool (*check)(struct arena *arena, const char *text, struct error *error);
};

/* NULL if there is none; `near` then has the closest name. */
const struct function *function_find(const char *name, struct suggestion *near);

/* time_functions.c */
json_t *function_now(struct invocation *call);
json_t *function_add_time(struct invocation *call);
json_t *function_format_time(struct invocation *call);
json_t *function_parse_time(struct invocation *call);
json_t *function_add_workdays(struct invocation *call);
json_t *function_add_worktime(struct invocation *call);

/* file_functions.c */
json_t *function_file_text(struct invocation *call);
json_t *function_to_file(struct invocation *call);
json_t *function_file_from_base64(struct invocation *call);

/* operators.c. Those that can fail set the evaluation's error and return NULL or false. */
json_t *operator_apply(const struct expression *node, json_t *left, json_t *right,
                       struct evaluation *evaluation);
json_t *operator_contains(const char *name, json_t *whole, json_t *part, struct evaluation *evaluation);
bool operator_order(const char *name, json_t *left, json_t *right, struct evaluation *evaluation, int *order);
bool operator_holds(enum node_kind comparison, int order);
bool operand_number(const char *name, const json_t *value, struct evaluation *evaluation,
                    struct number *number);

/* long_lists.c */
json_t *evaluate_known_size(const struct expression *call, struct evaluation *evaluation); /* or NULL */

/* comprehension.c */
json_t *evaluate_comprehension(const struct expression *node, struct evaluation *evaluation);

/* evaluate.c */
const char *expression_source(const struct expression *node, struct evaluation *evaluation); /* shortened */
/* Counts memory that is about to be taken, or the like in work. Fails if that is too much for one step. */
bool evaluation_spend(struct evaluation *evaluation, size_t bytes);
json_t *evaluate_variable(const char *name, struct evaluation *evaluation);
json_t *evaluation_fail(struct evaluation *evaluation, const char *format, ...) PRINTF_LIKE(2);
/* Checks a new list, object or text against the limits on values, and counts it as work. */
json_t *evaluation_result(struct evaluation *evaluation, json_t *value);
