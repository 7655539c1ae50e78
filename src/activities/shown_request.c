#include "activities/shown_request.h"

#include "activities/message.h"
#include "base/emit.h"
#include "base/media.h"
#include "base/text.h"

#define HIDDEN "[secret]"

enum { BODY_MAX_BYTES = 1024, VALUE_MAX_BYTES = 256, NAME_READ_BYTES = 64 };

static bool names_secret(const char *name, size_t length) {
    static const char *const parts[] = {"passw",  "passphrase", "pwd",     "secret",    "token", "credential",
                                        "cookie", "session",    "authori", "signature", "authen"};
    static const char *const endings[] = {"key", "auth", "sig", "pass"};
    char lower[NAME_READ_BYTES + 1] = {0};
    for (size_t i = 0; i < length && i < NAME_READ_BYTES; i++)
        lower[i] = ascii_lower(name[i]);
    bool is_found = false;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        is_found |= strstr(lower, parts[i]) != NULL;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        is_found |= text_ends_with(lower, endings[i]);
    return is_found;
}

/* Of a query or a form, which may be cut short. */
static void add_fields(struct buffer *out, const char *text) {
    while (*text) {
        size_t length = strcspn(text, "&"), name_length = strcspn(text, "=&");
        size_t shown = name_length < length ? name_length + 1 : 0;
        bool is_hidden =
            (shown && names_secret(text, name_length)) || message_may_be_key(text + shown, length - shown);
        buffer_add(out, text, is_hidden ? shown : length);
        buffer_add_text(out, is_hidden ? HIDDEN : "");
        text += length;
        if (*text)
            buffer_add_char(out, *text++);
    }
}

/* The length of the JSON value with which `text` begins, or all if that is cut short. */
static size_t json_length(const char *text) {
    const char *at = text;
    int depth = 0;
    for (bool is_quoted = false; *at && (is_quoted || depth > 0 || !strchr(",:]}", *at)); at++) {
        if (is_quoted && *at == '\\' && at[1])
            at++;
        else if (*at == '"')
            is_quoted = !is_quoted;
        else if (!is_quoted)
            depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
    }
    return (size_t)(at - text);
}

static void add_json(struct buffer *out, const char *text) {
    for (const char *quote; (quote = strchr(text, '"'));) {
        const char *end = quote + json_length(quote);
        buffer_add(out, text, (size_t)(end - text));
        text = end;
        if (*end != ':' || !names_secret(quote + 1, strcspn(quote + 1, "\"")))
            continue;
        buffer_add_text(out, ":\"" HIDDEN "\"");
        text += 1 + json_length(text + 1);
    }
    buffer_add_text(out, text);
}

static void add_xml(struct buffer *out, const char *text) {
    for (const char *tag, *end; (tag = strchr(text, '<')) && (end = strchr(tag, '>'));) {
        buffer_add(out, text, (size_t)(++end - text));
        text = end;
        size_t length = text_starts_with(text, "<![CDATA[") ? strcspn(text, ">") + 1 : strcspn(text, "<");
        if (tag[1] == '/' || length <= text_leading_space(text) ||
            !names_secret(tag + 1, strcspn(tag + 1, " \t\r\n>")))
            continue;
        buffer_add_text(out, HIDDEN);
        text += strnlen(text, length);
    }
    buffer_add_text(out, text);
}

/* What follows the host, with the settings hidden. One that begins the address may reach into that. */
static const char *after_host(struct arena *arena, const char *url, const struct hiding *settings) {
    const char *host = strstr(url, "://") + strlen("://"), *path = host + strcspn(host, "/?#"), *rest = path;
    for (size_t i = 0; i < settings->count; i++) {
        const char *end =
            text_starts_with(url, settings->secrets[i]) ? url + strlen(settings->secrets[i]) : url;
        rest = end > path + 1 && end > rest ? end : rest;
    }
    const char *hidden = rest == path                               ? ""
                         : memchr(path, '?', (size_t)(rest - path)) ? "/?" HIDDEN
                                                                    : "/" HIDDEN;
    return arena_format(arena, "%s%s", hidden, hiding_apply(settings, rest));
}

static const char *shown_url(struct arena *arena, const char *url, const struct hiding *settings) {
    struct buffer out = {.arena = arena};
    const char *rest = after_host(arena, url, settings), *query = rest + strcspn(rest, "?#");
    buffer_add_text(&out,
                    message_address(arena, arena_format(arena, "%s%s", media_origin(arena, url), rest)));
    if (*query == '?') {
        buffer_add_char(&out, *query++);
        add_fields(&out, text_shorten(arena, arena_copy(arena, query, strcspn(query, "#")), BODY_MAX_BYTES));
    }
    return buffer_text(&out);
}

/* The places of a credential's secret are shown like one that is known. */
static const char *shown_body(struct arena *arena, const char *body, const char *type,
                              const struct hiding *settings) {
    const struct hiding marks = {arena, (const char *[]){SECRET_MARK}, 1};
    struct buffer out = {.arena = arena};
    body = hiding_apply(&marks, text_shorten(arena, hiding_apply(settings, body), BODY_MAX_BYTES));
    if (media_is(type, "application/x-www-form-urlencoded"))
        add_fields(&out, body);
    else if (body[text_leading_space(body)] == '<')
        add_xml(&out, body);
    else
        add_json(&out, body);
    return buffer_text(&out);
}

const char *request_as_shown(struct arena *arena, const json_t *order, const struct hiding *settings) {
    struct buffer out = {.arena = arena};
    json_t *headers = json_object_get(order, "headers"), *value;
    const char *name, *body = value_text_at(order, "body"), *type = media_header(headers, "Content-Type");
    emit_object(&out, NULL);
    emit_text(&out, "method", value_text_at(order, "method"));
    emit_text(&out, "url", shown_url(arena, value_text_or_empty(order, "url"), settings));
    emit_object(&out, "headers");
    json_object_foreach(headers, name, value)
        emit_text(
            &out, name,
            names_secret(name, strlen(name))
                ? HIDDEN
                : text_shorten(arena, hiding_apply(settings, json_string_value(value)), VALUE_MAX_BYTES));
    emit_object_end(&out);
    if (body && !(type && keyword_starts_with(type, "multipart/")))
        emit_text(&out, "body", shown_body(arena, body, type, settings));
    emit_text_if_set(&out, "file", value_text_at(json_object_get(order, "file"), "name"));
    emit_object_end(&out);
    return buffer_text(&out);
}
