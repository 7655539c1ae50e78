/* What a task handler of the host can call. All of it goes through `guard`, where escapes stop. */
#include "library/inside.h"

#include "activities/events.h"
#include "base/duration.h"
#include "base/limits.h"
#include "core/task.h"

/* The arguments and the answer of one call. */
struct ask {
    const char *name, *text;
    tarry_format format;
    int64_t number;
    struct tarry_task *task;
    struct activation *activation;
    struct arena *arena;
    const char *answer;
    bool forbids_retry;
    int64_t integer;
};

static void fail(void *context) {
    struct ask *ask = context;
    const char *code = ask->name ? host_name(ask->arena, "the error code", ask->name) : NULL;
    ask->task->has_failed = true;
    task_fail(ask->activation, "%s", host_message(ask->arena, ask->text));
    task_set_code(ask->activation, code);
    if (ask->forbids_retry)
        task_forbid_retry(ask->activation);
}

/* The host's mistakes fail its task. Any other escape is meant for the turn, and is kept for it. */
static struct ask guard(tarry_task *task, void (*body)(void *context), struct ask ask) {
    if (!task || task->has_failed || task->has_escaped)
        return ask;
    ask.task = task;
    ask.activation = task->activation;
    ask.arena = task_arena(task->activation);
    struct error error;
    if (attempt(body, &ask, &error))
        return ask;
    if (error.kind == ERROR_INVALID || error.kind == ERROR_LIMIT) {
        error_set(&error, error.kind, "the activity %s: %s", task->activity->type.name, error.message);
        ask.name = error.kind == ERROR_LIMIT ? "limit" : NULL;
        ask.text = error.message;
        task->has_escaped = !attempt(fail, &ask, &task->escape);
    } else {
        task->has_escaped = true;
        task->escape = error;
    }
    return (struct ask){0};
}

const char *tarry_task_run_id(tarry_task *task) {
    return task ? task_run_id(task->activation) : NULL;
}

int64_t tarry_task_now_ms(tarry_task *task) {
    return task ? task_now_ms(task->activation) : 0;
}

static void read_param(void *context) {
    struct ask *ask = context;
    struct param_list params = ask->task->activity->type.params;
    const char *name = host_name(ask->arena, "a parameter's name", ask->name);
    const struct param_spec *spec = param_find(params, name);
    if (!spec)
        escape(ERROR_INVALID, "it has no parameter \"%s\"%s", name, param_advice(ask->arena, params, name));
    const json_t *value = task_value(ask->activation, (size_t)(spec - params.specs));
    ask->answer = value_for_host(ask->arena, value, ask->format);
    ask->integer = json_is_true(value) ? 1 : json_integer_value(value);
}

const char *tarry_task_param(tarry_task *task, const char *name, tarry_format format) {
    return guard(task, read_param, (struct ask){name, .format = format}).answer;
}

int64_t tarry_task_param_integer(tarry_task *task, const char *name) {
    return guard(task, read_param, (struct ask){name}).integer;
}

static void read_variable(void *context) {
    struct ask *ask = context;
    const char *name = host_name(ask->arena, "a variable's name", ask->name);
    ask->answer = value_for_host(ask->arena, task_variable(ask->activation, name), ask->format);
}

const char *tarry_task_variable(tarry_task *task, const char *name, tarry_format format) {
    return guard(task, read_variable, (struct ask){name, .format = format}).answer;
}

static void recall(void *context) {
    struct ask *ask = context;
    const char *name = host_name(ask->arena, "the name of what to recall", ask->name);
    const json_t *own = task_recall(ask->activation, MEMORY_OWN);
    ask->answer = value_for_host(ask->arena, json_object_get(own, name), ask->format);
}

const char *tarry_task_recall(tarry_task *task, const char *name, tarry_format format) {
    return guard(task, recall, (struct ask){name, .format = format}).answer;
}

static void read_data(void *context) {
    struct ask *ask = context;
    ask->answer =
        value_for_host(ask->arena, value_at_pointer(ask->arena, ask->task->data, ask->name), ask->format);
}

const char *tarry_task_data(tarry_task *task, const char *pointer, tarry_format format) {
    return guard(task, read_data, (struct ask){pointer, .format = format}).answer;
}

static void set_variable(void *context) {
    struct ask *ask = context;
    const char *name = host_name(ask->arena, "a variable's name", ask->name);
    json_t *value = host_value(ask->arena, name, ask->text, ask->format);
    if (value)
        ask->task->has_failed = !task_set(ask->activation, name, value);
    else
        task_unset(ask->activation, name);
}

void tarry_task_set_variable(tarry_task *task, const char *name, const char *value, tarry_format format) {
    guard(task, set_variable, (struct ask){name, value, format});
}

