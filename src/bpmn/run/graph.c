#include "bpmn/run/graph.h"

#include "base/emit.h"
#include "bpmn/run/evaluating.h"
#include "bpmn/run/joins.h"

static const struct graph_plan *plan_of(const struct activation *block) {
    return block->step->own;
}

struct activation *graph_around(const struct thread *thread) {
    while (thread->parent && thread->parent->methods != graph_kind.methods)
        thread = thread_parent(thread);
    stored_expect(thread->parent, "a token has no process");
    return thread->parent;
}

bool graph_has_room(const struct activation *block, size_t token_count, struct error *error) {
    const struct graph *graph = block->state;
    return (size_t)block->live_count + graph->pending_count + token_count <= TOKENS_MAX ||
           error_set(error, ERROR_LIMIT,
                     "over the limit of 10,000 tokens at once; for so many, use a multi-instance activity");
}

/* A loop of forks and joins has new threads each time round, which must go on counting its steps. */
static void inherit(struct activation *block, const struct thread *cause) {
    block->thread->chain = cause->chain;
    block->thread->steps_since_wait = MAX_OF(block->thread->steps_since_wait, cause->steps_since_wait);
}

void graph_add_token(struct activation *block, const struct step *step, const struct thread *cause) {
    struct graph *graph = block->state;
    inherit(block, cause);
    *ARENA_PUSH(block->thread->run->arena, graph->pending, graph->pending_count) = step;
}

static void start_over(struct activation *block, const struct step *step, const struct thread *cause) {
    *(struct graph *)block->state = (struct graph){0};
    if (step)
        graph_add_token(block, step, cause);
}

void graph_interrupt(struct activation *block, const struct step *step, const struct thread *cause) {
    start_over(block, step, cause);
    thread_doom(block->thread, FATE_RESUME);
}

bool graph_has_token(const struct activation *block, token_test *fits, const void *context) {
    const struct graph *graph = block->state;
    for (const struct thread *token = block->last_child; token && !token->is_armed; token = token->previous)
        if (token->step && fits(token->step->element, context))
            return true;
    for (size_t i = 0; i < graph->pending_count; i++)
        if (fits(graph->pending[i]->element, context))
            return true;
    return false;
}

static void begin(struct thread *thread) {
    const struct step *entry = thread->destination;
    thread->destination = NULL;
    struct activation *block = block_begin(thread);
    if (!block)
        return;
    const struct graph_plan *plan = plan_of(block);
    if (entry)
        graph_add_token(block, entry, thread);
    for (size_t i = entry ? plan->watcher_count : plan->first_count; i-- > 0;)
        graph_add_token(block, plan->firsts[i], thread);
}

static bool has_live_token(const struct activation *block) {
    return block->last_child && !block->last_child->is_armed;
}

static void spawn(struct activation *block) {
    struct graph *graph = block->state;
    struct thread *child = block_spawn(block, graph->pending[--graph->pending_count]);
    child->is_armed = child->step->list == plan_of(block)->watchers;
    child->steps_since_wait = block->thread->steps_since_wait;
}

/* What a handler has done is never compensated. */
static void finish(struct activation *block) {
    if (step_undone(block->step))
        undos_discard(block->thread->run, &block->undos);
    note_step(block, (struct history_entry){HISTORY_FINISHED});
    undo_note(block);
    step_leave(block, NULL);
}

/* Tokens that a join waits in vain to complete keep the graph from ending, as the standard has it. */
static void advance(struct activation *block) {
    const struct graph *graph = block->state;
    if (graph->pending_count > 0 && !(plan_of(block)->is_sequential && has_live_token(block)))
        spawn(block);
    else if (joins_fire(block))
        return;
    else if (has_live_token(block) || json_object_size(graph->waiting) > 0)
        thread_yield(block->thread);
    else if (block->first_child)
        thread_doom(block->first_child, FATE_DISCARD);
    else
        finish(block);
}

