#include "base/text.h"

#include "base/error.h"

#include <locale.h>
#include <pthread.h>
#include <sodium.h>
#include <wctype.h>

bool text_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && text_equal(text + length - suffix_length, suffix);
}

bool keyword_starts_with(const char *text, const char *prefix) {
    for (; *prefix; text++, prefix++)
        if (ascii_lower(*text) != ascii_lower(*prefix))
            return false;
    return true;
}

bool keyword_equal(const char *a, const char *b) {
    return keyword_starts_with(a, b) && a[strlen(b)] == '\0';
}

static bool is_ascii_space(char c) {
    return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

static bool is_continuation(char c) {
    return ((unsigned char)c & 0xc0) == 0x80;
}

/* The length of the white space character at `text`, or 0. The text need not be valid. */
static size_t space_length(const char *text) {
    if ((unsigned char)*text < 0x80)
        return is_ascii_space(*text);
    const char *end = text;
    uint32_t c = utf8_valid_prefix(text, strnlen(text, 3)) > 0 ? utf8_next(&end) : 0;
    bool is_space = c == 0xa0 || (c >= 0x2000 && c <= 0x200b) || c == 0x2028 || c == 0x2029 || c == 0x202f ||
                    c == 0x205f || c == 0x2060 || c == 0x3000 || c == 0xfeff;
    return is_space ? (size_t)(end - text) : 0;
}

size_t text_leading_space(const char *text) {
    size_t length = 0;
    for (size_t step; (step = space_length(text + length)) > 0;)
        length += step;
    return length;
}

char *text_trim(struct arena *arena, const char *text) {
    text += text_leading_space(text);
    size_t length = strlen(text);
    while (length > 0) {
        size_t last = length - 1;
        while (last > 0 && is_continuation(text[last]))
            last--;
        if (space_length(text + last) != length - last)
            break;
        length = last;
    }
    return arena_copy(arena, text, length);
}

const char *text_lookalike(struct arena *arena, const char *text) {
    const char *end = text;
    uint32_t c = utf8_valid_prefix(text, strnlen(text, 3)) > 0 ? utf8_next(&end) : ' ';
    if (c == 0xab || c == 0xb4 || c == 0xbb || (c >= 0x2010 && c <= 0x201f) || c == 0x2032 || c == 0x2033 ||
        c == 0x2039 || c == 0x203a || c == 0x2212)
        return arena_format(arena, "%.*s is a typographic character; write a plain \", ' or -",
                            (int)(end - text), text);
    if (c > 0x7f && space_length(text) > 0)
        return arena_format(arena, "U+%04X is a %s; write a plain space", c,
                            c == 0xa0     ? "no-break space"
                            : c == 0xfeff ? "byte-order mark"
                                          : "special space");
    bool is_invisible = (c < ' ' && !is_ascii_space((char)c)) || (c >= 0x7f && c < 0xa0) || c == 0xad ||
                        c == 0x200e || c == 0x200f || (c >= 0x202a && c <= 0x202e);
    return is_invisible ? arena_format(arena, "U+%04X is an invisible character; remove it", c) : NULL;
}

const char *text_shorten(struct arena *arena, const char *text, size_t max_bytes) {
    if (strnlen(text, max_bytes + 1) <= max_bytes)
        return text;
    while (max_bytes > 0 && is_continuation(text[max_bytes]))
        max_bytes--;
    return arena_format(arena, "%.*s…", (int)max_bytes, text);
}

const char **text_split_list(struct arena *arena, const char *text) {
    const char **pieces = NULL;
    size_t count = 0;
    while (*text) {
        size_t length = strcspn(text, ",");
        const char *piece = text_trim(arena, arena_copy(arena, text, length));
        if (*piece)
            *ARENA_PUSH(arena, pieces, count) = piece;
        text += length + (text[length] == ',');
    }
    *ARENA_PUSH(arena, pieces, count) = NULL;
    return pieces;
}

static locale_t unicode_locale; /* set once and never changed */

static void load_unicode_locale(void) {
    unicode_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

char *text_change_case(struct arena *arena, const char *text, bool upper) {
    enum { SHARP_S = 0xdf };
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_unicode_locale);
    locale_t locale = allocated(unicode_locale);
    struct buffer changed = {.arena = arena};
    while (*text) {
        uint32_t c = utf8_next(&text);
        if (upper && c == SHARP_S)
            buffer_add_text(&changed, "SS");
        else
            utf8_add(&changed, upper ? towupper_l(c, locale) : towlower_l(c, locale));
    }
    return buffer_text(&changed);
}

/* The length of the well-formed sequence at `bytes`, or 0. */
static size_t sequence_length(const char *bytes, size_t available) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned char lead = (unsigned char)bytes[0];
    if (lead < 0x80)
        return lead != 0;
    size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc2 || lead > 0xf4 || length > available)
        return 0;
    for (size_t i = 1; i < length; i++)
        if (!is_continuation(bytes[i]))
            return 0;
    uint32_t c = utf8_next(&bytes);
    return c >= smallest[length] && c <= 0x10ffff && (c < 0xd800 || c > 0xdfff) ? length : 0;
}

