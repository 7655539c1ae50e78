/* What a worker does with a task. Its id is that of the run, a dot, and the activation. */
#include "server/engine_rest/inside.h"

#include "base/limits.h"
#include "base/text.h"
#include "bpmn/bpmn.h"
#include "bpmn/run/passing.h"
#include "engine/agenda.h"
#include "engine/audit.h"
#include "engine/batch.h"
#include "engine/files.h"
#include "engine/ids.h"
#include "engine/named_work.h"
#include "engine/offers.h"
#include "engine/queues.h"
#include "engine/turn.h"
#include "engine/work_inputs.h"

enum { INPUTS_SEARCHED_MAX = 100 };

enum { ID, WORKER, VARIABLES, LOCALS, MESSAGE, CODE, DETAILS = CODE, RETRIES, PAUSE, DURATION = VARIABLES };

#define ID_PARAM [ID] = {"id", PARAM_NAME, .is_required = true}
#define ANSWER_PARAMS                                                                                        \
    ID_PARAM, [WORKER] = WORKER_PARAM, [VARIABLES] = {"variables", PARAM_OBJECT},                            \
              [LOCALS] = {"localVariables", PARAM_OBJECT}

static int64_t read_task_id(struct turn *turn, const char *id, int64_t *activation) {
    struct work_lease lease;
    *activation = 0;
    if (!lease_read(turn, arena_format(turn->arena, "%s.0", id), &lease) || !lease.activation)
        return 0;
    *activation = lease.activation;
    return lease.run;
}

int64_t execution_find(struct turn *turn, const char *id, int64_t *activation) {
    int64_t run = read_task_id(turn, id, activation);
    return run ? run : id_find_run(turn, id);
}

/* An id that is none names the run 0, which has no work. */
static struct named_task task_of(struct turn *turn, const struct call *call) {
    struct named_task task = {.limits = work_limits_of(turn, call)};
    task.run = read_task_id(turn, call_text(call, ID), &task.activation);
    return task;
}

/* Answers the call, and returns whether the store has made the change. */
static bool conclude(struct call *call, const struct work_holder *found,
                     const struct finished_work *changed) {
    const char *id = call_text(call, ID);
    if (changed)
        call_reply(call, 204);
    else if (!found)
        call_refuse(call, 404, "External task with id %s does not exist", id);
    else if (found->worker && text_equal(found->worker, call_text(call, WORKER)))
        call_refuse(call, 400, "The lock of the External Task %s has expired", id);
    else
        call_refuse(call, 400,
                    "External Task %s cannot be handled by worker '%s'. It is locked by worker '%s'.", id,
                    call_text(call, WORKER), found->worker ? found->worker : "null");
    return changed != NULL;
}

struct report {
    struct call *call;
    json_t *reply;
};

static void tell_task(struct turn *turn, const struct report *report, const struct finished_work *work) {
    files_pass(turn, report->reply, (struct giver){.caller = report->call},
               (struct holder){work->address.run});
    reply_by(turn, &work->address, report->reply, actor_of(report->call).name);
}

static void on_finished(struct turn *turn, struct finish_named_work_op *op, void *context) {
    const struct report *report = context;
    if (!conclude(report->call, op->found, op->changed))
        return;
    queue_count_work(turn, op->changed->queue, -1);
    tell_task(turn, report, op->changed);
}

/* A reply with the call's variables as that member. NULL if it has refused the call. */
static struct report *begin_report(struct turn *turn, struct call *call, const char *member) {
    json_t *variables = variables_read(turn, call, call->arguments[VARIABLES]),
           *locals = variables ? variables_read(turn, call, call->arguments[LOCALS]) : NULL;
    if (!locals)
        return NULL;
    struct report *report = ARENA_NEW(turn->arena, struct report);
    *report = (struct report){call, value_new_object(turn->arena)};
    value_put(report->reply, member, variables);
    if (json_object_size(locals) > 0)
        value_put(report->reply, "locals", locals);
    return report;
}

static void finish(struct turn *turn, struct report *report) {
    TURN_QUEUE_THEN(turn, finish_named_work, on_finished, report, .task = task_of(turn, report->call),
                    .worker = call_text(report->call, WORKER));
}

