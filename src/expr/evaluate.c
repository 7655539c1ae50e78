/* Walks the tree: variables, paths, literals, calls, and the operators that may skip an operand. */
#include "expr/tree.h"

#include "base/limits.h"
#include "base/text.h"
#include "expr/functions.h"

enum { SOURCE_SHOWN_MAX_BYTES = 120 };

json_t *evaluation_fail(struct evaluation *evaluation, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&evaluation->error, ERROR_INVALID, format, arguments);
    va_end(arguments);
    return NULL;
}

/* Each value is within its limit, but most are not freed until all are done. */
bool evaluation_spend(struct evaluation *evaluation, size_t bytes) {
    return (evaluation->work_bytes += bytes) <= EVALUATION_MAX_BYTES ||
           error_set(&evaluation->error, ERROR_LIMIT,
                     "the expressions of one step may handle at most 256 MiB together; use several steps");
}

json_t *evaluation_result(struct evaluation *evaluation, json_t *value) {
    size_t bytes;
    bool fits = value_measure(value, &bytes, &evaluation->error);
    evaluation->work_bytes += bytes;
    return fits ? value : NULL;
}

const char *expression_source(const struct expression *node, struct evaluation *evaluation) {
    const char *source = arena_copy(evaluation->arena, node->source, node->source_length);
    return text_shorten(evaluation->arena, source, SOURCE_SHOWN_MAX_BYTES);
}

json_t *evaluate_variable(const char *name, struct evaluation *evaluation) {
    const struct environment *environment = evaluation->environment;
    for (const struct binding *binding = evaluation->bindings; binding; binding = binding->outer) {
        if (binding->shows_fields && json_object_get(binding->value, name))
            return json_object_get(binding->value, name);
        if (text_equal(binding->name, name))
            return binding->value;
    }
    json_t *value = environment->variable(environment->owner, name);
    if (value)
        return value;
    struct suggestion near = {.typed = name};
    for (const struct binding *binding = evaluation->bindings; binding; binding = binding->outer)
        suggest_consider(&near, binding->name);
    environment->suggest_variable(environment->owner, &near);
    return error_null(&evaluation->error, ERROR_MISSING, "there is no variable \"%.200s\"%s", name,
                      suggest_phrase(evaluation->arena, &near));
}

static json_t *field_of(const struct expression *node, json_t *object, const char *name,
                        struct evaluation *e) {
    enum { CANDIDATES_MAX = 200 };
    json_t *member = json_object_get(object, name);
    if (member)
        return member;
    struct suggestion near = {.typed = name};
    void *at = json_object_iter(object);
    for (int i = 0; at && i < CANDIDATES_MAX; i++, at = json_object_iter_next(object, at))
        suggest_consider(&near, json_object_iter_key(at));
    return error_null(&e->error, ERROR_MISSING, "%s is missing: %s has no field \"%.200s\"%s",
                      expression_source(node, e), expression_source(node->operands[0], e), name,
                      suggest_phrase(e->arena, &near));
}

static json_t *item_of(const struct expression *node, json_t *list, int64_t index, struct evaluation *e) {
    size_t size = json_array_size(list);
    json_t *item = json_array_get(list, (size_t)index + (index < 0 ? size : 0));
    return item ? item
                : error_null(&e->error, ERROR_MISSING, "%s is missing: the list has %zu item%s",
                             expression_source(node, e), size, PLURAL(size));
}

static json_t *evaluate_index(const struct expression *node, struct evaluation *e) {
    json_t *whole = expression_evaluate(node->operands[0], e);
    json_t *index = whole ? expression_evaluate(node->operands[1], e) : NULL;
    struct number position;
    if (!index)
        return NULL;
    if (!json_is_string(index) && !json_is_number(index))
        return evaluation_fail(e, "%s: an index must be a text or a number, not %s",
                               expression_source(node, e), value_describe(e->arena, index));
    if (json_is_object(whole))
        return field_of(node, whole, value_as_text(e->arena, index), e);
    if (json_is_array(whole) && value_as_number(index, &position) && position.is_integer)
        return item_of(node, whole, position.integer, e);
    return error_null(&e->error, ERROR_MISSING, "%s is missing: %s is %s", expression_source(node, e),
                      expression_source(node->operands[0], e), value_describe(e->arena, whole));
}

static json_t *evaluate_list(const struct expression *node, struct evaluation *e) {
    json_t *list = value_new_list(e->arena);
    for (size_t i = 0; i < node->operand_count; i++) {
        json_t *item = expression_evaluate(node->operands[i], e);
        if (!item)
            return NULL;
        value_append(list, item);
    }
    return evaluation_result(e, list);
}

static json_t *evaluate_object(const struct expression *node, struct evaluation *e) {
    json_t *object = value_new_object(e->arena);
    for (size_t i = 0; i < node->operand_count; i += 2) {
        json_t *key = expression_evaluate(node->operands[i], e);
        json_t *member = key ? expression_evaluate(node->operands[i + 1], e) : NULL;
        if (!member)
            return NULL;
        if (!json_is_string(key) && !json_is_number(key))
            return evaluation_fail(e, "a field's name must be a text, not %s", value_describe(e->arena, key));
        value_put(object, value_as_text(e->arena, key), member);
    }
    return evaluation_result(e, object);
}

