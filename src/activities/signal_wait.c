#include "activities/registry.h"
#include "activities/timing.h"

#include "base/emit.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/timestamp.h"

enum { SIGNAL, KEY, SINCE_START, CONSUME, TIMEOUT_DAYS, TIMEOUT, CALENDAR, FLAG_VAR, PAYLOAD_VAR };
enum { FLAG, PAYLOAD, PAYLOAD_DATA };

#define TWO_TIMEOUTS "a signal_wait has a <timeout> or a <timeout_tage>, not both"

static const struct choice starts[] = {{"true", "1,yes,ja"}, {"false", "0,no,nein"}, {"run"}, {0}};

static const struct param_spec params[] = {
    [SIGNAL] = {"signal", PARAM_NAME, "The name of the signal to wait for.", .is_required = true},
    [KEY] = {"korrelation", PARAM_KEY, "The key that the signal must have; without one, any will do.",
             .alias = "correlation"},
    [SINCE_START] = {"ab_start", PARAM_CHOICE,
                     "true: only signals after this task began. run: also those since the run began. "
                     "false: any stored one.",
                     .alias = "since_start", .fallback = "true", .choices = starts},
    [CONSUME] = {"consume", PARAM_BOOLEAN, "Use the signal up, so that no other consuming wait gets it.",
                 .fallback = "true"},
    [TIMEOUT_DAYS] = {"timeout_tage", PARAM_DAYS, "Days after which to go on without a signal.",
                      .alias = "timeout_days"},
    [TIMEOUT] = TIMEOUT_PARAM("The same, as a duration."),
    [CALENDAR] = CALENDAR_PARAM,
    [FLAG_VAR] = {"timeout_flag_var", PARAM_NAME, "The variable that says whether it timed out.",
                  .fallback = "{id}_timeout"},
    [PAYLOAD_VAR] = {"payload_var", PARAM_NAME, "The variable that gets the signal's payload."},
};

static const struct output_spec outputs[] = {
    [FLAG] = {"timeout_flag_var", NULL, "The text \"1\" after a timeout, else \"0\"."},
    [PAYLOAD] = {"payload_var", NULL, "The payload as text; empty after a timeout."},
    [PAYLOAD_DATA] = {"payload_var", "_data", "The payload's value, if it is JSON."},
};

static void check_timeout(const struct step *step, struct diagnostics *found) {
    const struct argument *days = step->config.arguments[TIMEOUT_DAYS],
                          *span = step->config.arguments[TIMEOUT];
    const char *flag = json_string_value(config_constant(&step->config, FLAG_VAR));
    if (days && span && days->constant && span->constant)
        report_error(found, span->position, "bad-value", TWO_TIMEOUTS);
    timing_check(step, CALENDAR, days || span, found);
    if ((days || span) && step->after && flag && !step_route(step, "timeout") &&
        !map_get(&step->flow->reads, flag))
        report_warning(
            found, step->position, "ignored-timeout",
            "after a timeout the flow goes on as if the signal had come; add <on result=\"timeout\"> "
            "or test the variable %s",
            flag);
}

static void check(const struct step *step, struct diagnostics *found) {
    const struct step *previous = step->previous;
    const char *since_start = json_string_value(config_constant(&step->config, SINCE_START));
    check_timeout(step, found);
    if (since_start && text_equal(since_start, "true") && previous && previous->type &&
        !previous->is_flawed && previous->type->invites_reply && previous->type->invites_reply(previous))
        report_warning(found, step->position, "early-signal",
                       "a quick reply to \"%s\" could come before this wait begins, and be missed; add "
                       "<ab_start>run</ab_start>",
                       previous->id);
}

static struct signal_wait wait_of(const struct activation *task) {
    const char *since_start = task_text(task, SINCE_START);
    struct signal_wait wait = {.name = task_text(task, SIGNAL),
                               .key = task_value(task, KEY) ? task_text(task, KEY) : "",
                               .look_back = text_equal(since_start, "true")  ? LOOK_BACK_NONE
                                            : text_equal(since_start, "run") ? LOOK_BACK_TO_RUN
                                                                             : LOOK_BACK_ALL,
                               .consumes = task_flag(task, CONSUME),
                               .deadline_ms = task_timer_ms(task)};
    if (!wait.consumes && wait.look_back != LOOK_BACK_NONE)
        wait.reader = arena_format(task_arena(task), "%s\n%s\n%s", task_place(task), wait.name, wait.key);
    return wait;
}

static void on_execute(struct activation *task) {
    struct workspan days = {.days_ms = task_integer(task, TIMEOUT_DAYS)};
    if (days.days_ms && task_value(task, TIMEOUT)) {
        task_fail_with(task, &(struct error){ERROR_INVALID, TWO_TIMEOUTS});
        return;
    }
    if (!park_with_timeout(task, TIMEOUT, CALENDAR) ||
        (days.days_ms && !timing_set_timer(task, task_now_ms(task), days, CALENDAR)))
        return;
    struct signal_wait wait = wait_of(task);
    task_request(task, (struct request){REQUEST_OPEN_WAIT, .wants_answer = wait.look_back != LOOK_BACK_NONE,
                                        .wait = wait});
}

/* The store decides between the timeout and a signal that is still on its way. */
static void on_timer(struct activation *task) {
    task_request(task, (struct request){REQUEST_EXPIRE_WAIT, .wants_answer = true});
}

static void end_with(struct activation *task, json_t *payload) {
    struct arena *arena = task_arena(task);
    json_t *data = NULL;
    struct error error;
    if (payload && task_value(task, PAYLOAD_VAR)) {
        data = value_parse(arena, json_string_value(payload), json_string_length(payload), VALUE_NESTING_MAX,
                           &error);
        if (!data && error.kind == ERROR_LIMIT)
            task_log(task, arena_format(arena, "the payload is kept only as text: %s", error.message));
    }
    if (task_output(task, FLAG, value_from_text(arena, payload ? "0" : "1")) &&
        task_output(task, PAYLOAD, payload ? payload : value_from_text(arena, "")) &&
        task_output(task, PAYLOAD_DATA, data))
        task_finish(task, payload ? "received" : "timeout");
}

static void on_reply(struct activation *task, json_t *reply) {
    json_t *payload = json_object_get(reply, "payload");
    if (json_is_string(payload)) {
        const char *reader = wait_of(task).reader;
        if (reader)
            task_request(task, (struct request){REQUEST_NOTE_SIGNAL,
                                                .receipt = {reader, value_integer_at(reply, "signal")}});
        task_credit(task, value_text_at(reply, "sender"));
        end_with(task, payload);
    } else if (value_flag_at(reply, "expired")) {
        end_with(task, NULL);
    }
}

static void on_cancel(struct activation *task) {
    task_request(task, (struct request){REQUEST_DROP_WAIT});
}

static void describe(const struct activation *task, struct buffer *out) {
    emit_text(out, "signal", task_text(task, SIGNAL));
    emit_text(out, "correlation", task_text(task, KEY));
}

const struct activity_type signal_wait_activity = {
    .name = "signal_wait",
    .description = "Waits for a signal from another flow or from outside.",
    .params = PARAM_LIST_OF(params),
    .results = (const char *const[]){"received", "timeout", NULL},
    .outputs = outputs,
    .output_count = COUNT_OF(outputs),
    .handlers = &(const struct handlers){on_execute, on_timer, on_reply, on_cancel, describe},
    .check = check,
    .parks = step_always,
    .has_timeout_flag = true,
};
