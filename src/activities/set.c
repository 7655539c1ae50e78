#include "activities/registry.h"

enum { VAR };

static const struct param_spec params[] = {
    [VAR] = {"var", PARAM_VALUE, "A variable and its new value. Each sees those before it.", .is_named = true,
             .is_deferred = true, .keeps_empty = true},
};

static void on_execute(struct activation *task) {
    for (const struct argument *var = task_step(task)->config.arguments[VAR]; var; var = var->next)
        if (!task_assign(task, VAR, var))
            return;
    task_finish(task, NULL);
}

const struct activity_type set_activity = {
    .name = "set",
    .description = "Sets variables: all of them, or none if one fails.",
    .params = PARAM_LIST_OF(params),
    .handlers = &(const struct handlers){on_execute},
    .sets_named = true,
};
