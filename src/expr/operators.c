/* Comparison and arithmetic. */
#include "expr/tree.h"

#include <math.h>

static bool are_equal(json_t *a, json_t *b, struct evaluation *e) {
    struct number left, right;
    const char *key;
    size_t index;
    json_t *member;
    e->work_bytes += 1 + json_string_length(a);
    if (json_is_number(a) || json_is_number(b))
        return value_as_number(a, &left) && value_as_number(b, &right) && number_compare(left, right) == 0;
    if (json_is_array(a) && json_is_array(b) && json_array_size(a) == json_array_size(b)) {
        json_array_foreach(a, index, member)
            if (!are_equal(member, json_array_get(b, index), e))
                return false;
        return true;
    }
    if (json_is_object(a) && json_is_object(b) && json_object_size(a) == json_object_size(b)) {
        json_object_foreach(a, key, member)
            if (!json_object_get(b, key) || !are_equal(member, json_object_get(b, key), e))
                return false;
        return true;
    }
    return json_equal(a, b);
}

bool operator_order(const char *name, json_t *left, json_t *right, struct evaluation *evaluation,
                    int *order) {
    struct number a, b;
    if (value_as_number(left, &a) && value_as_number(right, &b))
        *order = number_compare(a, b);
    else if (json_is_string(left) && json_is_string(right))
        *order = strcmp(json_string_value(left), json_string_value(right));
    else
        return error_set(&evaluation->error, ERROR_INVALID, "%s cannot compare %s with %s", name,
                         value_describe(evaluation->arena, left), value_describe(evaluation->arena, right));
    return true;
}

json_t *operator_contains(const char *name, json_t *whole, json_t *part, struct evaluation *evaluation) {
    size_t index;
    json_t *item;
    if (json_is_array(whole)) {
        json_array_foreach(whole, index, item)
            if (are_equal(item, part, evaluation))
                return json_true();
        return json_false();
    }
    if ((!json_is_string(whole) && !json_is_object(whole)) ||
        (!json_is_string(part) && !json_is_number(part)))
        return evaluation_fail(evaluation, "%s cannot look for %s in %s", name,
                               value_describe(evaluation->arena, part),
                               value_describe(evaluation->arena, whole));
    const char *text = value_as_text(evaluation->arena, part);
    evaluation->work_bytes += json_string_length(whole);
    return json_boolean(json_is_object(whole) ? json_object_get(whole, text) != NULL
                                              : strstr(json_string_value(whole), text) != NULL);
}

bool operand_number(const char *name, const json_t *value, struct evaluation *evaluation,
                    struct number *number) {
    if (value_as_number(value, number))
        return true;
    bool joins_text = json_is_string(value) && name[0] == '+';
    return error_set(&evaluation->error, ERROR_INVALID, "%s needs a number, not %s%s", name,
                     value_describe(evaluation->arena, value),
                     joins_text ? "; to join texts, write placeholders side by side or use join" : "");
}

static bool integer_overflows(enum node_kind kind, int64_t a, int64_t b, int64_t *result) {
    switch (kind) {
    case NODE_ADD:
        return __builtin_add_overflow(a, b, result);
    case NODE_MULTIPLY:
        return __builtin_mul_overflow(a, b, result);
    case NODE_DIVIDE:
        if (b == -1)
            return __builtin_mul_overflow(a, b, result);
        *result = a / b;
        return false;
    case NODE_REMAINDER:
        *result = b == -1 ? 0 : a % b;
        return false;
    default:
        return __builtin_sub_overflow(a, b, result);
    }
}

static double real_result(enum node_kind kind, double a, double b) {
    switch (kind) {
    case NODE_ADD:
        return a + b;
    case NODE_MULTIPLY:
        return a * b;
    case NODE_DIVIDE:
        return a / b;
    case NODE_REMAINDER:
        return fmod(a, b);
    default:
        return a - b;
    }
}

static json_t *calculate(const struct expression *node, json_t *left, json_t *right, struct evaluation *e) {
    struct number a, b;
    if (!operand_number(node->name, left, e, &a) || !operand_number(node->name, right, e, &b))
        return NULL;
    bool divides = node->kind == NODE_DIVIDE || node->kind == NODE_REMAINDER;
    if (divides && b.is_integer && b.integer == 0)
        return evaluation_fail(e, "division by zero");
    if (a.is_integer && b.is_integer &&
        (node->kind != NODE_DIVIDE || b.integer == -1 || a.integer % b.integer == 0)) {
        int64_t integer;
        if (integer_overflows(node->kind, a.integer, b.integer, &integer))
            return evaluation_fail(e, "the result overflows a 64-bit integer");
        return value_from_integer(e->arena, integer);
    }
    double real = real_result(node->kind, a.real, b.real);
    if (!isfinite(real))
        return evaluation_fail(e, "the result overflows");
    return value_from_number(e->arena, number_from_real(real));
}

static json_t *join_lists(json_t *left, json_t *right, struct evaluation *e) {
    json_t *joined = value_new_list(e->arena);
    if (json_array_extend(joined, left) != 0 || json_array_extend(joined, right) != 0)
        allocated(NULL);
    return evaluation_result(e, joined);
}

bool operator_holds(enum node_kind comparison, int order) {
    if (order == 0)
        return comparison == NODE_EQUAL || comparison == NODE_LESS_EQUAL || comparison == NODE_GREATER_EQUAL;
    if (order < 0)
        return comparison == NODE_UNEQUAL || comparison == NODE_LESS || comparison == NODE_LESS_EQUAL;
    return comparison == NODE_UNEQUAL || comparison == NODE_GREATER || comparison == NODE_GREATER_EQUAL;
}

static json_t *compare(const struct expression *node, json_t *left, json_t *right, struct evaluation *e) {
    int order = 0;
    if (!operator_order(node->name, left, right, e, &order))
        return NULL;
    return json_boolean(operator_holds(node->kind, order));
}

json_t *operator_apply(const struct expression *node, json_t *left, json_t *right,
                       struct evaluation *evaluation) {
    switch (node->kind) {
    case NODE_EQUAL:
    case NODE_UNEQUAL:
        return json_boolean(are_equal(left, right, evaluation) == (node->kind == NODE_EQUAL));
    case NODE_LESS:
    case NODE_LESS_EQUAL:
    case NODE_GREATER:
    case NODE_GREATER_EQUAL:
        return compare(node, left, right, evaluation);
    case NODE_IN:
        return operator_contains(node->name, right, left, evaluation);
    default:
        if (node->kind == NODE_ADD && json_is_array(left) && json_is_array(right))
            return join_lists(left, right, evaluation);
        return calculate(node, left, right, evaluation);
    }
}
