#include "bpmn/run/passages.h"

#include "bpmn/run/evaluating.h"
#include "bpmn/run/graph.h"

static bool choose_edges(struct thread *token, const struct node *node, struct edges *chosen,
                         struct error *error) {
    struct arena *arena = token->run->arena;
    bool needs_default = true;
    for (size_t i = 0; i < node->out.count && !(node->split == SPLIT_EXCLUSIVE && chosen->count); i++) {
        struct edge *edge = node->out.items[i];
        bool holds = edge != node->default_edge;
        if (holds && edge->condition && !process_test(token, NULL, edge->condition, &holds, error))
            return false;
        if (holds)
            *ARENA_PUSH(arena, chosen->items, chosen->count) = edge;
        needs_default &= !holds || (!edge->condition && node->split == SPLIT_ACTIVITY);
    }
    if (needs_default && node->default_edge)
        *ARENA_PUSH(arena, chosen->items, chosen->count) = (struct edge *)node->default_edge;
    return true;
}

/* The history's result, where there was a choice. */
static const char *ids_of(struct arena *arena, const struct node *node, struct edges chosen) {
    struct buffer ids = {.arena = arena};
    for (size_t i = 0; i < chosen.count && chosen.count < node->out.count; i++)
        buffer_format(&ids, "%s%s", i ? ", " : "", chosen.items[i]->id);
    return ids.length ? buffer_text(&ids) : NULL;
}

static void pass(struct activation *passage, const char *result) {
    note_count(passage, HISTORY_STARTED);
    note_step(passage, (struct history_entry){HISTORY_FINISHED, .result = result});
    undo_note(passage);
    activation_remove(passage);
}

/* The thread itself is the first of the tokens. */
static void choose_way(struct activation *passage) {
    struct thread *token = passage->thread;
    const struct node *node = passage->step->element;
    struct activation *graph = graph_around(token);
    struct edges chosen = {0};
    struct error error;
    bool is_valid = choose_edges(token, node, &chosen, &error);
    size_t count = chosen.count * (size_t)node->completion_quantity;
    if (!is_valid || (count > 0 && !graph_has_room(graph, count - 1, &error))) {
        process_fail(token, &error);
    } else if (count == 0) {
        step_fail(token,
                  (struct failure){"no condition of its outgoing flows holds, and it has no default flow",
                                   NO_WAY_ON});
    } else {
        pass(passage, ids_of(token->run->arena, node, chosen));
        while (--count > 0)
            graph_add_token(graph, chosen.items[count % chosen.count]->arrival, token);
        thread_go_to(token, chosen.items[0]->arrival);
    }
}

static void begin_passage(struct thread *token) {
    struct activation *passage = activation_new(token);
    struct error error;
    if (!step_describe(passage, &error)) {
        process_fail(token, &error);
    } else if (passage->step->chooses_way) {
        choose_way(passage);
    } else {
        pass(passage, NULL);
        thread_go_to(token, passage->step->after);
    }
}

static const struct step_methods passage_methods = {.begin = begin_passage};

const struct step_kind gateway_kind = {.element = {"gateway"}, .methods = &passage_methods},
                       event_kind = {.element = {"event"}, .methods = &passage_methods},
                       manual_kind = {.element = {"manual"}, .methods = &passage_methods};

bool step_is_passage(const struct step *step) {
    return step->kind->methods == &passage_methods;
}

static void begin_fork(struct thread *thread) {
    graph_add_token(graph_around(thread), thread->step->target, thread);
    thread_go_to(thread, NULL);
}

static void begin_interrupt(struct thread *thread) {
    graph_interrupt(graph_around(thread), thread->step->target, thread);
}

const struct step_kind fork_kind = {.element = {"event"},
                                    .methods = &(const struct step_methods){.begin = begin_fork}},
                       interrupt_kind = {.element = {"event"},
                                         .methods = &(const struct step_methods){.begin = begin_interrupt}};

static void begin_stop(struct thread *token) {
    bool holds;
    struct error error;
    if (process_test(token, NULL, token->step->own, &holds, &error)) {
        thread_go_to(token, holds ? NULL : token->step->after);
    } else {
        activation_new(token);
        process_fail(token, &error);
    }
}

const struct step_kind stop_kind = {.element = {"event"},
                                    .methods = &(const struct step_methods){.begin = begin_stop}};
