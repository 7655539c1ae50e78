#include "expr/building.h"

#include "expr/calls.h"

static struct expression *node_of(struct arena *arena, enum node_kind kind, const char *source,
                                  const struct expression **operands, size_t count) {
    struct expression *node = ARENA_NEW(arena, struct expression);
    *node = (struct expression){kind, 1, source, strlen(source), .operand_count = count};
    node->operands = ARENA_ARRAY(arena, const struct expression *, count);
    for (size_t i = 0; i < count; i++) {
        node->operands[i] = operands[i];
        node->height = MAX_OF(node->height, operands[i]->height + 1);
    }
    return node;
}

const struct expression *expression_of_constant(struct arena *arena, json_t *value) {
    struct expression *node = node_of(arena, NODE_CONSTANT, value_as_text(arena, value), NULL, 0);
    node->constant = value;
    return node;
}

const struct expression *expression_of_variable(struct arena *arena, const char *name, bool is_needed) {
    struct expression *node = node_of(arena, NODE_VARIABLE, name, NULL, 0);
    node->name = name;
    const struct expression *or_null[] = {node, expression_of_constant(arena, json_null())};
    return is_needed ? node : node_of(arena, NODE_DEFAULT, name, or_null, COUNT_OF(or_null));
}

const struct expression *expression_of_list(struct arena *arena, const struct expression **items,
                                            size_t count) {
    return node_of(arena, NODE_LIST, "[...]", items, count);
}

const struct expression *expression_of_object(struct arena *arena, const struct expression **parts,
                                              size_t count) {
    return node_of(arena, NODE_OBJECT, "{...}", parts, count);
}

static json_t *count_up(struct invocation *call) {
    int64_t count;
    if (!integer_argument(call, 0, &count))
        return NULL;
    return count < 0 || count > RANGE_NUMBERS_MAX ? wrong_argument(call, 0, "a number from 0 to 1,000,000")
                                                  : function_range(call);
}

const struct expression *expression_of_count(struct arena *arena, const struct expression *count) {
    static const struct function function = {"loopCardinality", "loopCardinality", 1, 1, count_up};
    struct expression *node = node_of(arena, NODE_CALL, function.name, &count, 1);
    node->function = &function;
    return node;
}

json_t *expression_constant(const struct expression *expression) {
    return expression->kind == NODE_CONSTANT ? expression->constant : NULL;
}

const char *expression_variable(const struct expression *expression) {
    return expression->kind == NODE_VARIABLE ? expression->name : NULL;
}
