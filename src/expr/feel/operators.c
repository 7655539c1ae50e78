/* Comparisons, paths, and what arithmetic does with which types. Nothing is coerced. */
#include "expr/feel/temporal.h"

#include "base/text.h"

/* As `instance of` names it */
static const char *feel_type_of(const json_t *value) {
    struct temporal t;
    if (temporal_of(value, &t))
        return TEMPORAL_NAMES[t.kind];
    return json_is_object(value)    ? "context"
           : json_is_array(value)   ? "list"
           : json_is_string(value)  ? "string"
           : json_is_number(value)  ? "number"
           : json_is_boolean(value) ? "boolean"
                                    : "null";
}

bool feel_is_context(const json_t *value) {
    return json_is_object(value) && !temporal_of(value, &(struct temporal){0});
}

static bool have_order(const json_t *a, const json_t *b, int *order) {
    struct temporal s, t;
    struct number x, y;
    if (json_is_string(a) && json_is_string(b))
        *order = strcmp(json_string_value(a), json_string_value(b));
    else if (json_is_number(a) && json_is_number(b) && value_as_number(a, &x) && value_as_number(b, &y))
        *order = number_compare(x, y);
    else
        return temporal_of(a, &s) && temporal_of(b, &t) && temporal_order(s, t, order);
    return true;
}

bool feel_are_equal(json_t *a, json_t *b, struct evaluation *e) {
    const char *key;
    size_t index;
    json_t *member;
    int order = 0;
    e->work_bytes += 4 + json_string_length(a);
    if (json_is_array(a) && json_is_array(b) && json_array_size(a) == json_array_size(b)) {
        json_array_foreach(a, index, member)
            if (!feel_are_equal(member, json_array_get(b, index), e))
                return false;
        return true;
    }
    if (feel_is_context(a) && feel_is_context(b) && json_object_size(a) == json_object_size(b)) {
        json_object_foreach(a, key, member)
            if (!json_object_get(b, key) || !feel_are_equal(member, json_object_get(b, key), e))
                return false;
        return true;
    }
    return a == b || (have_order(a, b, &order) && order == 0);
}

static const char *describe(struct arena *arena, const json_t *value) {
    struct temporal t;
    struct buffer text = {.arena = arena};
    if (!temporal_of(value, &t))
        return value_describe(arena, value);
    temporal_write(&text, t, true);
    return arena_format(arena, "@\"%s\"", buffer_text(&text));
}

/* With null, whatever has made that is the better reason. */
static json_t *mismatch(struct invocation *call, const json_t *a, const json_t *b) {
    struct evaluation *e = call->evaluation;
    if (e->has_forgiven && (json_is_null(a) || json_is_null(b)))
        return NULL;
    return evaluation_fail(e, "%s does not take %s and %s",
                           call->node->name ? call->node->name : call->node->function->name,
                           describe(e->arena, a), describe(e->arena, b));
}

bool feel_order(struct invocation *call, const json_t *a, const json_t *b, int *order) {
    return have_order(a, b, order) || mismatch(call, a, b);
}

static json_t *equality(struct invocation *call, bool is_wanted) {
    json_t *a = call->arguments[0], *b = call->arguments[1];
    if (!json_is_null(a) && !json_is_null(b) && !text_equal(feel_type_of(a), feel_type_of(b)))
        return mismatch(call, a, b);
    return json_boolean(feel_are_equal(a, b, call->evaluation) == is_wanted);
}

static json_t *compare(struct invocation *call) {
    enum node_kind comparison = call->node->operation;
    int order = 0;
    if (comparison == NODE_EQUAL || comparison == NODE_UNEQUAL)
        return equality(call, comparison == NODE_EQUAL);
    return feel_order(call, call->arguments[0], call->arguments[1], &order)
               ? json_boolean(operator_holds(comparison, order))
               : NULL;
}

static json_t *matches(struct invocation *call) {
    json_t *wanted = call->arguments[1], *item;
    size_t index;
    json_array_foreach(wanted, index, item)
        if (feel_are_equal(item, call->arguments[0], call->evaluation))
            return json_true();
    return json_is_array(wanted) && !json_is_array(call->arguments[0]) ? json_false() : equality(call, true);
}

static json_t *calculate(struct invocation *call) {
    json_t *a = call->arguments[0], *b = call->arguments[1], *result;
    if (json_is_number(a) && json_is_number(b))
        return feel_arithmetic(call, call->node->operation, a, b);
    if (json_is_string(a) && json_is_string(b) && call->node->operation == NODE_ADD)
        return text_result(
            call, arena_format(call->evaluation->arena, "%s%s", json_string_value(a), json_string_value(b)));
    return temporal_calculate(call, a, b, &result) ? result : mismatch(call, a, b);
}

/* That of a list is the list of those of its items. */
static json_t *member_of(struct invocation *call, json_t *whole, const char *name) {
    struct temporal t;
    if (temporal_of(whole, &t))
        return temporal_property(call, t, name);
    if (!json_is_array(whole))
        return json_object_get(whole, name) ? json_object_get(whole, name) : json_null();
    json_t *members = value_new_list(call->evaluation->arena), *item;
    size_t index;
    call->evaluation->work_bytes +=
        value_own_memory(JSON_ARRAY) + json_array_size(whole) * (strlen(name) + sizeof(json_t *));
    json_array_foreach(whole, index, item) {
        if (!evaluation_spend(call->evaluation, 0) || !(item = member_of(call, item, name)))
            return NULL;
        value_append(members, item);
    }
    return members;
}

static json_t *path(struct invocation *call) {
    struct evaluation *e = call->evaluation;
    json_t *whole = call->arguments[0];
    const char *name = json_string_value(call->arguments[1]);
    if (feel_is_context(whole) && !json_object_get(whole, name))
        return error_null(&e->error, ERROR_MISSING, "%s is missing: %s has no field \"%.200s\"%s",
                          expression_source(call->node, e), expression_source(call->node->operands[0], e),
                          name, "");
    return member_of(call, whole, name);
}

static json_t *instance_of(struct invocation *call) {
    const char *type = json_string_value(call->arguments[1]);
    return json_boolean(text_equal(type, "Any") ? !json_is_null(call->arguments[0])
                                                : text_equal(type, feel_type_of(call->arguments[0])));
}

static json_t *is_true(struct invocation *call) {
    return json_boolean(json_is_true(call->arguments[0]));
}

/* Both ends count, and it may go down. */
static json_t *count_between(struct invocation *call) {
    struct arena *arena = call->evaluation->arena;
    int64_t from, to;
    if (!integer_argument(call, 0, &from) || !integer_argument(call, 1, &to))
        return NULL;
    int64_t step = from <= to ? 1 : -1;
    if (__builtin_add_overflow(to, step, &to))
        return evaluation_fail(call->evaluation, "the result overflows a 64-bit integer");
    json_t *range[] = {call->arguments[0], value_from_integer(arena, to), value_from_integer(arena, step)};
    return function_range(&(struct invocation){call->evaluation, call->node, range, COUNT_OF(range)});
}

const struct function feel_compare = {"compare", .apply = compare}, feel_matches = {"in", .apply = matches},
                      feel_calculate = {"calculate", .apply = calculate}, feel_path = {".", .apply = path},
                      feel_instance_of = {"instance", .apply = instance_of},
                      feel_is_true = {"if", .apply = is_true},
                      feel_count_between = {"..", .apply = count_between};
