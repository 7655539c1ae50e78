#include "activities/registry.h"
#include "activities/timing.h"

#include "base/emit.h"
#include "base/limits.h"
#include "base/text.h"

enum { QUEUE, INPUT, TIMEOUT, CALENDAR, MAX_LAPSES };
enum { OUTPUT };

static const struct param_spec params[] = {
    [QUEUE] = {"queue", PARAM_NAME, "The queue from which your program takes the work.", .is_required = true},
    [INPUT] = {"input", PARAM_VALUE, "What your program gets."},
    [TIMEOUT] = TIMEOUT_PARAM("How long the work may take, with its time in the queue."),
    [CALENDAR] = CALENDAR_PARAM,
    [MAX_LAPSES] = {"max_lapses", PARAM_COUNT, "The task fails when this many leases have lapsed.",
                    .maximum = 1000000},
};

static const struct output_spec outputs[] = {[OUTPUT] = {NULL, "_output", "What your program handed back."}};

static void check(const struct step *step, struct diagnostics *found) {
    timing_check(step, CALENDAR, step->config.arguments[TIMEOUT], found);
}

static void on_execute(struct activation *task) {
    if (!park_with_timeout(task, TIMEOUT, CALENDAR))
        return;
    json_t *input = task_value(task, INPUT);
    size_t bytes = 0;
    struct error error;
    if (input && (!value_measure(input, &bytes, &error) || bytes > DOCUMENT_MAX_BYTES)) {
        task_fail(task, "input is over the limit of 8 MiB");
        task_set_code(task, "limit");
        return;
    }
    task_request(task,
                 (struct request){REQUEST_OFFER_WORK,
                                  .work = {task_text(task, QUEUE), input ? input : json_null(),
                                           task_stow(task, INPUT, bytes), (int64_t)bytes, task_attempt(task),
                                           task_timer_ms(task), task_integer(task, MAX_LAPSES)}});
}

/* The store decides between the timeout and a completion that is still on its way. */
static void on_timer(struct activation *task) {
    task_request(task, (struct request){REQUEST_EXPIRE_WORK, .wants_answer = true});
}

static void on_lapse(struct activation *task, const json_t *reply) {
    long long count = value_integer_at(reply, "lapses");
    task_log(task, arena_format(task_arena(task), "the lease of attempt %lld has lapsed without an answer",
                                (long long)value_integer_at(reply, "attempt")));
    value_put_integer(task_memory(task), "lapses", count);
    if (!value_flag_at(reply, "is_last"))
        return;
    task_fail(task, "%lld %s lapsed, which is its max_lapses; does this work crash or stall its worker?",
              count, count == 1 ? "lease has" : "leases have");
    task_set_code(task, "lapsed");
}

static void on_setback(struct activation *task, const json_t *reply) {
    struct arena *arena = task_arena(task);
    const char *message = text_shorten(arena, value_text_at(reply, "setback"), KIB);
    task_log(task,
             arena_format(arena, "the worker has failed, and tries again at %s: %s",
                          timestamp_format(time_clamp(value_integer_at(reply, "until"))).text, message));
    value_put_text(task_memory(task), "setback", message);
}

static void on_reply(struct activation *task, json_t *reply) {
    json_t *output = json_object_get(reply, "output");
    if (value_text_at(reply, "details"))
        task_log(task, arena_format(task_arena(task), "the details of the worker's failure: %s",
                                    text_shorten(task_arena(task), value_text_at(reply, "details"),
                                                 MESSAGE_MAX_BYTES)));
    if (value_text_at(reply, "setback")) {
        on_setback(task, reply);
    } else if (value_text_at(reply, "error")) {
        task_fail(task, "%s", value_text_at(reply, "error"));
        task_set_code(task, value_text_at(reply, "code"));
        if (json_is_false(json_object_get(reply, "retry")))
            task_forbid_retry(task);
    } else if (json_object_get(reply, "lapses")) {
        on_lapse(task, reply);
    } else if (value_flag_at(reply, "withdrawn")) {
        task_give_way(task);
    } else if (value_flag_at(reply, "expired")) {
        task_finish(task, "timeout");
    } else if (output && task_output(task, OUTPUT, output)) {
        task_finish(task, NULL);
    }
}

/* Only the store knows whether a worker has begun. */
static void on_shield(struct activation *task) {
    task_request(task, (struct request){REQUEST_WITHDRAW_WORK, .wants_answer = true});
}

static void on_cancel(struct activation *task) {
    task_request(task, (struct request){REQUEST_DROP_WORK});
}

static void describe(const struct activation *task, struct buffer *out) {
    emit_text(out, "queue", task_text(task, QUEUE));
    emit_text_if_set(out, "setback", json_string_value(task_recall(task, "setback")));
    emit_integer_if_set(out, "lapses", json_integer_value(task_recall(task, "lapses")));
    emit_integer_if_set(out, "max_lapses", task_integer(task, MAX_LAPSES));
}

const struct activity_type worker_activity = {
    .name = "worker",
    .description = "Hands a step to a program of your own, at least once.",
    .params = PARAM_LIST_OF(params),
    .results = (const char *const[]){"done", "timeout", NULL},
    .outputs = outputs,
    .output_count = COUNT_OF(outputs),
    .handlers =
        &(const struct handlers){on_execute, on_timer, on_reply, on_cancel, describe, .on_shield = on_shield},
    .check = check,
    .parks = step_always,
};