static void remember(void *context) {
    struct ask *ask = context;
    const char *name = host_name(ask->arena, "the name of what to remember", ask->name);
    json_t *value = host_value(ask->arena, name, ask->text, ask->format);
    json_t *memory = task_memory(ask->activation);
    if (!json_object_get(memory, MEMORY_OWN))
        value_put(memory, MEMORY_OWN, value_new_object(ask->arena));
    json_t *own = json_object_get(memory, MEMORY_OWN);
    if (value)
        value_put(own, name, value);
    else
        json_object_del(own, name);
    struct error error;
    size_t bytes;
    if (value_measure(own, &bytes, &error) && bytes <= DOCUMENT_MAX_BYTES)
        return;
    json_object_del(own, name);
    escape(ERROR_LIMIT, "with %s, what it remembers is over the limit of 8 MiB or %d levels", name,
           VALUE_NESTING_MAX);
}

void tarry_task_remember(tarry_task *task, const char *name, const char *value, tarry_format format) {
    guard(task, remember, (struct ask){name, value, format});
}

static void write_log(void *context) {
    struct ask *ask = context;
    task_log(ask->activation, host_message(ask->arena, ask->text ? ask->text : ""));
}

void tarry_task_log(tarry_task *task, const char *message) {
    guard(task, write_log, (struct ask){.text = message});
}

static bool park(struct ask *ask) {
    if (task_is_cancelled(ask->activation))
        return false;
    ask->task->has_failed = !task_park(ask->activation);
    if (!ask->task->has_failed)
        value_put(task_memory(ask->activation), MEMORY_WAITS, json_true());
    return !ask->task->has_failed;
}

static void begin_waiting(void *context) {
    park(context);
}

void tarry_task_wait(tarry_task *task) {
    guard(task, begin_waiting, (struct ask){0});
}

static void set_timer(void *context) {
    struct ask *ask = context;
    if (!ask->task->activity->table.on_timer)
        escape(ERROR_INVALID, "it sets a timer, but has no on_timer");
    if (ask->number < 0 || ask->number > DURATION_MAX_MS)
        escape(ERROR_INVALID, "a timer must be between 0 and 100 years, not %lld ms", (long long)ask->number);
    if (park(ask))
        ask->task->has_failed = !task_set_timer_after(ask->activation, ask->number);
}

void tarry_task_set_timer(tarry_task *task, int64_t after_ms) {
    guard(task, set_timer, (struct ask){.number = after_ms});
}

static void clear_timer(void *context) {
    task_set_timer(((struct ask *)context)->activation, TIME_NEVER);
}

void tarry_task_clear_timer(tarry_task *task) {
    guard(task, clear_timer, (struct ask){0});
}

static void register_event(void *context) {
    struct ask *ask = context;
    const char *name = host_name(ask->arena, "an event's name", ask->name);
    const char *problem = workflow_event_problem(ask->arena, task_catalogue(ask->activation), name, false);
    if (problem)
        escape(ERROR_INVALID, "%s", problem);
    if (!ask->task->activity->table.on_event)
        escape(ERROR_INVALID, "it registers the event \"%s\", but has no on_event", name);
    if (park(ask))
        task_register_event(ask->activation, name, true);
}

void tarry_task_register_event(tarry_task *task, const char *name) {
    guard(task, register_event, (struct ask){name});
}

static void unregister_event(void *context) {
    struct ask *ask = context;
    task_register_event(ask->activation, host_name(ask->arena, "an event's name", ask->name), false);
}

void tarry_task_unregister_event(tarry_task *task, const char *name) {
    guard(task, unregister_event, (struct ask){name});
}

static void request_work(void *context) {
    struct ask *ask = context;
    if (!ask->task->activity->table.work)
        escape(ERROR_INVALID, "it asks for work, but has no work handler");
    if (ask->task->work_order || json_is_true(task_recall(ask->activation, MEMORY_HAS_WORK)))
        escape(ERROR_INVALID, "it asks for work before its earlier work is done");
    json_t *input = host_value(ask->arena, "the work's input", ask->text, ask->format);
    ask->task->work_order = value_new_object(ask->arena);
    if (input)
        value_put(ask->task->work_order, "input", input);
}

void tarry_task_request_work(tarry_task *task, const char *input, tarry_format format) {
    guard(task, request_work, (struct ask){.text = input, format});
}

static void finish(void *context) {
    struct ask *ask = context;
    ask->task->result = ask->name ? host_name(ask->arena, "the result", ask->name) : "done";
}

void tarry_task_finish(tarry_task *task, const char *result) {
    guard(task, finish, (struct ask){result});
}

void tarry_task_fail(tarry_task *task, const char *message) {
    guard(task, fail, (struct ask){.text = message});
}

void tarry_task_fail_with_code(tarry_task *task, const char *code, const char *message, bool may_retry) {
    guard(task, fail, (struct ask){code, message, .forbids_retry = !may_retry});
}
