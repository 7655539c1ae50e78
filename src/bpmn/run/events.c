#include "bpmn/run/events.h"

#include "base/emit.h"
#include "base/limits.h"
#include "base/text.h"
#include "bpmn/run/evaluating.h"
#include "bpmn/run/graph.h"
#include "bpmn/run/passing.h"

static const struct catching *catching_of(const struct activation *task) {
    return task_step(task)->own;
}

/* Returns whether it goes on waiting. Its last token comes from the step after it. */
static bool catch_one(struct activation *task, bool may_come_again) {
    const struct catching *catching = catching_of(task);
    struct error error;
    if (!catching->token || !may_come_again) {
        task_finish(task, NULL);
        return false;
    }
    if (!graph_has_room(graph_around(task->thread), 1, &error))
        return task_fail_with(task, &error);
    graph_add_token(graph_around(task->thread), *catching->token, task->thread);
    return true;
}

/* A cycle remembers the `index` of the time for which it waits. */
static bool set_next_timer(struct activation *task, int64_t last) {
    struct timer_due due;
    struct error error;
    if (!timer_next(catching_of(task)->form, task_text(task, TIMER_TIME), task->began_ms, last,
                    task_now_ms(task), &due, &error))
        return task_fail_with(task, &error);
    if (due.index > 0)
        value_put_integer(task_memory(task), "index", due.index);
    task_set_timer(task, MAX_OF(due.time_ms, task_now_ms(task)));
    return true;
}

static void arm_timer(struct activation *task) {
    if (task_park(task))
        set_next_timer(task, -1);
}

static void on_timer(struct activation *task) {
    if (set_next_timer(task, json_integer_value(task_recall(task, "index"))))
        catch_one(task, task_timer_ms(task) != TIME_NEVER);
}

static bool has_sound_index(const json_t *memory) {
    return value_integer_at(memory, "index") >= 0 && value_integer_at(memory, "index") < INT64_C(1) << 56;
}

static const struct param_spec timer_params[] = {[TIMER_TIME] = {"time", PARAM_TEXT, .is_required = true}};

const struct activity_type timer_catch = {
    "sleep", .params = PARAM_LIST_OF(timer_params),
    .handlers = &(const struct handlers){arm_timer, on_timer, .is_sound = has_sound_index}};

static const struct param_spec signal_params[] = {
    [SIGNAL_NAME] = {"name", PARAM_NAME, .is_required = true}, [SIGNAL_KEY] = {"correlationKey", PARAM_KEY}};

static const char *key_of(const struct activation *task) {
    return task_value(task, SIGNAL_KEY) ? task_text(task, SIGNAL_KEY) : "";
}

static void open_wait(struct activation *task, enum look_back look_back, int64_t last_signal) {
    task_request(task, (struct request){REQUEST_OPEN_WAIT, .wants_answer = look_back != LOOK_BACK_NONE,
                                        .wait = {task_text(task, SIGNAL_NAME), key_of(task), look_back,
                                                 catching_of(task)->is_message, TIME_NEVER,
                                                 .last_signal = last_signal}});
}

static void arm_signal(struct activation *task) {
    if (task_park(task))
        open_wait(task, catching_of(task)->looks_back ? LOOK_BACK_TO_RUN : LOOK_BACK_NONE, 0);
}

/* A second one may have come in the same turn as the first, and so before the wait is open again. */
static void on_signal(struct activation *task, json_t *reply) {
    const char *payload = value_text_at(reply, "payload");
    if (!payload)
        return;
    task_credit(task, value_text_at(reply, "sender"));
    if (passing_take_payload(task, payload) && catch_one(task, true))
        open_wait(task, LOOK_BACK_TO_SIGNAL, value_integer_at(reply, "signal"));
}

static void drop_wait(struct activation *task) {
    task_request(task, (struct request){REQUEST_DROP_WAIT});
}

static void describe_signal(const struct activation *task, struct buffer *out) {
    emit_text(out, "signal", task_text(task, SIGNAL_NAME));
    emit_text(out, "correlation", task_text(task, SIGNAL_KEY));
}

const struct activity_type signal_catch = {
    "signal_wait", .params = PARAM_LIST_OF(signal_params),
    .handlers = &(const struct handlers){arm_signal, .on_reply = on_signal, drop_wait, describe_signal}};

/* It fires when its condition turns true, and so remembers whether that `held`. A variable that is not there
 * yet leaves the condition false, be it by an error or by null. */
static void test_condition(struct activation *task) {
    const struct argument *condition = task_step(task)->config.arguments[CONDITION_TEST];
    json_t *value = NULL;
    struct error error;
    bool is_valid = process_evaluate(task->thread, NULL, condition, &value, &error),
         holds = json_is_true(value);
    if (is_valid && value && !json_is_boolean(value) && !json_is_null(value))
        is_valid = process_test(task->thread, NULL, condition, &holds, &error);
    if (!is_valid && error.kind != ERROR_MISSING) {
        task_fail_with(task, &error);
        return;
    }
    if (holds && !json_is_true(task_recall(task, "held")))
        catch_one(task, true);
    value_put(task_memory(task), "held", json_boolean(holds));
}

static void arm_condition(struct activation *task) {
    task_register_event(task, "update", true);
    if (task_park(task))
        test_condition(task);
}

static void on_update(struct activation *task, const char *name, json_t *data) {
    (void)data;
    if (text_equal(name, "update"))
        test_condition(task);
}

static const struct param_spec condition_params[] = {
    [CONDITION_TEST] = {"condition", PARAM_CONDITION, .is_deferred = true}};

