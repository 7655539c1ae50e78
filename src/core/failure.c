/* Finds who catches a failure, or fails the run. */
#include "core/step.h"

#include "base/limits.h"
#include "base/text.h"

struct failure failure_of(struct run *run, const struct error *error) {
    return (struct failure){arena_text(run->arena, error->message),
                            error->kind == ERROR_LIMIT ? "limit" : "bad_value"};
}

static void note_failure(const struct activation *activation, struct failure failure) {
    note_step(activation,
              (struct history_entry){HISTORY_FAILED, .message = failure.message, .code = failure.code});
}

/* The cursor stays where it is, so that a retry does again what has failed. */
static void fail_run(struct thread *thread, struct failure failure) {
    struct run *run = thread->run;
    struct activation *activation = thread->activation;
    if (activation->survives_failure) {
        activation->failure = (struct failure){0};
    } else if (activation->spawned_count == 0) {
        thread->origin = activation->origin;
        activation_remove(activation);
    }
    run->facts.status = RUN_FAILED;
    run->failure = failure;
    run->failed_task = thread->step->id;
    run->failed_ms = run->world->now_ms;
    run->failed_pass = thread_passes(run->cursor);
    note_run(run, HISTORY_RUN_FAILED, failure.message);
    run_request(run, (struct request){REQUEST_SUSPEND_WAITS});
    locks_suspend(run);
}

/* A task sees to its own tries. This is for a failure inside the block into which it has turned. */
static bool tries_again(const struct activation *block) {
    return block->live_count > 0 && block->attempt < block->step->retry.attempts;
}

static bool takes(const struct activation *activation, const char *code) {
    return tries_again(activation) || (!activation->is_caught && step_catch(activation->step, code));
}

struct thread *failure_catcher(struct thread *thread, const char *code) {
    while (thread && !takes(thread->activation, code))
        thread = thread_is_protected(thread) ? NULL : thread_parent(thread);
    return thread;
}

void step_fail(struct thread *thread, struct failure failure) {
    struct run *run = thread->run;
    failure.message = text_shorten(run->arena, failure.message, MESSAGE_MAX_BYTES);
    struct thread *catcher = failure_catcher(thread, failure.code);
    if (catcher != thread)
        note_failure(thread->activation, failure);
    if (!catcher) {
        fail_run(thread, failure);
        return;
    }
    if (catcher != thread && thread->activation->spawned_count == 0)
        activation_remove(thread->activation);
    catcher->activation->failure = failure;
    thread_doom(catcher, tries_again(catcher->activation) ? FATE_RETRY : FATE_CATCH);
    /* The variables that a task has changed must get their history entry in the same step. */
    if (catcher == thread && thread->activation->live_count == 0)
        thread_unwind(thread);
}

/* At the limit on variables the catch still runs; it is the only way left to make room. */
static void tell_catch(struct thread *thread, const char *suffix, const char *text) {
    struct run *run = thread->run;
    if (thread->step->id[0] != '#')
        variable_set(run, thread->frame, arena_format(run->arena, "%s%s", thread->step->id, suffix),
                     value_from_text(run->arena, text), &(struct error){0});
    variables_keep(run);
}

void catch_enter(struct activation *activation) {
    const struct step_list *catch = step_catch(activation->step, activation->failure.code);
    tell_catch(activation->thread, "_error", activation->failure.message);
    tell_catch(activation->thread, "_error_code", activation->failure.code);
    note_failure(activation, activation->failure);
    if (!activation->methods->catches) {
        step_leave(activation, catch);
        return;
    }
    activation->failure = (struct failure){0};
    activation->is_caught = true;
    activation->methods->catches(activation, catch);
}
