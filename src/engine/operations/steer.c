/* What operators do to a run. Each answers with the run once it has settled. */
#include "engine/operations.h"

#include "engine/agenda.h"
#include "engine/audit.h"
#include "engine/batch.h"
#include "engine/children.h"
#include "engine/live.h"
#include "engine/notices.h"
#include "engine/operations/whereabouts.h"
#include "engine/turn.h"
#include "engine/watch.h"
#include "store/ops/owned.h"

enum { ID };

static const struct param_spec params[] = {[ID] = {"id", PARAM_NAME, "The run.", .is_required = true}};

static void answer(struct turn *turn, struct live *live, struct call *call, const char *step,
                   json_t *details) {
    audit_call(turn, call, audit_run(turn, live, step, details));
    live->is_changed = true;
    watch_run(
        turn, call,
        (struct watch){
            .run = live->number, .condition = WATCH_SETTLED, .timeout_ms = 5 * SECOND_MS, .status = 200});
}

static void steer(struct turn *turn, struct live *live, struct call *call,
                  bool (*action)(struct run *, struct error *), json_t *details) {
    struct run *run = live_run_or_refuse(turn, live, call);
    struct error error;
    if (!run)
        return;
    const char *step = action == run_retry ? run_failed_step(run) : NULL;
    run_set_actor(run, actor_of(call).name);
    if (!action(run, &error))
        call_refuse(call, 409, "%s", error.message);
    else
        answer(turn, live, call, step, details);
    run_set_actor(run, NULL);
}

enum { FORCE = 1 };

static const struct param_spec cancel_params[] = {
    [ID] = {"id", PARAM_NAME, "The run.", .is_required = true},
    [FORCE] = {"force", PARAM_BOOLEAN,
               "Wait for no shielded task or undo. If it is cleaning up already, give up the rest of that."},
};

/* Force stops at this run: what it would give up in a child is for the operator to weigh there. */
static void on_cancel(struct turn *turn, struct live *live, void *call) {
    json_t *details = value_new_object(turn->arena);
    if (call_flag(call, FORCE))
        value_put(details, "force", json_true());
    if (run_cancel_damaged(turn, live))
        answer(turn, live, call, NULL, details);
    else
        steer(turn, live, call, call_flag(call, FORCE) ? run_force_cancel : run_cancel, details);
}

static void on_pause(struct turn *turn, struct live *live, void *call) {
    steer(turn, live, call, run_pause, NULL);
}

static void on_resume(struct turn *turn, struct live *live, void *call) {
    steer(turn, live, call, run_resume, NULL);
}

static void on_retry(struct turn *turn, struct live *live, void *call) {
    steer(turn, live, call, run_retry, NULL);
}

static void cancel_run(struct turn *turn, struct call *call) {
    live_visit_id(turn, call, call_text(call, ID), on_cancel);
}

static void pause_run(struct turn *turn, struct call *call) {
    live_visit_id(turn, call, call_text(call, ID), on_pause);
}

static void resume_run(struct turn *turn, struct call *call) {
    live_visit_id(turn, call, call_text(call, ID), on_resume);
}

static void retry_run(struct turn *turn, struct call *call) {
    live_visit_id(turn, call, call_text(call, ID), on_retry);
}

const struct operation cancel_run_operation = {
    "Cancels a run, which then runs its undos and its on-cancel steps.",
    ACCESS_WRITE,
    cancel_run,
    PARAM_LIST_OF(cancel_params),
    .limits = LIMITS_CHECKED,
    .audit = AUDIT_CANCEL};
const struct operation pause_run_operation = {
    "Pauses a run. What arrives for it is kept until it is resumed.",
    ACCESS_WRITE,
    pause_run,
    PARAM_LIST_OF(params),
    .limits = LIMITS_CHECKED,
    .audit = AUDIT_PAUSE};
const struct operation resume_run_operation = {
    "Lets a paused run go on.", ACCESS_WRITE,         resume_run, PARAM_LIST_OF(params),
    .limits = LIMITS_CHECKED,   .audit = AUDIT_RESUME};
const struct operation retry_run_operation = {"Begins the failed task of a failed run anew.",
                                              ACCESS_WRITE,
                                              retry_run,
                                              PARAM_LIST_OF(params),
                                              .limits = LIMITS_CHECKED,
                                              .audit = AUDIT_RETRY};

/* These mean one step of the run. */

enum { AT = STEP_PARAM_COUNT, RESULT = STEP_PARAM_COUNT };

typedef bool step_action(struct turn *turn, struct run *run, struct whereabouts where,
                         const struct call *call, struct error *error);

