#include "cli/terminal.h"

#include "base/limits.h"
#include "base/text.h"

#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

enum { CELL_MAX_COLUMNS = 48, OWN_LINE_INDENT = 4 };

bool is_terminal(FILE *stream) {
    const char *kind = getenv("TERM");
    return isatty(fileno(stream)) && !(kind && text_equal(kind, "dumb"));
}

static struct winsize size_of(FILE *stream) {
    struct winsize size;
    bool is_known = ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 && size.ws_row > 0;
    return is_known ? size : (struct winsize){24, 80};
}

size_t terminal_columns(FILE *stream) {
    return size_of(stream).ws_col;
}

size_t terminal_rows(FILE *stream) {
    return size_of(stream).ws_row;
}

static locale_t unicode;

static void load_unicode(void) {
    unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

static size_t width_of(uint32_t code_point) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (code_point < 0x300 || pthread_once(&once, load_unicode) != 0 || !unicode)
        return 1;
    locale_t before = uselocale(unicode);
    int width = wcwidth((wchar_t)code_point);
    uselocale(before);
    return width < 0 ? 1 : (size_t)width;
}

/* Control characters, and those that reorder text or break lines. */
static bool is_harmful(uint32_t c) {
    return c < 0x20 || (c >= 0x7F && c < 0xA0) || (c >= 0x2028 && c <= 0x202E) ||
           (c >= 0x2066 && c <= 0x2069);
}

struct glyph {
    char text[12];
    size_t width;
};

static struct glyph next_glyph(const char **cursor) {
    struct glyph glyph = {""};
    const char *begin = *cursor;
    if (utf8_valid_prefix(begin, strnlen(begin, 4)) == 0) {
        glyph.width = (size_t)snprintf(glyph.text, sizeof glyph.text, "\\x%02X", (unsigned char)*(*cursor)++);
        return glyph;
    }
    uint32_t c = utf8_next(cursor);
    if (c == '\n' || c == '\t' || c == '\r')
        return (struct glyph){{'\\', c == '\n' ? 'n' : c == '\t' ? 't' : 'r'}, 2};
    if (is_harmful(c))
        glyph.width = (size_t)snprintf(glyph.text, sizeof glyph.text, "\\u%04x", c);
    else
        glyph.width = width_of(c), memcpy(glyph.text, begin, (size_t)(*cursor - begin));
    return glyph;
}

size_t print_text(FILE *stream, enum style style, const char *text, size_t columns) {
    static const char *const codes[] = {[STYLE_BOLD] = "1",
                                        [STYLE_FAINT] = "2",
                                        [STYLE_GOOD] = "32",
                                        [STYLE_WAITING] = "33",
                                        [STYLE_BAD] = "31"};
    const char *no_colour = getenv("NO_COLOR");
    bool is_styled = stream && style != STYLE_PLAIN && !(no_colour && *no_colour) && is_terminal(stream);
    size_t used = 0;
    if (is_styled)
        fprintf(stream, "\033[%sm", codes[style]);
    while (*text && used < columns) {
        struct glyph glyph = next_glyph(&text);
        if (used + glyph.width + (*text != '\0') > columns) {
            glyph = (struct glyph){"…", 1};
            text = "";
        }
        if (stream)
            fputs(glyph.text, stream);
        used += glyph.width;
    }
    if (is_styled)
        fputs("\033[m", stream);
    return used;
}

void print_line(FILE *stream, enum style style, const char *format, ...) {
    char *line;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&line, format, arguments);
    va_end(arguments);
    flockfile(stream);
    print_text(stream, style, length < 0 ? format : line, SIZE_MAX);
    fputc('\n', stream);
    fflush(stream);
    funlockfile(stream);
    if (length >= 0)
        free(line);
}

static void indent(int depth) {
    printf("\n%*s", 2 * depth, "");
}

