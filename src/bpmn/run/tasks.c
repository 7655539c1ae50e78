#include "bpmn/run/tasks.h"

#include "activities/registry.h"
#include "activities/script.h"
#include "bpmn/bpmn.h"
#include "bpmn/run/events.h"
#include "bpmn/run/graph.h"

#include <pthread.h>

static const struct exchange *exchange_of(const struct activation *task) {
    return task_step(task)->own;
}

/* The input is put in for the moment only, so that it is not stored a second time with the task. */
static void execute_with(struct activation *task, const struct activity_type *type, json_t *input) {
    json_t **place = &task->config[param_find(type->params, "input") - type->params.specs];
    *place = input;
    if (input)
        type->handlers->on_execute(task);
    *place = NULL;
}

static void offer_work(struct activation *task) {
    execute_with(task, &worker_activity, passing_variables(task));
}

/* A failure with a code is an answer of the business, which another try would only repeat. */
static void take_work(struct activation *task, json_t *reply) {
    json_t *output = json_object_get(reply, "output");
    if (!passing_take(task, json_object_get(reply, "variables"), false) ||
        (exchange_of(task)->has_nest && !passing_take(task, json_object_get(reply, "locals"), true)))
        return;
    if (!json_is_object(output) && !json_is_null(output)) {
        task_keep_changes(task);
        worker_activity.handlers->on_reply(task, reply);
        if (value_text_at(reply, "code"))
            task_forbid_retry(task);
    } else if (passing_take(task, output, exchange_of(task)->keeps_results)) {
        task_finish(task, NULL);
    }
}

static void call(struct activation *task) {
    execute_with(task, &subflow_activity, passing_give(task, &exchange_of(task)->in, NULL));
}

/* An error that the caller catches is a way for a process to end, and leaves nothing for an operator to mend.
 */
static void end_if_caught(struct activation *task) {
    const struct param_spec *name = param_find(subflow_activity.params, "flow");
    const struct flow *called =
        catalogue_flow(task_catalogue(task), task_text(task, (size_t)(name - subflow_activity.params.specs)));
    if (task->survives_failure && called && called->body.first && called->body.first->kind == &graph_kind &&
        failure_catcher(task->thread, task->failure.code))
        subflow_activity.handlers->on_cancel(task);
}

static void take_from_call(struct activation *task, json_t *reply) {
    const struct exchange *exchange = exchange_of(task);
    json_t *output = json_object_get(reply, "output"), *escalation = json_object_get(reply, "escalation");
    if (escalation && !task->shelters) {
        escalate(task->thread, &(struct throwing){.code = json_string_value(escalation)});
    } else if (!json_is_object(output)) {
        subflow_activity.handlers->on_reply(task, reply);
        end_if_caught(task);
    } else if ((output = passing_give(task, &exchange->out, output))) {
        json_object_del(output, BUSINESS_KEY);
        if (passing_take(task, output, exchange->keeps_results))
            task_finish(task, NULL);
    }
}

static void run_script(struct activation *task) {
    json_t *process = value_new_object(task_arena(task));
    value_put_text(process, "element", task_step(task)->id);
    value_put_text(process, "flow", task_step(task)->flow->name);
    script_call_in_process(task, process);
}

static struct process_types types;

static void derive(struct activity_type *type, struct handlers *handlers, const struct activity_type *from,
                   void (*on_execute)(struct activation *), void (*on_reply)(struct activation *, json_t *)) {
    *type = *from;
    *handlers = *from->handlers;
    type->handlers = handlers;
    handlers->on_execute = on_execute;
    handlers->on_reply = on_reply;
    handlers->block = NULL;
}

static void derive_all(void) {
    derive(&types.worker, &types.worker_handlers, &worker_activity, offer_work, take_work);
    derive(&types.subflow, &types.subflow_handlers, &subflow_activity, call, take_from_call);
    derive(&types.script, &types.script_handlers, &script_activity, run_script,
           script_activity.handlers->on_reply);
}

const struct process_types *process_types(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, derive_all);
    return &types;
}

const struct exchange *worker_exchange(const struct flow *flow, const char *id) {
    const struct step *step = id ? map_get(&flow->ids, id) : NULL;
    return step && step->type == &process_types()->worker ? step->own : NULL;
}
