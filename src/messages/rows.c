#include "messages/rows.h"

#include "base/error.h"
#include "base/text.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz_"

extern const char message_rows_text[]; /* see rows.cmake */

static enum placeholder_kind kind_named(const char *name) {
    static const char *const names[] = {
        [PLACEHOLDER_TEXT] = "}",          [PLACEHOLDER_NAME] = ":name}",
        [PLACEHOLDER_NUMBER] = ":number}", [PLACEHOLDER_TIME] = ":time}",
        [PLACEHOLDER_WORD] = ":word}",     [PLACEHOLDER_MESSAGE] = ":message}",
        [PLACEHOLDER_ADVICE] = ":advice}", [PLACEHOLDER_REASON] = ":reason}"};
    size_t kind = 0;
    while (kind < COUNT_OF(names) && !text_starts_with(name, names[kind]))
        kind++;
    assert(kind < COUNT_OF(names));
    return (enum placeholder_kind)kind;
}

static struct piece *read_template(struct arena *arena, const char *text, size_t *placeholder_count) {
    struct piece pieces[ROW_PLACEHOLDERS_MAX + 1];
    size_t count = 0;
    for (const char *at = text; (at = strchr(at, '{')); at++) {
        size_t length = strspn(at + 1, LOWER_CASE);
        if (length == 0 || (at[1 + length] != ':' && at[1 + length] != '}'))
            continue;
        assert(count < ROW_PLACEHOLDERS_MAX);
        pieces[count++] = (struct piece){text, (size_t)(at - text), arena_copy(arena, at + 1, length),
                                         kind_named(at + 1 + length)};
        text = strchr(at, '}') + 1;
    }
    pieces[count] = (struct piece){text, strlen(text)};
    *placeholder_count = count;
    return memcpy(ARENA_ARRAY(arena, struct piece, count + 1), pieces, (count + 1) * sizeof *pieces);
}

static int in_order_of_trial(const void *left, const void *right) {
    const struct message_row *a = left, *b = right;
    if (!a->english->length != !b->english->length)
        return a->english->length ? -1 : 1;
    return a->fixed_bytes != b->fixed_bytes ? (a->fixed_bytes < b->fixed_bytes ? 1 : -1)
                                            : strcmp(a->code, b->code);
}

static struct arena memory;
static struct message_rows rows;

static void read_rows(void *context) {
    (void)context;
    struct message_rows read = {0};
    for (char *rest = arena_text(&memory, message_rows_text), *line; (line = strsep(&rest, "\n"));) {
        if (*line == '\0' || *line == '#')
            continue;
        const char *english = strsep(&rest, "\n"), *german = strsep(&rest, "\n");
        assert(english && german && text_starts_with(english, "  ") && text_starts_with(german, "  "));
        struct message_row *row = text_starts_with(line, "word_")
                                      ? ARENA_PUSH(&memory, read.words, read.word_count)
                                      : ARENA_PUSH(&memory, read.messages, read.message_count);
        row->code = strsep(&line, " ");
        row->stands_anywhere = line != NULL;
        row->german = read_template(&memory, german + 2, &(size_t){0});
        row->english = read_template(&memory, english + 2, &row->placeholder_count);
        for (size_t i = 0; i <= row->placeholder_count; i++)
            row->fixed_bytes += row->english[i].length;
    }
    assert(read.messages);
    qsort(read.messages, read.message_count, sizeof *read.messages, in_order_of_trial);
    rows = read;
}

const struct message_rows *message_rows(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct error error;
    pthread_mutex_lock(&lock);
    bool is_read = rows.messages || attempt(read_rows, NULL, &error);
    if (!is_read)
        arena_free(&memory);
    pthread_mutex_unlock(&lock);
    if (!is_read)
        escape_with(&error);
    return &rows;
}
