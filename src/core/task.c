#include "core/step.h"

#include "base/duration.h"
#include "base/limits.h"
#include "base/text.h"
#include "core/plain.h"

#include <assert.h>

const struct step *task_step(const struct activation *task) {
    return task->step;
}

struct catalogue *task_catalogue(const struct activation *task) {
    return task->thread->run->catalogue;
}

struct arena *task_arena(const struct activation *task) {
    return task->thread->run->arena;
}

int64_t task_now_ms(const struct activation *task) {
    return task->thread->run->world->now_ms;
}

json_t *task_value(const struct activation *task, size_t param) {
    assert(param < task->step->type->params.count);
    if (!task->config[param] && task->config_parts && task->config_parts[param])
        task_load_parameter(task, param);
    return task->config[param];
}

const char *task_text(const struct activation *task, size_t param) {
    return json_string_value(task_value(task, param));
}

int64_t task_integer(const struct activation *task, size_t param) {
    return json_integer_value(task_value(task, param));
}

bool task_flag(const struct activation *task, size_t param) {
    return json_is_true(task_value(task, param));
}

bool task_evaluate(struct activation *task, size_t param, const struct argument *argument, json_t **value) {
    return task_evaluate_with(task, param, argument, NULL, value);
}

bool task_evaluate_with(struct activation *task, size_t param, const struct argument *argument,
                        const struct binding *bindings, json_t **value) {
    struct evaluator evaluator;
    struct evaluation *evaluation = evaluator_open(&evaluator, task->thread);
    evaluation->bindings = bindings;
    bool is_valid = argument_evaluate(argument, &task->step->type->params.specs[param], evaluation, value);
    evaluator_close(&evaluator);
    return is_valid || task_fail_with(task, &evaluation->error);
}

bool task_set(struct activation *task, const char *variable, json_t *value) {
    struct error error;
    return variable_set(task->thread->run, task->thread->frame, variable, value, &error) ||
           task_fail_with(task, &error);
}

/* `list + [item]` does not read a large list. Whatever is wrong with it, the usual way will say. */
static bool extend_list(struct activation *task, const struct argument *variable) {
    struct thread *thread = task->thread;
    if (thread->run->variable_memory_bytes == 0) /* it has no large variable */
        return false;
    const struct expression *sum = template_lone_placeholder(variable->template),
                            *addend = sum ? expression_addend(sum, variable->name) : NULL;
    const struct variable *list = addend ? frame_find(thread->frame, variable->name) : NULL;
    if (!list || !list->length)
        return false;
    struct evaluator evaluator;
    json_t *items = expression_evaluate(addend, evaluator_open(&evaluator, thread));
    evaluator_close(&evaluator);
    return variable_extend(thread->run, thread->frame, variable->name, items);
}

bool task_assign(struct activation *task, size_t param, const struct argument *variable) {
    json_t *value;
    return extend_list(task, variable) ||
           (task_evaluate(task, param, variable, &value) && task_set(task, variable->name, value));
}

bool task_output(struct activation *task, size_t output, json_t *value) {
    const char *name = task_output_name(task, output);
    if (name && !value)
        variable_clear(task->thread->run, task->thread->frame, name);
    return !name || !value || task_set(task, name, value);
}

void task_keep_changes(struct activation *task) {
    variables_keep(task->thread->run);
}

/* Clean-up and the waits of watches hold nobody up who has called their flow. */
static bool is_aside(const struct thread *thread) {
    while (!thread->is_flow_root && !thread->is_armed)
        thread = thread_parent(thread);
    return thread->is_armed || thread_is_protected(thread);
}

bool task_park(struct activation *task) {
    struct run *run = task->thread->run;
    const struct activation *caller = thread_caller(task->thread);
    bool holds_up = (caller || run->owes_answer) && !is_aside(task->thread);
    if (holds_up && caller)
        return task_fail(
            task, "an inline subflow may not park, but %s/%s → %s/%s would; give \"%s\" <mode>child</mode>",
            caller->step->flow->name, caller->step->id, task->step->flow->name, task->step->id,
            caller->step->id);
    if (holds_up && !run->is_cancelling)
        return task_fail(task,
                         "the webhook's caller would be kept waiting while the run parks; put a respond task "
                         "before \"%s\", or make the trigger's mode async",
                         task->step->id);
    task->is_parked = run->has_waited = true;
    return true;
}

