/* What describes a type of task. The validator, the API's description and the editor's form all read it. */
#pragma once

#include "base/script_check.h"
#include "model/diagnostics.h"
#include "model/param.h"

struct step;
struct step_kind; /* grammar.h */
struct handlers;  /* core/task.h */

struct output_spec {
    const char *stem; /* the parameter that holds the variable's name, or NULL for the task's id */
    const char *suffix;
    const char *description;
    const char *only_with; /* a parameter without which the task leaves the variable alone, or NULL */
};

struct retry_policy {
    int64_t attempts; /* 0 without a policy */
    int64_t delay_ms;
    int64_t max_delay_ms;
    double backoff;
};

struct activity_type {
    const char *name;
    const char *description;
    struct param_list params;
    const char *const *results; /* ended by NULL; without any, the one result is "done" */
    const struct output_spec *outputs;
    size_t output_count;
    const struct handlers *handlers;

    /* All of these are optional. They see only steps whose parameters were read without error. */
    void (*check)(const struct step *step, struct diagnostics *found);
    bool (*has_any_result)(const struct step *step);     /* its result is data, so an `on` may name any */
    bool (*parks)(const struct step *step);              /* for certain; the run decides the other cases */
    bool (*invites_reply)(const struct step *step);      /* something may signal back at once */
    const char *(*inline_flow)(const struct step *step); /* the flow that it runs inside the run, or NULL */

    struct retry_policy default_retry;
    const char *alias;  /* a second name, which gives way to any type that is called so */
    const char *source; /* of an activity that a user has defined */
    bool answers_webhook;
    bool always_fails;
    bool sets_named;            /* the names of its named parameters are variables that it sets */
    bool has_timeout_flag;      /* so a timeout needs no `on` */
    const char *refusal_result; /* it needs an `on`, lest it pass for consent */
};

struct trigger;

/* A way for a flow to be started. Only its deferred parameters may hold placeholders. */
struct trigger_type {
    const char *name;
    const char *description;
    struct param_list params;
    void (*check)(const struct trigger *trigger, struct diagnostics *found); /* optional */
    bool (*awaits_answer)(const struct trigger *trigger);                    /* optional */
    bool is_single;                                                          /* a flow has at most one */
    const char *const *variables; /* that it gives to a run, ended by NULL */
};

struct reading;
struct xml_element;

/* Another way to write flows, in documents of their own. Each has its whole document as its source. */
struct notation {
    bool (*recognises)(const struct xml_element *root);
    /* The elements that are flows, named by their `id`, and then NULL. It reports what concerns no one flow.
     */
    const struct xml_element **(*find_flows)(struct reading *r, const struct xml_element *root);
    void (*read_flow)(struct reading *r, const struct xml_element *root);
};

/* What a program built on the model knows beyond the catalogue. */
struct language {
    const struct activity_type *const *activities;
    size_t activity_count;
    const struct trigger_type *const *triggers;
    size_t trigger_count;
    const struct handlers *scripted_handlers;
    /* `*state` is NULL at first, and is for all the checks that share the arena. */
    void (*check_script)(struct arena *arena, void **state, struct script_check *check);
    const char *script_program;           /* for struct script_check */
    const struct step_kind *const *steps; /* ended by NULL */
    const struct notation *notation;      /* optional */
};

/* For the hooks that hold for every step of a type. */
bool step_always(const struct step *step);

void activity_type_emit(const struct activity_type *type, struct buffer *out);