const struct activity_type condition_catch = {
    "condition_wait", .params = PARAM_LIST_OF(condition_params),
    .handlers = &(const struct handlers){arm_condition, .on_event = on_update}};

/* Its on_reply follows when the other tokens have got as far as they can, and earlier commands are through.
 */
static void let_others_go_first(struct activation *task) {
    task->has_waited = true; /* that is no news for the history */
    run_deliver(task->thread->run,
                (struct command){COMMAND_REPLY, activation_address(task), task->step->id, task_now_ms(task),
                                 .chain = task->thread->chain,
                                 .steps_since_wait = thread_steps_since_wait(task->thread)});
}

/* One review that is still to come serves all the tokens that ask before it. */
static void review_conditions(struct activation *task) {
    if (queue_claim_review(&task->thread->run->queue))
        task_send_event(task, "update", NULL, false);
    let_others_go_first(task);
}

static void finish(struct activation *task) {
    task_finish(task, NULL);
}

static void finish_on_reply(struct activation *task, json_t *reply) {
    (void)reply;
    finish(task);
}

const struct activity_type condition_review = {
    "event_fire", .handlers = &(const struct handlers){review_conditions, .on_reply = finish_on_reply}};

static bool fire(struct activation *task) {
    const struct throwing *throwing = task_step(task)->own;
    json_t *payload = passing_give(task, throwing->payload, NULL);
    if (!payload)
        return false;
    struct signal signal = {task_text(task, SIGNAL_NAME), key_of(task),
                            json_object_size(payload) ? value_to_json(task_arena(task), payload) : "",
                            throwing->is_broadcast, 30 * DAY_MS};
    if (strlen(signal.payload) > DOCUMENT_MAX_BYTES)
        return task_fail_with(task, &(struct error){ERROR_LIMIT, "payload is over the limit of 8 MiB"});
    if (!task_extend_chain(task, &signal.chain))
        return false;
    task_request(task, (struct request){REQUEST_FIRE_SIGNAL, .signal = signal});
    return true;
}

/* A signal that the process catches itself must find the other tokens waiting. And it must reach them, by way
 * of the store, before its own token goes on, which it may interrupt. A timer comes after that. */
static void throw_signal(struct activation *task) {
    const struct map *caught = ((const struct throwing *)task_step(task)->own)->caught;
    if (map_get(caught, task_text(task, SIGNAL_NAME)) || map_get(caught, ""))
        let_others_go_first(task);
    else if (fire(task))
        finish(task);
}

static void throw_in_turn(struct activation *task, json_t *reply) {
    (void)reply;
    if (task_timer_ms(task) == TIME_NEVER && fire(task))
        task_set_timer(task, task_now_ms(task));
}

const struct activity_type signal_throw = {"signal_fire", .params = PARAM_LIST_OF(signal_params),
                                           .handlers =
                                               &(const struct handlers){throw_signal, finish, throw_in_turn}};

static void arm_escalation(struct activation *task) {
    task_park(task);
}

/* It cannot fail, since the cursor belongs to the thrower. */
static void on_escalation(struct activation *task, json_t *code) {
    const struct catching *catching = catching_of(task);
    if (catching->code_variable && code)
        variable_set(task->thread->run, task->thread->frame, catching->code_variable, code,
                     &(struct error){0});
    if (catching->token)
        graph_add_token(graph_around(task->thread), *catching->token, task->thread);
    else
        finish(task);
}

const struct activity_type escalation_catch = {
    "escalation_wait", .handlers = &(const struct handlers){arm_escalation, .on_reply = on_escalation}};

/* Among the watchers beside a thread. One that names the code goes before one that takes any. */
static struct activation *find_catcher(const struct thread *thread, const struct throwing *thrown) {
    struct activation *any = NULL;
    for (const struct thread *watcher = thread->parent->first_child; watcher && watcher->is_armed;
         watcher = watcher->next) {
        struct activation *task = watcher->activation;
        const struct catching *catching =
            task && task->step->type == &escalation_catch ? task->step->own : NULL;
        if (!catching || catching->is_cancel != thrown->is_cancel || watcher->fate ||
            (thread->step && catching->subprocess == thread->step->element))
            continue;
        if (catching->code && thrown->code && text_equal(catching->code, thrown->code))
            return task;
        any = any || catching->code ? any : task;
    }
    return any;
}

/* A watcher that interrupts takes the cursor away, and has the thrower discarded. */
void escalate(struct thread *thread, const struct throwing *thrown) {
    struct run *run = thread->run;
    struct activation *catcher = NULL;
    json_t *code = thrown->code ? value_from_text(run->arena, thrown->code) : json_null();
    const struct thread *inner = thread;
    for (; !inner->is_flow_root && !(catcher = find_catcher(inner, thrown)); inner = thread_parent(inner))
        continue;
    if (catcher) {
        task_handle(catcher, &(struct command){COMMAND_REPLY, .data = code, .chain = thread->chain,
                                               .steps_since_wait = thread_steps_since_wait(thread)});
        if (catching_of(catcher)->token)
            run->cursor = thread;
    } else if (!inner->parent && !thrown->is_cancel) {
        json_t *news = value_new_object(run->arena);
        value_put(news, "escalation", code);
        run_request(run, (struct request){REQUEST_TELL_CALLER, .news = news});
    }
}

static void begin_escalation(struct thread *thread) {
    const struct throwing *thrown = thread->step->own;
    struct activation *step = block_begin(thread);
    if (!step)
        return;
    block_finish(step);
    escalate(thread, thrown);
}

const struct step_kind escalation_kind = {.element = {"event"},
                                          .methods = &(const struct step_methods){.begin = begin_escalation}};