void task_set_timer(struct activation *task, int64_t due_ms) {
    task->until_ms = due_ms;
}

bool task_set_timer_after(struct activation *task, int64_t duration_ms) {
    if (duration_ms > TIME_MAX_MS - task_now_ms(task))
        return task_fail(task, "the wait would end after the year 9999");
    task_set_timer(task, task_now_ms(task) + duration_ms);
    return true;
}

int64_t task_timer_ms(const struct activation *task) {
    return task->until_ms;
}

void task_request(struct activation *task, struct request request) {
    struct run *run = task->thread->run;
    request.from = activation_address(task);
    request.task = task->step->id;
    run_request(run, request);
    run->has_receipts |= request.kind == REQUEST_NOTE_SIGNAL;
    if (request.wants_answer) {
        assert(!run->holder);
        run->holder = task;
    }
}

const char *task_place(const struct activation *task) {
    const char *passes = thread_passes(task->thread);
    return arena_format(task_arena(task), "%s%s", passes ? passes : "[]", task->step->id);
}

void task_perform_alone(struct activation *task, const char *kind, const char *lane, json_t *order) {
    struct run *run = task->thread->run;
    assert(!run->holder);
    task_perform(task, kind, lane, order);
    run->holder = task;
    run->is_held_by_effect = true;
}

bool task_is_cancelled(const struct activation *task) {
    return task->is_cancelled;
}

const char *task_run_id(const struct activation *task) {
    return task->thread->run->facts.id;
}

json_t *task_variables(struct activation *task) {
    return frame_values(task->thread->run, task->thread->frame);
}

json_t *task_wanted_variables(struct activation *task, bool (*is_wanted)(const char *name, void *context),
                              void *context, json_t *withheld) {
    struct run *run = task->thread->run;
    struct map visible = frame_visible(run, task->thread->frame);
    json_t *all = value_new_object(run->arena);
    for (size_t i = 0; i < visible.count; i++) {
        struct variable *variable = visible.entries[i].value;
        bool is_given = variable->bytes <= INLINE_VALUE_MAX_BYTES || is_wanted(variable->name, context);
        value_put(all, variable->name, is_given ? variable_value(run, variable) : json_null());
        if (!is_given)
            value_append(withheld, value_from_text(run->arena, variable->name));
    }
    return all;
}

json_t *task_variable(struct activation *task, const char *name) {
    return frame_value(task->thread->run, task->thread->frame, name);
}

void task_unset(struct activation *task, const char *variable) {
    variable_clear(task->thread->run, task->thread->frame, variable);
}

struct file_access task_files(const struct activation *task) {
    const struct run *run = task->thread->run;
    return (struct file_access){run->world->files, run->world->owner, run->facts.number};
}

bool task_check_file(struct activation *task, const char *what, const json_t *value,
                     struct stored_file *file) {
    struct file_access access = task_files(task);
    struct error error;
    return file_check(task_arena(task), &access, value, file, &error) ||
           task_fail(task, "%s: %s", what, error.message);
}

void task_credit(struct activation *task, const char *name) {
    run_set_actor(task->thread->run, name);
}

void task_log(struct activation *task, const char *message) {
    note_step(task, (struct history_entry){HISTORY_LOG, .message = message});
}

const struct hiding *task_settings(const struct activation *task) {
    return task->is_just_configured ? &task->thread->run->settings : NULL;
}

void task_show_request(struct activation *task, const char *json) {
    task->thread->run->history.request = json;
}

struct trace_context task_trace(const struct activation *task) {
    return run_trace(task->thread->run);
}

void task_finish(struct activation *task, const char *result) {
    assert(task->outcome == OUTCOME_NONE);
    task->outcome = OUTCOME_FINISHED;
    task->result = result;
}

