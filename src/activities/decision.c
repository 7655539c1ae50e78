#include "activities/registry.h"

enum { CONDITION, VALUE };

static const struct param_spec params[] = {
    [CONDITION] = {"condition", PARAM_CONDITION, "Gives the result yes or no."},
    [VALUE] = {"value", PARAM_TEXT, "Instead of a condition: its text is the result.", .keeps_empty = true},
};

static bool has_value(const struct step *step) {
    return !step->config.arguments[CONDITION];
}

static void check(const struct step *step, struct diagnostics *found) {
    const struct argument *value = step->config.arguments[VALUE];
    if (has_value(step) && !value)
        report_error(found, step->position, "missing-param", "a decision needs a <condition> or a <value>");
    else if (!has_value(step) && value && (!value->constant || json_string_length(value->constant) > 0))
        report_error(found, value->position, "bad-value",
                     "a decision has a <condition> or a <value>, not both");
}

static void on_execute(struct activation *task) {
    if (has_value(task_step(task)))
        task_finish(task, task_text(task, VALUE));
    else
        task_finish(task, task_flag(task, CONDITION) ? "yes" : "no");
}

const struct activity_type decision_activity = {
    .name = "decision",
    .description = "Chooses a path by a condition or a value.",
    .params = PARAM_LIST_OF(params),
    .results = (const char *const[]){"yes", "no", NULL},
    .handlers = &(const struct handlers){on_execute},
    .check = check,
    .has_any_result = has_value,
};
