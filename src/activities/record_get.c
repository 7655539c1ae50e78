#include "activities/registry.h"

enum { TABLE, ID };
enum { RECORD };

static const struct param_spec params[] = {
    [TABLE] = {"table", PARAM_NAME, "The table.", .is_required = true},
    [ID] = {"id", PARAM_NAME, "The record.", .is_required = true},
};

static const struct output_spec outputs[] = {
    [RECORD] = {NULL, "_record", "The record, or null if there is none."}};

static void on_execute(struct activation *task) {
    task_request(task, (struct request){REQUEST_READ_RECORD, .wants_answer = true,
                                        .record = {task_text(task, TABLE), task_text(task, ID)}});
}

static void on_reply(struct activation *task, json_t *reply) {
    json_t *record = json_object_get(reply, "record");
    if (value_text_at(reply, "error"))
        task_fail(task, "%s", value_text_at(reply, "error"));
    else if (task_output(task, RECORD, record ? record : json_null()))
        task_finish(task, record ? NULL : "missing");
}

const struct activity_type record_get_activity = {
    .name = "record_get",
    .description = "Reads a record.",
    .params = PARAM_LIST_OF(params),
    .results = (const char *const[]){"done", "missing", NULL},
    .outputs = outputs,
    .output_count = COUNT_OF(outputs),
    .handlers = &(const struct handlers){on_execute, .on_reply = on_reply},
};
