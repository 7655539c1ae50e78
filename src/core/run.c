/* The life of a run: its start, its work and its status. */
#include "core/step.h"

#include "base/limits.h"

#include "model/inputs.h"

#include <assert.h>

const struct choice run_status_choices[] = {
    {"running"}, {"waiting"}, {"paused"}, {"completed"}, {"failed"}, {"cancelled", "canceled"}, {0}};

const char *run_status_name(enum run_status status) {
    return status >= RUN_RUNNING && status <= RUN_CANCELLED ? run_status_choices[status - 1].name : "failed";
}

bool run_status_is_final(enum run_status status) {
    return status == RUN_COMPLETED || status == RUN_CANCELLED;
}

struct run *run_new(const struct world *world, struct catalogue *catalogue, struct run_facts facts) {
    struct arena *arena = world->arena;
    struct run *run = ARENA_NEW(arena, struct run);
    run->arena = run->frame.variables.arena = run->activations.arena = run->passes_seen.arena = arena;
    run->loaded_undos.arena = run->hidden.variables.arena = run->history.variables.arena =
        run->history.omitted.arena = arena;
    run->settings.arena = arena;
    run->world = world;
    run->catalogue = catalogue;
    run->facts = facts;
    return run;
}

/* A key that cannot be worked out must not cost the run, so it is only noted. */
static void find_key(struct run *run) {
    const struct argument *argument = run->root->flow->key;
    struct evaluator evaluator;
    struct evaluation *evaluation = evaluator_open(&evaluator, run->root);
    json_t *key = NULL;
    bool is_valid = !argument || argument_evaluate(argument, &flow_key_param, evaluation, &key);
    evaluator_close(&evaluator);
    run->facts.key = is_valid ? json_string_value(key) : NULL;
    note_run(run, HISTORY_RUN_STARTED,
             is_valid ? NULL : arena_format(run->arena, "the run has no %s", evaluation->error.message));
}

struct run *run_start(const struct world *world, struct catalogue *catalogue, struct run_facts facts,
                      struct beginning beginning, struct error *error) {
    facts.flow = beginning.flow;
    facts.status = RUN_RUNNING;
    facts.ended_ms = TIME_NEVER;
    struct run *run = run_new(world, catalogue, facts);
    struct thread *root = run->root = run->cursor = thread_new(run, NULL, 0);
    root->flow = beginning.outline ? beginning.outline : catalogue_flow(catalogue, facts.flow);
    assert(root->flow);
    root->step = root->flow->body.first;
    root->destination = beginning.outline ? NULL : beginning.entry;
    const char *name;
    json_t *value, *input = inputs_accept(run->arena, root->flow, beginning.input, beginning.data, error);
    if (!input)
        return NULL;
    run->warning = warning_after(run, root->flow->warn_after_ms);
    run->trace = beginning.trace;
    run->depth = beginning.depth;
    root->chain = beginning.chain;
    run->owes_answer = beginning.owes_answer;
    json_object_foreach(input, name, value) {
        if (!variable_set(run, &run->frame, name, value, error))
            return NULL;
    }
    variables_keep(run);
    run_set_actor(run, beginning.by);
    find_key(run);
    run_set_actor(run, NULL);
    if (beginning.remark)
        note_run(run, HISTORY_LOG, beginning.remark);
    return run;
}

void run_request(struct run *run, struct request request) {
    struct request *added = arena_allocate_raw(run->arena, sizeof *added);
    *added = request;
    *(run->requests ? &run->last_request->next : &run->requests) = added;
    run->last_request = added;
}

struct request *run_take_requests(struct run *run) {
    struct request *requests = run->requests;
    run->requests = NULL;
    return requests;
}

void run_put_part(struct run *run, int64_t number, const char *text) {
    run_request(run, (struct request){REQUEST_PUT_PART, .rows = {number, number, text}});
}

void run_drop_parts(struct run *run, int64_t first, int64_t last) {
    run_request(run, (struct request){REQUEST_DROP_PARTS, .rows = {first, last}});
}

struct part_list run_load_parts(struct run *run, int64_t first, int64_t last, int64_t limit) {
    return run->world->load_parts(run->world->owner, run->facts.number, first, last, limit);
}

int64_t run_parts_at_once(const struct run *run, int64_t usual) {
    return run->world->parts_at_once ? MIN_OF(run->world->parts_at_once, usual) : usual;
}

json_t *run_parse_stored(struct run *run, const char *text) {
    struct error error;
    size_t length = strlen(text);
    json_t *value = value_parse_own(run->arena, text, length, &error);
    if (!value)
        run_damaged(error.message);
    run->work_bytes += length > INLINE_VALUE_MAX_BYTES ? value_memory_of_json(text, length) : length;
    return value;
}

