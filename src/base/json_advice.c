#include "base/json_advice.h"

#include "base/text.h"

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

const char *json_advice(struct arena *arena, const char *text, size_t length, size_t stop) {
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
