/* The methods of Java's strings, lists, maps and numbers, those of `execution`, and Camunda's functions. */
#include "expr/juel/juel.h"

#include "base/text.h"
#include "expr/dialects.h"
#include "expr/patterns.h"

#include <math.h>

static json_t *integer_result(struct invocation *call, int64_t integer) {
    return value_from_integer(call->evaluation->arena, integer);
}

static json_t *is_empty(struct invocation *call) {
    json_t *size = function_size(call);
    return size ? json_boolean(json_integer_value(size) == 0) : NULL;
}

static json_t *is_blank(struct invocation *call) {
    const char *text = text_argument(call, 0);
    return text ? json_boolean(!text[text_leading_space(text)]) : NULL;
}

static json_t *contains(struct invocation *call) {
    return operator_contains(call->node->function->name, call->arguments[0], call->arguments[1],
                             call->evaluation);
}

static json_t *contains_all(struct invocation *call) {
    if (!list_argument(call, 0) || !list_argument(call, 1))
        return NULL;
    json_t *found = json_true();
    for (size_t i = 0; json_is_true(found) && i < json_array_size(call->arguments[1]); i++)
        found = evaluation_spend(call->evaluation, 0)
                    ? operator_contains("containsAll", call->arguments[0],
                                        json_array_get(call->arguments[1], i), call->evaluation)
                    : NULL;
    return found;
}

static json_t *equals(struct invocation *call) {
    return json_boolean(json_equal(call->arguments[0], call->arguments[1]));
}

static json_t *equals_ignoring_case(struct invocation *call) {
    struct arena *arena = call->evaluation->arena;
    const char *text = text_argument(call, 0), *other = value_as_text(arena, call->arguments[1]);
    return text ? json_boolean(
                      text_equal(text_change_case(arena, text, false), text_change_case(arena, other, false)))
                : NULL;
}

static json_t *compare_to(struct invocation *call) {
    const char *left = json_string_value(call->arguments[0]), *right = json_string_value(call->arguments[1]);
    int order = left && right ? strcmp(left, right) : 0;
    if (!(left && right) &&
        !operator_order("compareTo", call->arguments[0], call->arguments[1], call->evaluation, &order))
        return NULL;
    return integer_result(call, (order > 0) - (order < 0));
}

static json_t *concat(struct invocation *call) {
    struct arena *arena = call->evaluation->arena;
    const char *text = text_argument(call, 0);
    return text ? text_result(call,
                              arena_format(arena, "%s%s", text, value_as_text(arena, call->arguments[1])))
                : NULL;
}

static json_t *position(struct invocation *call, bool is_last) {
    json_t *whole = call->arguments[0], *item;
    const char *text, *part, *found = NULL;
    int64_t at = -1;
    size_t index;
    json_array_foreach(whole, index, item)
        if ((at < 0 || is_last) && json_equal(item, call->arguments[1]))
            at = (int64_t)index;
    if (json_is_array(whole))
        return integer_result(call, at);
    if (!two_texts(call, &text, &part))
        return NULL;
    size_t length = strlen(text), part_length = strlen(part);
    for (const char *from = text, *next;
         from <= text + length && (!found || is_last) &&
         (next = memmem(from, length - (size_t)(from - text), part, part_length));
         from = next + 1) {
        if (!evaluation_spend(call->evaluation, part_length))
            return NULL;
        found = next;
    }
    return integer_result(call, found ? (int64_t)utf8_count(text, (size_t)(found - text)) : -1);
}

static json_t *index_of(struct invocation *call) {
    return position(call, false);
}

static json_t *last_index_of(struct invocation *call) {
    return position(call, true);
}

static json_t *part(struct invocation *call) {
    json_t *size = function_size(call);
    int64_t from, to = json_integer_value(size);
    if (!size || !integer_argument(call, 1, &from) || (call->count > 2 && !integer_argument(call, 2, &to)))
        return NULL;
    if (from < 0 || from > to || to > json_integer_value(size))
        return call_fail(call, ERROR_INVALID, "%lld to %lld is not within 0 to %lld", (long long)from,
                         (long long)to, json_integer_value(size));
    return function_slice(call);
}

static json_t *character_at(struct invocation *call) {
    int64_t index;
    if (!integer_argument(call, 1, &index))
        return NULL;
    json_t *range[] = {call->arguments[0], call->arguments[1],
                       integer_result(call, index + (index < INT64_MAX))};
    return part(&(struct invocation){call->evaluation, call->node, range, COUNT_OF(range)});
}

static json_t *get(struct invocation *call) {
    json_t *whole = call->arguments[0], *found;
    int64_t index;
    if (json_is_object(whole)) {
        found = json_object_get(whole, value_as_text(call->evaluation->arena, call->arguments[1]));
        return found ? found : call->count > 2 ? call->arguments[2] : json_null();
    }
    if (!json_is_array(whole))
        return wrong_argument(call, 0, "a list or an object");
    if (!integer_argument(call, 1, &index))
        return NULL;
    found = json_array_get(whole, (size_t)index);
    return found
               ? found
               : error_null(&call->evaluation->error, ERROR_MISSING, "%s is missing: the list has %zu item%s",
                            expression_source(call->node, call->evaluation), json_array_size(whole),
                            PLURAL(json_array_size(whole)));
}

static json_t *values(struct invocation *call) {
    json_t *all = value_new_list(call->evaluation->arena), *member;
    const char *name;
    if (!json_is_object(call->arguments[0]))
        return wrong_argument(call, 0, "an object");
    json_object_foreach(call->arguments[0], name, member)
        value_append(all, member);
    return evaluation_result(call->evaluation, all);
}

