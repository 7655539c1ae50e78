/* What can be done with a long list without reading it. */
#include "expr/tree.h"

#include "base/text.h"
#include "expr/calls.h"

static bool is_variable(const struct expression *node, const char *name) {
    return node->kind == NODE_VARIABLE && text_equal(node->name, name);
}

const struct expression *expression_addend(const struct expression *sum, const char *name) {
    const struct expression *left = sum->kind == NODE_ADD ? sum->operands[0] : NULL;
    if (left && left->kind == NODE_DEFAULT)
        left = left->operands[0];
    return left && is_variable(left, name) ? sum->operands[1] : NULL;
}

json_t *evaluate_known_size(const struct expression *call, struct evaluation *evaluation) {
    const struct environment *environment = evaluation->environment;
    if (call->operand_count != 1 || call->operands[0]->kind != NODE_VARIABLE || !environment->list_length ||
        call->function->apply != function_size)
        return NULL;
    for (const struct binding *binding = evaluation->bindings; binding; binding = binding->outer)
        if (is_variable(call->operands[0], binding->name))
            return NULL;
    int64_t length = environment->list_length(environment->owner, call->operands[0]->name);
    return length ? value_from_integer(evaluation->arena, length) : NULL;
}
