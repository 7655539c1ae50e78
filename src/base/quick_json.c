#include "base/quick_json.h"

#include "base/text.h"

#include <string.h>

enum { SAFE_DIGITS = 18 };

struct reader {
    const char *at, *end;
};

static json_t *read_value(struct reader *r);

static void skip_space(struct reader *r) {
    while (r->at < r->end && (*r->at == ' ' || *r->at == '\n' || *r->at == '\r' || *r->at == '\t'))
        r->at++;
}

static bool take(struct reader *r, char wanted) {
    skip_space(r);
    bool is_there = r->at < r->end && *r->at == wanted;
    r->at += is_there;
    return is_there;
}

static json_t *read_word(struct reader *r, const char *word, json_t *value) {
    size_t length = strlen(word);
    if ((size_t)(r->end - r->at) < length || memcmp(r->at, word, length) != 0)
        return NULL;
    r->at += length;
    return value;
}

/* Text with escapes, fractions and long numbers are left to Jansson. */
static json_t *delegate(const char *begin, const char *end) {
    return json_loadb(begin, (size_t)(end - begin), JSON_DECODE_ANY, NULL);
}

static json_t *read_number(struct reader *r) {
    const char *begin = r->at, *digits = r->at += *r->at == '-';
    json_int_t whole = 0;
    for (; r->at < r->end && is_digit(*r->at) && r->at - digits < SAFE_DIGITS; r->at++)
        whole = whole * 10 + (*r->at - '0');
    const char *plain_end = r->at;
    while (r->at < r->end && (is_digit(*r->at) || ascii_lower(*r->at) == 'e' || *r->at == '.' ||
                              *r->at == '+' || *r->at == '-'))
        r->at++;
    if (r->at != plain_end || r->at == digits || (*digits == '0' && r->at - digits > 1))
        return delegate(begin, r->at);
    return json_integer(digits == begin ? whole : -whole);
}

/* The inside of a string. If that has escapes, `decoded` owns it. */
struct text {
    const char *data;
    size_t length;
    json_t *decoded;
};

static bool read_text(struct reader *r, struct text *text) {
    const char *begin = r->at, *at = begin;
    bool is_plain = true, is_ascii = true;
    for (; at < r->end && *at != '"'; at++) {
        is_ascii &= (unsigned char)*at < 0x80;
        if (*at == '\\' || (unsigned char)*at < ' ') {
            is_plain = false;
            at += at + 1 < r->end;
        }
    }
    if (at == r->end)
        return false;
    r->at = at + 1;
    *text = (struct text){begin, (size_t)(at - begin)};
    if (is_plain)
        return is_ascii || utf8_valid_prefix(begin, text->length) == text->length;
    json_t *decoded = delegate(begin - 1, r->at);
    *text = (struct text){json_string_value(decoded), json_string_length(decoded), decoded};
    return decoded;
}

static bool read_member(struct reader *r, json_t *object) {
    struct text key;
    if (!take(r, '"') || !read_text(r, &key))
        return false;
    bool is_read =
        take(r, ':') && json_object_setn_new_nocheck(object, key.data, key.length, read_value(r)) == 0;
    json_decref(key.decoded);
    return is_read;
}

static bool read_item(struct reader *r, json_t *list) {
    return json_array_append_new(list, read_value(r)) == 0;
}

static json_t *fill(struct reader *r, json_t *whole, bool (*read_one)(struct reader *, json_t *),
                    char closer) {
    if (!whole || take(r, closer))
        return whole;
    bool is_read;
    do
        is_read = read_one(r, whole);
    while (is_read && take(r, ','));
    if (is_read && take(r, closer))
        return whole;
    json_decref(whole);
    return NULL;
}

static json_t *read_value(struct reader *r) {
    struct text text;
    skip_space(r);
    switch (r->at < r->end ? *r->at : '\0') {
    case '\0':
        return NULL;
    case '{':
        r->at++;
        return fill(r, json_object(), read_member, '}');
    case '[':
        r->at++;
        return fill(r, json_array(), read_item, ']');
    case '"':
        r->at++;
        if (!read_text(r, &text))
            return NULL;
        return text.decoded ? text.decoded : json_stringn_nocheck(text.data, text.length);
    case 't':
        return read_word(r, "true", json_true());
    case 'f':
        return read_word(r, "false", json_false());
    case 'n':
        return read_word(r, "null", json_null());
    default:
        return read_number(r);
    }
}

json_t *quick_json_parse(const char *text, size_t length) {
    if (length == 0)
        return NULL;
    struct reader r = {text, text + length};
    json_t *value = read_value(&r);
    skip_space(&r);
    if (r.at == r.end)
        return value;
    json_decref(value);
    return NULL;
}
