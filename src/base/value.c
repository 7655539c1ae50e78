#include "base/value.h"

#include "base/charset.h"
#include "base/emit.h"
#include "base/json_advice.h"
#include "base/limits.h"
#include "base/memory_limit.h"
#include "base/quick_json.h"
#include "base/text.h"

static void release_value(void *value) {
    json_decref(value);
}

json_t *value_keep(struct arena *arena, json_t *value) {
    arena_defer(arena, release_value, allocated(value));
    return value;
}

json_t *value_from_text(struct arena *arena, const char *text) {
    return value_keep(arena, json_string_nocheck(text));
}

json_t *value_from_buffer(struct arena *arena, const struct buffer *text) {
    return value_keep(arena, json_stringn_nocheck(text->data ? text->data : "", text->length));
}

json_t *value_from_integer(struct arena *arena, int64_t integer) {
    return value_keep(arena, json_integer(integer));
}

json_t *value_from_number(struct arena *arena, struct number number) {
    return value_keep(arena, number.is_integer ? json_integer(number.integer) : json_real(number.real));
}

json_t *value_new_object(struct arena *arena) {
    return value_keep(arena, json_object());
}

json_t *value_new_list(struct arena *arena) {
    return value_keep(arena, json_array());
}

void value_put(json_t *object, const char *key, json_t *member) {
    if (json_object_set_nocheck(object, key, member) != 0)
        allocated(NULL);
}

void value_append(json_t *list, json_t *item) {
    if (json_array_append(list, item) != 0)
        allocated(NULL);
}

static bool nests_deeper(const char *text, size_t length, int depth_max) {
    int depth = 0;
    bool quoted = false;
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"')
            quoted = !quoted;
        else if (quoted)
            i += text[i] == '\\';
        else if (text[i] == ']' || text[i] == '}')
            depth--;
        else if ((text[i] == '[' || text[i] == '{') && ++depth > depth_max)
            return true;
    }
    return false;
}

struct reading {
    int depth_max;
    bool is_exact, is_bounded;
};

static json_t *parse(struct arena *arena, const char *text, size_t length, struct reading how,
                     struct error *error) {
    if (length > 0 && memchr(text, 0, length)) { /* PowerShell saves and sends UTF-16 */
        struct buffer narrow = {.arena = arena};
        const char *charset = charset_of_document(&text, &length);
        if (!charset || charset_decode(&narrow, charset, text, length, NULL) != DECODING_DONE)
            return error_null(error, ERROR_INVALID,
                              "invalid JSON: it holds a zero byte; save or send it as UTF-8");
        text = buffer_text(&narrow);
        length = narrow.length;
    }
    if (length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0) {
        text += 3;
        length -= 3;
    }
    if (length > (size_t)how.depth_max && nests_deeper(text, length, how.depth_max))
        return error_null(error, ERROR_LIMIT, "JSON may nest at most %d deep", VALUE_NESTING_MAX);
    /* A short text cannot take much, so a usual ratio will do for it. */
    size_t memory_bytes = length > 4 * KIB ? value_memory_of_json(text, length) : 16 * length;
    if (how.is_bounded && is_over_memory_limit(memory_bytes, VALUE_MEMORY_MAX_BYTES))
        return error_null(error, ERROR_LIMIT,
                          "the JSON holds so many values that they would take %zu MiB of memory, over the "
                          "limit of %zu MiB; divide it into smaller parts",
                          (memory_bytes + MIB - 1) / MIB, memory_limit(VALUE_MEMORY_MAX_BYTES) / MIB);
    arena_count(arena, memory_bytes);
    json_t *value = quick_json_parse(text, length, how.is_exact);
    if (value)
        return value_keep(arena, value);
    json_explain(arena, text, length, how.is_exact, error);
    return NULL;
}

json_t *value_parse(struct arena *arena, const char *text, size_t length, int depth_max,
                    struct error *error) {
    return parse(arena, text, length, (struct reading){depth_max, .is_bounded = true}, error);
}

json_t *value_parse_exact(struct arena *arena, const char *text, size_t length, struct error *error) {
    struct reading how = {VALUE_NESTING_MAX, .is_exact = true, .is_bounded = true};
    return parse(arena, text, length, how, error);
}

json_t *value_parse_own(struct arena *arena, const char *text, size_t length, struct error *error) {
    return parse(arena, text, length, (struct reading){4 * VALUE_NESTING_MAX}, error);
}

json_t *value_try_parse(struct arena *arena, const char *text, size_t length) {
    struct error ignored;
    return value_parse(arena, text, length, VALUE_NESTING_MAX, &ignored);
}

void value_add_text(struct buffer *buffer, const json_t *value) {
    if (json_is_string(value))
        buffer_add(buffer, json_string_value(value), json_string_length(value));
    else if (!json_is_null(value))
        emit_bare_value(buffer, value);
}

const char *value_as_text(struct arena *arena, const json_t *value) {
    if (json_is_string(value))
        return json_string_value(value);
    struct buffer text = {.arena = arena};
    value_add_text(&text, value);
    return buffer_text(&text);
}

bool value_as_number(const json_t *value, struct number *number) {
    if (json_is_string(value))
        return number_parse(json_string_value(value), json_string_length(value), number);
    if (json_is_integer(value))
        *number = number_from_integer(json_integer_value(value));
    else if (json_is_real(value))
        *number = number_from_real(json_real_value(value));
    return json_is_number(value);
}

const char *value_describe(struct arena *arena, const json_t *value) {
    enum { SHOWN_MAX_BYTES = 60 };
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        return "an object";
    case JSON_ARRAY:
        return "a list";
    case JSON_STRING:
        return arena_format(arena, "the text \"%s\"",
                            text_shorten(arena, json_string_value(value), SHOWN_MAX_BYTES));
    case JSON_INTEGER:
    case JSON_REAL:
        return arena_format(arena, "the number %s", value_as_text(arena, value));
    case JSON_NULL:
        return "null";
    default:
        return value_as_text(arena, value);
    }
}

int64_t value_integer_at(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

bool value_flag_at(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

const char *value_text_at(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

json_t *value_merge(struct arena *arena, json_t *target, json_t *patch) {
    if (!json_is_object(patch))
        return patch;
    json_t *merged = value_new_object(arena);
    const char *key;
    json_t *member;
    json_object_foreach(target, key, member)
        value_put(merged, key, member);
    json_object_foreach(patch, key, member) {
        if (json_is_null(member))
            json_object_del(merged, key);
        else
            value_put(merged, key, value_merge(arena, json_object_get(merged, key), member));
    }
    return merged;
}

void value_put_text(json_t *object, const char *key, const char *text) {
    if (text && json_object_set_new_nocheck(object, key, json_string_nocheck(text)) != 0)
        allocated(NULL);
}

void value_put_integer(json_t *object, const char *key, int64_t integer) {
    if (json_object_set_new_nocheck(object, key, json_integer(integer)) != 0)
        allocated(NULL);
}

const char *value_to_json(struct arena *arena, const json_t *value) {
    struct buffer json = {.arena = arena};
    emit_bare_value(&json, value);
    return buffer_text(&json);
}

const char *value_text_or_empty(const json_t *object, const char *key) {
    const char *text = value_text_at(object, key);
    return text ? text : "";
}
