#include "base/charset.h"

#include "base/text.h"

#include <errno.h>
#include <iconv.h>

const char *charset_take_mark(const char **bytes, size_t *length) {
    static const struct {
        const char *bytes;
        size_t length;
        const char *charset;
    } marks[] = {{"\xEF\xBB\xBF", 3, "UTF-8"},
                 {"\xFF\xFE\0\0", 4, "UTF-32LE"},
                 {"\0\0\xFE\xFF", 4, "UTF-32BE"},
                 {"\xFF\xFE", 2, "UTF-16LE"},
                 {"\xFE\xFF", 2, "UTF-16BE"}};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (*length >= marks[i].length && memcmp(*bytes, marks[i].bytes, marks[i].length) == 0) {
            *bytes += marks[i].length;
            *length -= marks[i].length;
            return marks[i].charset;
        }
    }
    return NULL;
}

static bool begins_document(char c) {
    return c && strchr("<{[ \t\r\n", c);
}

const char *charset_of_document(const char **bytes, size_t *length) {
    const char *marked = charset_take_mark(bytes, length), *head = *bytes;
    if (marked || *length < 2)
        return marked;
    return begins_document(head[0]) && !head[1]   ? "UTF-16LE"
           : !head[0] && begins_document(head[1]) ? "UTF-16BE"
                                                  : NULL;
}

const char *charset_declared_in_xml(struct arena *arena, const char *bytes, size_t length) {
    char *head = arena_copy(arena, bytes, MIN_OF(length, 256));
    head += strspn(head, " \t\r\n");
    char *end = strstr(head, "?>"), *name = strstr(head, "encoding");
    if (!text_starts_with(head, "<?xml") || !end || !name || name > end)
        return NULL;
    name += strcspn(name, "\"'");
    name += *name != '\0';
    return utf8_repair(arena, name, strcspn(name, "\"'"));
}

static bool is_any_of(const char *charset, const char *const *names) {
    while (*names && !keyword_equal(charset, *names))
        names++;
    return *names;
}

static void close_converter(void *converter) {
    iconv_close(converter);
}

/* Returns whether it got to the end. The text may hold NULs. */
static bool convert(struct buffer *text, iconv_t converter, const char *bytes, size_t length,
                    size_t skipped_bytes) {
    char *input = (char *)bytes;
    /* A last call without input gives the letter that some converters hold back in case an accent follows. */
    for (bool is_over = false; !is_over;) {
        size_t room = length + 16;
        char *begin = buffer_reserve(text, room), *output = begin;
        is_over = length == 0;
        bool is_stuck = iconv(converter, is_over ? NULL : &input, &length, &output, &room) == (size_t)-1 &&
                        errno != E2BIG;
        text->length += (size_t)(output - begin);
        if (is_stuck && skipped_bytes == 0)
            return false;
        if (is_stuck && length > 0) {
            utf8_add(text, 0xFFFD);
            input += MIN_OF(skipped_bytes, length);
            length -= MIN_OF(skipped_bytes, length);
        }
    }
    return true;
}

static enum decoding decode(struct arena *scratch, struct buffer *text, const char *charset,
                            const char *bytes, size_t length, bool repairs) {
    static const char *const plain[] = {"utf-8", "utf8", "us-ascii", NULL};
    /* As in browsers: what is labelled Latin-1 often has the euro sign and curly quotes of Windows. */
    static const char *const western[] = {"iso-8859-1", "iso8859-1", "iso_8859-1", "latin1", "latin-1", NULL};
    bool is_whole = true;
    if (!is_any_of(charset, plain)) {
        iconv_t converter = strpbrk(charset, "/,") || !is_ascii_letter(*charset)
                                ? NULL
                                : iconv_open("UTF-8", is_any_of(charset, western) ? "WINDOWS-1252" : charset);
        if (!converter || (intptr_t)converter == -1)
            return DECODING_UNKNOWN_CHARSET;
        arena_defer(scratch, close_converter, converter);
        struct buffer converted = {.arena = scratch};
        size_t unit_bytes = keyword_starts_with(charset, "UTF-16")   ? 2
                            : keyword_starts_with(charset, "UTF-32") ? 4
                                                                     : 1;
        is_whole = convert(&converted, converter, bytes, length, repairs ? unit_bytes : 0);
        bytes = buffer_text(&converted);
        length = converted.length;
    }
    size_t valid = utf8_valid_prefix(bytes, length);
    buffer_add(text, bytes, valid);
    if (repairs && valid < length)
        buffer_add_text(text, utf8_repair(scratch, bytes + valid, length - valid));
    return repairs || (is_whole && valid == length) ? DECODING_DONE : DECODING_STOPPED;
}

static void free_arena(void *arena) {
    arena_free(arena);
}

/* A converter takes tens of kilobytes, and a form may need one for each field, so none is kept. */
enum decoding charset_decode(struct buffer *text, const char *charset, const char *bytes, size_t length,
                             bool repairs) {
    struct arena *scratch = ARENA_NEW(text->arena, struct arena);
    arena_defer(text->arena, free_arena, scratch);
    enum decoding outcome = decode(scratch, text, charset, bytes, length, repairs);
    arena_free(scratch);
    return outcome;
}
