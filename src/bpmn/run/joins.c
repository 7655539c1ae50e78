#include "bpmn/run/joins.h"

#include "base/emit.h"
#include "bpmn/run/evaluating.h"

static json_t *member_of(struct arena *arena, json_t **object, const char *name) {
    if (!*object)
        *object = value_new_object(arena);
    if (!json_object_get(*object, name))
        value_put(*object, name, value_new_object(arena));
    return json_object_get(*object, name);
}

static void arrive(struct thread *token) {
    const struct edge *edge = token->step->own;
    struct graph *graph = graph_around(token)->state;
    json_t *tokens = member_of(token->run->arena, &graph->waiting, edge->to->id);
    value_put_integer(tokens, edge->id, value_integer_at(tokens, edge->id) + 1);
    thread_go_to(token, NULL);
}

const struct step_kind arrival_kind = {.element = {"sequence_flow"},
                                       .methods = &(const struct step_methods){.begin = arrive}};

static const struct node *node_named(const struct step *graph, const char *id) {
    const struct step *step = map_get(&graph->flow->ids, id);
    return step ? step->element : NULL;
}

static void take(json_t *tokens, const char *edge, int64_t count) {
    int64_t left = value_integer_at(tokens, edge) - count;
    if (left > 0)
        value_put_integer(tokens, edge, left);
    else
        json_object_del(tokens, edge);
}

static int64_t total_of(json_t *tokens) {
    int64_t total = 0;
    const char *edge;
    json_t *count;
    json_object_foreach(tokens, edge, count)
        total += json_integer_value(count);
    return total;
}

/* The tokens that an inclusive join has to wait for: those that can get to an edge that has none, and cannot
 * get to one that has. No way leads through the join itself. */
enum way { TO_EMPTY = 1, TO_FULL = 2 };

struct search {
    const struct node *join;
    unsigned char *ways; /* that each node has, by the index of its entry */
    struct nodes marked;
};

static void mark(struct arena *arena, struct search *search, const struct node *node, enum way way) {
    if (node == search->join || search->ways[node->entry->index] & way)
        return;
    search->ways[node->entry->index] |= (unsigned char)way;
    *ARENA_PUSH(arena, search->marked.items, search->marked.count) = (struct node *)node;
}

static void mark_all_before(struct arena *arena, struct search *search, const struct node *last,
                            enum way way) {
    size_t next = search->marked.count;
    for (mark(arena, search, last, way); next < search->marked.count; next++) {
        const struct node *node = search->marked.items[next];
        for (size_t i = 0; i < node->in.count; i++)
            mark(arena, search, node->in.items[i]->from, way);
        for (size_t i = 0; i < node->feeders.count; i++)
            mark(arena, search, node->feeders.items[i], way);
    }
}

static bool is_awaited(const struct node *at, const void *context) {
    const struct search *search = context;
    return at->entry && search->ways[at->entry->index] == TO_EMPTY;
}

/* An edge is full if it is a member of `tokens` or of `spent`. */
static bool awaits_more(struct activation *block, const struct node *join, const json_t *tokens,
                        const json_t *spent) {
    struct run *run = block->thread->run;
    size_t step_count = block->step->flow->step_count;
    struct search search = {join, ARENA_ARRAY(run->arena, unsigned char, step_count)};
    for (size_t i = 0; i < join->in.count; i++) {
        const struct edge *edge = join->in.items[i];
        bool is_full = json_object_get(tokens, edge->id) || json_object_get(spent, edge->id);
        mark_all_before(run->arena, &search, edge->from, is_full ? TO_FULL : TO_EMPTY);
    }
    run->work_bytes += step_count + search.marked.count * 2 * sizeof join;
    const char *id;
    json_t *others;
    json_object_foreach(((struct graph *)block->state)->waiting, id, others) {
        if (is_awaited(node_named(block->step, id), &search))
            return true;
    }
    return graph_has_token(block, is_awaited, &search);
}

/* One from each edge, but for those in `spent`. */
static void take_from_each(const struct node *join, json_t *tokens, const json_t *spent) {
    for (size_t i = 0; i < join->in.count; i++)
        if (!json_object_get(spent, join->in.items[i]->id))
            take(tokens, join->in.items[i]->id, 1);
}

static void take_quantity(const struct node *join, json_t *tokens) {
    int64_t wanted = join->start_quantity;
    for (size_t i = 0; i < join->in.count && wanted > 0; i++) {
        int64_t count = MIN_OF(wanted, value_integer_at(tokens, join->in.items[i]->id));
        take(tokens, join->in.items[i]->id, count);
        wanted -= count;
    }
}

enum verdict { VERDICT_WAITS, VERDICT_FIRES, VERDICT_FAILS };

static bool test_activation(struct thread *thread, const struct node *join, json_t *tokens, bool *is_active,
                            struct error *error) {
    json_t *locals = value_new_object(thread->run->arena);
    value_put_integer(locals, "activationCount", total_of(tokens));
    return process_test(thread, locals, join->activation, is_active, error);
}

static void try_activation(struct thread *thread) {
    const struct node *join = thread->step->element;
    json_t *tokens = json_object_get(((struct graph *)graph_around(thread)->state)->waiting, join->id);
    struct error error;
    if (!tokens || test_activation(thread, join, tokens, &(bool){false}, &error)) {
        thread_go_to(thread, NULL);
    } else {
        activation_new(thread);
        process_fail(thread, &error);
    }
}

