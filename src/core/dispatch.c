/* Calls an activity's handlers, and acts on what each has decided. Every task goes through here. */
#include "core/step.h"

#include "base/duration.h"
#include "base/text.h"

#include <math.h>

const char *task_output_name(const struct activation *task, size_t output) {
    const struct activity_type *type = task->step->type;
    const struct output_spec *spec = &type->outputs[output];
    const char *stem = task->step->id;
    if (spec->only_with &&
        !task_value(task, (size_t)(param_find(type->params, spec->only_with) - type->params.specs)))
        return NULL;
    if (spec->stem)
        stem = task_text(task, (size_t)(param_find(type->params, spec->stem) - type->params.specs));
    if (!stem || !spec->suffix)
        return stem;
    char *name = arena_allocate_raw(task_arena(task), strlen(stem) + strlen(spec->suffix) + 1);
    stpcpy(stpcpy(name, stem), spec->suffix);
    return name;
}

/* A loop can arm a watch or a boundary event each time round and never be held up, and a process can end its
 * own waits. So these count for the limit on steps only when they end. The other waits of a flow count as
 * they begin, which released flows may rely on. */
static bool counts_at_its_end(const struct thread *waiting) {
    return waiting->flow->is_process || thread_is_watching(waiting);
}

static void set_steps_since_wait(struct thread *thread, int64_t count) {
    for (; thread; thread = thread_parent(thread))
        thread->steps_since_wait = count;
}

static void begin_wait(struct thread *thread) {
    thread->run->has_waited = true;
    thread->steps_since_wait = 0;
    if (!counts_at_its_end(thread))
        set_steps_since_wait(thread, 0);
}

int64_t thread_steps_since_wait(const struct thread *thread) {
    int64_t most = 0;
    for (; thread; thread = thread_parent(thread))
        most = MAX_OF(most, thread->steps_since_wait);
    return most;
}

static int64_t retry_delay_ms(const struct activation *task) {
    const struct retry_policy *policy = &task->step->retry;
    double delay_ms =
        policy->delay_ms ? (double)policy->delay_ms * pow(policy->backoff, (double)(task->attempt - 1)) : 0;
    return delay_ms < (double)policy->max_delay_ms ? llround(delay_ms) : policy->max_delay_ms;
}

static struct activation *succeed(struct activation *earlier) {
    int64_t *config_parts = earlier->config_parts;
    json_t *borrowed = earlier->borrowed;
    earlier->config_parts = NULL;
    earlier->borrowed = NULL;
    activation_remove(earlier);
    struct activation *task = activation_new(earlier->thread);
    task->origin = earlier->origin;
    task->attempt = earlier->attempt;
    task->warning = earlier->warning;
    task->description = earlier->description;
    task->config = earlier->config;
    task->config_parts = config_parts;
    task->borrowed = borrowed;
    task->memory = task->step->type->handlers->keeps_memory ? earlier->memory : NULL;
    return task;
}

/* The delay is an activation of its own, so that nothing meant for the failed try reaches it. */
void task_delay_next_try(struct activation *failed) {
    struct run *run = failed->thread->run;
    struct activation *delay = succeed(failed);
    delay->failure = failed->failure;
    delay->is_delayed = delay->is_parked = true;
    delay->until_ms =
        MIN_OF(run->world->now_ms + MAX_OF(retry_delay_ms(failed), failed->retry_after_ms), TIME_MAX_MS);
    map_put_number(&run->activations, delay->number, delay);
    note_step(failed, (struct history_entry){HISTORY_RETRYING, .message = failed->failure.message,
                                             .code = failed->failure.code, .until_ms = delay->until_ms});
    begin_wait(delay->thread);
}

static void stay(struct activation *task) {
    struct run *run = task->thread->run;
    map_put_number(&run->activations, task->number, task);
    activation_set_busy(task, (!task->is_parked || (run->holder == task && run->is_held_by_effect)) &&
                                  task->live_count == 0);
    if (run->holder == task || task->is_cancelled || task->live_count > 0)
        return;
    begin_wait(task->thread);
    if (!task->has_waited || run->history.variables.length || run->history.omitted.length)
        note_step(task, (struct history_entry){
                            HISTORY_WAITING, .until_ms = task->until_ms == TIME_NEVER ? 0 : task->until_ms});
    task->has_waited = true;
}

/* A shielded task has come to its end. Its thread has a fate, so it goes nowhere. */
static void outlast(struct activation *task, enum outcome outcome) {
    if (outcome == OUTCOME_FINISHED) {
        note_step(task, (struct history_entry){HISTORY_FINISHED, .result = task->result});
        undo_note(task);
    } else {
        note_step(task, (struct history_entry){HISTORY_FAILED, .message = task->failure.message,
                                               .code = task->failure.code});
    }
    activation_remove(task);
}

