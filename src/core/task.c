#include "core/state.h"

#include "base/limits.h"
#include "base/text.h"

#include <assert.h>

const struct step *task_step(const struct activation *task) {
    return task->step;
}

struct arena *task_arena(const struct activation *task) {
    return task->thread->run->arena;
}

int64_t task_now_ms(const struct activation *task) {
    return task->thread->run->world->now_ms;
}

json_t *task_value(const struct activation *task, size_t param) {
    assert(param < task->step->type->params.count);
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
    struct evaluator evaluator;
    struct evaluation *evaluation = evaluator_open(&evaluator, task->thread);
    bool is_valid = argument_evaluate(argument, &task->step->type->params.specs[param], evaluation, value);
    evaluator_close(&evaluator);
    return is_valid || task_fail(task, "%s", evaluation->error.message);
}

bool task_set(struct activation *task, const char *variable, json_t *value) {
    struct error error;
    return variable_set(task->thread->run, task->thread->scope, variable, value, &error) ||
           task_fail(task, "%s", error.message);
}

bool task_output(struct activation *task, size_t output, json_t *value) {
    const char *name = task_output_name(task, output);
    if (name && !value)
        variable_clear(task->thread->run, task->thread->scope, name);
    return !name || !value || task_set(task, name, value);
}

void task_keep_changes(struct activation *task) {
    variables_keep(task->thread->run);
}

bool task_park(struct activation *task) {
    if (task->thread->run->is_cancelling)
        return task_fail(
            task,
            "\"%s\" would park the run, which <on-cancel> may not do; start a detached subflow or "
            "fire a signal instead",
            task->step->id);
    task->is_parked = true;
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
    struct buffer place = {.arena = task_arena(task)};
    thread_add_passes(task->thread, &place);
    buffer_add_text(&place, task->step->id);
    return buffer_text(&place);
}

void task_log(struct activation *task, const char *message) {
    journal_step(task, (struct history_entry){HISTORY_LOG, .message = message});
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
    task->error = text_shorten(message.arena, buffer_text(&message), MESSAGE_MAX_BYTES);
    return false;
}
