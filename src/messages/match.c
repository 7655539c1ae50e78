#include "messages/match.h"

#include "base/text.h"
#include "base/timestamp.h"

/* A text can be divided among placeholders in very many ways. So a search may only do work in proportion to
 * the text's length, and a text that needs more has no row. A unit is a byte or a row that is looked at. */
enum { WORK_PER_BYTE = 200, WORK_PER_ROW = 100, DEPTH_MAX = 16 };

struct search {
    struct arena *arena;
    const struct message_rows *rows;
    enum author author;
    size_t work_left;
    int depth;
};

static const struct match *find(struct search *search, const char *text, size_t length);

static bool spend(struct search *search, size_t work) {
    search->work_left -= MIN_OF(work, search->work_left);
    return search->work_left > 0;
}

static size_t span_of(const char *text, size_t length, const char *characters) {
    size_t count = 0;
    while (count < length && strchr(characters, text[count]))
        count++;
    return count;
}

/* The most of a text that a placeholder can take, as far as that can be told without a search. */
static size_t longest_for(struct search *search, enum placeholder_kind kind, const char *text,
                          size_t length) {
    switch (kind) {
    case PLACEHOLDER_NAME:
    case PLACEHOLDER_WORD: {
        const char *space = memchr(text, ' ', length);
        length = space ? (size_t)(space - text) : length;
        break;
    }
    case PLACEHOLDER_NUMBER:
        length = span_of(text, length, "0123456789-.");
        break;
    case PLACEHOLDER_TIME:
        length = span_of(text, MIN_OF(length, sizeof(struct timestamp_text) - 1), "0123456789-.:TZ");
        break;
    case PLACEHOLDER_ADVICE:
        return span_of(text, MIN_OF(length, 1), ";, ") ? length : 0;
    case PLACEHOLDER_TEXT:
    case PLACEHOLDER_MESSAGE:
    case PLACEHOLDER_REASON:
        return length;
    }
    return spend(search, length) ? length : 0;
}

static size_t shortest_for(enum placeholder_kind kind) {
    if (kind == PLACEHOLDER_TIME)
        return sizeof(struct timestamp_text) - 1;
    return kind != PLACEHOLDER_TEXT && kind != PLACEHOLDER_ADVICE && kind != PLACEHOLDER_REASON;
}

static bool find_nested(struct search *search, enum placeholder_kind kind, struct match_argument *argument) {
    if (kind < PLACEHOLDER_MESSAGE || argument->length == 0)
        return true;
    argument->match = find(search, argument->text, argument->length);
    return argument->match || kind == PLACEHOLDER_REASON;
}

/* Divides the text among the placeholders from `index` on, each taking as little as it can, and that one at
 * most `limit` bytes. The fixed text before that placeholder and after the last has been taken off. */
static bool divide(struct search *search, struct match *match, size_t index, const char *text, size_t length,
                   size_t limit) {
    const struct piece *piece = &match->row->english[index], *next = piece + 1;
    struct match_argument *argument = &match->arguments[index];
    size_t taken = shortest_for(piece->kind);
    limit = longest_for(search, piece->kind, text, MIN_OF(length, limit));
    if (!next->name) {
        *argument = (struct match_argument){text, length};
        return length >= taken && length <= limit && find_nested(search, piece->kind, argument);
    }
    for (size_t end = MIN_OF(limit + next->length, length); taken <= limit; taken++) {
        const char *stop = memmem(text + taken, end - taken, next->text, next->length);
        if (!spend(search, (stop ? (size_t)(stop - text) : end) - taken + 1) || !stop)
            return false;
        taken = (size_t)(stop - text);
        *argument = (struct match_argument){text, taken};
        if (divide(search, match, index + 1, stop + next->length, length - taken - next->length, SIZE_MAX) &&
            find_nested(search, piece->kind, argument))
            return true;
    }
    return false;
}

/* `limit` is for the first placeholder. */
static bool fits(struct search *search, struct match *match, const char *text, size_t length, size_t limit) {
    const struct message_row *row = match->row;
    const struct piece *first = row->english, *last = first + row->placeholder_count;
    if (row->fixed_bytes > length || (first->length > 0 && *first->text != *text) ||
        (search->author == AUTHOR_USER && !row->stands_anywhere) ||
        memcmp(text, first->text, first->length) != 0)
        return false;
    if (first == last)
        return first->length == length;
    return memcmp(text + length - last->length, last->text, last->length) == 0 &&
           divide(search, match, 0, text + first->length, length - first->length - last->length, limit);
}

/* Of the rows that fit, it takes the one whose own text begins first, and then the one with the most of it.
 * So a comment that quotes a message cannot pass for the message that it stands in. */
static const struct match *find(struct search *search, const char *text, size_t length) {
    struct match match = {0}, *found = NULL;
    size_t limit = SIZE_MAX;
    if (search->depth == DEPTH_MAX || !spend(search, search->rows->message_count))
        return NULL;
    search->depth++;
    for (size_t i = 0; i < search->rows->message_count && search->work_left > 0; i++) {
        match.row = &search->rows->messages[i];
        if (!fits(search, &match, text, length, limit))
            continue;
        *(found = ARENA_NEW(search->arena, struct match)) = match;
        if (match.row->english->length > 0 || match.arguments[0].length == 0)
            break;
        limit = match.arguments[0].length - 1;
    }
    search->depth--;
    return found;
}

const struct match *match_counting(struct arena *arena, const char *text, enum author author, size_t *work) {
    const struct message_rows *rows = message_rows();
    size_t length = strnlen(text, MATCHED_MAX_BYTES + 1),
           allowed = WORK_PER_BYTE * length + WORK_PER_ROW * rows->message_count;
    struct search search = {arena, rows, author, allowed};
    const struct match *match = length <= MATCHED_MAX_BYTES ? find(&search, text, length) : NULL;
    *work = allowed - search.work_left;
    return match;
}

const struct match *match_message(struct arena *arena, const char *text, enum author author) {
    return match_counting(arena, text, author, &(size_t){0});
}
