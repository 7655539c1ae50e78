/* A flow as it is run: a graph of steps that never changes once it has been read. */
#pragma once

#include "expr/template.h"
#include "model/activity.h"

/* One parameter as it was written. Exactly one of `constant`, `template`, `expression` and `attributes` is
 * set. */
struct argument {
    const char *name; /* of a named parameter, or the alias under which another was written */
    json_t *constant; /* converted */
    const struct template *template;
    const struct expression *expression;
    const struct config *attributes;
    struct position position;
    struct argument *next; /* of the same named parameter */
};

/* The parameters of a task. Both arrays are in the order of the type's parameters. */
struct config {
    struct argument **arguments; /* NULL where one is absent */
    json_t **fallbacks;
};

/* One attribute of a step, or of a part of one. */
struct attribute {
    json_t *value;             /* converted, or its default; NULL if it has neither */
    struct argument *argument; /* in place of that, if the run has to evaluate it */
};

/* Which variables the steps of an undo name. Each maps a name to something that is not NULL. */
struct variable_use {
    struct map reads, sets;
};

struct step_list {
    struct step *first, *last;
    struct step *owner;              /* NULL for the flow's own list and for on-cancel */
    const struct element_spec *spec; /* likewise */
    const struct attribute *attributes;
    bool is_thread; /* a thread of its own goes through it */
    bool is_fenced; /* and no goto may leave it */
    struct position position;
    const char **results;      /* of an `on`, or the codes of a catch; ended by NULL */
    const char *const *spared; /* the codes that a catch of all others leaves alone, or NULL */
    struct variable_use *use;  /* of an undo */
    struct step_list *next;    /* the next `on`, branch or catch */
};

struct step {
    const struct step_kind *kind;
    const char *id;
    size_t index; /* in the flow's `steps` */
    struct position position;
    const struct flow *flow;
    struct step_list *list;
    struct step *previous, *next; /* in its list */
    struct step *after;           /* where its thread goes on once it is through; NULL at the end */
    struct argument *description;
    int64_t warn_after_ms;              /* or 0 */
    const struct attribute *attributes; /* in the order of its kind's */
    struct step_list *lists,
        *last_list; /* the `on`s of a task, the branches of a parallel, the body of a foreach */
    int64_t list_count;
    struct step_list *catch; /* the first of them */
    struct step_list *undo;
    struct step *target; /* where it leads, if not on */
    bool is_in_on_cancel;
    bool is_aside;  /* in an undo, or what a watch waits for: it keeps no caller of the flow waiting */
    bool is_flawed; /* an error was found in it, so later checks leave it alone */

    /* A notation makes several steps of one of its elements, all with that one's id. */
    const char *key; /* of all but one: the id with a suffix, under which it is in `ids` and stored */
    const struct step *entry;  /* of that one: the first of them */
    bool is_silent;            /* the history and the statistics leave it out */
    bool chooses_way;          /* so it has no `after` to be skipped to */
    const void *element, *own; /* the notation's: the first for all of them, the second as the kind has it */

    /* A task. Other steps have no `type`. */
    const struct activity_type *type;
    struct config config;
    struct retry_policy retry;
    bool is_shielded;
};

struct trigger {
    const struct trigger_type *type;
    const struct flow *flow;
    struct config config;
    struct position position;
    const struct step *entry; /* of a notation: where its runs begin, with a payload's members as variables */
    struct trigger *next;
};

struct flow {
    const char *name;
    /* For the checks of a deployment alone. Releases share a stored flow, so a task asks task_catalogue. */
    struct catalogue *checked_in;
    struct trigger *triggers; /* those that were read without error */
    const char *description;
    int64_t version;
    bool is_process;
    const char *version_tag; /* of a process, or NULL */
    struct argument *key;
    json_t *inputs;        /* the form of its <input>s, or NULL if it declares none */
    const char **searched; /* the variables by which its runs are found, ended by NULL; or NULL */
    int64_t warn_after_ms; /* or 0 */
    struct step_list body;
    struct step_list *on_cancel;
    const struct step *compensation; /* that a cancel does first, if there is something to undo */
    struct step **steps;             /* in document order */
    size_t step_count;
    bool may_run_inline; /* it has a task of a type that can run another flow inside the run */
    struct map ids;
    struct map reads; /* from the name of each variable that is read to the last argument that does so */
};

const char *step_type_name(const struct step *step);
const char *step_key(const struct step *step); /* NULL for NULL */

/* An attribute's constant value, or NULL and 0. */
const char *step_text(const struct step *step, size_t attribute);
int64_t step_integer(const struct step *step, size_t attribute);

/* The list that the step's thread began with. */
const struct step_list *step_thread_list(const struct step *step);

/* The step whose child that thread is. NULL for the flow's own thread, and for that of an undo. */
const struct step *step_block(const struct step *step);

/* The step in whose undo this one is, or NULL. */
const struct step *step_undone(const struct step *step);

/* The catch that names this code, or else the one that names none, or NULL. */
const struct step_list *step_catch(const struct step *step, const char *code);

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
