/* The operators, with the coercions of sections 1.6 to 1.10 and 1.18 of the language's specification. */
#include "expr/juel/juel.h"

#include "base/limits.h"
#include "base/text.h"

static json_t *failed(struct invocation *call) {
    struct error *error = &call->evaluation->error;
    return error_null(error, error->kind, "%s: %s", expression_source(call->node, call->evaluation),
                      error->message);
}

static json_t *to_truth(json_t *value, struct invocation *call) {
    struct evaluation *e = call->evaluation;
    if (json_is_boolean(value) || json_is_null(value))
        return json_boolean(json_is_true(value));
    if (json_is_string(value))
        return json_boolean(keyword_equal(json_string_value(value), "true"));
    return evaluation_fail(e, "%s must be true or false, but is %s", expression_source(call->node, e),
                           value_describe(e->arena, value));
}

static json_t *truth(struct invocation *call) {
    return to_truth(call->arguments[0], call);
}

static json_t *empty(struct invocation *call) {
    const json_t *value = call->arguments[0];
    return json_boolean(!json_is_number(value) && !json_is_boolean(value) &&
                        json_string_length(value) + json_array_size(value) + json_object_size(value) == 0);
}

static json_t *to_number(json_t *value, struct invocation *call) {
    struct evaluation *e = call->evaluation;
    const char *text = json_is_null(value) ? "" : json_string_value(value);
    struct number number = number_from_integer(0);
    if (json_is_number(value))
        return value;
    if (text && (!*text || number_parse_loosely(e->arena, text, &number)))
        return value_from_number(e->arena, number);
    evaluation_fail(e, "%s needs a number, not %s%s", call->node->name, value_describe(e->arena, value),
                    text && call->node->operation == NODE_ADD ? "; to join texts, write a.concat(b)" : "");
    return failed(call);
}

static json_t *apply(struct invocation *call, json_t *(*coerce)(json_t *value, struct invocation *call)) {
    struct expression plain = {call->node->operation, .name = call->node->name};
    json_t *left = call->arguments[0], *right = call->arguments[1];
    if (coerce && (!(left = coerce(left, call)) || !(right = coerce(right, call))))
        return NULL;
    json_t *result = operator_apply(&plain, left, right, call->evaluation);
    return result ? result : failed(call);
}

static json_t *calculate(struct invocation *call) {
    return apply(call, to_number);
}

static json_t *compare(struct invocation *call) {
    json_t *left = call->arguments[0], *right = call->arguments[1];
    enum node_kind kind = call->node->operation;
    bool orders = kind != NODE_EQUAL && kind != NODE_UNEQUAL;
    if (json_is_null(left) || json_is_null(right))
        return json_boolean(left == right ? operator_holds(kind, 0) : kind == NODE_UNEQUAL);
    if (json_is_number(left) || json_is_number(right))
        return apply(call, to_number);
    if (!orders && (json_is_boolean(left) || json_is_boolean(right)))
        return apply(call, to_truth);
    if (!json_is_string(left) && !json_is_string(right))
        return apply(call, NULL);
    struct arena *arena = call->evaluation->arena;
    return json_boolean(
        operator_holds(kind, strcmp(value_as_text(arena, left), value_as_text(arena, right))));
}

static json_t *member(struct invocation *call) {
    struct evaluation *e = call->evaluation;
    json_t *whole = call->arguments[0], *key = call->arguments[1], *found;
    struct number index;
    if (json_is_null(whole) || json_is_null(key))
        return json_null();
    if (json_is_object(whole))
        found = json_object_get(whole, value_as_text(e->arena, key));
    else if (json_is_array(whole) && value_as_number(key, &index) && index.is_integer)
        found = json_array_get(whole, (size_t)index.integer);
    else
        return error_null(&e->error, ERROR_MISSING, "%s is missing: %s is %s",
                          expression_source(call->node, e), expression_source(call->node->operands[0], e),
                          value_describe(e->arena, whole));
    return found ? found : json_null();
}

static json_t *composite(struct invocation *call) {
    struct buffer text = {.arena = call->evaluation->arena};
    for (size_t i = 0; i < call->count && text.length <= VARIABLES_MAX_BYTES; i++)
        value_add_text(&text, call->arguments[i]);
    return text_result(call, buffer_text(&text));
}

const struct function juel_truth = {"truth", .apply = truth},
                      juel_empty = {"empty", .apply = empty, .sees_missing = true},
                      juel_compare = {"compare", .apply = compare},
                      juel_calculate = {"calculate", .apply = calculate},
                      juel_member = {".", .apply = member}, juel_composite = {"text", .apply = composite};
