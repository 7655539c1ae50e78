#include "activities/registry.h"

enum { MESSAGE };

static const struct param_spec params[] = {
    [MESSAGE] = {"message", PARAM_TEXT, "What to note.", .is_required = true, .keeps_empty = true},
};

static void on_execute(struct activation *task) {
    task_log(task, task_text(task, MESSAGE));
    task_finish(task, NULL);
}

const struct activity_type log_activity = {
    .name = "log",
    .description = "Writes a message to the run's history.",
    .params = PARAM_LIST_OF(params),
    .handlers = &(const struct handlers){on_execute},
};
