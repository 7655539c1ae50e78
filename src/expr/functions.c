/* The table of functions, and the small ones that have no file of their subject. */
#include "expr/calls.h"

#include "base/emit.h"
#include "base/limits.h"
#include "base/text.h"
#include "expr/functions.h"

#include <math.h>

enum { ITEM_BYTES = 64 }; /* about what a new value takes in memory, however short it is as text */

bool two_texts(struct invocation *call, const char **first, const char **second) {
    return (*first = text_argument(call, 0)) && (*second = text_argument(call, 1));
}

json_t *function_size(struct invocation *call) {
    json_t *value = call->arguments[0];
    if (!json_is_string(value) && !json_is_array(value) && !json_is_object(value))
        return wrong_argument(call, 0, "a text, list or object");
    size_t count = json_array_size(value) + json_object_size(value) +
                   utf8_count(json_string_value(value), json_string_length(value));
    return value_from_integer(call->evaluation->arena, (int64_t)count);
}

static json_t *has(struct invocation *call) {
    if (call->count == 1)
        return json_boolean(call->arguments[0]);
    const char *field = text_argument(call, 1);
    return field ? json_boolean(json_object_get(call->arguments[0], field)) : NULL;
}

static json_t *contains(struct invocation *call) {
    return operator_contains("contains", call->arguments[0], call->arguments[1], call->evaluation);
}

json_t *function_starts_with(struct invocation *call) {
    const char *text, *prefix;
    return two_texts(call, &text, &prefix) ? json_boolean(text_starts_with(text, prefix)) : NULL;
}

json_t *function_ends_with(struct invocation *call) {
    const char *text, *suffix;
    return two_texts(call, &text, &suffix) ? json_boolean(text_ends_with(text, suffix)) : NULL;
}

json_t *function_lower(struct invocation *call) {
    const char *text = text_argument(call, 0);
    return text ? text_result(call, text_change_case(call->evaluation->arena, text, false)) : NULL;
}

json_t *function_upper(struct invocation *call) {
    const char *text = text_argument(call, 0);
    return text ? text_result(call, text_change_case(call->evaluation->arena, text, true)) : NULL;
}

json_t *function_trim(struct invocation *call) {
    const char *text = text_argument(call, 0);
    return text ? text_result(call, text_trim(call->evaluation->arena, text)) : NULL;
}

static json_t *split(struct invocation *call) {
    enum { PIECES_MAX = 1000000 };
    const char *text, *separator;
    if (!two_texts(call, &text, &separator))
        return NULL;
    if (!*separator)
        return wrong_argument(call, 1, "a separator");
    json_t *pieces = value_new_list(call->evaluation->arena);
    const char *end = text + strlen(text);
    for (bool more = *text != '\0'; more;) {
        const char *found = memmem(text, (size_t)(end - text), separator, strlen(separator));
        if (json_array_size(pieces) == PIECES_MAX)
            return error_null(&call->evaluation->error, ERROR_LIMIT, "split may give at most %d pieces",
                              PIECES_MAX);
        if (json_array_append_new(pieces,
                                  json_stringn_nocheck(text, (size_t)((found ? found : end) - text))) != 0)
            allocated(NULL);
        if ((more = found != NULL))
            text = found + strlen(separator);
    }
    call->evaluation->work_bytes += ITEM_BYTES * json_array_size(pieces);
    return evaluation_result(call->evaluation, pieces);
}

json_t *function_join(struct invocation *call) {
    const char *separator = call->count > 1 ? text_argument(call, 1) : "";
    if (!separator)
        return NULL;
    if (!json_is_array(call->arguments[0]))
        return wrong_argument(call, 0, "a list");
    struct buffer joined = {.arena = call->evaluation->arena};
    for (size_t i = 0; i < json_array_size(call->arguments[0]) && joined.length <= VARIABLES_MAX_BYTES; i++) {
        buffer_add_text(&joined, i > 0 ? separator : "");
        value_add_text(&joined, json_array_get(call->arguments[0], i));
    }
    return text_result(call, buffer_text(&joined));
}

bool number_parse_loosely(struct arena *arena, const char *given, struct number *number) {
    char *text = text_trim(arena, given);
    bool is_negative = text[0] == '-';
    text += (is_negative || text[0] == '+');
    bool has_digit = is_digit(text[0]);
    while (text[0] == '0' && is_digit(text[1]))
        text++;
    if (is_negative)
        *--text = '-';
    return has_digit && number_parse(text, strlen(text), number);
}

