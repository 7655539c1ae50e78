#include "base/charset.h"

#include "base/charset_labels.h"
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
    const char *label = utf8_repair(arena, name, strcspn(name, "\"'"));
    /* .NET declares UTF-16 in what it then sends as UTF-8. Were it true, it could not have been read here. */
    return charset_of_label(label).shape == CHARSET_UTF16 ? "UTF-8" : label;
}

static void close_converter(void *converter) {
    iconv_close(converter);
}

/* NULL if iconv does not know it. A slash or comma would pass it options. */
static iconv_t open_converter(struct arena *arena, const char *name) {
    if (!name || strpbrk(name, "/,") || !is_ascii_letter(*name))
        return NULL;
    iconv_t converter = iconv_open("UTF-8", name);
    if ((intptr_t)converter == -1)
        return NULL;
    arena_defer(arena, close_converter, converter);
    return converter;
}

bool charset_is_known(struct arena *arena, const char *label) {
    return open_converter(arena, charset_of_label(text_trim(arena, label)).name);
}

/* Converts up to the first thing that is not a character, and returns how many bytes that took. */
static size_t convert_some(struct buffer *text, iconv_t converter, const char *bytes, size_t length) {
    enum { ROOM_BYTES = 64 * 1024 };
    char *input = (char *)bytes;
    for (bool is_full = true; is_full;) {
        size_t room = MIN_OF(length + 16, ROOM_BYTES);
        char *begin = buffer_reserve(text, room), *output = begin;
        is_full =
            iconv(converter, bytes ? &input : NULL, &length, &output, &room) == (size_t)-1 && errno == E2BIG;
        text->length += (size_t)(output - begin);
    }
    return bytes ? (size_t)(input - bytes) : 0;
}

/* Gives the letter that some converters hold back in case an accent follows, and resets them. */
static void flush(struct buffer *text, iconv_t converter) {
    convert_some(text, converter, NULL, 0);
}

/* Adds a character that browsers know and the converter does not. Returns how many bytes it has, or 0. */
static size_t fill_gap(struct buffer *text, enum charset_shape shape, iconv_t supplement, const char *bytes,
                       size_t length) {
    unsigned char first = (unsigned char)*bytes;
    if ((shape == CHARSET_WINDOWS && first < 0xA0) || (shape == CHARSET_CHINESE && first == 0x80)) {
        utf8_add(text, shape == CHARSET_WINDOWS ? first : 0x20AC);
        return 1;
    }
    if (!supplement)
        return 0;
    size_t taken = convert_some(text, supplement, bytes, MIN_OF(length, 2));
    flush(text, supplement);
    return taken;
}

/* A bad pair goes as a whole, lest its end lead another. But no ASCII character goes with it. */
static size_t bad_length(enum charset_shape shape, const char *bytes, size_t length) {
    if (shape == CHARSET_PAIRS || shape == CHARSET_CHINESE)
        return length > 1 && (unsigned char)bytes[1] >= 0x80 ? 2 : 1;
    return MIN_OF(length, shape == CHARSET_UTF32 ? 4U : shape == CHARSET_UTF16 ? 2U : 1U);
}

/* The text may get NULs. */
static enum decoding convert(struct buffer *text, struct charset charset, const char *bytes, size_t length,
                             size_t *replaced_bytes) {
    iconv_t converter = open_converter(text->arena, charset.name);
    iconv_t supplement = open_converter(text->arena, charset.supplement);
    if (!converter)
        return DECODING_UNKNOWN_CHARSET;
    for (size_t done = 0; done < length;) {
        done += convert_some(text, converter, bytes + done, length - done);
        if (done == length || charset.shape == CHARSET_WINDOWS)
            flush(text, converter);
        if (done == length)
            break;
        /* In a file that someone can mend, such a control character is a sign of the wrong label. */
        if (charset.shape == CHARSET_WINDOWS && !replaced_bytes)
            return DECODING_STOPPED;
        size_t taken = fill_gap(text, charset.shape, supplement, bytes + done, length - done);
        if (taken == 0 && !replaced_bytes)
            return DECODING_STOPPED;
        if (taken == 0) {
            *replaced_bytes += taken = bad_length(charset.shape, bytes + done, length - done);
            utf8_add(text, 0xFFFD);
        }
        done += taken;
    }
    return DECODING_DONE;
}

static enum decoding add_utf8(struct buffer *text, const char *bytes, size_t length, size_t *replaced_bytes) {
    for (size_t done = 0; done < length; done++) {
        size_t valid = utf8_valid_prefix(bytes + done, length - done);
        buffer_add(text, bytes + done, valid);
        if ((done += valid) == length)
            break;
        if (!replaced_bytes)
            return DECODING_STOPPED;
        utf8_add(text, 0xFFFD);
        ++*replaced_bytes;
    }
    return DECODING_DONE;
}

enum decoding charset_decode(struct buffer *text, const char *label, const char *bytes, size_t length,
                             size_t *replaced_bytes) {
    /* A converter takes tens of kilobytes, and a form may need one for each field, so none is kept. */
    struct buffer converted = {.arena = arena_nested(text->arena)};
    struct charset charset = charset_of_label(label = text_trim(converted.arena, label));
    enum decoding outcome = DECODING_DONE;
    /* US-ASCII is what mailers and old servers say when nobody has told them. */
    bool is_utf8 = text_equal(charset.name, "UTF-8") ||
                   (keyword_equal(label, "us-ascii") && utf8_valid_prefix(bytes, length) == length);
    if (!is_utf8) {
        outcome = convert(&converted, charset, bytes, length, replaced_bytes);
        bytes = converted.data;
        length = converted.length;
    }
    if (add_utf8(text, bytes, length, replaced_bytes) == DECODING_STOPPED)
        outcome = DECODING_STOPPED;
    arena_free(converted.arena);
    return outcome;
}