static void steer_step(struct turn *turn, struct live *live, struct call *call, step_action *action,
                       json_t *details) {
    struct whereabouts where;
    struct run *run = whereabouts_read(call, &where) ? live_run_or_refuse(turn, live, call) : NULL;
    struct error error;
    if (!run)
        return;
    const char *step =
        !where.task && call->operation == &skip_step_operation ? run_failed_step(run) : where.task;
    run_set_actor(run, actor_of(call).name);
    if (!action(turn, run, where, call, &error))
        whereabouts_refuse(call, &error);
    else
        answer(turn, live, call, step, whereabouts_add_pass(details, where));
    run_set_actor(run, NULL);
}

static const struct param_spec wake_params[] = {
    STEP_PARAMS("task", PARAM_NAME, "The task; needed if several have a timer."),
    [AT] = {"at", PARAM_TIME, "When its timer is to fire; by default now."},
};

static bool wake(struct turn *turn, struct run *run, struct whereabouts where, const struct call *call,
                 struct error *error) {
    return run_wake(run, where, call->arguments[AT] ? call_integer(call, AT) : turn->now_ms, error);
}

static void on_wake(struct turn *turn, struct live *live, void *call) {
    json_t *details = value_new_object(turn->arena);
    if (((struct call *)call)->arguments[AT])
        value_put_text(details, "until", timestamp_format(call_integer(call, AT)).text);
    steer_step(turn, live, call, wake, details);
}

static void wake_run(struct turn *turn, struct call *call) {
    live_visit_id(turn, call, call_text(call, STEP_RUN), on_wake);
}

const struct operation wake_run_operation = {"Fires a task's timer now, or moves it.",
                                             ACCESS_WRITE,
                                             wake_run,
                                             PARAM_LIST_OF(wake_params),
                                             .limits = LIMITS_CHECKED,
                                             .audit = AUDIT_WAKE};

static const struct param_spec skip_params[] = {
    STEP_PARAMS("task", PARAM_NAME, "The step; by default the one at which the run has failed."),
    [RESULT] = {"result", PARAM_NAME, "The result with which it ends, for its <on>; by default done."},
};

static bool skip(struct turn *turn, struct run *run, struct whereabouts where, const struct call *call,
                 struct error *error) {
    (void)turn;
    return run_skip(run, where, call_text(call, RESULT), error);
}

static void on_skip(struct turn *turn, struct live *live, void *call) {
    json_t *details = value_new_object(turn->arena);
    if (call_text(call, RESULT))
        value_put_text(details, "result", call_text(call, RESULT));
    steer_step(turn, live, call, skip, details);
}

static void skip_step(struct turn *turn, struct call *call) {
    live_visit_id(turn, call, call_text(call, STEP_RUN), on_skip);
}

const struct operation skip_step_operation = {"Ends a failed or waiting step, and goes on after it.",
                                              ACCESS_WRITE,
                                              skip_step,
                                              PARAM_LIST_OF(skip_params),
                                              .limits = LIMITS_CHECKED,
                                              .audit = AUDIT_SKIP};

static const struct param_spec jump_params[] = {
    STEP_PARAMS("to", PARAM_NAME, "The step to go on with.", .is_required = true),
};

static bool jump(struct turn *turn, struct run *run, struct whereabouts to, const struct call *call,
                 struct error *error) {
    (void)turn;
    (void)call;
    return run_jump(run, to, error);
}

static void on_jump(struct turn *turn, struct live *live, void *call) {
    steer_step(turn, live, call, jump, value_new_object(turn->arena));
}

static void jump_run(struct turn *turn, struct call *call) {
    live_visit_id(turn, call, call_text(call, STEP_RUN), on_jump);
}

const struct operation jump_run_operation = {"Cuts short what is under way, and goes on with another step.",
                                             ACCESS_WRITE,
                                             jump_run,
                                             PARAM_LIST_OF(jump_params),
                                             .limits = LIMITS_CHECKED,
                                             .audit = AUDIT_JUMP};

static void on_erase(struct turn *turn, struct live *live, void *call) {
    if (!run_status_is_final(live_status(live))) {
        call_refuse(call, 409, "run %s is %s; cancel it first, as only a run that has ended can be erased",
                    call_text(call, ID), run_status_name(live_status(live)));
        return;
    }
    audit_call(turn, call, audit_run(turn, live, NULL, NULL));
    TURN_QUEUE(turn, erase_run, .run = live->number);
    agenda_note_timer(turn, turn->now_ms); /* its files are due */
    value_put_text(turn_notice(turn, "run_erased"), "run", call_text(call, ID));
    buffer_add_text(call_reply(call, 200), "{}");
}

static void erase_run(struct turn *turn, struct call *call) {
    live_visit_id(turn, call, call_text(call, ID), on_erase);
}

const struct operation erase_run_operation = {"Erases an ended run with its history and approval requests.",
                                              ACCESS_WRITE_ALONE,
                                              erase_run,
                                              PARAM_LIST_OF(params),
                                              .limits = LIMITS_CHECKED,
                                              .audit = AUDIT_ERASE};