static json_t *evaluate_call(const struct expression *node, struct evaluation *e) {
    if (node->function->is_lazy)
        return node->function->apply(&(struct invocation){e, node});
    json_t *size = evaluate_known_size(node, e);
    if (size)
        return size;
    struct invocation call = {e, node, ARENA_ARRAY(e->arena, json_t *, node->operand_count),
                              node->operand_count};
    for (size_t i = 0; i < call.count; i++) {
        call.arguments[i] = expression_evaluate(node->operands[i], e);
        if (!call.arguments[i] && !(i == 0 && node->function->sees_missing && e->error.kind == ERROR_MISSING))
            return NULL;
        e->work_bytes += json_string_length(call.arguments[i]) + json_array_size(call.arguments[i]);
    }
    return node->function->apply(&call);
}

json_t *function_call(const char *name, json_t *arguments, struct evaluation *e) {
    struct suggestion near = {.typed = name};
    size_t count = json_array_size(arguments);
    struct expression node = {NODE_CALL, .function = function_find(name, &near), .operand_count = count};
    if (!node.function)
        return evaluation_fail(e, "there is no function \"%.60s\"%s", name, suggest_phrase(e->arena, &near));
    if (count < node.function->arguments_min || count > node.function->arguments_max)
        return evaluation_fail(e, "wrong number of arguments; write %s", node.function->usage);
    node.operands = ARENA_ARRAY(e->arena, const struct expression *, count);
    for (size_t i = 0; i < count; i++) {
        struct expression *operand = ARENA_NEW(e->arena, struct expression);
        *operand = (struct expression){NODE_CONSTANT, .constant = json_array_get(arguments, i)};
        node.operands[i] = operand;
    }
    return expression_evaluate(&node, e);
}

static json_t *evaluate_default(const struct expression *node, struct evaluation *e) {
    json_t *value = expression_evaluate(node->operands[0], e);
    bool is_absent = value ? json_is_null(value) : e->error.kind == ERROR_MISSING;
    return is_absent ? expression_evaluate(node->operands[1], e) : value;
}

static json_t *evaluate_logic(const struct expression *node, struct evaluation *e) {
    bool truth = false;
    if (!expression_test(node->operands[0], e, &truth))
        return NULL;
    if (node->kind == NODE_NOT)
        return json_boolean(!truth);
    if (node->kind == NODE_CHOICE)
        return expression_evaluate(node->operands[truth ? 1 : 2], e);
    if (truth == (node->kind == NODE_AND) && !expression_test(node->operands[1], e, &truth))
        return NULL;
    return json_boolean(truth);
}

static json_t *evaluate_operator(const struct expression *node, struct evaluation *e) {
    json_t *left = node->kind == NODE_NEGATE ? value_from_integer(e->arena, 0)
                                             : expression_evaluate(node->operands[0], e);
    json_t *right = left ? expression_evaluate(node->operands[node->operand_count - 1], e) : NULL;
    if (!right)
        return NULL;
    json_t *result = operator_apply(node, left, right, e);
    if (!result)
        error_set(&e->error, e->error.kind, "%s: %s", expression_source(node, e), e->error.message);
    return result;
}

static json_t *evaluate_node(const struct expression *expression, struct evaluation *evaluation) {
    switch (expression->kind) {
    case NODE_CONSTANT:
        return expression->constant;
    case NODE_VARIABLE:
        return evaluate_variable(expression->name, evaluation);
    case NODE_INDEX:
        return evaluate_index(expression, evaluation);
    case NODE_LIST:
        return evaluate_list(expression, evaluation);
    case NODE_OBJECT:
        return evaluate_object(expression, evaluation);
    case NODE_COMPREHENSION:
        return evaluate_comprehension(expression, evaluation);
    case NODE_CALL:
        return evaluate_call(expression, evaluation);
    case NODE_DEFAULT:
        return evaluate_default(expression, evaluation);
    case NODE_CHOICE:
    case NODE_OR:
    case NODE_AND:
    case NODE_NOT:
        return evaluate_logic(expression, evaluation);
    default:
        return evaluate_operator(expression, evaluation);
    }
}

json_t *expression_evaluate(const struct expression *expression, struct evaluation *evaluation) {
    enum { FORGIVING_BYTES = 128 }; /* the work of wording an error */
    json_t *value = evaluation_spend(evaluation, 0) ? evaluate_node(expression, evaluation) : NULL;
    if (value || !expression->is_forgiven || evaluation->must_fail || evaluation->error.kind == ERROR_LIMIT)
        return value;
    evaluation->has_forgiven = true;
    evaluation->work_bytes += FORGIVING_BYTES;
    return json_null();
}

bool expression_test(const struct expression *expression, struct evaluation *evaluation, bool *truth) {
    json_t *value = expression_evaluate(expression, evaluation);
    if (!value)
        return false;
    if (json_is_boolean(value)) {
        *truth = json_is_true(value);
        return true;
    }
    if (json_is_null(value) && evaluation->has_forgiven)
        return error_set(&evaluation->error, ERROR_INVALID, "%s must be true or false, but is null: %s",
                         expression_source(expression, evaluation), evaluation->error.message);
    const char *text =
        json_is_string(value) || json_is_number(value) ? value_as_text(evaluation->arena, value) : "";
    *truth = text_equal(text, "1") || keyword_equal(text, "true");
    return *truth || text_equal(text, "0") || keyword_equal(text, "false") ||
           error_set(&evaluation->error, ERROR_INVALID, "%s must be true or false, but is %s",
                     expression_source(expression, evaluation), value_describe(evaluation->arena, value));
}
