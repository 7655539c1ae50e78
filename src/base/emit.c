#include "base/emit.h"

#include "base/timestamp.h"
#include "base/value.h"

static bool needs_escape(char c) {
    return (unsigned char)c < 0x20 || c == '"' || c == '\\';
}

void emit_escaped(struct buffer *out, const char *text) {
    static const char plain[] = "\"\\\n\r\t", escaped[] = "\"\\nrt";
    for (;; text++) {
        const char *begin = text;
        while (!needs_escape(*text))
            text++;
        buffer_add(out, begin, (size_t)(text - begin));
        if (!*text)
            return;
        const char *known = strchr(plain, *text);
        if (known)
            buffer_add(out, (char[]){'\\', escaped[known - plain]}, 2);
        else
            buffer_format(out, "\\u%04x", (unsigned)*text);
    }
}

/* Most texts are short and plain, and are copied while that is checked. */
static void add_quoted(struct buffer *out, const char *text) {
    enum { SHORT_BYTES = 40 };
    char *begin = buffer_reserve(out, SHORT_BYTES + 2), *at = begin;
    for (*at++ = '"'; at <= begin + SHORT_BYTES && !needs_escape(*text);)
        *at++ = *text++;
    out->length += (size_t)(at - begin);
    if (*text)
        emit_escaped(out, text);
    buffer_add_char(out, '"');
}

static void begin(struct buffer *out, const char *key) {
    if (out->length > 0 && out->data[out->length - 1] != '{' && out->data[out->length - 1] != '[')
        buffer_add_char(out, ',');
    if (key) {
        add_quoted(out, key);
        buffer_add_char(out, ':');
    }
}

void emit_object(struct buffer *out, const char *key) {
    begin(out, key);
    buffer_add_char(out, '{');
}

void emit_object_end(struct buffer *out) {
    buffer_add_char(out, '}');
}

void emit_list(struct buffer *out, const char *key) {
    begin(out, key);
    buffer_add_char(out, '[');
}

void emit_list_end(struct buffer *out) {
    buffer_add_char(out, ']');
}

void emit_json(struct buffer *out, const char *key, const char *json) {
    begin(out, key);
    buffer_add_text(out, json);
}

void emit_text(struct buffer *out, const char *key, const char *text) {
    begin(out, key);
    if (text)
        add_quoted(out, text);
    else
        buffer_add_text(out, "null");
}

void emit_integer(struct buffer *out, const char *key, int64_t integer) {
    begin(out, key);
    buffer_add_integer(out, integer);
}

void emit_flag(struct buffer *out, const char *key, bool flag) {
    emit_json(out, key, flag ? "true" : "false");
}

void emit_time(struct buffer *out, const char *key, int64_t time_ms) {
    emit_text(out, key, time_ms == TIME_NEVER ? NULL : timestamp_format(time_ms).text);
}

void emit_text_if_set(struct buffer *out, const char *key, const char *text) {
    if (text)
        emit_text(out, key, text);
}

void emit_integer_if_set(struct buffer *out, const char *key, int64_t integer) {
    if (integer != 0)
        emit_integer(out, key, integer);
}

void emit_flag_if_set(struct buffer *out, const char *key, bool flag) {
    if (flag)
        emit_flag(out, key, true);
}

void emit_value(struct buffer *out, const char *key, const json_t *value) {
    begin(out, key);
    emit_bare_value(out, value ? value : json_null());
}

void emit_bare_value(struct buffer *out, const json_t *value) {
    const char *key;
    size_t index;
    json_t *member;
    struct number number;
    if (json_is_object(value)) {
        buffer_add_char(out, '{');
        json_object_foreach((json_t *)value, key, member)
            emit_value(out, key, member);
        buffer_add_char(out, '}');
    } else if (json_is_array(value)) {
        buffer_add_char(out, '[');
        json_array_foreach(value, index, member)
            emit_value(out, NULL, member);
        buffer_add_char(out, ']');
    } else if (json_is_string(value)) {
        add_quoted(out, json_string_value(value));
    } else if (value_as_number(value, &number)) {
        number_write(out, number);
    } else {
        buffer_add_text(out, json_is_null(value) ? "null" : json_is_true(value) ? "true" : "false");
    }
}
