/* The functions of strings. */
#include "expr/feel/temporal.h"

#include "base/emit.h"
#include "base/text.h"
#include "expr/patterns.h"

/* As FEEL would write it. */
static void add_literal(struct buffer *out, json_t *value) {
    struct temporal t;
    const char *key, *separator = "";
    size_t index;
    json_t *member;
    if (temporal_of(value, &t)) {
        temporal_write(out, t, true);
    } else if (json_is_array(value) || json_is_object(value)) {
        buffer_add_char(out, json_is_array(value) ? '[' : '{');
        json_array_foreach(value, index, member) {
            buffer_add_text(out, index > 0 ? ", " : "");
            add_literal(out, member);
        }
        json_object_foreach(value, key, member) {
            buffer_format(out, "%s%s:", separator, key);
            add_literal(out, member);
            separator = ", ";
        }
        buffer_add_char(out, json_is_array(value) ? ']' : '}');
    } else {
        emit_bare_value(out, value);
    }
}

static json_t *to_string(struct invocation *call) {
    struct buffer text = {.arena = call->evaluation->arena};
    json_t *value = call->arguments[0];
    if (json_is_string(value) || json_is_null(value))
        return value;
    if (!evaluation_result(call->evaluation, value))
        return NULL;
    add_literal(&text, value);
    return text_result(call, buffer_text(&text));
}

static json_t *length(struct invocation *call) {
    return json_is_string(call->arguments[0]) ? function_size(call) : wrong_argument(call, 0, "a text");
}

static json_t *substring(struct invocation *call) {
    struct arena *arena = call->evaluation->arena;
    json_t *whole = length(call);
    int64_t size = json_integer_value(whole), position, count = size;
    if (!whole || !integer_argument(call, 1, &position) ||
        (call->count > 2 && !integer_argument(call, 2, &count)))
        return NULL;
    if (position == 0)
        return wrong_argument(call, 1, "a position that counts from 1");
    int64_t first = position < 0 ? MAX_OF(size + position, 0) : MIN_OF(position - 1, size);
    json_t *range[] = {call->arguments[0], value_from_integer(arena, first),
                       value_from_integer(arena, first + MAX_OF(MIN_OF(count, size), 0))};
    return function_slice(&(struct invocation){call->evaluation, call->node, range, COUNT_OF(range)});
}

static json_t *beside(struct invocation *call, bool is_after) {
    const char *text, *part;
    if (!two_texts(call, &text, &part))
        return NULL;
    const char *found = strstr(text, part);
    return text_result(call, !found     ? ""
                             : is_after ? found + strlen(part)
                                        : arena_copy(call->evaluation->arena, text, (size_t)(found - text)));
}

static json_t *before(struct invocation *call) {
    return beside(call, false);
}

static json_t *after(struct invocation *call) {
    return beside(call, true);
}

static json_t *contains(struct invocation *call) {
    const char *text, *part;
    return two_texts(call, &text, &part) ? json_boolean(strstr(text, part)) : NULL;
}

static json_t *is_blank(struct invocation *call) {
    json_t *trimmed = function_trim(call);
    return trimmed ? json_boolean(json_string_length(trimmed) == 0) : NULL;
}

static json_t *matches(struct invocation *call) {
    const char *flags = call->count > 2 ? text_argument(call, 2) : "";
    return flags ? pattern_matches(call, flags, false) : NULL;
}

static json_t *replace(struct invocation *call) {
    const char *flags = call->count > 3 ? text_argument(call, 3) : "";
    return flags ? pattern_replace(call, flags, true) : NULL;
}

static json_t *join(struct invocation *call) {
    struct arena *arena = call->evaluation->arena;
    json_t *texts = value_new_list(arena), *item;
    size_t index;
    if (!list_argument(call, 0))
        return NULL;
    json_array_foreach(call->arguments[0], index, item) {
        if (json_is_string(item))
            value_append(texts, item);
        else if (!json_is_null(item))
            return wrong_argument(call, 0, "a list of texts");
    }
    call->arguments[0] = texts;
    if (call->count > 1 && json_is_null(call->arguments[1]))
        call->arguments[1] = value_from_text(arena, "");
    json_t *joined = function_join(call);
    return joined ? text_result(call,
                                arena_format(arena, "%s%s%s",
                                             call->count > 2 ? value_as_text(arena, call->arguments[2]) : "",
                                             json_string_value(joined),
                                             call->count > 3 ? value_as_text(arena, call->arguments[3]) : ""))
                  : NULL;
}

static json_t *to_base64(struct invocation *call) {
    return text_argument(call, 0) ? function_base64(call) : NULL;
}

static json_t *to_json(struct invocation *call) {
    if (!evaluation_result(call->evaluation, call->arguments[0]))
        return NULL;
    call->arguments[0] = temporals_as_text(call->evaluation->arena, call->arguments[0]);
    return function_to_json(call);
}

const struct function FEEL_TEXT_FUNCTIONS[] = {
    {"string", "string(from)", 1, 1, to_string},
    {"string length", "string length(string)", 1, 1, length},
    {"substring", "substring(string, start position, length)", 2, 3, substring},
    {"substring before", "substring before(string, match)", 2, 2, before},
    {"substring after", "substring after(string, match)", 2, 2, after},
    {"upper case", "upper case(string)", 1, 1, function_upper},
    {"lower case", "lower case(string)", 1, 1, function_lower},
    {"trim", "trim(string)", 1, 1, function_trim},
    {"is blank", "is blank(string)", 1, 1, is_blank},
    {"contains", "contains(string, match)", 2, 2, contains},
    {"starts with", "starts with(string, match)", 2, 2, function_starts_with},
    {"ends with", "ends with(string, match)", 2, 2, function_ends_with},
    {"matches", "matches(input, pattern, flags)", 2, 3, matches, .check = pattern_check},
    {"replace", "replace(input, pattern, replacement, flags)", 3, 4, replace, .check = pattern_check},
    {"split", "split(string, delimiter)", 2, 2, pattern_split, .check = pattern_check},
    {"extract", "extract(string, pattern)", 2, 2, pattern_extract, .check = pattern_check},
    {"string join", "string join(list, delimiter, prefix, suffix)", 1, 4, join},
    {"uuid", "uuid()", 0, 0, function_uuid},
    {"to base64", "to base64(value)", 1, 1, to_base64},
    {"to json", "to json(value)", 1, 1, to_json},
    {"from json", "from json(value)", 1, 1, function_from_json},
    {0},
};
