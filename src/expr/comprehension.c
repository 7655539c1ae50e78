/* [item for name in list if condition], with any number of `for` and `if` after the first `for`. */
#include "expr/tree.h"

enum { PASS_BYTES = 16 }; /* the work of a pass, beside one byte for each that its expressions are long */

struct gathering {
    const struct expression *node;
    struct evaluation *evaluation;
    json_t *items;
    size_t paid_count; /* of those */
};

static void release_arena(void *arena) {
    arena_free(arena);
}

/* What nothing else holds of the value. The rest was there before, and is paid for. */
static size_t new_memory(json_t *value) {
    const char *key;
    size_t index, bytes = value_own_memory(json_typeof(value)) + json_string_length(value);
    json_t *member;
    if (value->refcount != 1)
        return value_own_memory(JSON_NULL);
    json_object_foreach(value, key, member)
        bytes += value_own_memory(JSON_STRING) + strlen(key) + new_memory(member);
    json_array_foreach(value, index, member)
        bytes += new_memory(member);
    return bytes;
}

static bool gather(struct gathering *g, size_t clause);

/* Each pass has an arena of its own, so that only what it adds to the list outlasts it. */
static bool gather_from(struct gathering *g, size_t clause, json_t *list) {
    struct evaluation *e = g->evaluation;
    const struct expression *loop = g->node->operands[clause];
    struct arena *lasting = e->arena, *passing = ARENA_NEW(lasting, struct arena);
    struct binding *binding = ARENA_NEW(lasting, struct binding);
    const json_t *markup = e->markup;
    size_t done = 0;
    bool goes_on = true;
    arena_defer(lasting, release_arena, passing);
    *binding = (struct binding){.name = loop->name, .outer = e->bindings, .shows_fields = loop->shows_fields};
    e->bindings = binding;
    e->arena = passing;
    while (goes_on && done < json_array_size(list)) {
        binding->value = json_array_get(list, done++);
        goes_on = evaluation_spend(e, PASS_BYTES + g->node->source_length) && gather(g, clause + 1);
        arena_reset(passing);
        while (g->paid_count < json_array_size(g->items))
            e->work_bytes += new_memory(json_array_get(g->items, g->paid_count++));
    }
    e->arena = lasting;
    e->bindings = binding->outer;
    e->markup = markup; /* one from a pass is freed, and its address may be given to any text */
    return goes_on || error_set(&e->error, e->error.kind, "item %zu of %s: %s", done,
                                expression_source(loop->operands[0], e), e->error.message);
}

static bool gather(struct gathering *g, size_t clause) {
    struct evaluation *e = g->evaluation;
    if (clause == g->node->operand_count) {
        json_t *item = expression_evaluate(g->node->operands[0], e);
        if (item)
            value_append(g->items, item);
        return item;
    }
    const struct expression *node = g->node->operands[clause];
    bool holds;
    if (node->kind != NODE_FOR)
        return expression_test(node, e, &holds) && (!holds || gather(g, clause + 1));
    json_t *list = expression_evaluate(node->operands[0], e);
    if (list && !json_is_array(list))
        return error_set(&e->error, ERROR_INVALID, "for needs a list, but %s is %s%s",
                         expression_source(node->operands[0], e), value_describe(e->arena, list),
                         json_is_object(list) ? "; keys gives the names of its fields" : "");
    return list && gather_from(g, clause, list);
}

json_t *evaluate_comprehension(const struct expression *node, struct evaluation *evaluation) {
    struct gathering g = {node, evaluation, value_new_list(evaluation->arena)};
    return gather(&g, 1) ? evaluation_result(evaluation, g.items) : NULL;
}
