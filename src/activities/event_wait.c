#include "activities/events.h"
#include "activities/registry.h"

#include "base/text.h"

enum { EVENT, TIMEOUT, CALENDAR, DATA_VAR };
enum { DATA };

static const struct param_spec params[] = {
    [EVENT] = {"event", PARAM_NAME, "The workflow event to wait for.", .is_required = true},
    [TIMEOUT] = EVENT_TIMEOUT_PARAM,
    [CALENDAR] = CALENDAR_PARAM,
    [DATA_VAR] = {"data_var", PARAM_NAME, "The variable that gets the event's data."},
};

static const struct output_spec outputs[] = {[DATA] = {"data_var", NULL, "The event's data, or null."}};

static void check(const struct step *step, struct diagnostics *found) {
    workflow_event_check(step, EVENT, false, found);
    timing_check(step, CALENDAR, step->config.arguments[TIMEOUT], found);
}

static void on_execute(struct activation *task) {
    const char *problem =
        workflow_event_problem(task_arena(task), task_catalogue(task), task_text(task, EVENT), false);
    if (problem) {
        task_fail(task, "%s", problem);
        task_set_code(task, "bad_value");
    } else if (park_with_timeout(task, TIMEOUT, CALENDAR)) {
        task_register_event(task, task_text(task, EVENT), true);
    }
}

static void on_event(struct activation *task, const char *name, json_t *data) {
    if (text_equal(name, task_text(task, EVENT)) && task_output(task, DATA, data ? data : json_null()))
        task_finish(task, "received");
}

const struct activity_type event_wait_activity = {
    .name = "event_wait",
    .description = "Waits for a workflow event of this run.",
    .params = PARAM_LIST_OF(params),
    .results = (const char *const[]){"received", "timeout", NULL},
    .outputs = outputs,
    .output_count = COUNT_OF(outputs),
    .handlers = &(const struct handlers){on_execute, finish_by_timeout, .on_event = on_event},
    .check = check,
    .parks = step_always,
};
