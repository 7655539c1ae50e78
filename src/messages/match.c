#include "messages/match.h"

#include "base/text.h"
#include "base/timestamp.h"

/* A text can be divided among placeholders in very many ways. One that takes more tries has no row. */
enum { TRIES_MAX = 4000, DEPTH_MAX = 12 };

struct search {
    struct arena *arena;
    const struct message_rows *rows;
    enum author author;
    int tries, depth;
};

static const struct match *find(struct search *search, const char *text, size_t length);

static bool is_all_of(const char *text, size_t length, const char *characters) {
    return length > 0 && strspn(text, characters) >= length;
}

/* What can be told without a search. */
static bool has_shape(enum placeholder_kind kind, const char *text, size_t length) {
    switch (kind) {
    case PLACEHOLDER_NAME:
    case PLACEHOLDER_WORD:
        return length > 0 && !memchr(text, ' ', length);
    case PLACEHOLDER_NUMBER:
        return is_all_of(text, length, "0123456789-.");
    case PLACEHOLDER_TIME:
        return length == sizeof(struct timestamp_text) - 1 && is_all_of(text, length, "0123456789-.:TZ");
    case PLACEHOLDER_MESSAGE:
        return length > 0;
    case PLACEHOLDER_TEXT:
    case PLACEHOLDER_ADVICE:
    case PLACEHOLDER_REASON:
        break;
    }
    return true;
}

static bool find_nested(struct search *search, enum placeholder_kind kind, struct match_argument *argument) {
    if (kind < PLACEHOLDER_MESSAGE || argument->length == 0)
        return true;
    argument->match = find(search, argument->text, argument->length);
    return argument->match || kind == PLACEHOLDER_REASON;
}

/* Divides the text among the placeholders from `index` on, each taking as little as it can. The fixed text
 * before that placeholder and after the last has been taken off. */
static bool divide(struct search *search, struct match *match, size_t index, const char *text,
                   const char *end) {
    const struct piece *piece = &match->row->english[index], *next = piece + 1;
    struct match_argument *argument = &match->arguments[index];
    if (!next->name) {
        *argument = (struct match_argument){text, (size_t)(end - text)};
        return has_shape(piece->kind, text, argument->length) && find_nested(search, piece->kind, argument);
    }
    for (const char *stop = text;
         stop <= end && (stop = memmem(stop, (size_t)(end - stop), next->text, next->length)); stop++) {
        *argument = (struct match_argument){text, (size_t)(stop - text)};
        if (!has_shape(piece->kind, text, argument->length))
            continue;
        if (++search->tries > TRIES_MAX)
            return false;
        if (divide(search, match, index + 1, stop + next->length, end) &&
            find_nested(search, piece->kind, argument))
            return true;
    }
    return false;
}

static bool fits(struct search *search, struct match *match, const char *text, size_t length) {
    const struct message_row *row = match->row;
    const struct piece *first = row->english, *last = first + row->placeholder_count;
    if (row->fixed_bytes > length || (first->length > 0 && *first->text != *text) ||
        (search->author == AUTHOR_USER && !row->stands_anywhere) ||
        memcmp(text, first->text, first->length) != 0)
        return false;
    if (first == last)
        return first->length == length;
    const char *end = text + length - last->length;
    return memcmp(end, last->text, last->length) == 0 && divide(search, match, 0, text + first->length, end);
}

static const struct match *find(struct search *search, const char *text, size_t length) {
    struct match match, *found = NULL;
    if (search->depth == DEPTH_MAX)
        return NULL;
    search->depth++;
    for (size_t i = 0; !found && i < search->rows->message_count && search->tries <= TRIES_MAX; i++) {
        match.row = &search->rows->messages[i];
        if (fits(search, &match, text, length))
            *(found = ARENA_NEW(search->arena, struct match)) = match;
    }
    search->depth--;
    return found;
}

const struct match *match_message(struct arena *arena, const char *text, enum author author) {
    return find(&(struct search){arena, message_rows(), author}, text, strlen(text));
}
