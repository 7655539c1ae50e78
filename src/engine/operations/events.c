/* What reaches a run's tasks from outside: events and changed variables. And its queue of them. */
#include "engine/operations.h"

#include "base/emit.h"
#include "engine/audit.h"
#include "engine/children.h"
#include "engine/files.h"
#include "engine/live.h"
#include "engine/operations/page.h"
#include "engine/operations/whereabouts.h"
#include "engine/releases.h"
#include "engine/turn.h"
#include "engine/watch.h"
#include "model/platform.h"

enum { ID, NAME, DATA, BROADCAST };

static const struct param_spec send_params[] = {
    [ID] = {"id", PARAM_NAME, "The run.", .is_required = true},
    [NAME] = {"name", PARAM_NAME, "The workflow event.", .is_required = true},
    [DATA] = {"data", PARAM_VALUE, "What its handlers get.", .keeps_empty = true},
    [BROADCAST] = {"broadcast", PARAM_BOOLEAN,
                   "To every executing task, not only those that have registered it."},
};

static void on_send(struct turn *turn, struct live *live, void *call) {
    struct run *run = live_run(turn, live);
    const char *name = call_text(call, NAME);
    if (!run || run_status_is_final(live_status(live))) {
        call_refuse(call, 409, "run %s is %s, and takes no events", call_text(call, ID),
                    run ? run_status_name(live_status(live)) : "damaged");
        return;
    }
    live->is_changed = true;
    files_pass(turn, ((struct call *)call)->arguments[DATA], (struct giver){.caller = call},
               (struct holder){live->number});
    audit_add(turn, actor_of(call), event_is_cancel(name) ? AUDIT_CANCEL : AUDIT_EVENT,
              audit_run(turn, live, event_is_cancel(name) ? NULL : name, NULL));
    if (event_is_cancel(name))
        live_cancel(turn, live, actor_of(call).name);
    else
        run_deliver(run,
                    (struct command){call_flag(call, BROADCAST) ? COMMAND_BROADCAST : COMMAND_EVENT,
                                     .at_ms = turn->now_ms, .data = ((struct call *)call)->arguments[DATA],
                                     .event = name, .by = actor_of(call).name});
    buffer_add_text(call_reply(call, 202), "{}");
}

static void send(struct turn *turn, struct call *call) {
    const char *name = call_text(call, NAME),
               *problem = event_problem(turn->arena, name, call_flag(call, BROADCAST));
    if (problem)
        call_refuse(call, 422, "%s", problem);
    else if (event_is_registered(release_newest(turn), name))
        call_refuse(call, 422, "\"%s\" is a platform event, which no run can be sent", name);
    else
        live_visit_id(turn, call, call_text(call, ID), on_send);
}

const struct operation send_event_operation = {
    "Sends a workflow event to a run.", ACCESS_WRITE,        send, PARAM_LIST_OF(send_params),
    .limits = LIMITS_CHECKED,           .audit = AUDIT_EVENT};

static const struct param_spec variables_params[] = {
    STEP_PARAMS("task", PARAM_NAME, "The variables as this step sees them, in its pass or inline subflow."),
};

static void on_get(struct turn *turn, struct live *live, void *call) {
    struct whereabouts where;
    struct run *run = whereabouts_read(call, &where) ? live_run_or_refuse(turn, live, call) : NULL;
    struct error error;
    if (!run)
        return;
    const json_t *variables = run_variables_at(run, where, &error);
    if (variables)
        emit_bare_value(call_reply(call, 200), variables);
    else
        whereabouts_refuse(call, &error);
}

static void get(struct turn *turn, struct call *call) {
    live_visit_id(turn, call, call_text(call, STEP_RUN), on_get);
}

const struct operation get_variables_operation = {"Gives the variables of a run, or of one of its passes.",
                                                  ACCESS_READ, get, PARAM_LIST_OF(variables_params),
                                                  .limits = LIMITS_CHECKED};

static void on_patch(struct turn *turn, struct live *live, void *call) {
    struct whereabouts where;
    json_t *patch = whereabouts_read(call, &where) ? call_read_object(call) : NULL;
    struct run *run = patch ? live_run_or_refuse(turn, live, call) : NULL;
    struct error error;
    if (!run)
        return;
    run_set_actor(run, actor_of(call).name);
    if (!run_patch(run, where, patch, &error)) {
        whereabouts_refuse(call, &error);
    } else {
        live->is_changed = true;
        audit_call(turn, call,
                   audit_run(turn, live, where.task, whereabouts_add_pass(audit_names(turn, patch), where)));
        files_pass(turn, patch, (struct giver){.caller = call}, (struct holder){live->number});
        watch_run(turn, call, (struct watch){.run = live->number, .status = 200});
    }
    run_set_actor(run, NULL);
}

static void patch(struct turn *turn, struct call *call) {
    live_visit_id(turn, call, call_text(call, STEP_RUN), on_patch);
}

const struct operation patch_variables_operation = {
    "Changes a run's variables by a JSON merge patch, and broadcasts update.",
    ACCESS_WRITE,
    patch,
    PARAM_LIST_OF(variables_params),
    .takes_document = true,
    .audit = AUDIT_SET,
    .limits = LIMITS_CHECKED};

enum { LIST_ID = PAGE_PARAM_COUNT };

static const struct param_spec list_params[] = {
    PAGE_PARAMS, [LIST_ID] = {"id", PARAM_NAME, "The run.", .is_required = true}};

static void on_list(struct turn *turn, struct live *live, void *call) {
    struct run *run = live_run(turn, live);
    struct page *page = page_begin(turn, call, 1);
    int64_t first = 0, end = 0;
    if (!page)
        return;
    if (run)
        run_queue_bounds(run, &first, &end);
    /* The cursor is one more than a command's number. */
    int64_t number = !page->is_descending ? MAX_OF(first, page->cursor[0])
                                          : MIN_OF(end, page->cursor[0] ? page->cursor[0] - 1 : end) - 1;
    for (; number >= first && number < end && page_has_room(page); number += page->is_descending ? -1 : 1) {
        run_emit_command(run, number, page->out);
        page->cursor[0] = number + 1;
    }
    page_end(page);
}

static void list(struct turn *turn, struct call *call) {
    live_visit_id(turn, call, call_text(call, LIST_ID), on_list);
}

const struct operation list_commands_operation = {
    "Lists what has arrived for a run and is still to be handled.", ACCESS_READ, list,
    PARAM_LIST_OF(list_params), .limits = LIMITS_CHECKED};
