/* Work for other programs. An id names one lease: the run, the activation and the count of leases. */
#include "engine/operations.h"

#include "base/emit.h"
#include "base/limits.h"
#include "base/text.h"
#include "engine/agenda.h"
#include "engine/audit.h"
#include "engine/batch.h"
#include "engine/files.h"
#include "engine/ids.h"
#include "engine/offers.h"
#include "engine/portions.h"
#include "engine/queues.h"
#include "engine/requests.h"
#include "engine/turn.h"
#include "engine/workers.h"

#define LEASE_MAX_MS (365 * DAY_MS)
#define LEASE_IS_OVER "the lease %s is over: it has lapsed, or the task has ended"

static json_t *reply_of(struct turn *turn, const char *key, json_t *value) {
    json_t *reply = value_new_object(turn->arena);
    value_put(reply, key, value ? value : json_null());
    return reply;
}

static void give_reply(struct turn *turn, const struct call *call, const struct finished_work *work,
                       json_t *reply) {
    const struct task_address *task = &work->address;
    queue_count_work(turn, work->queue, -1);
    files_pass(turn, reply, (struct giver){.caller = call}, (struct holder){task->run});
    reply_by(turn, task, reply, actor_of(call).name);
}

enum { ID, DETAIL, CODE, RETRY };

#define ID_PARAM [ID] = {"id", PARAM_NAME, "The lease.", .is_required = true}

static const struct param_spec fail_params[] = {
    ID_PARAM,
    [DETAIL] = {"message", PARAM_TEXT, "Why.", .fallback = "the worker gave up"},
    [CODE] = {"code", PARAM_NAME, "What a catch can name; by default worker_failed."},
    [RETRY] = {"retry", PARAM_BOOLEAN, "With false, the task's retry is skipped.", .fallback = "true"},
};

static json_t *failure_reply(struct turn *turn, json_t *const *arguments) {
    json_t *reply = reply_of(turn, "error", arguments[DETAIL]);
    if (arguments[CODE])
        value_put(reply, "code", arguments[CODE]);
    if (json_is_false(arguments[RETRY]))
        value_put(reply, "retry", json_false());
    return reply;
}

enum { COMPLETE, FAIL, RENEW, RELEASE };
enum { QUEUE = FAIL + 1, MAX, WAIT, LEASE };

#define RESULT_PARAMS                                                                                        \
    [COMPLETE] = {"complete", PARAM_LIST, "Earlier work to hand back, as objects with id and output."},      \
    [FAIL] = {"fail", PARAM_LIST,                                                                            \
              "Earlier work that has failed, as objects with id, message, code and retry."}

static const struct param_spec report_params[] = {
    RESULT_PARAMS,
    [RENEW] = {"renew", PARAM_LIST, "The ids of leases to extend, each by as long as it was taken for."},
    [RELEASE] = {"release", PARAM_LIST,
                 "The ids of work that has not been begun, to be offered again at once."},
};

static const struct param_spec take_params[] = {
    [QUEUE] = {"queue", PARAM_NAME, "The queue.", .is_required = true},
    [MAX] = {"max", PARAM_COUNT, "The most items to take.", .fallback = "1", .maximum = PAGE_ITEMS_MAX},
    [WAIT] = {"wait", PARAM_DURATION, "How long to wait if there is none.", .fallback = "0s"},
    [LEASE] = {"lease", PARAM_DURATION, "After this the work is offered again.", .fallback = "60s",
               .is_positive = true, .maximum = LEASE_MAX_MS},
    RESULT_PARAMS,
};

static int by_task(const void *a, const void *b) {
    const struct work_lease *first = &((const struct leased_work *)a)->lease,
                            *second = &((const struct leased_work *)b)->lease;
    if (first->run != second->run)
        return first->run < second->run ? -1 : 1;
    return (first->activation > second->activation) - (first->activation < second->activation);
}

