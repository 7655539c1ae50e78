/* What operators do to a run as a whole: cancel, pause, resume and retry. */
#include "core/step.h"

bool run_is_stopped(const struct run *run) {
    return run->facts.status == RUN_PAUSED || run->facts.status == RUN_FAILED;
}

bool run_refuse(struct run *run, const char *rule, struct error *error) {
    return error_set(error, ERROR_INVALID, "run %s is %s; %s", run->facts.id,
                     run_status_name(run_facts(run)->status), rule);
}

void run_let_go(struct run *run) {
    run->holder = NULL;
    run->held_reply = NULL;
    run->is_held_by_effect = false;
}

void run_recover(struct run *run) {
    if (run->facts.status != RUN_FAILED)
        return;
    run->facts.status = RUN_RUNNING;
    run->failure = (struct failure){0};
    run->failed_task = run->failed_pass = NULL;
    run_request(run, (struct request){REQUEST_RESUME_WAITS});
    locks_resume(run);
}

/* A task that has failed in place is still there, and is told. Any other step is begun anew by the cursor. */
void run_try_again(struct run *run) {
    struct activation *task = run->cursor ? run->cursor->activation : NULL;
    if (task && task->step->type && task->step->type->handlers->on_retry)
        task->step->type->handlers->on_retry(task);
}

/* The undo or inline subflow's on-cancel in which a failed run has failed, or NULL. */
static struct thread *failed_clean_up(const struct run *run) {
    struct thread *thread = run->facts.status == RUN_FAILED ? run->cursor : NULL;
    while (thread && !thread_is_protected(thread))
        thread = thread_parent(thread);
    return thread;
}

/* An undo that has failed gets one more try from the first cancel. Any other clean-up that has failed is
 * given up: that one undo, or that on-cancel. */
static void cut_short(struct run *run, bool forces) {
    struct thread *failed = forces ? NULL : failed_clean_up(run);
    bool is_cleaning_up = run->is_cancelling && run->root->fate != FATE_CANCEL;
    bool retries = failed && failed->parent->methods->is_atomic && !run->is_cancelling;
    run->is_forced |= forces;
    if (!run->is_cancelling || forces || (run->facts.status == RUN_FAILED && !failed))
        thread_doom_from_outside(run->root, is_cleaning_up ? FATE_END : FATE_CANCEL);
    if (retries)
        run_try_again(run);
    else if (failed)
        thread_doom_from_outside(failed, FATE_DISCARD);
}

static bool cancel(struct run *run, bool forces, struct error *error) {
    if (run_status_is_final(run->facts.status))
        return run_refuse(run, "a run that has ended cannot be cancelled", error);
    if (run->is_cancelling && !run_is_stopped(run) && !forces)
        return true;
    if (run->sealed) {
        run_deliver(run, (struct command){COMMAND_BROADCAST, .at_ms = run->world->now_ms, .event = "cancel",
                                          .by = run->history.actor});
        return true;
    }
    if (run->root)
        cut_short(run, forces);
    /* With nothing to clean up, its waits and locks are about to go, and need not be woken or taken again. */
    if (run->has_clean_up && !forces)
        run_recover(run);
    else
        locks_forget(run);
    if (run->root && !run->is_cancelling)
        run->cancelled_by = run->history.actor;
    run->is_cancelling |= run->root != NULL;
    run->facts.status = RUN_RUNNING;
    run->failure = (struct failure){0};
    run->failed_task = run->failed_pass = NULL;
    note_run(run, HISTORY_RUN_CANCELLING, forces ? "by force" : NULL);
    return true;
}

bool run_cancel(struct run *run, struct error *error) {
    return cancel(run, false, error);
}

bool run_force_cancel(struct run *run, struct error *error) {
    return cancel(run, true, error);
}

bool run_pause(struct run *run, struct error *error) {
    if (run_is_stopped(run) || run_status_is_final(run->facts.status))
        return run_refuse(run, "only a running or waiting run can be paused", error);
    run->facts.status = RUN_PAUSED;
    note_run(run, HISTORY_RUN_PAUSED, NULL);
    return true;
}

bool run_resume(struct run *run, struct error *error) {
    if (run->facts.status != RUN_PAUSED)
        return run_refuse(run, "only a paused run can be resumed", error);
    run->facts.status = RUN_RUNNING;
    note_run(run, HISTORY_RUN_RESUMED, NULL);
    return true;
}

bool run_retry(struct run *run, struct error *error) {
    if (run->facts.status != RUN_FAILED || run->sealed)
        return run_refuse(run, "only a failed run can be retried", error);
    note_run(run, HISTORY_RUN_RETRIED, NULL);
    run_recover(run);
    run_try_again(run);
    return true;
}

bool run_revive(struct run *run, struct address task) {
    const struct activation *failed =
        run->facts.status == RUN_FAILED && run->cursor ? run->cursor->activation : NULL;
    if (!failed || failed->number != task.activation)
        return false;
    note_run(run, HISTORY_RUN_RETRIED, NULL);
    run_recover(run);
    return true;
}
