#include "model/encoding.h"

#include "base/text.h"

static const struct position file_start = {1, 1};

/* Windows-1252 is Latin-1 but for these, the bytes 0x80 to 0x9F. Latin-1 has control codes there that
 * no one types, so a file labelled Latin-1 is read as Windows-1252 too. */
static const uint16_t windows_1252[32] = {0x20AC, 0x0081, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021,
                                          0x02C6, 0x2030, 0x0160, 0x2039, 0x0152, 0x008D, 0x017D, 0x008F,
                                          0x0090, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022, 0x2013, 0x2014,
                                          0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0x009D, 0x017E, 0x0178};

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

static bool from_utf16(struct buffer *text, const uint8_t *bytes, size_t length, bool is_big_endian) {
    uint32_t high = 0;
    for (size_t i = 0; i + 1 < length; i += 2) {
        uint32_t unit = (uint32_t)(bytes[i + !is_big_endian] << 8 | bytes[i + is_big_endian]);
        bool is_low = (unit & 0xFC00) == 0xDC00;
        if (unit == 0 || is_low != (high != 0))
            return false;
        if (is_low)
            utf8_add(text, 0x10000 + ((high & 0x3FF) << 10) + (unit & 0x3FF));
        high = (unit & 0xFC00) == 0xD800 ? unit : 0;
        if (!is_low && !high && (unit != 0xFEFF || i > 0))
            utf8_add(text, unit);
    }
    return length % 2 == 0 && high == 0;
}

/* The encoding that the XML declaration names, or empty text. */
static const char *declared_encoding(struct arena *arena, const char *bytes, size_t length) {
    char *head = arena_copy(arena, bytes, MIN_OF(length, 256));
    head += strspn(head, " \t\r\n");
    char *end = strstr(head, "?>"), *name = strstr(head, "encoding");
    if (!text_starts_with(head, "<?xml") || !end || !name || name > end)
        return "";
    name += strcspn(name, "\"'");
    name += *name != '\0';
    return utf8_repair(arena, name, strcspn(name, "\"'"));
}

static bool is_western(const char *encoding) {
    static const char *const names[] = {"iso-8859-1", "iso8859-1",    "iso_8859-1", "latin1",
                                        "latin-1",    "windows-1252", "cp1252"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (keyword_equal(encoding, names[i]))
            return true;
    return false;
}

/* Editors change a file's encoding and leave its declaration, so bytes that are valid UTF-8 are read as
 * such whatever the label says. Text in another encoding is next to never valid UTF-8 by chance. */
static bool from_bytes(struct buffer *text, const char *bytes, size_t length, struct diagnostics *found) {
    if (length >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0) {
        bytes += 3;
        length -= 3;
    }
    size_t valid = utf8_valid_prefix(bytes, length);
    buffer_add(text, bytes, valid);
    if (valid == length)
        return true;
    const char *encoding = declared_encoding(text->arena, bytes, length);
    if (memchr(bytes, 0, length)) {
        report_error(found, end_of(text), "xml", "this is not a text file: it holds a zero byte");
    } else if (is_western(encoding)) {
        text->length = 0;
        for (size_t i = 0; i < length; i++) {
            uint8_t byte = (uint8_t)bytes[i];
            utf8_add(text, byte >= 0x80 && byte < 0xA0 ? windows_1252[byte - 0x80] : byte);
        }
        return true;
    } else if (*encoding && !keyword_starts_with(encoding, "utf")) {
        report_error(found, file_start, "xml", "the encoding \"%s\" cannot be read; save the file as UTF-8",
                     encoding);
    } else {
        report_error(found, end_of(text), "xml",
                     "the byte 0x%02X is not UTF-8; save the file as UTF-8, or begin it with "
                     "<?xml version=\"1.0\" encoding=\"windows-1252\"?> if that is its encoding",
                     (uint8_t)bytes[valid]);
    }
    return false;
}

const char *encoding_decode(struct arena *arena, const char *bytes, size_t length,
                            struct diagnostics *found) {
    struct buffer text = {.arena = arena};
    const uint8_t *raw = (const uint8_t *)bytes;
    bool is_big = length >= 2 && ((raw[0] == 0xFE && raw[1] == 0xFF) || (raw[0] == 0 && raw[1] == '<'));
    bool is_little = length >= 2 && ((raw[0] == 0xFF && raw[1] == 0xFE) || (raw[0] == '<' && raw[1] == 0));
    if (!is_big && !is_little)
        return from_bytes(&text, length ? bytes : "", length, found) ? with_line_feeds(&text) : NULL;
    if (from_utf16(&text, raw, length, is_big))
        return with_line_feeds(&text);
    report_error(found, end_of(&text), "xml", "the file is not valid UTF-16 here; save it as UTF-8");
    return NULL;
}