static void complete(struct turn *turn, struct call *call) {
    struct report *report = begin_report(turn, call, "output");
    if (report)
        finish(turn, report);
}

static const struct param_spec complete_params[] = {ANSWER_PARAMS};

const struct operation complete_task_operation = {NULL, ACCESS_WRITE, complete,
                                                  PARAM_LIST_OF(complete_params), LIMITS_CHECKED};

static const struct param_spec error_params[] = {ANSWER_PARAMS, [MESSAGE] = {"errorMessage", PARAM_TEXT},
                                                 [CODE] = {"errorCode", PARAM_NAME, .is_required = true}};

static void report_error_code(struct turn *turn, struct call *call) {
    struct report *report = begin_report(turn, call, "variables");
    if (!report)
        return;
    value_put_text(report->reply, "error", call_text(call, call_text(call, MESSAGE) ? MESSAGE : CODE));
    value_put_text(report->reply, "code", call_text(call, CODE));
    value_put(report->reply, "retry", json_false());
    finish(turn, report);
}

const struct operation report_error_operation = {NULL, ACCESS_WRITE, report_error_code,
                                                 PARAM_LIST_OF(error_params), LIMITS_CHECKED};

static const struct param_spec failure_params[] = {
    ANSWER_PARAMS,
    [MESSAGE] = {"errorMessage", PARAM_TEXT, .fallback = "the worker gave up"},
    [DETAILS] = {"errorDetails", PARAM_TEXT},
    [RETRIES] = {"retries", PARAM_NUMBER},
    [PAUSE] = {"retryTimeout", PARAM_NUMBER},
};

static json_t *read_input(struct turn *turn, int64_t run, const char *stored) {
    const char *text = work_input_whole(turn, run, stored);
    return text ? value_parse_own(turn->arena, text, strlen(text), &(struct error){0}) : NULL;
}

/* So that the next try sees the variables that came with the failure. */
static void add_to_input(struct turn *turn, const struct task_address *task, json_t *variables) {
    if (json_object_size(variables) == 0)
        return;
    const char *text =
                   TURN_QUERY(turn, get_work_input, .run = task->run, .activation = task->activation)->input,
               *name;
    json_t *input = read_input(turn, task->run, text), *value;
    if (!json_is_object(input))
        return;
    json_t *types = passing_types(turn->arena, json_object_get(input, VARIABLE_TYPES), variables);
    json_object_foreach(variables, name, value)
        value_put(input, name, value);
    if (json_object_get(input, VARIABLE_TYPES))
        value_put(input, VARIABLE_TYPES, types);
    text = value_to_json(turn->arena, input);
    if (strlen(text) <= DOCUMENT_MAX_BYTES)
        TURN_QUERY(turn, put_work_input, .run = task->run, .activation = task->activation, .input = text,
                   .size_bytes = (int64_t)strlen(text));
}

static void on_put_off(struct turn *turn, struct put_work_off_op *op, void *context) {
    const struct report *report = context;
    if (!conclude(report->call, op->found, op->changed))
        return;
    agenda_note_timer(turn, turn->now_ms + op->in.pause_ms);
    add_to_input(turn, &op->changed->address, json_object_get(report->reply, "variables"));
    add_to_input(turn, &op->changed->address, json_object_get(report->reply, "locals"));
    tell_task(turn, report, op->changed);
}

/* The worker counts the tries, so the work stays, and the task is only told. Without a count, the task's own
 * retry applies. */
