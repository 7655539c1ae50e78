/* Finds the row of a finished English text, and its arguments. So the code that makes a message knows nothing
 * of languages, and a message that has long been stored is found too. */
#pragma once

#include "base/arena.h"
#include "messages/rows.h"

/* Who may have written a text. A user's fits only rows that stand anywhere. */
enum author { AUTHOR_ENGINE, AUTHOR_USER };

enum { MATCHED_MAX_BYTES = 64 * 1024 }; /* a longer text has no row */

struct match {
    const struct message_row *row;
    struct match_argument {
        const char *text;
        size_t length;
        const struct match *match; /* if it is a message itself */
    } arguments[ROW_PLACEHOLDERS_MAX];
};

/* NULL if no row fits. The match points into `text`. */
const struct match *match_message(struct arena *arena, const char *text, enum author author);

/* The same, and how many bytes and rows it has looked at. */
const struct match *match_counting(struct arena *arena, const char *text, enum author author, size_t *work);
