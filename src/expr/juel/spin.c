/* The methods of Spin's JSON nodes. A node is the value itself. */
#include "expr/juel/juel.h"

#include "base/text.h"

#include <stdlib.h>

static json_t *missing(struct invocation *call, const char *name) {
    struct evaluation *e = call->evaluation;
    return error_null(&e->error, ERROR_MISSING, "%s is missing: %s has no field \"%.200s\"%s",
                      expression_source(call->node, e), expression_source(call->node->operands[0], e), name,
                      "");
}

static json_t *prop(struct invocation *call) {
    const char *name = text_argument(call, 1);
    json_t *member = name ? json_object_get(call->arguments[0], name) : NULL;
    return member || !name ? member : missing(call, name);
}

static json_t *has_prop(struct invocation *call) {
    const char *name = text_argument(call, 1);
    return name ? json_boolean(json_object_get(call->arguments[0], name)) : NULL;
}

/* One step of a path, such as .name, ['name'] or [0]. False if there is none of those at `*at`. */
static bool follow(struct arena *arena, const char **at, json_t **value) {
    const char *step = *at;
    size_t length;
    if (step[0] == '.' && (length = strcspn(step + 1, ".[*()")) > 0) {
        *value = json_object_get(*value, arena_copy(arena, step + 1, length));
        *at += 1 + length;
    } else if (text_starts_with(step, "['") &&
               text_starts_with(step + 2 + (length = strcspn(step + 2, "'")), "']")) {
        *value = json_object_get(*value, arena_copy(arena, step + 2, length));
        *at += 4 + length;
    } else if (step[0] == '[' && (length = strspn(step + 1, "0123456789")) > 0 && step[1 + length] == ']') {
        *value = json_array_get(*value, strtoull(step + 1, NULL, 10));
        *at += 2 + length;
    }
    return *at > step;
}

static bool check_path(struct arena *arena, const char *path, struct error *error) {
    json_t *nothing = NULL;
    const char *at = path + (*path == '$');
    while (follow(arena, &at, &nothing))
        continue;
    return (*path == '$' && !*at) ||
           error_set(error, ERROR_INVALID,
                     "jsonPath follows only paths like $.items[0].name, and not %.60s; use a script task",
                     path);
}

static json_t *json_path(struct invocation *call) {
    struct arena *arena = call->evaluation->arena;
    const char *path = text_argument(call, 1);
    json_t *value = call->arguments[0];
    if (!path || !check_path(arena, path, &call->evaluation->error))
        return NULL;
    for (const char *at = path + 1; follow(arena, &at, &value);)
        continue;
    return value ? value : missing(call, path);
}

static json_t *itself(struct invocation *call) {
    return call->arguments[0];
}

static json_t *elements(struct invocation *call) {
    return list_argument(call, 0);
}

static json_t *string_value(struct invocation *call) {
    return json_is_string(call->arguments[0]) ? call->arguments[0] : wrong_argument(call, 0, "a text");
}

static json_t *number_value(struct invocation *call) {
    return json_is_number(call->arguments[0]) ? call->arguments[0] : wrong_argument(call, 0, "a number");
}

static json_t *bool_value(struct invocation *call) {
    return json_is_boolean(call->arguments[0]) ? call->arguments[0]
                                               : wrong_argument(call, 0, "true or false");
}

static json_t *is_of_type(struct invocation *call) {
    static const char *const tests[] = {
        [JSON_OBJECT] = "isObject",  [JSON_ARRAY] = "isArray", [JSON_STRING] = "isString",
        [JSON_INTEGER] = "isNumber", [JSON_REAL] = "isNumber", [JSON_TRUE] = "isBoolean",
        [JSON_FALSE] = "isBoolean",  [JSON_NULL] = "isNull"};
    return json_boolean(text_equal(tests[json_typeof(call->arguments[0])], call->node->function->name));
}

static json_t *is_value(struct invocation *call) {
    return json_boolean(!json_is_object(call->arguments[0]) && !json_is_array(call->arguments[0]));
}

const struct function JUEL_SPIN_METHODS[] = {
    {"prop", "node.prop('name')", 2, 2, prop},
    {"hasProp", "node.hasProp('name')", 2, 2, has_prop},
    {"jsonPath", "node.jsonPath('$.items[0].name')", 2, 2, json_path, .check = check_path},
    {"fieldNames", "node.fieldNames()", 1, 1, function_keys},
    {"value", "node.value()", 1, 1, itself},
    {"element", "query.element()", 1, 1, itself},
    {"mapTo", "node.mapTo('java.util.ArrayList')", 2, 2, itself},
    {"elements", "node.elements()", 1, 1, elements},
    {"elementList", "query.elementList()", 1, 1, elements},
    {"stringValue", "node.stringValue()", 1, 1, string_value},
    {"numberValue", "node.numberValue()", 1, 1, number_value},
    {"boolValue", "node.boolValue()", 1, 1, bool_value},
    {"isObject", "node.isObject()", 1, 1, is_of_type},
    {"isArray", "node.isArray()", 1, 1, is_of_type},
    {"isString", "node.isString()", 1, 1, is_of_type},
    {"isNumber", "node.isNumber()", 1, 1, is_of_type},
    {"isBoolean", "node.isBoolean()", 1, 1, is_of_type},
    {"isNull", "node.isNull()", 1, 1, is_of_type},
    {"isValue", "node.isValue()", 1, 1, is_value},
    {0},
};
