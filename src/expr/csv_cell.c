#include "expr/csv_cell.h"

#include "base/number.h"
#include "base/text.h"

#include <csv.h>

/* A sign before a mere number, in whatever language, computes nothing. */
static bool could_be_formula(const char *text) {
    static const char *const starts[] = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};
    if (*text == '\t' || *text == '\r')
        return true;
    text += text_leading_space(text);
    if (number_scan(text) == strlen(text) ||
        ((*text == '-' || *text == '+') && is_digit(text[1]) && !text[1 + strspn(text + 1, "0123456789.,")]))
        return false;
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(text, starts[i]))
            return true;
    return false;
}

void csv_add_cell(struct buffer *out, const char *text, char separator) {
    if (could_be_formula(text))
        text = arena_format(out->arena, "'%s", text);
    size_t length = strlen(text);
    /* Other separators are quoted too, since a reader may guess. */
    if (strpbrk(text, "\",;\t|\r\n") || strchr(text, separator) || text_leading_space(text) > 0 ||
        text_ends_with(text, " ")) {
        size_t bytes = csv_write(NULL, 0, text, length);
        out->length += csv_write(buffer_reserve(out, bytes), bytes, text, length);
    } else {
        buffer_add(out, text, length);
    }
}