json_t *run_load_value(struct run *run, int64_t part, const char *if_missing) {
    struct part_list found = run_load_parts(run, part, part, 1);
    stored_expect(found.count > 0, if_missing);
    return run_parse_stored(run, found.items[0].text);
}

void run_damaged(const char *what) {
    escape(ERROR_DAMAGED, "the stored run is damaged: %s", what);
}

bool run_has_work(const struct run *run) {
    if (run->has_locks_to_ask || json_array_size(run->missing_locks) > 0)
        return run->has_locks_to_ask && !run_is_stopped(run);
    if (run_is_stopped(run) || run->holder)
        return !run_is_stopped(run) && run->held_reply;
    return run->cursor || run->delivery || !queue_is_empty(&run->queue) ||
           (!run->root && !run_status_is_final(run->facts.status));
}

const struct run_facts *run_facts(struct run *run) {
    if (run->facts.status == RUN_RUNNING || run->facts.status == RUN_WAITING)
        run->facts.status =
            run_has_work(run) || run->holder || run->busy_count > 0 ? RUN_RUNNING : RUN_WAITING;
    return &run->facts;
}

int64_t run_history_length(const struct run *run) {
    return run->history.length;
}

static void handle(struct run *run, struct command command) {
    run_set_actor(run, command.by);
    if (command.kind == COMMAND_BROADCAST && event_is_cancel(command.event)) {
        run->is_told_to_cancel = !run_status_is_final(run->facts.status);
        return;
    }
    if (command.kind >= COMMAND_EVENT) {
        event_begin(run, command);
        return;
    }
    struct activation *task = activation_find(run, command.to);
    if (task && task->methods->handle &&
        (task->shelters ? task->live_count == 0 : !thread_is_doomed(task->thread)) &&
        (command.kind == COMMAND_TIMER ? command.at_ms == task->until_ms : !task->is_delayed))
        task->methods->handle(task, &command);
    else if (command.consumed_signal)
        run_request(run, (struct request){REQUEST_RETURN_SIGNAL, .receipt.signal = command.consumed_signal});
}

static void end(struct run *run) {
    run->facts.status = run->is_cancelling ? RUN_CANCELLED : RUN_COMPLETED;
    run->facts.ended_ms = run->world->now_ms;
    run_set_actor(run, run->cancelled_by);
    note_run(run, run->is_cancelling ? HISTORY_RUN_CANCELLED : HISTORY_RUN_COMPLETED, NULL);
    if (run->has_receipts)
        run_request(run, (struct request){REQUEST_DROP_RECEIPTS});
    if (run->undo_count > 0)
        run_drop_parts(run, UNDO_PARTS, ANSWER_PART - 1);
    warning_drop(run, NULL);
    run->warning.is_set = false;
    frame_drop(run, &run->hidden);
    run->is_cancelling = run->has_receipts = false;
}

void run_work(struct run *run, struct budget *budget) {
    /* An ended run only has stale commands left, and must not be stored with any. */
    while (!run->sealed && run_has_work(run) &&
           ((budget->steps > 0 && budget->bytes > 0) || run_status_is_final(run->facts.status))) {
        if (run->has_locks_to_ask)
            locks_ask(run);
        else if (run->holder)
            run_answer(run, run->held_reply);
        else if (run->cursor)
            control_advance(run);
        else if (run->delivery)
            event_advance(run);
        else if (!queue_is_empty(&run->queue))
            handle(run, queue_take(run));
        else
            end(run);
        if (run->is_told_to_cancel && !run->is_cancelling)
            run_cancel(run, &(struct error){0});
        run->is_told_to_cancel = false;
        run_set_actor(run, NULL);
        budget->steps--;
        budget->bytes -= (int64_t)run->work_bytes;
        run->work_bytes = 0;
        if (run->world->checks_trees)
            run_check(run);
    }
}

void run_answer(struct run *run, json_t *answer) {
    struct activation *task = run->holder;
    assert(task);
    run_let_go(run);
    task->methods->handle(task, &(struct command){COMMAND_REPLY, .data = answer});
    run_set_actor(run, NULL);
}

const char *run_failure(const struct run *run) {
    return run->failure.message;
}

const char *run_cancelled_by(const struct run *run) {
    return run->cancelled_by;
}

const char *run_failed_step(const struct run *run) {
    return run->failed_task;
}

const char *run_failure_code(const struct run *run) {
    return run->failure.code;
}

const char *run_failed_task(const struct run *run) {
    return run->failed_task;
}

struct trace_context run_trace(const struct run *run) {
    return run->trace;
}

json_t *run_variables(struct run *run) {
    return frame_values(run, &run->frame);
}

json_t *run_webhook_answer(struct run *run) {
    struct part_list found = {0};
    if (!run->owes_answer)
        found = run_load_parts(run, ANSWER_PART, ANSWER_PART, 1);
    return found.count > 0 ? run_parse_stored(run, found.items[0].text) : NULL;
}
