/* Failures, and taking down what a catch, a join, an end or a cancel cuts short. That goes one activation
 * at a time, innermost first, so it can be spread over commits like any other work. */
#include "core/state.h"

#include "base/limits.h"
#include "base/text.h"

void thread_doom(struct thread *thread, enum fate fate) {
    thread->fate = fate;
    thread->run->cursor = thread;
}

/* The cursor stays where it is, so that a retry does again what has failed. */
static void fail_run(struct thread *thread, const struct step *step, const char *message) {
    struct run *run = thread->run;
    struct activation *activation = thread->activation;
    if (activation->survives_failure) {
        activation->error = NULL;
    } else if (activation->spawned == 0) {
        thread->origin = step->kind == STEP_TASK ? activation->origin : 0;
        activation_remove(activation);
    }
    run->facts.status = RUN_FAILED;
    run->failed_task = step->id;
    run->failure = message;
    journal_run(run, HISTORY_RUN_FAILED, message);
    run_request(run, (struct request){REQUEST_SUSPEND_WAITS});
}

static bool tries_again(const struct activation *subflow) {
    return subflow->live_count > 0 && subflow->attempt < subflow->step->retry.attempts;
}

void step_fail(struct thread *thread, const struct step *step, const char *message) {
    struct run *run = thread->run;
    message = arena_text(run->arena, text_shorten(run->arena, message, MESSAGE_MAX_BYTES));
    struct thread *catcher = thread;
    while (catcher && !catcher->step->catch && !tries_again(catcher->activation))
        catcher = thread_parent(catcher);
    if (catcher != thread)
        journal_step(thread->activation, (struct history_entry){HISTORY_FAILED, .message = message});
    if (!catcher) {
        fail_run(thread, step, message);
        return;
    }
    if (catcher != thread && thread->activation->spawned == 0)
        activation_remove(thread->activation);
    catcher->activation->error = message;
    thread_doom(catcher, tries_again(catcher->activation) ? FATE_RETRY : FATE_CATCH);
    /* The variables that a task has changed must get their history entry in the same step. */
    if (catcher == thread && step->kind == STEP_TASK)
        thread_unwind(thread);
}

static void enter_catch(struct activation *activation) {
    struct thread *thread = activation->thread;
    struct run *run = thread->run;
    const struct step *step = activation->step;
    struct error error;
    /* At the limit on variables the catch still runs; it is the only way left to make room. */
    if (step->id[0] != '#')
        variable_set(run, thread->scope, arena_format(run->arena, "%s_error", step->id),
                     value_from_text(run->arena, activation->error), &error);
    variables_keep(run);
    journal_step(activation, (struct history_entry){HISTORY_FAILED, .message = activation->error});
    step_leave(activation, step->catch);
}

static void meet_fate(struct thread *thread, enum fate fate) {
    const struct step_list *on_cancel = thread->flow->on_cancel;
    if (fate == FATE_DISCARD) {
        thread_remove(thread);
        thread->run->cursor = thread_parent(thread);
    } else {
        thread->step = fate == FATE_CANCEL && on_cancel ? on_cancel->first : NULL;
        thread->steps_since_wait = thread->origin = 0;
    }
}

void thread_unwind(struct thread *thread) {
    struct activation *activation = thread->activation;
    enum fate fate = thread->fate;
    if (activation && activation->live_count > 0) {
        while (!activation->first_child)
            if (!activation->passes || !foreach_load_more(activation))
                run_damaged("a branch or pass is missing");
        thread_doom(activation->first_child, FATE_DISCARD);
        return;
    }
    if (activation && activation->step->kind == STEP_TASK && !activation->error &&
        !activation->is_cancelled) {
        task_cancel(activation);
        return;
    }
    thread->fate = FATE_NONE;
    if (activation && fate == FATE_CATCH) {
        enter_catch(activation);
    } else if (activation && fate == FATE_RETRY) {
        task_delay_next_try(activation);
    } else if (activation && fate == FATE_JOIN) {
        block_finish(activation);
    } else {
        if (activation && !activation->is_cancelled)
            journal_step(activation, (struct history_entry){HISTORY_CANCELLED});
        if (activation)
            activation_remove(activation);
        meet_fate(thread, fate);
    }
}
