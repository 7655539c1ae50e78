#include "engine/operations.h"

#include "bpmn/run/starts.h"
#include "engine/audit.h"
#include "engine/batch.h"
#include "engine/callers.h"
#include "engine/files.h"
#include "engine/foreign.h"
#include "engine/ids.h"
#include "engine/live.h"
#include "engine/releases.h"
#include "engine/turn.h"
#include "engine/watch.h"

enum { FLOW, INPUT, ID, WAIT, TRACEPARENT, BRIEF };

/* A long stretch without any wait is no reason to keep the caller for ever. */
#define SETTLING_MAX_MS (30 * SECOND_MS)

static const struct param_spec params[] = {
    [FLOW] = {"flow", PARAM_NAME, "The flow to start.", .is_required = true},
    [INPUT] = {"input", PARAM_OBJECT, "The run's first variables."},
    [ID] = {"id", PARAM_NAME, "An id of your own. Repeating it gives the existing run, and starts none."},
    [WAIT] = {"wait", PARAM_DURATION, "Hold the answer up to this long, until the run ends or fails."},
    [TRACEPARENT] = {"traceparent", PARAM_TEXT, "In place of that header: the trace of its calls and work."},
    [BRIEF] = BRIEF_PARAM,
};

static void answer_with(struct turn *turn, struct call *call, const struct live *live, int status) {
    int64_t wait_ms = call_integer(call, WAIT);
    watch_run(turn, call,
              (struct watch){.run = live->number,
                             .condition = wait_ms ? WATCH_ENDED : WATCH_SETTLED,
                             .timeout_ms = wait_ms ? wait_ms : SETTLING_MAX_MS,
                             .status = status,
                             .is_brief = call_flag(call, BRIEF)});
}

static void start_new(struct turn *turn, struct call *call) {
    const struct definition *flow = release_find_flow(turn, call, call_text(call, FLOW));
    if (!flow)
        return;
    const char *lack = foreign_lack(turn, release_newest(turn), flow->name);
    if (lack) {
        call_refuse(call, 503, "%s", lack);
        return;
    }
    const char *parent = call_text(call, TRACEPARENT);
    struct trace_context trace = parent ? trace_context_read(turn->arena, parent, NULL) : call->trace;
    if (parent && !trace.parent) {
        call_refuse(call, 422,
                    "traceparent must be like 00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01");
        return;
    }
    struct error error;
    struct catalogue *newest = release_newest(turn);
    struct beginning beginning = {flow->name, call->arguments[INPUT], .by = actor_of(call).name,
                                  .trace = trace};
    struct live *live = start_choose_entry(&turn->world, newest, catalogue_flow(newest, flow->name),
                                           beginning.input, &beginning.entry, &error)
                            ? live_start(turn, newest, call_text(call, ID), beginning, &error)
                            : NULL;
    if (!live) {
        call_refuse(call, 422, "input: %s", error.message);
        return;
    }
    files_pass(turn, call->arguments[INPUT], (struct giver){.caller = call}, (struct holder){live->number});
    answer_with(turn, call, live, 201);
}

static void on_existing(struct turn *turn, struct live *live, void *call) {
    if (!live->row.number)
        ((struct call *)call)->disposition = CALL_POSTPONED; /* it has just been erased */
    else if (call_reaches(call, live->row.flow))
        answer_with(turn, call, live, 200);
    else
        call_refuse(call, 409, "the id \"%s\" is taken by a run of another flow; choose another",
                    call_text(call, ID));
}

static void on_looked_up(struct turn *turn, struct find_run_op *op, void *call) {
    if (op->run)
        live_visit(turn, op->run->number, on_existing, call);
    else
        start_new(turn, call);
}

static void start(struct turn *turn, struct call *call) {
    const char *label = call_text(call, ID);
    if (!label)
        start_new(turn, call);
    else if (call_check_flow(call, call_text(call, FLOW)) && id_check_label(turn, call, label) &&
             turn_claim(turn, call, "run", label))
        TURN_QUEUE_THEN(turn, find_run, on_looked_up, call, .label = label);
}

const struct operation start_run_operation = {"Starts a run, and answers once it has got to its first wait.",
                                              ACCESS_WRITE, start, PARAM_LIST_OF(params),
                                              .limits = LIMITS_CHECKED};