size_t utf8_valid_prefix(const char *bytes, size_t length) {
    size_t valid = 0;
    for (uint64_t eight; length - valid >= sizeof eight; valid += sizeof eight) {
        memcpy(&eight, bytes + valid, sizeof eight);
        /* Taking 1 from each byte sets the top bit of a NUL. */
        if ((eight | (eight - UINT64_C(0x0101010101010101))) & UINT64_C(0x8080808080808080))
            break;
    }
    for (size_t step; valid < length && (step = sequence_length(bytes + valid, length - valid)) > 0;)
        valid += step;
    return valid;
}

size_t utf8_count(const char *text, size_t length) {
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += !is_continuation(text[i]);
    return count;
}

uint32_t utf8_next(const char **cursor) {
    uint32_t c = (unsigned char)*(*cursor)++;
    if (c < 0x80)
        return c;
    unsigned extra = c >= 0xf0 ? 3 : c >= 0xe0 ? 2 : 1;
    c &= 0x3fU >> extra;
    while (extra-- > 0)
        c = c << 6 | ((unsigned char)*(*cursor)++ & 0x3fU);
    return c;
}

char *utf8_put(char *out, uint32_t code_point) {
    static const unsigned char leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    unsigned extra = code_point < 0x80 ? 0 : code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
    *out++ = (char)(leads[extra] | code_point >> (6 * extra));
    while (extra-- > 0)
        *out++ = (char)(0x80 | (code_point >> (6 * extra) & 0x3f));
    return out;
}

void utf8_add(struct buffer *buffer, uint32_t code_point) {
    char bytes[4];
    buffer_add(buffer, bytes, (size_t)(utf8_put(bytes, code_point) - bytes));
}

char *utf8_repair(struct arena *arena, const char *bytes, size_t length) {
    struct buffer repaired = {.arena = arena};
    for (size_t done = 0; done < length; done++) {
        size_t valid = utf8_valid_prefix(bytes + done, length - done);
        buffer_add(&repaired, bytes + done, valid);
        if ((done += valid) < length)
            utf8_add(&repaired, 0xfffd);
    }
    return buffer_text(&repaired);
}

void text_add_percent_encoded(struct buffer *buffer, const char *text) {
    static const char hex[] = "0123456789ABCDEF";
    for (; *text; text++) {
        unsigned char c = (unsigned char)*text;
        if (is_ascii_letter(*text) || is_digit(*text) || strchr("-._~", c))
            buffer_add_char(buffer, *text);
        else
            buffer_add(buffer, (char[]){'%', hex[c >> 4], hex[c & 15]}, 3);
    }
}

const char *text_with_encoded_path(struct arena *arena, const char *url) {
    size_t kept = strcspn(url, "/?#");
    kept = text_starts_with(url + kept, "//") ? kept + 2 + strcspn(url + kept + 2, "/?#") : 0;
    struct buffer encoded = {.arena = arena};
    buffer_add(&encoded, url, kept);
    for (const char *at = url + kept; *at; at++) {
        if (*at == ' ' || (unsigned char)*at >= 0x80)
            buffer_format(&encoded, "%%%02X", (unsigned char)*at);
        else
            buffer_add_char(&encoded, *at);
    }
    return buffer_text(&encoded);
}

/* -1 if it is no hexadecimal digit. */
static int hex_value(char c) {
    if (is_digit(c))
        return c - '0';
    return ascii_lower(c) >= 'a' && ascii_lower(c) <= 'f' ? ascii_lower(c) - 'a' + 10 : -1;
}

void text_add_percent_decoded(struct buffer *buffer, const char *text, size_t length, bool plus_is_space) {
    char *decoded = buffer_reserve(buffer, length);
    size_t used = 0;
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = plus_is_space && text[i] == '+' ? ' ' : (unsigned char)text[i];
        if (byte == '%' && i + 2 < length && hex_value(text[i + 1]) >= 0 && hex_value(text[i + 2]) >= 0) {
            byte = (unsigned char)(16 * hex_value(text[i + 1]) + hex_value(text[i + 2]));
            i += 2;
        }
        decoded[used++] = (char)byte;
    }
    buffer->length += used;
}

char *text_percent_decode(struct arena *arena, const char *text, size_t length, bool plus_is_space) {
    struct buffer decoded = {arena, arena_allocate_raw(arena, length + 1), .capacity = length + 1};
    text_add_percent_decoded(&decoded, text, length, plus_is_space);
    return utf8_valid_prefix(decoded.data, decoded.length) == decoded.length ? buffer_text(&decoded) : NULL;
}

void text_add_base64(struct buffer *buffer, const void *bytes, size_t length) {
    size_t room = sodium_base64_encoded_len(length, sodium_base64_VARIANT_ORIGINAL); /* with the NUL */
    sodium_bin2base64(buffer_reserve(buffer, room), room, bytes, length, sodium_base64_VARIANT_ORIGINAL);
    buffer->length += room - 1;
}

bool text_matches(const char *pattern, const char *text) {
    const char *after_star = NULL, *retry = NULL;
    if (!pattern || !text)
        return !pattern;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (*pattern == *text) {
            pattern++, text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}