static json_t *contains_value(struct invocation *call) {
    return (call->arguments[0] = values(call)) ? contains(call) : NULL;
}

static json_t *whole_number(struct invocation *call) {
    struct number number;
    if (!operand_number(call->node->function->name, call->arguments[0], call->evaluation, &number))
        return NULL;
    return value_from_number(call->evaluation->arena,
                             number.is_integer ? number : number_from_real(trunc(number.real)));
}

static json_t *matches(struct invocation *call) {
    return pattern_matches(call, "", true);
}

static json_t *replace_all(struct invocation *call) {
    return pattern_replace(call, "", true);
}

static json_t *replace_first(struct invocation *call) {
    return pattern_replace(call, "", false);
}

/* Java drops the empty pieces at the end. */
static json_t *split(struct invocation *call) {
    json_t *pieces = pattern_split(call);
    size_t count = json_array_size(pieces);
    for (bool was_split = count > 1;
         was_split && count > 0 && json_string_length(json_array_get(pieces, count - 1)) == 0;)
        json_array_remove(pieces, --count);
    return pieces;
}

const struct function JUEL_METHODS[] = {
    {"length", "text.length()", 1, 1, function_size},
    {"size", "list.size()", 1, 1, function_size},
    {"isEmpty", "list.isEmpty()", 1, 1, is_empty},
    {"isBlank", "text.isBlank()", 1, 1, is_blank},
    {"contains", "list.contains(item)", 2, 2, contains},
    {"containsAll", "list.containsAll(list)", 2, 2, contains_all},
    {"containsKey", "map.containsKey(key)", 2, 2, contains},
    {"containsValue", "map.containsValue(value)", 2, 2, contains_value},
    {"equals", "value.equals(other)", 2, 2, equals},
    {"equalsIgnoreCase", "text.equalsIgnoreCase(other)", 2, 2, equals_ignoring_case},
    {"compareTo", "value.compareTo(other)", 2, 2, compare_to},
    {"startsWith", "text.startsWith(prefix)", 2, 2, function_starts_with},
    {"endsWith", "text.endsWith(suffix)", 2, 2, function_ends_with},
    {"toLowerCase", "text.toLowerCase()", 1, 1, function_lower},
    {"toUpperCase", "text.toUpperCase()", 1, 1, function_upper},
    {"trim", "text.trim()", 1, 1, function_trim},
    {"strip", "text.strip()", 1, 1, function_trim},
    {"concat", "text.concat(more)", 2, 2, concat},
    {"indexOf", "text.indexOf(part)", 2, 2, index_of},
    {"lastIndexOf", "text.lastIndexOf(part)", 2, 2, last_index_of},
    {"substring", "text.substring(begin, end)", 2, 3, part},
    {"subList", "list.subList(begin, end)", 3, 3, part},
    {"charAt", "text.charAt(index)", 2, 2, character_at},
    {"replace", "text.replace(old, new)", 3, 3, function_replace},
    {"matches", "text.matches(pattern)", 2, 2, matches, .check = pattern_check},
    {"replaceAll", "text.replaceAll(pattern, new)", 3, 3, replace_all, .check = pattern_check},
    {"replaceFirst", "text.replaceFirst(pattern, new)", 3, 3, replace_first, .check = pattern_check},
    {"split", "text.split(pattern)", 2, 2, split, .check = pattern_check},
    {"get", "list.get(index)", 2, 2, get},
    {"getOrDefault", "map.getOrDefault(key, value)", 3, 3, get},
    {"keySet", "map.keySet()", 1, 1, function_keys},
    {"values", "map.values()", 1, 1, values},
    {"toString", "value.toString()", 1, 1, function_text},
    {"intValue", "number.intValue()", 1, 1, whole_number},
    {"longValue", "number.longValue()", 1, 1, whole_number},
    {"doubleValue", "number.doubleValue()", 1, 1, function_number},
    {0},
};

static json_t *variable_or_null(struct invocation *call, const char *name) {
    json_t *value = name ? evaluate_variable(name, call->evaluation) : NULL;
    return value || !name ? value : json_null();
}

static json_t *get_variable(struct invocation *call) {
    return variable_or_null(call, text_argument(call, 0));
}

static json_t *has_variable(struct invocation *call) {
    const char *name = text_argument(call, 0);
    return name ? json_boolean(evaluate_variable(name, call->evaluation)) : NULL;
}

static json_t *business_key(struct invocation *call) {
    return variable_or_null(call, BUSINESS_KEY);
}

const struct function JUEL_EXECUTION_METHODS[] = {
    {"getVariable", "execution.getVariable('name')", 1, 1, get_variable},
    {"getVariableLocal", "execution.getVariableLocal('name')", 1, 1, get_variable},
    {"hasVariable", "execution.hasVariable('name')", 1, 1, has_variable},
    {"hasVariableLocal", "execution.hasVariableLocal('name')", 1, 1, has_variable},
    {"getProcessBusinessKey", "execution.getProcessBusinessKey()", 0, 0, business_key},
    {"getBusinessKey", "execution.getBusinessKey()", 0, 0, business_key},
    {"getProcessInstanceId", "execution.getProcessInstanceId()", 0, 0, function_run_id},
    {0},
};

static json_t *spin(struct invocation *call) {
    return json_is_string(call->arguments[0]) ? function_from_json(call) : call->arguments[0];
}

const struct function JUEL_FUNCTIONS[] = {
    {"now", "now()", 0, 0, function_now},
    {"dateTime", "dateTime()", 0, 0, function_now},
    {"S", "S(text)", 1, 1, spin},
    {"JSON", "JSON(text)", 1, 1, spin},
    {0},
};