static void answer_with_items(struct turn *turn, struct call *call, struct take_work_op *taken) {
    struct buffer *out = call_reply(call, 200);
    emit_object(out, NULL);
    emit_list(out, "items");
    if (taken)
        ROWS_SORT(taken->leased, by_task);
    for (size_t i = 0; taken && i < taken->leased.count; i++) {
        const struct leased_work *item = &taken->leased.items[i];
        struct buffer id = {.arena = turn->arena};
        buffer_add_text(&id, id_text(turn, item->lease.run, NULL));
        buffer_add_char(&id, '.');
        buffer_add_integer(&id, item->lease.activation);
        buffer_add_char(&id, '.');
        buffer_add_integer(&id, item->lease.lease_count);
        emit_object(out, NULL);
        emit_text(out, "id", buffer_text(&id));
        emit_text(out, "run", id_text(turn, item->lease.run, item->run_label));
        emit_text(out, "task", item->task);
        emit_json(out, "input", item->input);
        emit_integer(out, "attempt", item->lease.lease_count);
        emit_text_if_set(out, "traceparent", item->traceparent);
        emit_text_if_set(out, "tracestate", item->tracestate);
        emit_object_end(out);
    }
    emit_list_end(out);
    emit_text(out, "next", NULL);
    emit_json(out, "refused", arena_format(turn->arena, "[%s]", call->note));
    emit_object_end(out);
}

/* What a call hands back in this turn. */
struct batch_back {
    struct call *call;
    struct work_limits limits;
    struct buffer refused;
    size_t open_count;  /* of the items that the store has yet to answer for */
    bool ends_a_report; /* so the last of those answers the call */
};

struct handing_back {
    struct batch_back *batch;
    const char *id;
    json_t *reply;
};

static void answer_report(struct call *call) {
    buffer_format(call_reply(call, 200), "{\"refused\":[%s]}", call->note);
}

static void settle_item(struct handing_back *item, bool is_accepted) {
    struct batch_back *batch = item->batch;
    if (!is_accepted) {
        emit_text(&batch->refused, NULL, item->id);
        batch->call->note = batch->call->progress_if_committed.note = buffer_text(&batch->refused);
    }
    if (--batch->open_count == 0 && batch->ends_a_report)
        answer_report(batch->call);
}

static void on_handed_back(struct turn *turn, struct finish_work_op *op, void *context) {
    struct handing_back *item = context;
    if (op->work)
        give_reply(turn, item->batch->call, op->work, item->reply);
    settle_item(item, op->work);
}

static void on_item_renewed(struct turn *turn, struct renew_lease_op *op, void *item) {
    if (op->lapse)
        agenda_note_timer(turn, op->lapse->time_ms);
    settle_item(item, op->lapse);
}

static void on_released(struct turn *turn, struct release_lease_op *op, void *item) {
    if (op->queue)
        offers_note(turn, op->queue);
    settle_item(item, op->queue);
}

/* Its members are those of the route. NULL if it has refused the call. */
static json_t *read_failure(struct turn *turn, struct call *call, size_t index) {
    const struct param_list params = PARAM_LIST_OF(fail_params);
    json_t *item = json_array_get(call->arguments[FAIL], index), *arguments[COUNT_OF(fail_params)], *value;
    const char *name;
    struct error error;
    bool is_valid =
        value_text_at(item, "id") ||
        error_set(&error, ERROR_INVALID, "it must be like {\"id\": \"...\", \"message\": \"...\"}");
    json_object_foreach(item, name, value) {
        const struct param_spec *spec = param_find(params, name);
        if (!spec || !text_equal(spec->name, name))
            is_valid =
                error_set(&error, ERROR_INVALID, "it takes no \"%s\"%s", text_shorten(turn->arena, name, 80),
                          param_advice(turn->arena, params, name));
    }
    for (size_t i = 0; is_valid && i < params.count; i++) {
        const struct param_spec *spec = &params.specs[i];
        is_valid = param_convert(turn->arena, spec, json_object_get(item, spec->name), &arguments[i], &error);
        if (is_valid && !arguments[i])
            arguments[i] = param_fallback(turn->arena, spec, NULL);
    }
    if (!is_valid)
        call_refuse(call, 422, "fail[%zu]: %s; nothing was handed back", index, error.message);
    return is_valid ? failure_reply(turn, arguments) : NULL;
}

