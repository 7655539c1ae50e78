#include "base/json_advice.h"

#include "base/number.h"
#include "base/text.h"

#include <jansson.h>

/* All before the last token was sound, so the cause is close to where reading stopped. */
enum { LOOKBACK_BYTES = 256, LOOKAHEAD_BYTES = 8 };

/* `at` is outside quotes, and `previous` is the last character before it that is not space. */
static const char *advice_at(struct arena *arena, const char *at, char previous) {
    static const char *const foreign[] = {"True", "TRUE", "False", "FALSE", "None", "Null", "NULL"};
    if (*at == '\'')
        return "JSON has double quotes, not single ones";
    if (text_starts_with(at, "//") || text_starts_with(at, "/*") || *at == '#')
        return "JSON has no comments";
    if (text_starts_with(at, "```"))
        return "remove the ``` lines around it";
    if (text_starts_with(at, "NaN") || text_starts_with(at, "Infinity"))
        return "JSON has no NaN or Infinity; write null";
    if (previous == ',' && (*at == '}' || *at == ']'))
        return "remove the comma after the last item";
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        if (text_starts_with(at, foreign[i]))
            return "write true, false and null in lower case";
    return text_lookalike(arena, at);
}

static const char *advice_before(struct arena *arena, const char *text, size_t length, size_t stop) {
    stop = MIN_OF(stop, length);
    const char *copy = arena_copy(arena, text, MIN_OF(length, stop + LOOKAHEAD_BYTES)), *advice = NULL;
    char previous = '\0';
    bool is_quoted = false, follows_digit_comma = false;
    for (const char *at = copy; at < copy + stop && *at && !advice; at++) {
        if (is_quoted && *at == '\\') {
            if (at[1] && !strchr("\"\\/bfnrtu", at[1]))
                advice = "write a backslash as \\\\";
            at += at[1] != '\0';
        } else if (*at == '"') {
            is_quoted = !is_quoted;
        } else if (!is_quoted && copy + stop - at <= LOOKBACK_BYTES) {
            advice = advice_at(arena, at, previous);
        }
        if (!is_digit(*at))
            follows_digit_comma = !is_quoted && *at == ',' && is_digit(previous) && is_digit(at[1]);
        if (!strchr(" \t\r\n", *at))
            previous = *at;
    }
    if (!previous && stop == length)
        return "it is empty";
    /* In a list it would have been read as two numbers. */
    return advice || !follows_digit_comma || stop == length
               ? advice
               : "a number has no comma; write it like 1500 or 1.5";
}

/* A copy in which all that only Jansson objects to is overwritten, so that it finds the real mistake. */
static const char *without_oddities(struct arena *arena, const char *text, size_t length) {
    char *copy = arena_copy(arena, text, length);
    bool is_quoted = false;
    for (char *at = copy; *at; at++) {
        size_t digits = is_quoted ? 0 : number_scan(at);
        struct number number;
        if (digits > 0) {
            size_t sign = *at == '-'; /* it stays, or the 0 could join what stands before it */
            if (!number_parse(at, digits, &number))
                *(char *)memset(at + sign, ' ', digits - sign) = '0';
            at += digits - 1;
        } else if (*at == '"') {
            is_quoted = !is_quoted;
        } else if (*at == '\\' && at[1]) {
            at++;
            if (text_starts_with(at, "u0000") || text_starts_with(at, "ud") || text_starts_with(at, "uD"))
                at[1] = '1';
        }
    }
    return copy;
}

static const char *cause_of(struct arena *arena, const json_error_t *problem, const char *text,
                            size_t length) {
    const char *advice = advice_before(arena, text, length, (size_t)problem->position);
    switch (json_error_code(problem)) {
    case json_error_invalid_utf8:
        return "it is not UTF-8; save or send it in that encoding";
    case json_error_null_character:
    case json_error_null_byte_in_key:
        return "text cannot hold the character \\u0000";
    case json_error_numeric_overflow:
        return "a number is too large (integers have 64 bits); put it in quotes";
    default:
        return advice ? advice : problem->text;
    }
}

void json_explain(struct arena *arena, const char *text, size_t length, bool is_exact, struct error *error) {
    json_error_t problem;
    json_decref(json_loadb(is_exact ? text : without_oddities(arena, text, length), length, JSON_DECODE_ANY,
                           &problem));
    /* Jansson leaves the text empty after most failed allocations. */
    if (!problem.text[0] || json_error_code(&problem) == json_error_out_of_memory)
        allocated(NULL);
    error_set(error, ERROR_INVALID, "invalid JSON at line %d, column %d: %s", problem.line, problem.column,
              cause_of(arena, &problem, text, length));
}
