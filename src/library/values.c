/* Text and JSON on their way in from the host, and out to it. */
#include "library/inside.h"

#include "base/limits.h"
#include "base/text.h"

#include <stdlib.h>

static size_t checked_length(const char *what, const char *text) {
    size_t length = strnlen(text, DOCUMENT_MAX_BYTES + 1);
    if (length > DOCUMENT_MAX_BYTES)
        escape(ERROR_LIMIT, "%s is over the limit of 8 MiB", what);
    if (utf8_valid_prefix(text, length) < length)
        escape(ERROR_INVALID, "%s is not valid UTF-8", what);
    return length;
}

const char *host_text(struct arena *arena, const char *what, const char *text) {
    return text ? arena_copy(arena, text, checked_length(what, text)) : NULL;
}

const char *host_name(struct arena *arena, const char *what, const char *name) {
    if (!name || !*name)
        escape(ERROR_INVALID, "%s is missing", what);
    if (strlen(name) > NAME_MAX_BYTES)
        escape(ERROR_LIMIT, "%s is over the limit of %zu bytes", what, NAME_MAX_BYTES);
    return host_text(arena, what, name);
}

const char *host_message(struct arena *arena, const char *message) {
    message = message ? message : "no reason was given";
    return text_shorten(arena, utf8_repair(arena, message, strnlen(message, 2 * MESSAGE_MAX_BYTES)),
                        MESSAGE_MAX_BYTES);
}

json_t *host_value(struct arena *arena, const char *what, const char *text, tarry_format format) {
    if (!text)
        return NULL;
    size_t length = checked_length(what, text);
    if (format == TARRY_TEXT)
        return value_from_text(arena, text);
    struct error error;
    json_t *value = value_parse(arena, text, length, VALUE_NESTING_MAX, &error);
    if (!value)
        escape(error.kind, "%s cannot be read as JSON: %s", what, error.message);
    return value;
}

const char *value_for_host(struct arena *arena, const json_t *value, tarry_format format) {
    if (!value)
        return NULL;
    /* A copy, since the handler may replace the value while it still has the text. */
    return format == TARRY_TEXT ? arena_text(arena, value_as_text(arena, value))
                                : value_to_json(arena, value);
}

static const json_t *member_of(const json_t *value, const char *name) {
    if (!json_is_array(value))
        return json_object_get(value, name);
    bool is_index = *name && !name[strspn(name, "0123456789")] && (*name != '0' || !name[1]);
    return is_index ? json_array_get(value, strtoul(name, NULL, 10)) : NULL;
}

const json_t *value_at_pointer(struct arena *arena, const json_t *value, const char *pointer) {
    if (!pointer || (*pointer && *pointer != '/'))
        escape(ERROR_INVALID, "a JSON pointer is empty or begins with a slash");
    while (value && *pointer) {
        struct buffer name = {.arena = arena};
        for (pointer++; *pointer && *pointer != '/'; pointer++) {
            if (*pointer == '~' && (pointer[1] == '0' || pointer[1] == '1'))
                buffer_add_char(&name, *++pointer == '0' ? '~' : '/');
            else
                buffer_add_char(&name, *pointer);
        }
        value = member_of(value, buffer_text(&name));
    }
    return value;
}
