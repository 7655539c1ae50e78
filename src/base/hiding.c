#include "base/hiding.h"

#include "base/text.h"

#include <stdlib.h>

enum { HIDDEN_MIN_BYTES = 6 };

void hiding_add(struct hiding *hiding, const char *secret) {
    if (!secret || strlen(secret) < HIDDEN_MIN_BYTES)
        return;
    for (size_t i = 0; i < hiding->count; i++)
        if (text_equal(hiding->secrets[i], secret))
            return;
    *ARENA_PUSH(hiding->arena, hiding->secrets, hiding->count) = secret;
}

/* 0 unless `text` begins with one of XML's references to the character. */
static size_t reference_length(const char *text, char wanted) {
    static const char *const named[] = {"&&amp;", "<&lt;", ">&gt;", "\"&quot;", "'&apos;"};
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (wanted == named[i][0] && text_starts_with(text, named[i] + 1))
            return strlen(named[i] + 1);
    if (!text_starts_with(text, "&#"))
        return 0;
    char *end;
    long code = text[2] == 'x' ? strtol(text + 3, &end, 16) : strtol(text + 2, &end, 10);
    return code == wanted && *end == ';' ? (size_t)(end + 1 - text) : 0;
}

/* The length with which `text` begins by spelling the character: in an escape, or as it is. */
static size_t spelling_length(const char *text, char wanted) {
    static const char digits[] = "0123456789abcdef";
    const char code[] = {digits[(unsigned char)wanted >> 4], digits[wanted & 15], '\0'};
    if (text[0] == '&' && reference_length(text, wanted) > 0)
        return reference_length(text, wanted);
    if (text[0] == '%' && keyword_starts_with(text + 1, code))
        return 3;
    if (text[0] == '\\' && text_starts_with(text, "\\u00") && keyword_starts_with(text + 4, code))
        return 6;
    return text[0] == '\\' && text[1] == wanted ? 2 : text[0] == wanted;
}

/* 0 unless `text` begins with the secret. */
static size_t quotation_length(const char *text, const char *secret) {
    size_t length = 0;
    if (*text == *secret && text_starts_with(text, secret))
        return strlen(secret);
    for (size_t step; *secret && (step = spelling_length(text + length, *secret)); secret++)
        length += step;
    return *secret ? 0 : length;
}

const char *hiding_apply(const struct hiding *hiding, const char *text) {
    if (hiding->count == 0)
        return text;
    struct buffer beginnings = {.arena = hiding->arena}, rest = {.arena = hiding->arena};
    buffer_add_text(&beginnings, "%\\&");
    for (size_t i = 0; i < hiding->count; i++)
        buffer_add_char(&beginnings, hiding->secrets[i][0]);
    for (const char *at = text, *set = buffer_text(&beginnings); (at = strpbrk(at, set));) {
        size_t length = 0;
        for (size_t i = 0; i < hiding->count; i++) {
            size_t quoted = quotation_length(at, hiding->secrets[i]);
            length = MAX_OF(length, quoted);
        }
        if (length > 0) {
            buffer_add(&rest, text, (size_t)(at - text));
            buffer_add_text(&rest, "[secret]");
            text = at + length;
        }
        at += MAX_OF(length, 1);
    }
    if (rest.length == 0)
        return text;
    buffer_add_text(&rest, text);
    return utf8_repair(hiding->arena, rest.data, rest.length);
}
