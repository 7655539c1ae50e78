/* Output for people. Everything printed here is made harmless first: control characters in users' text
 * show as escapes, so it cannot move the cursor or fake a line. */
#pragma once

#include "base/value.h"

#include <stdio.h>

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_FAINT, STYLE_GOOD, STYLE_WAITING, STYLE_BAD };

bool is_terminal(FILE *stream);
size_t terminal_columns(FILE *stream);
size_t terminal_rows(FILE *stream);

/* Prints at most `columns` wide, and returns the width used. With a NULL stream it only measures. */
size_t print_text(FILE *stream, enum style style, const char *text, size_t columns);
void print_line(FILE *stream, enum style style, const char *format, ...) PRINTF_LIKE(3);
void print_source(FILE *stream, enum style style, char *text); /* keeps tabs and lines, and ends its last */

/* Indented on a terminal, else on one line. */
void print_json(struct arena *arena, const json_t *value);

enum style style_of_status(const char *status);

struct cell {
    const char *text;
    enum style style;
};

/* Begin with `struct table table = {arena, column_count}`, and add the headings first. */
struct table {
    struct arena *arena;
    size_t column_count;
    struct cell *cells;
    size_t cell_count;
};

void table_add(struct table *table, enum style style, const char *text); /* `text` may be NULL */
void table_add_headings(struct table *table, const char *separated_by_commas);
void table_print(const struct table *table);
