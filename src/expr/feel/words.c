/* Names, strings and comments. */
#include "expr/feel/grammar.h"

#include "base/text.h"

const char *feel_without_comments(struct arena *arena, const char *text) {
    char *copy = arena_text(arena, text), quote = 0;
    for (char *at = copy; *at; at++) {
        if (quote == '"' && at[0] == '\\' && at[1]) {
            at++;
        } else if (quote) {
            quote = *at == quote ? 0 : quote;
        } else if (*at == '"' || *at == '`') {
            quote = *at;
        } else if (at[0] == '/' && (at[1] == '/' || at[1] == '*')) {
            const char *end = at[1] == '/' ? strchrnul(at, '\n') : strstr(at + 2, "*/");
            if (!end)
                break;
            memset(at, ' ', (size_t)(end - at) + (at[1] == '*' ? 2 : 0));
        }
    }
    return copy;
}

static bool is_among(const struct parser *p, const char *at, const char *const *words, bool minds_case) {
    size_t length = parser_name_length(p, at);
    for (; *words; words++)
        if (strlen(*words) == length && (minds_case ? text_starts_with : keyword_starts_with)(at, *words))
            return true;
    return false;
}

static const char *const KEYWORDS[] = {"and",    "or",        "in",      "then",     "else",
                                       "return", "satisfies", "between", "instance", NULL};

bool feel_sees_keyword(const struct parser *p, const char *at) {
    return is_among(p, at, KEYWORDS, true);
}

const char *feel_parse_word(struct parser *p, const char *wanted) {
    const char *begin = p->at + 1, *end = *p->at == '`' ? strchr(begin, '`') : NULL;
    if (!end)
        return parser_word(p, wanted);
    parser_advance(p, (size_t)(end + 1 - p->at));
    return arena_copy(p->arena, begin, (size_t)(end - begin));
}

/* What is an operator in another language is taken for no part of a name, which would then be null in
 * silence. */
const char *feel_parse_name(struct parser *p, const char *wanted) {
    static const char *const foreign[] = {"not", "is",  "eq",   "ne",   "lt",    "gt",   "le",       "ge",
                                          "mod", "xor", "like", "true", "false", "null", "contains", NULL};
    struct buffer name = {.arena = p->arena};
    if (feel_sees_keyword(p, p->at) || parser_sees(p, "not"))
        return parser_unexpected(p, wanted);
    do {
        const char *word = feel_parse_word(p, wanted);
        if (!word)
            return NULL;
        buffer_format(&name, "%s%s", name.length > 0 ? " " : "", word);
    } while (parser_name_length(p, p->at) > 0 && !is_digit(*p->at) && !is_among(p, p->at, KEYWORDS, false) &&
             !is_among(p, p->at, foreign, false));
    return buffer_text(&name);
}

/* `at` is at a backslash. The length of the \u escapes from there on. */
static size_t unicode_length(const char *at) {
    size_t length = 0;
    while (text_starts_with(at + length, "\\u") && strspn(at + length + 2, "0123456789abcdefABCDEF") >= 4)
        length += 6;
    return length;
}

/* A backslash that escapes nothing stays, as patterns need it to. */
struct expression *feel_parse_string(struct parser *p) {
    static const char escapes[] = "nrt\"'\\", meanings[] = "\n\r\t\"'\\";
    const char *begin = p->at, *c = begin + 1;
    struct buffer text = {.arena = p->arena};
    while (*c != '"') {
        const char *escape = c[0] == '\\' && c[1] ? strchr(escapes, c[1]) : NULL;
        size_t length = unicode_length(c);
        if (!*c)
            return parser_unclosed_text(p);
        if (length > 0) {
            const char *json = arena_format(p->arena, "\"%.*s\"", (int)length, c);
            value_add_text(&text, value_try_parse(p->arena, json, length + 2));
        } else {
            buffer_add(&text, escape ? &meanings[escape - escapes] : c, 1);
        }
        c += length > 0 ? length : escape ? 2 : 1;
    }
    parser_advance(p, (size_t)(c + 1 - begin));
    return parser_text(p, begin, buffer_text(&text));
}