json_t *function_number(struct invocation *call) {
    const char *given = text_argument(call, 0);
    struct number number;
    if (!given)
        return wrong_argument(call, 0, "a number or a text");
    if (!number_parse_loosely(call->evaluation->arena, given, &number))
        return wrong_argument(call, 0, "a number like 1234.5");
    return value_from_number(call->evaluation->arena, number);
}

json_t *function_text(struct invocation *call) {
    return text_result(call, value_as_text(call->evaluation->arena, call->arguments[0]));
}

static json_t *round_number(struct invocation *call) {
    struct number number, places = number_from_integer(0);
    if (!operand_number("round", call->arguments[0], call->evaluation, &number))
        return NULL;
    if (call->count > 1 && (!value_as_number(call->arguments[1], &places) || !places.is_integer ||
                            places.integer < 0 || places.integer > 15))
        return wrong_argument(call, 1, "0 to 15 places");
    if (!number.is_integer)
        number = number_from_real(number_round(number.real, (int)places.integer));
    return value_from_number(call->evaluation->arena, number);
}

static json_t *extreme(struct invocation *call, int direction) {
    json_t *list = call->count == 1 && json_is_array(call->arguments[0]) ? call->arguments[0] : NULL;
    size_t count = list ? json_array_size(list) : call->count;
    const char *name = call->node->function->name;
    json_t *best = NULL;
    for (size_t i = 0; i < count; i++) {
        json_t *candidate = list ? json_array_get(list, i) : call->arguments[i];
        int order = 0;
        if (!operator_order(name, candidate, best ? best : candidate, call->evaluation, &order))
            return NULL;
        if (!best || (direction < 0 ? order < 0 : order > 0))
            best = candidate;
    }
    struct number number;
    if (!best)
        return error_null(&call->evaluation->error, ERROR_MISSING, "%s of an empty list has no value", name);
    return value_as_number(best, &number) ? value_from_number(call->evaluation->arena, number) : best;
}

static json_t *minimum(struct invocation *call) {
    return extreme(call, -1);
}

static json_t *maximum(struct invocation *call) {
    return extreme(call, 1);
}

json_t *function_to_json(struct invocation *call) {
    struct buffer json = {.arena = call->evaluation->arena};
    emit_bare_value(&json, call->arguments[0]);
    return text_result(call, buffer_text(&json));
}

json_t *function_from_json(struct invocation *call) {
    struct evaluation *e = call->evaluation;
    const char *text = text_argument(call, 0);
    if (!text)
        return NULL;
    json_t *value = value_parse(e->arena, text, strlen(text), VALUE_NESTING_MAX, &e->error);
    e->work_bytes += value_memory(value);
    return value ? value : error_null(&e->error, e->error.kind, "from_json: %s", e->error.message);
}

static json_t *url_encode(struct invocation *call) {
    struct buffer encoded = {.arena = call->evaluation->arena};
    text_add_percent_encoded(&encoded, value_as_text(encoded.arena, call->arguments[0]));
    return text_result(call, buffer_text(&encoded));
}

json_t *function_base64(struct invocation *call) {
    struct buffer encoded = {.arena = call->evaluation->arena};
    const char *text = value_as_text(encoded.arena, call->arguments[0]);
    text_add_base64(&encoded, text, strlen(text));
    return text_result(call, buffer_text(&encoded));
}

json_t *function_run_id(struct invocation *call) {
    return text_result(call, call->evaluation->environment->run_id);
}

static json_t *variable(struct invocation *call) {
    const char *name = text_argument(call, 0);
    return name ? evaluate_variable(name, call->evaluation) : NULL;
}

static json_t *setting(struct invocation *call) {
    const struct environment *environment = call->evaluation->environment;
    const char *name = text_argument(call, 0);
    if (!name)
        return NULL;
    const char *text = environment->setting(environment->owner, name);
    if (!text)
        return error_null(&call->evaluation->error, ERROR_MISSING,
                          "the setting %.100s is missing; set TARRY_SETTING_%.100s for the engine", name,
                          name);
    if (utf8_valid_prefix(text, strlen(text)) != strlen(text))
        return evaluation_fail(call->evaluation, "TARRY_SETTING_%.100s is not UTF-8", name);
    return text_result(call, text);
}