static void conclude(struct activation *task) {
    struct run *run = task->thread->run;
    enum outcome outcome = task->outcome;
    task->outcome = OUTCOME_NONE;
    if (outcome == OUTCOME_FAILED)
        variables_revert(run);
    variables_keep(run);
    if (task->is_cancelled && run->holder != task)
        note_step(task, (struct history_entry){HISTORY_CANCELLED, .message = task->failure.message});
    if (outcome == OUTCOME_NONE || task->is_cancelled) {
        stay(task);
    } else if (task->shelters) {
        outlast(task, outcome);
    } else if (outcome == OUTCOME_FINISHED) {
        note_step(task, (struct history_entry){HISTORY_FINISHED, .result = task->result});
        undo_note(task);
        step_leave(task, step_route(task->step, task->result ? task->result : "done"));
    } else if (task->attempt < task->step->retry.attempts && !task->forbids_retry &&
               (task->may_retry || !task->step->type->handlers->chooses_retries)) {
        task_delay_next_try(task);
    } else {
        step_fail(task->thread, task->failure);
    }
}

/* Parameters are evaluated once: a later try uses those of the first, unless it got none. */
static bool configure(struct activation *task, struct error *error) {
    if (task->config)
        return true;
    if (!step_describe(task, error))
        return false;
    struct evaluator evaluator;
    struct evaluation *evaluation = evaluator_open(&evaluator, task->thread);
    task->config = config_evaluate(&task->step->config, task->step->type->params, evaluation);
    evaluator_close(&evaluator);
    task->is_just_configured = true;
    if (!task->config)
        *error = evaluation->error;
    return task->config;
}

static void execute(struct activation *task) {
    struct thread *thread = task->thread;
    const struct activity_type *type = task->step->type;
    struct error error;
    bool is_configured = configure(task, &error);
    note_step(task, (struct history_entry){HISTORY_STARTED});
    if (is_configured) {
        for (size_t i = 0; i < type->output_count; i++) {
            const char *name = task_output_name(task, i);
            if (name)
                variable_clear(thread->run, thread->frame, name);
        }
        variables_keep(thread->run);
        type->handlers->on_execute(task);
    } else {
        task_fail_with(task, &error);
    }
    conclude(task);
}

static void task_begin(struct thread *thread) {
    execute(activation_new(thread));
}

void task_handle(struct activation *task, const struct command *command) {
    const struct handlers *handlers = task->step->type->handlers;
    /* While a cancelled task was at its last handler, something further out may have been cut short too. */
    if (!task->is_cancelled)
        task->thread->run->cursor = task->thread;
    if (task->is_parked && task->has_waited && !task->is_busy)
        task->thread->chain = command->chain;
    if ((task->has_waited || task->is_delayed) && counts_at_its_end(task->thread))
        set_steps_since_wait(task->thread, command->steps_since_wait);
    task->survives_failure = task->forbids_retry = false;
    /* While this was queued, a handler may have stored another time. If the clock has gone back, an operator
     * may have stored the same one again. */
    if (command->kind == COMMAND_TIMER &&
        (command->at_ms != task->stored_until_ms || command->at_ms > task_now_ms(task)))
        run_request(task->thread->run, (struct request){REQUEST_DROP_TIMER, activation_address(task)});
    if (command->kind == COMMAND_TIMER)
        task->until_ms = task->stored_until_ms = TIME_NEVER;
    if (task->is_delayed) {
        task = succeed(task);
        task->attempt++;
        execute(task);
        return;
    }
    if (command->kind == COMMAND_TIMER && handlers->on_timer)
        handlers->on_timer(task);
    else if (command->kind == COMMAND_REPLY && handlers->on_reply)
        handlers->on_reply(task, command->data);
    else if (command->kind >= COMMAND_EVENT)
        handlers->on_event(task, command->event, command->data);
    conclude(task);
}

/* A task that has failed, or has had its on_cancel, has nothing more to withdraw. */
static bool task_unwind(struct activation *task) {
    if (task->failure.message || task->is_cancelled)
        return false;
    const struct handlers *handlers = task->step->type->handlers;
    task->shelters =
        task->step->is_shielded && handlers->on_shield && !task->gives_way && !task->thread->run->is_forced;
    task->is_cancelled = !task->shelters;
    if (task->shelters)
        handlers->on_shield(task);
    else if (handlers->on_cancel)
        handlers->on_cancel(task);
    conclude(task);
    return true;
}

const struct step_methods task_methods = {
    .begin = task_begin,
    .handle = task_handle,
    .unwind = task_unwind,
    .drop = task_drop,
    .save = task_save,
    .load = task_load,
    .migrate = task_migrate,
    .describe = task_describe,
};
