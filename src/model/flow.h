/* A flow as it is run: a graph of steps that never changes once it has been read. */
#pragma once

#include "expr/template.h"
#include "model/activity.h"

/* One parameter as it was written. Exactly one of `constant`, `template` and `expression` is set. */
struct argument {
    const char *name; /* of a named parameter, or the alias under which another was written */
    json_t *constant; /* converted */
    const struct template *template;
    const struct expression *expression;
    struct position position;
    struct argument *next; /* of the same named parameter */
};

/* The parameters of a task. Both arrays are in the order of the type's parameters. */
struct config {
    struct argument **arguments; /* NULL where one is absent */
    json_t **fallbacks;
};

struct step_list {
    struct step *first;
    struct step *owner; /* NULL for the flow's own list and for on-cancel */
    bool is_thread;     /* a branch or a foreach body, which no goto may leave */
    struct position position;
    const char **results;   /* of an `on`; ended by NULL */
    struct step_list *next; /* the next `on` or branch */
};

enum step_kind { STEP_TASK, STEP_PARALLEL, STEP_FOREACH, STEP_GOTO, STEP_END };

struct step {
    enum step_kind kind;
    const char *id;
    size_t index; /* in the flow's `steps` */
    struct position position;
    const struct flow *flow;
    struct step_list *list;
    struct step *previous, *next; /* in its list */
    struct step *after;           /* where its thread goes on once it is through; NULL at the end */
    struct argument *description;
    struct step_list *lists; /* the `on`s of a task, the branches of a parallel, the body of a foreach */
    struct step_list *catch;
    bool is_in_on_cancel;
    bool is_flawed; /* an error was found in it, so later checks leave it alone */

    /* A task. */
    const struct activity_type *type;
    struct config config;
    struct retry_policy retry;
    /* A parallel. */
    bool joins_first;
    /* A foreach. */
    const struct expression *items, *collect;
    const char *item_variable, *into;
    int64_t width;
    /* A goto. */
    const char *target_id;
    struct step *target;
};

struct trigger {
    const struct trigger_type *type;
    struct config config;
    struct position position;
    struct trigger *next;
};

struct flow {
    const char *name;
    struct catalogue *catalogue;
    struct trigger *triggers; /* those that were read without error */
    const char *description;
    int64_t version;
    struct argument *key;
    struct step_list body;
    struct step_list *on_cancel;
    struct step **steps; /* in document order */
    size_t step_count;
    struct map ids;
    struct map reads; /* the names of the variables that any step reads */
};

const char *step_type_name(const struct step *step);

/* A parameter of a trigger that is not deferred, or NULL. */
const char *trigger_text(const struct trigger *trigger, size_t param);
const struct trigger *flow_trigger(const struct flow *flow, const struct trigger_type *type); /* or NULL */

/* The `on` for this result, or else the one for `*`, or NULL. */
const struct step_list *step_route(const struct step *step, const char *result);

/* A parameter's value if the definition alone decides it, default included. Else NULL. */
json_t *config_constant(const struct config *config, size_t param);

/* Evaluates and converts one argument; `*value` is NULL if it counts as absent. */
bool argument_evaluate(const struct argument *argument, const struct param_spec *spec,
                       struct evaluation *evaluation, json_t **value);

/* Evaluates all that are not deferred, and fills in defaults. NULL on failure. */
json_t **config_evaluate(const struct config *config, struct param_list params,
                         struct evaluation *evaluation);

extern const struct param_spec description_param, flow_key_param;