/* `take` has only the first two. */
static const json_t *list_of(const struct call *call, size_t list) {
    return list <= FAIL || call->operation == &report_work_operation ? call->arguments[list] : NULL;
}

/* Returns the replies for `fail`, or NULL if it has refused the call. */
static json_t **check_lists(struct turn *turn, struct call *call) {
    json_t *each;
    size_t i;
    json_array_foreach(call->arguments[COMPLETE], i, each) {
        if (!value_text_at(each, "id") ||
            json_object_size(each) != (json_object_get(each, "output") ? 2U : 1U)) {
            call_refuse(
                call, 422,
                "complete[%zu] must be like {\"id\": \"...\", \"output\": ...}; nothing was handed back", i);
            return NULL;
        }
    }
    for (size_t list = RENEW; list <= RELEASE; list++) {
        json_array_foreach(list_of(call, list), i, each) {
            if (!json_is_string(each)) {
                call_refuse(call, 422, "%s[%zu] must be the id of a lease; nothing was handed back",
                            report_params[list].name, i);
                return NULL;
            }
        }
    }
    json_t **failures = ARENA_ARRAY(turn->arena, json_t *, json_array_size(call->arguments[FAIL]) + 1);
    json_array_foreach(call->arguments[FAIL], i, each) {
        if (!(failures[i] = read_failure(turn, call, i)))
            return NULL;
    }
    return failures;
}

/* `index` counts through all the lists. */
static void hand_back_item(struct turn *turn, struct batch_back *batch, json_t *const *failures,
                           size_t index) {
    size_t list = COMPLETE;
    while (index >= json_array_size(list_of(batch->call, list)))
        index -= json_array_size(list_of(batch->call, list++));
    const json_t *given = json_array_get(list_of(batch->call, list), index);
    struct handing_back *item = ARENA_NEW(turn->arena, struct handing_back);
    struct work_lease lease;
    *item =
        (struct handing_back){batch, list <= FAIL ? value_text_at(given, "id") : json_string_value(given)};
    if (!lease_read(turn, item->id, &lease)) {
        settle_item(item, false);
    } else if (list == RENEW) {
        TURN_QUEUE_THEN(turn, renew_lease, on_item_renewed, item, .lease = lease, .limits = batch->limits);
    } else if (list == RELEASE) {
        TURN_QUEUE_THEN(turn, release_lease, on_released, item, .lease = lease, .limits = batch->limits);
    } else {
        item->reply =
            list == FAIL ? failures[index] : reply_of(turn, "output", json_object_get(given, "output"));
        TURN_QUEUE_THEN(turn, finish_work, on_handed_back, item, .lease = lease, .limits = batch->limits);
    }
}

/* Returns false if it has refused the call, or postponed it as the runs of some items do not fit into this
 * turn. */
static bool hand_back(struct turn *turn, struct call *call) {
    json_t **failures = check_lists(turn, call);
    if (!failures)
        return false;
    size_t count = 0;
    for (size_t list = COMPLETE; list <= RELEASE; list++)
        count += json_array_size(list_of(call, list));
    struct progress before = call->progress;
    int64_t at_once = turn_share(turn, before.count ? before.count_at_once : (int64_t)count);
    size_t end = MIN_OF(before.count + (size_t)at_once, count);
    struct batch_back *batch = ARENA_NEW(turn->arena, struct batch_back);
    *batch = (struct batch_back){call,
                                 work_limits_of(turn, call),
                                 {.arena = &call->arena},
                                 end - before.count,
                                 .ends_a_report = end == count && call->operation == &report_work_operation};
    call->note = before.note ? before.note : "";
    if (*call->note)
        buffer_add_text(&batch->refused, call->note);
    call->progress_if_committed = (struct progress){end, at_once, call->note};
    if (batch->ends_a_report && batch->open_count == 0)
        answer_report(call);
    for (size_t i = before.count; i < end; i++)
        hand_back_item(turn, batch, failures, i);
    if (end < count)
        call->disposition = CALL_POSTPONED;
    return end == count;
}

