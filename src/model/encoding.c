#include "model/encoding.h"

#include "base/charset.h"
#include "base/text.h"

static const struct position file_start = {1, 1};

static const char *with_line_feeds(struct buffer *text) {
    char *begin = buffer_text(text), *to = begin;
    for (const char *from = begin; *from; from++)
        if (from[0] != '\r' || from[1] != '\n')
            *to++ = (char)(*from == '\r' ? '\n' : *from);
    *to = '\0';
    return begin;
}

static struct position end_of(struct buffer *text) {
    return position_within(file_start, with_line_feeds(text), text->length);
}

static const char *decode_as(struct arena *arena, const char *charset, const char *bytes, size_t length,
                             struct diagnostics *found) {
    struct buffer text = {.arena = arena};
    enum decoding outcome = charset_decode(&text, charset, bytes, length, NULL);
    if (outcome == DECODING_UNKNOWN_CHARSET)
        report_error(found, file_start, "xml", "the encoding \"%s\" cannot be read; save the file as UTF-8",
                     charset);
    else if (outcome == DECODING_STOPPED)
        report_error(found, end_of(&text), "xml", "the file is not valid %s here; save it as UTF-8", charset);
    return outcome == DECODING_DONE ? with_line_feeds(&text) : NULL;
}

/* Editors change a file's encoding and leave its declaration, so bytes that are valid UTF-8 are read as
 * such whatever the label says. Text in another encoding is next to never valid UTF-8 by chance. */
const char *encoding_decode(struct arena *arena, const char *bytes, size_t length,
                            struct diagnostics *found) {
    bytes = length ? bytes : "";
    const char *charset = charset_of_document(&bytes, &length);
    if (charset && !text_equal(charset, "UTF-8"))
        return decode_as(arena, charset, bytes, length, found);
    struct buffer text = {.arena = arena};
    buffer_add(&text, bytes, utf8_valid_prefix(bytes, length));
    if (text.length == length)
        return with_line_feeds(&text);
    charset = charset_declared_in_xml(arena, bytes, length);
    if (memchr(bytes, 0, length))
        report_error(found, end_of(&text), "xml", "this is not a text file: it holds a zero byte");
    else if (charset && !keyword_starts_with(charset, "utf"))
        return decode_as(arena, charset, bytes, length, found);
    else
        report_error(found, end_of(&text), "xml",
                     "the byte 0x%02X is not UTF-8; save the file as UTF-8, or begin it with "
                     "<?xml version=\"1.0\" encoding=\"windows-1252\"?> if that is its encoding",
                     (uint8_t)bytes[text.length]);
    return NULL;
}

const char *encoding_relabel(struct arena *arena, const char *text) {
    const char *end = text_starts_with(text + strspn(text, " \t\n"), "<?xml") ? strstr(text, "?>") : NULL,
               *label = end ? strstr(text, "encoding") : NULL;
    if (!label || label > end)
        return text;
    label += strcspn(label, "\"'") + 1;
    if (keyword_starts_with(label, "UTF-8"))
        return text;
    return arena_format(arena, "%.*sUTF-8%s", (int)(label - text), text, label + strcspn(label, "\"'"));
}
