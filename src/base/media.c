#include "base/media.h"

#include "base/charset.h"
#include "base/limits.h"
#include "base/memory_limit.h"
#include "base/multipart.h"
#include "base/text.h"

bool media_is(const char *content_type, const char *type) {
    if (!content_type)
        return false;
    content_type += strspn(content_type, " \t");
    size_t length = strcspn(content_type, "; \t,");
    if (text_equal(type, "application/json") && length > 5 &&
        keyword_starts_with(content_type + length - 5, "+json"))
        return true;
    return length == strlen(type) && keyword_starts_with(content_type, type);
}

const char *media_parameter(struct arena *arena, const char *header, const char *name) {
    for (const char *at = header; at && (at = strpbrk(at, ";\""));) {
        if (*at == '"') {
            at = strchr(at + 1, '"');
            at = at ? at + 1 : NULL;
            continue;
        }
        at += 1 + strspn(at + 1, " \t");
        if (!keyword_starts_with(at, name) || at[strlen(name)] != '=')
            continue;
        at += strlen(name) + 1;
        return *at == '"' ? arena_copy(arena, at + 1, strcspn(at + 1, "\""))
                          : arena_copy(arena, at, strcspn(at, "; \t,"));
    }
    return NULL;
}

/* NULL if nothing names one. Moves past a byte-order mark. */
static const char *charset_of(struct arena *arena, const char *content_type, const char **bytes,
                              size_t *length) {
    const char *charset = media_is(content_type, "application/json") ? charset_of_document(bytes, length)
                                                                     : charset_take_mark(bytes, length);
    charset = charset ? charset : media_parameter(arena, content_type, "charset");
    return charset ? charset : charset_declared_in_xml(arena, *bytes, *length);
}

struct media_text media_read_text(struct arena *arena, const char *content_type, const char *usual_charset,
                                  const char *bytes, size_t length) {
    struct buffer text = {.arena = arena};
    struct media_text read = {0};
    const char *named = charset_of(arena, content_type, &bytes, &length), *unknown = "";
    const char *usual = usual_charset ? usual_charset : "UTF-8", *charset = named ? named : usual;
    if (charset_decode(&text, charset, bytes, length, &read.replaced_bytes) == DECODING_UNKNOWN_CHARSET) {
        unknown = arena_format(arena, "the character set \"%s\" is unknown, and ",
                               text_shorten(arena, charset, 40));
        charset = charset_is_known(arena, usual) ? usual : "UTF-8";
        charset_decode(&text, charset, bytes, length, &read.replaced_bytes);
    }
    read.text = buffer_text(&text);
    if (read.replaced_bytes > 0)
        read.remark = arena_format(
            arena, "%s%zu byte%s of the body could not be read as %s text, and became U+FFFD", unknown,
            read.replaced_bytes, PLURAL(read.replaced_bytes), text_shorten(arena, charset, 40));
    return read;
}

const char *media_decode(struct arena *arena, const char *content_type, const char *bytes, size_t length) {
    return media_read_text(arena, content_type, NULL, bytes, length).text;
}

static void add_field(struct arena *arena, json_t *fields, const char *name, const char *text) {
    multipart_add_field(arena, fields, name, value_from_text(arena, text));
}

/* A field that is not text stays encoded, so that nothing of it is lost. */
static const char *decode_field(struct arena *arena, const char *charset, const char *text, size_t length) {
    const char *decoded = text_percent_decode(arena, text, length, true);
    struct buffer bytes = {.arena = arena}, converted = {.arena = arena};
    if (decoded || !charset)
        return decoded ? decoded : utf8_repair(arena, text, length);
    text_add_percent_decoded(&bytes, text, length, true);
    return charset_decode(&converted, charset, bytes.data, bytes.length, NULL) == DECODING_DONE
               ? buffer_text(&converted)
               : utf8_repair(arena, text, length);
}