static void report(struct turn *turn, struct call *call) {
    hand_back(turn, call);
}

const struct operation report_work_operation = {
    "Hands back, renews and releases many leases. `refused` lists those that were over.", ACCESS_WRITE,
    report, PARAM_LIST_OF(report_params), .limits = LIMITS_CHECKED};

static void take(struct turn *turn, struct call *call) {
    if (!caller_may_use_queue(&call->caller, call_text(call, QUEUE))) {
        call_refuse(call, 403, "the queue \"%s\" is not among those of the token; nothing was handed back",
                    call_text(call, QUEUE));
        return;
    }
    if (!hand_back(turn, call))
        return;
    struct demand demand = {call_text(call, QUEUE), call_integer(call, MAX), call_integer(call, LEASE),
                            answer_with_items};
    workers_await(turn, call, demand, call_integer(call, WAIT));
}

const struct operation take_work_operation = {
    "Leases work from a queue. `refused` lists what was handed back after its lease was over.", ACCESS_WRITE,
    take, PARAM_LIST_OF(take_params), .limits = LIMITS_CHECKED};

static bool read_lease_or_refuse(struct turn *turn, struct call *call, struct work_lease *lease) {
    return lease_read(turn, call_text(call, ID), lease) ||
           call_refuse(call, 404, "\"%s\" is not the id of any work", call_text(call, ID));
}

static void on_ended(struct turn *turn, struct finish_work_op *op, void *context) {
    struct call *call = context;
    if (!op->work) {
        call_refuse(call, 409, LEASE_IS_OVER, call_text(call, ID));
        return;
    }
    give_reply(turn, call, op->work,
               call->operation == &fail_work_operation ? failure_reply(turn, call->arguments)
                                                       : reply_of(turn, "output", call->arguments[DETAIL]));
    buffer_add_text(call_reply(call, 200), "{}");
}

static void end_work(struct turn *turn, struct call *call) {
    struct work_lease lease;
    if (read_lease_or_refuse(turn, call, &lease))
        TURN_QUEUE_THEN(turn, finish_work, on_ended, call, .lease = lease,
                        .limits = work_limits_of(turn, call));
}

static void on_renewed(struct turn *turn, struct renew_lease_op *op, void *call) {
    if (!op->lapse) {
        call_refuse(call, 409, LEASE_IS_OVER, call_text(call, ID));
        return;
    }
    agenda_note_timer(turn, op->lapse->time_ms);
    struct buffer *out = call_reply(call, 200);
    emit_object(out, NULL);
    emit_time(out, "until", MIN_OF(op->lapse->time_ms, TIME_MAX_MS));
    emit_object_end(out);
}

static void renew(struct turn *turn, struct call *call) {
    struct work_lease lease;
    if (read_lease_or_refuse(turn, call, &lease))
        TURN_QUEUE_THEN(turn, renew_lease, on_renewed, call, .lease = lease,
                        .limits = work_limits_of(turn, call), .lease_ms = call_integer(call, DETAIL));
}

static const struct param_spec complete_params[] = {
    ID_PARAM, [DETAIL] = {"output", PARAM_VALUE, "The task's output.", .keeps_empty = true}};
static const struct param_spec renew_params[] = {
    ID_PARAM, [DETAIL] = {"lease", PARAM_DURATION, "From now; by default as long as at first.",
                          .is_positive = true, .maximum = LEASE_MAX_MS}};

const struct operation complete_work_operation = {"Hands work back as done.", ACCESS_WRITE, end_work,
                                                  PARAM_LIST_OF(complete_params), .limits = LIMITS_CHECKED};
const struct operation fail_work_operation = {"Fails the task. Its retry or catch applies.", ACCESS_WRITE,
                                              end_work, PARAM_LIST_OF(fail_params), .limits = LIMITS_CHECKED};
const struct operation renew_lease_operation = {"Extends a lease.", ACCESS_WRITE, renew,
                                                PARAM_LIST_OF(renew_params), .limits = LIMITS_CHECKED};