static void report_failure(struct turn *turn, struct call *call) {
    double retries = json_number_value(call->arguments[RETRIES]),
           pause_ms = json_number_value(call->arguments[PAUSE]);
    if (retries < 0 || retries > INT32_MAX || pause_ms < 0 || pause_ms > (double)DURATION_MAX_MS) {
        call_refuse(call, 400,
                    "retries must be from 0 to 2,147,483,647, and retryTimeout from 0 to 100 years");
        return;
    }
    struct report *report = begin_report(turn, call, "variables");
    if (!report)
        return;
    const char *message = text_shorten(turn->arena, call_text(call, MESSAGE), MESSAGE_MAX_BYTES),
               *details = call_text(call, DETAILS)
                              ? text_shorten(turn->arena, call_text(call, DETAILS), 64 * KIB)
                              : NULL;
    json_t *failure = value_new_object(turn->arena);
    value_put_text(report->reply, "details", details);
    if (retries < 1) {
        value_put_text(report->reply, "error", message);
        value_put(report->reply, "retry", json_boolean(!call->arguments[RETRIES]));
        finish(turn, report);
        return;
    }
    value_put_text(failure, "message", message);
    value_put_text(failure, "details", details);
    value_put_integer(failure, "retries", (int64_t)retries);
    value_put_text(report->reply, "setback", message);
    value_put_integer(report->reply, "until", time_clamp(turn->now_ms + (int64_t)pause_ms));
    TURN_QUEUE_THEN(turn, put_work_off, on_put_off, report, .task = task_of(turn, call),
                    .worker = call_text(call, WORKER), .failure = value_to_json(turn->arena, failure),
                    .pause_ms = (int64_t)pause_ms);
}

const struct operation report_failure_operation = {NULL, ACCESS_WRITE, report_failure,
                                                   PARAM_LIST_OF(failure_params), LIMITS_CHECKED};

static void on_locked(struct turn *turn, struct lease_named_work_op *op, void *call) {
    if (conclude(call, op->found, op->changed))
        agenda_note_timer(turn, turn->now_ms + op->in.lease_ms);
}

static void lock(struct turn *turn, struct call *call) {
    TURN_QUEUE_THEN(turn, lease_named_work, on_locked, call, .task = task_of(turn, call),
                    .worker = call_text(call, WORKER), .lease_ms = call_integer(call, DURATION),
                    .only_extends = call->operation == &extend_lock_operation);
}

static const struct param_spec
    lock_params[] = {ID_PARAM, [WORKER] = WORKER_PARAM, [DURATION] = LEASE_PARAM("lockDuration")},
    extend_params[] = {ID_PARAM, [WORKER] = WORKER_PARAM, [DURATION] = LEASE_PARAM("newDuration")},
    unlock_params[] = {ID_PARAM};

const struct operation lock_task_operation = {NULL, ACCESS_WRITE, lock, PARAM_LIST_OF(lock_params),
                                              LIMITS_CHECKED};
const struct operation extend_lock_operation = {NULL, ACCESS_WRITE, lock, PARAM_LIST_OF(extend_params),
                                                LIMITS_CHECKED};

static void on_unlocked(struct turn *turn, struct release_named_work_op *op, void *call) {
    if (conclude(call, NULL, op->changed))
        offers_note(turn, op->changed->queue);
}

static void unlock(struct turn *turn, struct call *call) {
    TURN_QUEUE_THEN(turn, release_named_work, on_unlocked, call, .task = task_of(turn, call));
}

const struct operation unlock_task_operation = {NULL, ACCESS_WRITE, unlock, PARAM_LIST_OF(unlock_params),
                                                LIMITS_CHECKED};

enum { VARIABLE = ID + 1 };

static const struct param_spec download_params[] = {
    ID_PARAM, [VARIABLE] = {"name", PARAM_NAME, .is_required = true}};

/* As under /v1, a worker gets only the files of work that is leased. */
static void download(struct turn *turn, struct call *call) {
    struct named_task task = {.limits = work_limits_of(turn, call)};
    struct stored_file file;
    task.run = execution_find(turn, call_text(call, ID), &task.activation);
    const struct leased_inputs_op *op =
        TURN_QUERY(turn, leased_inputs, .task = task, .limit = INPUTS_SEARCHED_MAX);
    for (size_t i = 0; i < op->inputs.count; i++) {
        const json_t *input = read_input(turn, task.run, op->inputs.items[i].input),
                     *value =
                         value_is_file(input) ? input : json_object_get(input, call_text(call, VARIABLE));
        if (value_is_file(value) &&
            files_find(turn, (struct giver){.holder.run = task.run}, value_text_at(value, "id"), &file)) {
            files_answer(turn, call, 200, NULL, &file);
            return;
        }
    }
    call_refuse(call, 404, "no locked external task of %s has a file in the variable %s", call_text(call, ID),
                call_text(call, VARIABLE));
}

const struct operation download_variable_operation = {NULL, ACCESS_READ, download,
                                                      PARAM_LIST_OF(download_params), LIMITS_CHECKED};