static json_t *read_fields(struct arena *arena, const char *charset, const char *text) {
    json_t *fields = value_new_object(arena);
    while (*(text += strspn(text, "&"))) {
        size_t length = strcspn(text, "&"), name_length = strcspn(text, "=&"),
               offset = MIN_OF(name_length + 1, length);
        add_field(arena, fields, decode_field(arena, charset, text, name_length),
                  decode_field(arena, charset, text + offset, length - offset));
        text += length;
    }
    return fields;
}

json_t *media_read_query(struct arena *arena, const char *text) {
    return read_fields(arena, NULL, text);
}

/* The whole form is at hand, so a part's content comes in one piece. */
static json_t *read_parts(struct multipart *form, const char *at, const char *end) {
    json_t *fields = value_new_object(form->arena);
    const char *content = "";
    size_t length = 0;
    for (enum part_event event; (event = multipart_read(form, &at, end)) != PART_NEEDS_MORE;) {
        if (event == PART_HEAD_IS_TOO_LONG)
            return NULL;
        if (event == PART_ENDS && form->name)
            add_field(form->arena, fields, form->name,
                      media_decode(form->arena, form->type, content, length));
        content = form->bytes;
        length = event == PART_HAS_BYTES ? form->length : 0;
    }
    return fields;
}

/* The parts of a multipart form are too long for there to be that many. */
bool media_form_fits(const char *content_type, const char *bytes, size_t length, struct error *error) {
    size_t count = 1;
    if (media_is(content_type, "application/x-www-form-urlencoded"))
        for (size_t i = 0; i < length; i++)
            count += bytes[i] == '&';
    return !is_over_memory_limit(count, FORM_FIELDS_MAX) ||
           error_set(error, ERROR_LIMIT, "the form is over the limit of %zu fields",
                     memory_limit(FORM_FIELDS_MAX));
}

json_t *media_read_form(struct arena *arena, const char *content_type, const char *bytes, size_t length) {
    struct error error;
    if (!media_form_fits(content_type, bytes, length, &error))
        return NULL;
    if (media_is(content_type, "application/x-www-form-urlencoded"))
        return read_fields(arena, media_parameter(arena, content_type, "charset"),
                           media_decode(arena, content_type, bytes, length));
    struct multipart form;
    return multipart_open(&form, arena, content_type) ? read_parts(&form, bytes, bytes + length) : NULL;
}

void media_add_parameter(struct buffer *out, const char *name, const char *value) {
    buffer_format(out, "; %s=\"", name);
    for (; *value; value++) {
        if (strchr("\"\\\r\n", *value))
            buffer_format(out, "%%%02X", *value);
        else
            buffer_add_char(out, *value);
    }
    buffer_add_char(out, '"');
}

void media_add_header(struct arena *arena, json_t *headers, const char *name, const char *value) {
    char *key = utf8_repair(arena, name, strlen(name));
    for (char *at = key; *at; at++)
        *at = ascii_lower(*at);
    const char *earlier = value_text_at(headers, key), *text = utf8_repair(arena, value, strlen(value));
    value_put(headers, key,
              value_from_text(arena, earlier ? arena_format(arena, "%s, %s", earlier, text) : text));
}

const char *media_header(json_t *headers, const char *name) {
    const char *key;
    json_t *value;
    json_object_foreach(headers, key, value) {
        if (keyword_equal(key, name))
            return json_string_value(value);
    }
    return NULL;
}

bool media_is_token(const char *text) {
    for (const char *at = text; *at; at++)
        if (!is_ascii_letter(*at) && !is_digit(*at) && !strchr("!#$%&'*+-.^_`|~", *at))
            return false;
    return *text != '\0';
}

const char *media_origin(struct arena *arena, const char *url) {
    const char *slashes = strstr(url, "://"), *host = slashes ? slashes + 3 : url;
    size_t length = strcspn(host, "/?#");
    const char *at = memrchr(host, '@', length);
    struct buffer origin = {.arena = arena};
    buffer_add(&origin, url, (size_t)(host - url));
    buffer_add(&origin, at ? at + 1 : host, at ? length - (size_t)(at + 1 - host) : length);
    return text_change_case(arena, text_shorten(arena, buffer_text(&origin), 300), false);
}