/* Lays out compact JSON. An escape like \u009b means the same in JSON as the character itself. */
static void print_indented(const char *json) {
    bool is_in_text = false;
    for (int depth = 0; *json;) {
        char c = *json;
        if (!is_in_text && (c == '}' || c == ']') && json[-1] != '{' && json[-1] != '[')
            indent(--depth);
        if (c == '\\')
            putchar(*json++);
        fputs(next_glyph(&json).text, stdout);
        is_in_text ^= c == '"';
        if (!is_in_text && (c == '{' || c == '[') && *json != '}' && *json != ']')
            indent(++depth);
        else if (!is_in_text && c == ',')
            indent(depth);
        else if (!is_in_text && c == ':')
            putchar(' ');
    }
}

void print_source(FILE *stream, enum style style, char *text) {
    for (char *rest = text;;) {
        size_t length = strcspn(rest, "\t\n");
        char end = rest[length];
        rest[length] = '\0';
        print_text(stream, style, rest, SIZE_MAX);
        fputc(end ? end : '\n', stream);
        if (!end)
            return;
        rest[length] = end;
        rest += length + 1;
    }
}

void print_json(struct arena *arena, const json_t *value) {
    const char *json = value_to_json(arena, value);
    if (isatty(STDOUT_FILENO))
        print_indented(json);
    else
        fputs(json, stdout);
    putchar('\n');
}

enum style style_of_status(const char *status) {
    if (!status)
        return STYLE_PLAIN;
    if (strstr(status, "completed") || text_equal(status, "finished"))
        return STYLE_GOOD;
    if (strstr(status, "failed"))
        return STYLE_BAD;
    if (text_equal(status, "waiting") || strstr(status, "paused") || text_equal(status, "retrying") ||
        text_equal(status, "undoing") || text_equal(status, "skipped") || text_equal(status, "jumped"))
        return STYLE_WAITING;
    return strstr(status, "cancel") ? STYLE_FAINT : STYLE_PLAIN;
}

void table_add(struct table *table, enum style style, const char *text) {
    *ARENA_PUSH(table->arena, table->cells, table->cell_count) = (struct cell){text ? text : "", style};
}

void table_add_headings(struct table *table, const char *separated_by_commas) {
    for (const char **heading = text_split_list(table->arena, separated_by_commas); *heading; heading++)
        table_add(table, STYLE_BOLD, *heading);
}

/* On a terminal the last cell takes the rest of the line, or a line of its own if that rest is too small. */
static void print_last_cell(const struct cell *cell, size_t gap, size_t used) {
    size_t columns = terminal_columns(stdout),
           room = is_terminal(stdout) ? columns - MIN_OF(used, columns) : SIZE_MAX;
    if (room < columns / 2 && print_text(NULL, STYLE_PLAIN, cell->text, columns) > room) {
        putchar('\n');
        gap = OWN_LINE_INDENT;
        room = columns - MIN_OF(gap, columns);
    }
    printf("%*s", (int)gap, "");
    print_text(stdout, cell->style, cell->text, room);
}

/* The first column names things, so it is never cut. */
void table_print(const struct table *table) {
    size_t *widths = ARENA_ARRAY(table->arena, size_t, table->column_count), last = table->column_count - 1;
    bool is_bounded = is_terminal(stdout);
    for (size_t i = 0; i < table->cell_count; i++) {
        size_t column = i % table->column_count;
        size_t width = print_text(NULL, STYLE_PLAIN, table->cells[i].text,
                                  column && is_bounded ? CELL_MAX_COLUMNS : SIZE_MAX);
        widths[column] = MAX_OF(widths[column], width);
    }
    for (const struct cell *row = table->cells; row < table->cells + table->cell_count;
         row += table->column_count) {
        size_t used = 0, gap = 0;
        for (size_t column = 0; column < last; column++) {
            size_t width = 0;
            if (*row[column].text) {
                printf("%*s", (int)gap, "");
                width = print_text(stdout, row[column].style, row[column].text, widths[column]);
                gap = 0;
            }
            gap += widths[column] + 2 - MIN_OF(width, widths[column]);
            used += widths[column] + 2;
        }
        if (*row[last].text)
            print_last_cell(&row[last], gap, used);
        putchar('\n');
    }
}
