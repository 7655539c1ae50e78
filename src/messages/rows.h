/* The catalogue of messages, from the files in rows/. A row is three lines, the last two indented by two
 * spaces:
 *
 *     no_such_flow
 *       there is no flow "{flow}"{advice:advice}
 *       Es gibt keinen Flow „{flow}“{advice}
 *
 * The code never changes. The English is the finished text, so one format in the source can have several
 * rows, as for a plural. Only the English names a placeholder's kind. A line that begins with # is a comment.
 *
 * A code that begins with word_ marks one of the engine's words, such as a status. One that is followed by
 * " anywhere" marks a message that stands where a user's text could, such as a parameter's default. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { ROW_PLACEHOLDERS_MAX = 8 };

enum placeholder_kind {
    PLACEHOLDER_TEXT,    /* {x}: anything, which is kept as it is */
    PLACEHOLDER_NAME,    /* {x:name}: the same, but not empty and without a space */
    PLACEHOLDER_NUMBER,  /* {x:number} */
    PLACEHOLDER_TIME,    /* {x:time}: as the API writes one */
    PLACEHOLDER_WORD,    /* {x:word}: a name, which a word_ row may translate */
    PLACEHOLDER_MESSAGE, /* {x:message}: the text of another row */
    PLACEHOLDER_ADVICE,  /* {x:advice}: that, beginning with a semicolon, comma or space; or nothing */
    PLACEHOLDER_REASON,  /* {x:reason}: that, or somebody else's text */
};

/* Fixed text, and the placeholder that follows it. The last piece of a template has no `name`. */
struct piece {
    const char *text;
    size_t length;
    const char *name;
    enum placeholder_kind kind;
};

struct message_row {
    const char *code;
    bool stands_anywhere;
    struct piece *english, *german;
    size_t placeholder_count; /* of the English */
    size_t fixed_bytes;
};

struct message_rows {
    struct message_row *messages; /* first those that begin with fixed text, and those with the most of it */
    size_t message_count;
    struct message_row *words;
    size_t word_count;
};

const struct message_rows *message_rows(void); /* read at first use, on any thread */
