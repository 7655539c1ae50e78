#include "bpmn/run/compensation.h"

#include "base/text.h"
#include "bpmn/run/graph.h"
#include "steps/compensate.h"

/* A throw in an event subprocess is about the subprocess around that one too. */
static struct thread *thread_in_scope(struct thread *thread) {
    const struct activation *graph = graph_around(thread);
    return ((const struct node *)graph->step->element)->is_event_subprocess ? graph->thread : thread;
}

static const struct node *node_of(const struct undo *undo, const struct flow *flow) {
    const struct step *step = text_equal(undo->flow, flow->name) ? map_get(&flow->ids, undo->step) : NULL;
    return step ? step->element : NULL;
}

/* While the handler of one instance of a subprocess runs, the undos of the others lie beside its own. */
static bool is_of_instance(const struct undo *undo, const json_t *passes) {
    for (size_t i = 0; i < json_array_size(passes); i++)
        if (!json_equal(json_array_get(passes, i), json_array_get(undo->passes, i)))
            return false;
    return true;
}

/* Takes its undos out of those of the scope, so that another throw does not find them. */
static void take_undos(struct activation *block, struct thread *in_scope) {
    struct run *run = in_scope->run;
    struct undo_link *all = undos_around(in_scope), others = {0};
    const struct node *wanted = block->step->own;
    if (!in_scope->is_flow_root && wanted == graph_around(in_scope)->step->element)
        undos_move(run, all, &block->undos);
    while (all->number) {
        const struct undo *undo = undo_newest(run, *all);
        const struct node *node = node_of(undo, block->thread->flow);
        bool is_own =
            node_is_within(node, wanted) && is_of_instance(undo, in_scope->undone_passes) &&
            !(in_scope->is_flow_root && node == ((const struct node *)in_scope->step->element)->container);
        undo_move_newest(run, all, is_own ? &block->undos : &others);
    }
    *all = others;
}

static void begin(struct thread *thread) {
    struct activation *block = block_begin(thread);
    if (!block)
        return;
    take_undos(block, thread);
    if (thread_in_scope(thread) != thread)
        take_undos(block, thread_in_scope(thread));
}

/* A subprocess with a handler sees to what is inside it. Its undo is the newer, so that has had its chance.
 */
static bool is_covered(const struct activation *block) {
    const struct node *node = node_of(undo_newest(block->thread->run, block->undos), block->step->flow);
    for (node = node ? node->container : NULL; node && !node_is_within(block->step->element, node);
         node = node->container)
        if (node->has_handler)
            return true;
    return false;
}

static void advance(struct activation *block) {
    if (block->live_count > 0)
        thread_yield(block->thread);
    else if (!block->undos.number)
        block_finish(block);
    else if (is_covered(block))
        undo_move_newest(block->thread->run, &block->undos, NULL);
    else
        undo_begin(block, &block->undos);
}

static const struct step_methods methods = {COMPENSATING_METHODS, .begin = begin, .advance = advance};

const struct step_kind compensation_kind = {.element = {"compensate"}, .methods = &methods};