bool task_fail(struct activation *task, const char *format, ...) {
    struct buffer message = {.arena = task_arena(task)};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&message, format, arguments);
    va_end(arguments);
    task->outcome = OUTCOME_FAILED;
    task->failure = (struct failure){text_shorten(message.arena, buffer_text(&message), MESSAGE_MAX_BYTES),
                                     arena_format(message.arena, "%s_failed", task->step->type->name)};
    return false;
}

void task_set_code(struct activation *task, const char *code) {
    struct arena *arena = task_arena(task);
    assert(task->outcome == OUTCOME_FAILED);
    code = code ? text_trim(arena, code) : "";
    if (*code)
        task->failure.code = text_shorten(arena, code, NAME_MAX_BYTES);
}

bool task_fail_with(struct activation *task, const struct error *error) {
    task->outcome = OUTCOME_FAILED;
    task->failure = failure_of(task->thread->run, error);
    return false;
}

void task_forbid_retry(struct activation *task) {
    task->forbids_retry = true;
}

void task_await_outcome(struct activation *task) {
    (void)task;
}

bool task_is_sheltered(const struct activation *task) {
    return task->shelters;
}

void task_give_way(struct activation *task) {
    task->shelters = false;
    task->gives_way = true;
}

void task_allow_retry(struct activation *task, int64_t not_before_ms) {
    task->may_retry = true;
    task->retry_after_ms = MIN_OF(not_before_ms, DURATION_MAX_MS);
}

void task_fail_in_place(struct activation *task) {
    task->survives_failure = true;
}

int64_t task_attempt(const struct activation *task) {
    return task->attempt;
}

struct evaluation *task_evaluation_without_variables(const struct activation *task) {
    return plain_evaluation(task->thread->run->world, task->thread->run->catalogue, NULL);
}

json_t *task_memory(struct activation *task) {
    if (!task->memory)
        task->memory = value_new_object(task_arena(task));
    return task->memory;
}

const json_t *task_recall(const struct activation *task, const char *key) {
    return json_object_get(task->memory, key);
}

const json_t *task_shared(struct activation *task, const char *name) {
    struct run *run = task->thread->run;
    struct variable *variable = map_get(&run->hidden.variables, name);
    return variable ? variable_value(run, variable) : NULL;
}

bool task_share(struct activation *task, const char *name, json_t *value) {
    struct run *run = task->thread->run;
    struct error error;
    return variable_define(run, &run->hidden, name, value, &error) || task_fail_with(task, &error);
}

void task_perform(struct activation *task, const char *kind, const char *lane, json_t *order) {
    task_request(task, (struct request){REQUEST_EFFECT, .effect = {kind, lane, order, task->origin}});
}

bool task_find_depth(struct activation *task, int64_t *depth) {
    *depth = task->thread->run->depth + 1;
    for (const struct thread *thread = task->thread; thread->parent; thread = thread_parent(thread))
        *depth += thread->is_flow_root && !thread->parent->methods->is_atomic;
    if (*depth <= SUBFLOW_NESTING_MAX)
        return true;
    struct error error;
    error_set(&error, ERROR_LIMIT,
              "subflows nest deeper than the limit of %d; does a flow call itself without end?",
              SUBFLOW_NESTING_MAX);
    return task_fail_with(task, &error);
}

bool task_start_run(struct activation *task, const struct flow *flow, json_t *input, bool is_child) {
    int64_t depth = 0;
    /* A flow that waits and then starts its own successor can go on for ever. */
    if ((is_child || !task->thread->run->has_waited) && !task_find_depth(task, &depth))
        return false;
    task_request(task, (struct request){REQUEST_START_RUN, .wants_answer = true,
                                        .start = {flow->name, input, is_child, depth, task->thread->chain}});
    return true;
}

void task_answer_webhook(struct activation *task, json_t *answer) {
    struct run *run = task->thread->run;
    if (run->owes_answer)
        run_put_part(run, ANSWER_PART, value_to_json(run->arena, answer));
    run->owes_answer = false;
}
