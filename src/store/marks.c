#include "store/marks.h"

#include "base/text.h"

enum { CAUSE_MAX_BYTES = 160 };

const char *mark_text(struct arena *arena, struct mark mark) {
    struct buffer text = {.arena = arena};
    const char *lines[] = {mark.flow, mark.name};
    buffer_add_char(&text, (char)mark.kind);
    buffer_add_char(&text, '\n');
    for (size_t i = 0; i < COUNT_OF(lines) && lines[i]; i++) {
        buffer_add_text(&text, lines[i]);
        buffer_add_char(&text, '\n');
    }
    if (mark.flow && mark.name && mark.detail)
        buffer_add_text(&text, mark.detail);
    return buffer_text(&text);
}

static const char *take_line(struct arena *arena, const char **text) {
    size_t length = strcspn(*text, "\n");
    const char *line = arena_copy(arena, *text, length);
    *text += length + ((*text)[length] == '\n');
    return line;
}

struct mark mark_read(struct arena *arena, const char *text) {
    struct mark mark = {(enum mark_kind)take_line(arena, &text)[0]};
    mark.flow = take_line(arena, &text);
    mark.name = take_line(arena, &text);
    mark.detail = text;
    return mark;
}

/* In bytes, or 0 if it begins with no letter or digit. An escape in an address counts as one, and so do the
 * alphabets from Latin to Arabic, which have spaces between their words. */
static size_t letter_length(const char *text) {
    const char *next = text;
    if (*text == '%')
        return strspn(text + 1, "0123456789ABCDEFabcdef") >= 2 ? 3 : 0;
    if ((unsigned char)*text < 0x80)
        return is_ascii_letter(*text) || is_digit(*text);
    uint32_t character = utf8_next(&next);
    return character >= 0xc0 && character < 0x700 ? (size_t)(next - text) : 0;
}

/* Of what may be a number, an id or a mail address. */
static size_t word_length(const char *text) {
    size_t length = 0;
    for (size_t step; (step = letter_length(text + length));) {
        length += step;
        length += text[length] && strchr("-_.,+@", text[length]) && letter_length(text + length + 1);
    }
    return length;
}

static bool is_value(const char *word, size_t length) {
    return strcspn(word, "0123456789@") < length;
}

/* Adds what stands for the piece that `text` begins with, and returns what follows it. The status of a call
 * is its cause, and the body after that is left out. */
static const char *add_piece(struct buffer *cause, const char *text) {
    static const char answer[] = " answered ", quotation[] = "the text \"";
    size_t length = word_length(text);
    if (text_starts_with(text, answer) && strspn(text + strlen(answer), "0123456789") == 3) {
        buffer_add(cause, text, strlen(answer) + 3);
        return "";
    }
    if (text_starts_with(text, quotation)) {
        const char *end = strchr(text + strlen(quotation), '"');
        buffer_format(cause, "%s*\"", quotation);
        return end ? end + 1 : "";
    }
    if (*text == '?' && word_length(text + 1) > 0) /* the query of an address */
        return text + strcspn(text, " ");
    if (length > 0) {
        buffer_add(cause, is_value(text, length) ? "*" : text, is_value(text, length) ? 1 : length);
        return text + length;
    }
    uint32_t character = utf8_next(&text);
    utf8_add(cause, character < ' ' || (character >= 0x7f && character < 0xa0) ? ' ' : character);
    return text;
}

const char *failure_cause(struct arena *arena, const char *code, const char *message) {
    struct buffer cause = {.arena = arena};
    if (code && !strpbrk(code, "\r\n\t"))
        buffer_format(&cause, "%s: ", text_shorten(arena, code, CAUSE_MAX_BYTES / 2));
    while (*message && cause.length < CAUSE_MAX_BYTES)
        message = add_piece(&cause, message);
    const char *text = text_trim(arena, text_shorten(arena, buffer_text(&cause), CAUSE_MAX_BYTES));
    return *text ? text : "*";
}

const char *text_folded(struct arena *arena, const char *text) {
    return text_change_case(arena, text_trim(arena, text), false);
}

const char *key_folded_if_needed(struct arena *arena, const char *key) {
    const char *at = key ? key : "";
    while (*at && (unsigned char)*at < 0x80)
        at++;
    return *at ? text_change_case(arena, key, false) : NULL;
}

const char *text_after_prefix(struct arena *arena, const char *prefix) {
    return arena_format(arena, "%s\U0010ffff", prefix);
}
