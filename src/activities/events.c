#include "activities/events.h"

#include "model/platform.h"

const char *workflow_event_problem(struct arena *arena, const struct catalogue *catalogue, const char *name,
                                   bool is_broadcast) {
    if (event_is_registered(catalogue, name))
        return arena_format(arena,
                            "\"%s\" is a platform event, which is for use outside flows; a flow fires one "
                            "with a platform_event "
                            "task, and waits for a signal or a workflow event instead",
                            name);
    return event_problem(arena, name, is_broadcast);
}

void workflow_event_check(const struct step *step, size_t param, bool is_broadcast,
                          struct diagnostics *found) {
    const char *name = json_string_value(config_constant(&step->config, param));
    const char *problem =
        name ? workflow_event_problem(found->arena, step->flow->checked_in, name, is_broadcast) : NULL;
    if (problem)
        report_error(found, step->config.arguments[param]->position,
                     event_is_registered(step->flow->checked_in, name) ? "platform-event-in-flow"
                                                                       : "bad-value",
                     "%s", problem);
}
