#include "activities/registry.h"

#include "base/emit.h"

enum { KEY, LIMIT, PER };

static const struct param_spec params[] = {
    [KEY] = {"key", PARAM_NAME, "Tasks with the same key share the limit, in whatever flow.",
             .is_required = true},
    [LIMIT] = {"limit", PARAM_COUNT, "The most passes in any one span.", .is_required = true,
               .maximum = 1000000},
    [PER] = {"per", PARAM_DURATION, "The span.", .is_required = true, .is_positive = true},
};

static void on_execute(struct activation *task) {
    if (task_park(task))
        task_request(task, (struct request){REQUEST_JOIN_THROTTLE,
                                            .throttle = {task_text(task, KEY), task_integer(task, LIMIT),
                                                         task_integer(task, PER)}});
}

static void on_reply(struct activation *task, json_t *reply) {
    if (value_flag_at(reply, "passed"))
        task_finish(task, NULL);
    else
        on_execute(task);
}

static void on_cancel(struct activation *task) {
    task_request(task, (struct request){REQUEST_LEAVE_THROTTLE});
}

static void describe(const struct activation *task, struct buffer *out) {
    emit_text(out, "throttle", task_text(task, KEY));
}

const struct activity_type throttle_activity = {
    .name = "throttle",
    .description = "Lets only so many runs pass in a span, the longest waiting first.",
    .params = PARAM_LIST_OF(params),
    .handlers = &(const struct handlers){on_execute, .on_reply = on_reply, on_cancel, describe},
    .parks = step_always,
};