static void child_ended(struct activation *block, struct thread *token) {
    const struct graph_plan *plan = plan_of(block);
    bool is_complete = false;
    struct error error;
    if (plan->completion && !process_test(token, NULL, plan->completion, &is_complete, &error)) {
        process_fail(block->thread, &error);
        return;
    }
    inherit(block, token);
    thread_remove(token);
    if (is_complete && plan->cancels_rest)
        graph_interrupt(block, NULL, token);
    else if (is_complete)
        start_over(block, NULL, token);
}

/* A watcher's next step says what follows: see fork_kind. */
static void child_moved(struct activation *block, struct thread *watcher, const struct step *step,
                        const struct activation *left) {
    (void)block, (void)watcher, (void)step, (void)left;
}

static void catches(struct activation *block, const struct step_list *catch) {
    start_over(block, catch->first, block->thread);
}

/* Only a subprocess that has come to its end can be compensated. */
static bool unwind(struct activation *block) {
    enum fate fate = block->thread->fate;
    if (block->live_count == 0 && fate != FATE_RESUME && fate != FATE_CATCH)
        undos_discard(block->thread->run, &block->undos);
    return false;
}

static void save(struct activation *block, struct buffer *out) {
    const struct graph *graph = block->state;
    if (graph->pending_count > 0) {
        emit_list(out, "x");
        for (size_t i = 0; i < graph->pending_count; i++)
            emit_text(out, NULL, step_key(graph->pending[i]));
        emit_list_end(out);
    }
    if (json_object_size(graph->waiting) > 0)
        emit_value(out, "b", graph->waiting);
    if (json_object_size(graph->spent) > 0)
        emit_value(out, "l", graph->spent);
}

static const struct step *step_inside(const struct step *graph, const char *key) {
    const struct step *step = key ? map_get(&graph->flow->ids, key) : NULL;
    return step && step_block(step) == graph ? step : NULL;
}

static void load(struct activation *block, json_t *stored) {
    struct graph *graph = block->state;
    json_t *key;
    size_t i;
    json_array_foreach(json_object_get(stored, "x"), i, key) {
        const struct step *step = step_inside(block->step, json_string_value(key));
        stored_expect(step, "it is at a step that its flow does not have");
        *ARENA_PUSH(block->thread->run->arena, graph->pending, graph->pending_count) = step;
    }
    graph->waiting = json_object_get(stored, "b");
    graph->spent = json_object_get(stored, "l");
    stored_expect(joins_fit(graph, block->step), "a token is at a join that its flow does not have");
}

/* Joins and their edges keep their ids. Event subprocesses that are new are not armed. */
static const char *migrate(struct activation *block, const struct step *to, bool is_trial) {
    struct graph *graph = block->state;
    if (to->kind->methods != graph_kind.methods || !joins_fit(graph, to))
        return "has tokens at a join, which must keep its id and those of its incoming flows";
    for (size_t i = 0; i < graph->pending_count; i++) {
        const struct step *step = step_inside(to, step_key(graph->pending[i]));
        if (!step)
            return arena_format(block->thread->run->arena,
                                "is on its way to \"%s\", which has no counterpart", graph->pending[i]->id);
        if (!is_trial)
            graph->pending[i] = step;
    }
    return NULL;
}

static bool is_listed(const struct activation *block) {
    return json_object_size(((const struct graph *)block->state)->waiting) > 0;
}

static const struct step_methods methods = {
    .state_bytes = sizeof(struct graph),
    .keeps_undos = true,
    .begin = begin,
    .advance = advance,
    .child_ended = child_ended,
    .child_moved = child_moved,
    .catches = catches,
    .unwind = unwind,
    .holds_up = joins_hold_up,
    .let_go = joins_let_go,
    .save = save,
    .load = load,
    .migrate = migrate,
    .describe = joins_describe,
    .is_listed = is_listed,
};

const struct step_kind graph_kind = {.element = {"process"}, .methods = &methods};
