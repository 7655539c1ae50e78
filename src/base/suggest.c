#include "base/suggest.h"

#include "base/text.h"

enum { COMPARED_MAX_BYTES = 64 };

static bool same_letter(char a, char b) {
    return ascii_lower(a) == ascii_lower(b);
}

/* Insertions, deletions, replacements and swaps of neighbours, whatever the letter case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    unsigned char cost[COMPARED_MAX_BYTES + 1][COMPARED_MAX_BYTES + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            int best = (int)(i + j);
            if (i > 0 && j > 0) {
                best = cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
                best = MIN_OF(best, MIN_OF(cost[i - 1][j], cost[i][j - 1]) + 1);
            }
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                best = MIN_OF(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (unsigned char)best;
        }
    }
    return cost[a_length][b_length];
}

void suggest_consider(struct suggestion *suggestion, const char *known) {
    if (!known)
        return;
    size_t typed_length = strnlen(suggestion->typed, COMPARED_MAX_BYTES + 1);
    size_t known_length = strnlen(known, COMPARED_MAX_BYTES + 1);
    size_t longer = MAX_OF(typed_length, known_length);
    size_t allowed = longer < 3 ? 0 : longer < 6 ? 1 : longer < 12 ? 2 : 3;
    if (longer > COMPARED_MAX_BYTES || longer - MIN_OF(typed_length, known_length) > allowed)
        return;
    size_t distance = edit_distance(suggestion->typed, typed_length, known, known_length);
    if (distance <= allowed && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = known;
        suggestion->distance = distance;
    }
}

const char *suggest_phrase(struct arena *arena, const struct suggestion *suggestion) {
    return suggestion->best ? arena_format(arena, "; did you mean \"%s\"?", suggestion->best) : "";
}