static const struct function FUNCTIONS[] = {
    {"size", "size(value)", 1, 1, function_size, false},
    {"has", "has(a.b) or has(object, name)", 1, 2, has, true},
    {"contains", "contains(whole, part)", 2, 2, contains, false},
    {"starts_with", "starts_with(text, prefix)", 2, 2, function_starts_with, false},
    {"ends_with", "ends_with(text, suffix)", 2, 2, function_ends_with, false},
    {"lower", "lower(text)", 1, 1, function_lower, false},
    {"upper", "upper(text)", 1, 1, function_upper, false},
    {"trim", "trim(text)", 1, 1, function_trim, false},
    {"split", "split(text, separator)", 2, 2, split, false},
    {"join", "join(list, separator)", 1, 2, function_join, false},
    {"number", "number(text)", 1, 1, function_number, false},
    {"text", "text(value)", 1, 1, function_text, false},
    {"round", "round(number, places)", 1, 2, round_number, false},
    {"min", "min(a, b) or min(list)", 1, SIZE_MAX, minimum, false},
    {"max", "max(a, b) or max(list)", 1, SIZE_MAX, maximum, false},
    {"to_json", "to_json(value)", 1, 1, function_to_json, false},
    {"from_json", "from_json(text)", 1, 1, function_from_json, false},
    {"url_encode", "url_encode(text)", 1, 1, url_encode, false},
    {"base64", "base64(text)", 1, 1, function_base64, false},
    {"now", "now()", 0, 0, function_now, false},
    {"add_time", "add_time(time, \"2d\", zone)", 2, 3, function_add_time, false},
    {"format_time", "format_time(time, \"%d.%m.%Y\", zone)", 2, 3, function_format_time, false},
    {"parse_time", "parse_time(text, \"%d.%m.%Y\", zone)", 2, 3, function_parse_time, false},
    {"add_workdays", "add_workdays(time, 5, calendar) or add_workdays(time, 5, calendar, \"09:00\")", 3, 4,
     function_add_workdays, .takes_calendar = true},
    {"add_worktime", "add_worktime(time, \"4h\", calendar)", 3, 3, function_add_worktime,
     .takes_calendar = true},
    {"file_text", "file_text(file, charset)", 1, 2, function_file_text, false},
    {"file_from_base64", "file_from_base64(text, name, type)", 2, 3, function_file_from_base64, false},
    {"to_file", "to_file(text, name, type)", 2, 3, function_to_file, false},
    {"run_id", "run_id()", 0, 0, function_run_id, false},
    {"var", "var(\"name\")", 1, 1, variable, false},
    {"setting", "setting(\"NAME\")", 1, 1, setting, false},
    {"sum", "sum(list) or sum(list, field)", 1, 2, function_sum},
    {"sort", "sort(list), sort(list, field) or sort(list, field, \"desc\")", 1, 3, function_sort},
    {"unique", "unique(list) or unique(list, field)", 1, 2, function_unique},
    {"group_by", "group_by(list, field)", 2, 2, function_group_by},
    {"chunks", "chunks(list, size)", 2, 2, function_chunks},
    {"range", "range(end) or range(first, end, step)", 1, 3, function_range},
    {"keys", "keys(object)", 1, 1, function_keys},
    {"merge", "merge(a, b) or merge(list)", 1, SIZE_MAX, function_merge},
    {"slice", "slice(list or text, first, end)", 2, 3, function_slice},
    {"replace", "replace(text, old, new)", 3, 3, function_replace},
    {"resolve_url", "resolve_url(base, link)", 2, 2, function_resolve_url},
    {"parse_number", "parse_number(text, \"de\")", 2, 2, function_parse_number},
    {"format_number", "format_number(number, places, \"de\")", 2, 3, function_format_number},
    {"hash", "hash(\"sha256\", text, options)", 2, 3, function_hash},
    {"hmac", "hmac(\"sha256\", key, text, options)", 3, 4, function_hmac},
    {"hmac_secret", "hmac_secret(\"sha256\", \"NAME\", text, options)", 3, 4, function_hmac_secret},
    {"uuid", "uuid()", 0, 0, function_uuid},
    {"from_csv", "from_csv(text or file, options)", 1, 2, function_from_csv},
    {"to_csv", "to_csv(rows, options)", 1, 2, function_to_csv},
    {"from_xml", "from_xml(text or file, options)", 1, 2, function_from_xml},
    {"to_xml", "to_xml(object)", 1, 1, function_to_xml},
};

const char *function_name(size_t index) {
    return index < COUNT_OF(FUNCTIONS) ? FUNCTIONS[index].name : NULL;
}

const struct function *function_find(const char *name, struct suggestion *near) {
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++)
        if (keyword_equal(name, FUNCTIONS[i].name))
            return &FUNCTIONS[i];
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++)
        suggest_consider(near, FUNCTIONS[i].name);
    return NULL;
}