const struct step_kind activation_kind = {.element = {"gateway"},
                                          .methods = &(const struct step_methods){.begin = try_activation}};

static void take_for_firing(struct activation *block, const struct node *join, json_t *tokens) {
    struct graph *graph = block->state;
    const char *edge;
    json_t *count;
    json_object_foreach(join->join == JOIN_COMPLEX ? tokens : NULL, edge, count)
        value_put_integer(member_of(block->thread->run->arena, &graph->spent, join->id), edge, 1);
    if (join->join == JOIN_QUANTITY)
        take_quantity(join, tokens);
    else
        take_from_each(join, tokens, NULL);
}

static enum verdict try_complex(struct activation *block, const struct node *join, json_t *tokens) {
    bool is_active = false;
    if (json_object_get(((struct graph *)block->state)->spent, join->id))
        return VERDICT_WAITS;
    if (!test_activation(block->thread, join, tokens, &is_active, &(struct error){0}))
        return VERDICT_FAILS;
    return is_active ? VERDICT_FIRES : VERDICT_WAITS;
}

static enum verdict try_join(struct activation *block, const struct node *join, json_t *tokens) {
    if (join->join == JOIN_COMPLEX)
        return try_complex(block, join, tokens);
    if (join->join == JOIN_QUANTITY ? total_of(tokens) < join->start_quantity
                                    : json_object_size(tokens) < join->in.count &&
                                          (join->join == JOIN_ALL || awaits_more(block, join, tokens, NULL)))
        return VERDICT_WAITS;
    return VERDICT_FIRES;
}

static void forget_if_empty(struct graph *graph, const struct node *join) {
    if (json_object_size(json_object_get(graph->waiting, join->id)) == 0)
        json_object_del(graph->waiting, join->id);
}

/* A complex gateway that has fired can do so again once the late tokens are in. */
static bool reset_one(struct activation *block) {
    struct graph *graph = block->state;
    const char *id;
    json_t *spent;
    json_object_foreach(graph->spent, id, spent) {
        const struct node *join = node_named(block->step, id);
        json_t *tokens = json_object_get(graph->waiting, id);
        if (awaits_more(block, join, tokens, spent))
            continue;
        take_from_each(join, tokens, spent);
        forget_if_empty(graph, join);
        json_object_del(graph->spent, join->id);
        return true;
    }
    return false;
}

static void fire(struct activation *block, const struct node *join, json_t *tokens) {
    take_for_firing(block, join, tokens);
    forget_if_empty(block->state, join);
    graph_add_token(block, join->entry, block->thread);
}

bool joins_hold_up(const struct activation *block, const char *id) {
    return json_object_get(((const struct graph *)block->state)->waiting, id);
}

void joins_let_go(struct activation *block, const char *id) {
    fire(block, node_named(block->step, id), json_object_get(((struct graph *)block->state)->waiting, id));
}

bool joins_fire(struct activation *block) {
    struct graph *graph = block->state;
    const char *id;
    json_t *tokens;
    json_object_foreach(graph->waiting, id, tokens) {
        const struct node *join = node_named(block->step, id);
        enum verdict verdict = try_join(block, join, tokens);
        if (verdict == VERDICT_FIRES)
            fire(block, join, tokens);
        else if (verdict == VERDICT_FAILS)
            graph_add_token(block, join->failure, block->thread);
        if (verdict != VERDICT_WAITS)
            return true;
    }
    return reset_one(block);
}

static bool all_fit(json_t *joins, const struct step *graph) {
    const char *id, *edge;
    json_t *tokens, *count;
    json_object_foreach(joins, id, tokens) {
        const struct node *join = node_named(graph, id);
        if (!join || join->join == JOIN_NONE || step_block(join->entry) != graph ||
            strcmp(join->id, id) != 0 || json_object_size(tokens) == 0)
            return false;
        json_object_foreach(tokens, edge, count) {
            const struct step *arrival = map_get(&graph->flow->ids, edge);
            if (!arrival || arrival->kind != &arrival_kind || arrival->element != join ||
                json_integer_value(count) < 1 || json_integer_value(count) > INT32_MAX)
                return false;
        }
    }
    return !joins || json_is_object(joins);
}

bool joins_fit(const struct graph *state, const struct step *graph) {
    return all_fit(state->waiting, graph) && all_fit(state->spent, graph);
}

void joins_describe(const struct activation *block, struct buffer *out) {
    json_t *waiting = ((const struct graph *)block->state)->waiting, *tokens;
    const char *id;
    emit_list(out, "joins");
    json_object_foreach(waiting, id, tokens)
        emit_text(out, NULL, id);
    emit_list_end(out);
    emit_list(out, "empty_flows");
    json_object_foreach(waiting, id, tokens) {
        const struct node *join = node_named(block->step, id);
        for (size_t i = 0; i < join->in.count; i++)
            if (join->join == JOIN_QUANTITY || !json_object_get(tokens, join->in.items[i]->id))
                emit_text(out, NULL, join->in.items[i]->id);
    }
    emit_list_end(out);
}
