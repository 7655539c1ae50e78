#include "activities/events.h"
#include "activities/registry.h"

enum { EVENT, DATA, BROADCAST };

static const struct param_spec params[] = {
    [EVENT] = {"event", PARAM_NAME, "The workflow event.", .is_required = true},
    [DATA] = {"data", PARAM_VALUE, "What its handlers get."},
    [BROADCAST] = {"broadcast", PARAM_BOOLEAN,
                   "To every executing task, not only those that have registered it.", .fallback = "false"},
};

static void check(const struct step *step, struct diagnostics *found) {
    workflow_event_check(step, EVENT, !json_is_false(config_constant(&step->config, BROADCAST)), found);
}

static void on_execute(struct activation *task) {
    const char *problem = workflow_event_problem(task_arena(task), task_catalogue(task),
                                                 task_text(task, EVENT), task_flag(task, BROADCAST));
    size_t bytes;
    struct error error;
    if (problem) {
        task_fail(task, "%s", problem);
        task_set_code(task, "bad_value");
    } else if (task_value(task, DATA) && !value_measure(task_value(task, DATA), &bytes, &error)) {
        task_fail(task, "data: %s", error.message);
        task_set_code(task, "limit");
    } else {
        task_send_event(task, task_text(task, EVENT), task_value(task, DATA), task_flag(task, BROADCAST));
        task_finish(task, NULL);
    }
}

const struct activity_type event_fire_activity = {
    .name = "event_fire",
    .description = "Sends a workflow event to other branches of this run.",
    .params = PARAM_LIST_OF(params),
    .handlers = &(const struct handlers){on_execute},
    .check = check,
};
