#include "activities/registry.h"

#include "model/platform.h"

enum { EVENT, PARM1, PARM2 };

static const struct param_spec params[] = {
    [EVENT] = {"event", PARAM_NAME, "A registered platform event.", .is_required = true},
    [PARM1] = {"parm1", PARAM_TEXT, "For its notifications."},
    [PARM2] = {"parm2", PARAM_TEXT, "Likewise."},
};

static void check(const struct step *step, struct diagnostics *found) {
    const char *name = json_string_value(config_constant(&step->config, EVENT));
    const char *problem = name ? platform_event_problem(found->arena, step->flow->checked_in, name) : NULL;
    if (problem)
        report_error(found, step->config.arguments[EVENT]->position, "unregistered-event", "%s", problem);
}

static void on_execute(struct activation *task) {
    const char *problem =
        platform_event_problem(task_arena(task), task_catalogue(task), task_text(task, EVENT));
    if (problem) {
        task_fail(task, "%s", problem);
        task_set_code(task, "bad_value");
        return;
    }
    task_request(task, (struct request){REQUEST_FIRE_PLATFORM_EVENT,
                                        .platform_event = {task_text(task, EVENT), task_text(task, PARM1),
                                                           task_text(task, PARM2)}});
    task_finish(task, NULL);
}

const struct activity_type platform_event_activity = {
    .name = "platform_event",
    .description = "Fires a platform event, for the notifications that listen to it.",
    .params = PARAM_LIST_OF(params),
    .handlers = &(const struct handlers){on_execute},
    .check = check,
};
