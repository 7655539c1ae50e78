/* What operators do to a run. Each answers with the run once it has settled. */
#include "engine/internal.h"
#include "engine/operations.h"

enum { ID };

static const struct param_spec params[] = {[ID] = {"id", PARAM_NAME, "The run.", .is_required = true}};

static void answer(struct turn *turn, struct live *live, struct call *call) {
    live->is_changed = true;
    watch_run(
        turn, call,
        (struct watch){
            .run = live->number, .condition = WATCH_SETTLED, .timeout_ms = 5 * SECOND_MS, .status = 200});
}

static void steer(struct turn *turn, struct live *live, struct call *call,
                  bool (*action)(struct run *, struct error *)) {
    struct run *run = live_run(turn, live);
    struct error error;
    if (!run)
        call_refuse(call, 409, "%s; it can only be cancelled", live->row.message);
    else if (!action(run, &error))
        call_refuse(call, 409, "%s", error.message);
    else
        answer(turn, live, call);
}

static void on_cancel(struct turn *turn, struct live *live, void *call) {
    if (run_cancel_damaged(turn, live))
        answer(turn, live, call);
    else
        steer(turn, live, call, run_cancel);
}

static void on_pause(struct turn *turn, struct live *live, void *call) {
    steer(turn, live, call, run_pause);
}

static void on_resume(struct turn *turn, struct live *live, void *call) {
    steer(turn, live, call, run_resume);
}

static void on_retry(struct turn *turn, struct live *live, void *call) {
    steer(turn, live, call, run_retry);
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

const struct operation cancel_run_operation = {"Cancels a run, and runs its on-cancel steps.", ACCESS_WRITE,
                                               cancel_run, PARAM_LIST_OF(params)};
const struct operation pause_run_operation = {
    "Pauses a run. What arrives for it is kept until it is resumed.", ACCESS_WRITE, pause_run,
    PARAM_LIST_OF(params)};
const struct operation resume_run_operation = {"Lets a paused run go on.", ACCESS_WRITE, resume_run,
                                               PARAM_LIST_OF(params)};
const struct operation retry_run_operation = {"Begins the failed task of a failed run anew.", ACCESS_WRITE,
                                              retry_run, PARAM_LIST_OF(params)};
