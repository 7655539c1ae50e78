/* The functions of contexts, and those that take any value. */
#include "expr/feel/temporal.h"

#include "base/limits.h"

static json_t *negate(struct invocation *call) {
    json_t *value = call->arguments[0];
    return json_is_boolean(value) ? json_boolean(json_is_false(value)) : json_null();
}

static json_t *is_defined(struct invocation *call) {
    return json_boolean(!json_is_null(call->arguments[0]));
}

static json_t *get_or_else(struct invocation *call) {
    return call->arguments[json_is_null(call->arguments[0])];
}

static json_t *insist(struct invocation *call) {
    struct evaluation *e = call->evaluation;
    if (json_is_true(call->arguments[1]))
        return call->arguments[0];
    e->must_fail = true;
    return call->count > 2
               ? evaluation_fail(e, "%s", value_as_text(e->arena, call->arguments[2]))
               : evaluation_fail(e, "%s does not hold", expression_source(call->node->operands[1], e));
}

static json_t *context_argument(struct invocation *call, size_t index) {
    return feel_is_context(call->arguments[index]) ? call->arguments[index]
                                                   : wrong_argument(call, index, "an object");
}

/* The second argument, as a list. */
static json_t *keys_argument(struct invocation *call) {
    json_t *keys = call->arguments[1], *key;
    size_t index;
    if (!json_is_array(keys))
        value_append(keys = value_new_list(call->evaluation->arena), call->arguments[1]);
    bool are_valid = json_array_size(keys) > 0 && json_array_size(keys) <= VALUE_NESTING_MAX;
    json_array_foreach(keys, index, key)
        are_valid = are_valid && json_is_string(key);
    return are_valid ? keys : wrong_argument(call, 1, "a key, or a list of keys");
}

static json_t *get_value(struct invocation *call) {
    json_t *value = context_argument(call, 0), *keys = value ? keys_argument(call) : NULL, *key;
    size_t index;
    json_array_foreach(keys, index, key)
        value = feel_is_context(value) ? json_object_get(value, json_string_value(key)) : NULL;
    return !keys ? NULL : value ? value : json_null();
}

static json_t *get_entries(struct invocation *call) {
    struct evaluation *e = call->evaluation;
    json_t *entries = value_new_list(e->arena), *value;
    const char *key;
    if (!context_argument(call, 0) ||
        !evaluation_spend(e, json_object_size(call->arguments[0]) * value_own_memory(JSON_OBJECT)))
        return NULL;
    json_object_foreach(call->arguments[0], key, value) {
        json_t *entry = value_new_object(e->arena);
        value_put_text(entry, "key", key);
        value_put(entry, "value", value);
        value_append(entries, entry);
    }
    return evaluation_result(e, entries);
}

static json_t *from_entries(struct invocation *call) {
    json_t *context = value_new_object(call->evaluation->arena), *entry;
    size_t index;
    if (!list_argument(call, 0))
        return NULL;
    json_array_foreach(call->arguments[0], index, entry) {
        if (!value_text_at(entry, "key") || !json_object_get(entry, "value"))
            return wrong_argument(call, 0, "entries that each have a key and a value");
        value_put(context, value_text_at(entry, "key"), json_object_get(entry, "value"));
    }
    return evaluation_result(call->evaluation, context);
}

static json_t *put_below(struct evaluation *e, json_t *context, const json_t *keys, size_t depth,
                         json_t *value) {
    const char *key = json_string_value(json_array_get(keys, depth));
    if (!key)
        return value;
    json_t *copy =
        feel_is_context(context) ? value_keep(e->arena, json_copy(context)) : value_new_object(e->arena);
    e->work_bytes += json_object_size(copy) * value_own_memory(JSON_STRING);
    value_put(copy, key, put_below(e, json_object_get(copy, key), keys, depth + 1, value));
    return copy;
}

static json_t *put(struct invocation *call) {
    json_t *keys = context_argument(call, 0) ? keys_argument(call) : NULL;
    return keys ? evaluation_result(call->evaluation, put_below(call->evaluation, call->arguments[0], keys, 0,
                                                                call->arguments[2]))
                : NULL;
}

static json_t *merge(struct invocation *call) {
    json_t *list = call->count == 1 && json_is_array(call->arguments[0]) ? call->arguments[0] : NULL;
    for (size_t i = 0; i < (list ? json_array_size(list) : call->count); i++)
        if (!feel_is_context(list ? json_array_get(list, i) : call->arguments[i]))
            return wrong_argument(call, list ? 0 : i, "an object");
    return function_merge(call);
}

const struct function FEEL_CONTEXT_FUNCTIONS[] = {
    {"not", "not(negand)", 1, 1, negate},
    {"is defined", "is defined(value)", 1, 1, is_defined},
    {"get or else", "get or else(value, default)", 2, 2, get_or_else},
    {"assert", "assert(value, condition, cause)", 2, 3, insist},
    {"get value", "get value(context, key) or get value(context, keys)", 2, 2, get_value},
    {"get entries", "get entries(context)", 1, 1, get_entries},
    {"context", "context(entries)", 1, 1, from_entries},
    {"context put", "context put(context, key, value) or context put(context, keys, value)", 3, 3, put},
    {"put", "put(context, key, value)", 3, 3, put},
    {"context merge", "context merge(contexts)", 1, SIZE_MAX, merge},
    {"put all", "put all(contexts)", 1, SIZE_MAX, merge},
    {0},
};
