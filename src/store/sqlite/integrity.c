#include "store/open.h"
#include "store/sqlite/schema.h"

#include "base/text.h"

static void close_untouched(void *database) {
    sqlite_close_untouched(database);
}

const char **store_check_pages(struct arena *arena, const char *path) {
    sqlite3 *database = NULL;
    const char **faults = NULL;
    size_t count = 0;
    int outcome = sqlite3_open_v2(sqlite_plain_path(arena, path), &database, SQLITE_OPEN_READWRITE, NULL);
    arena_defer(arena, close_untouched, database);
    if (outcome != SQLITE_OK)
        sqlite_escape(database);
    for (sqlite3_stmt *rows = sqlite_prepare(database, arena, "PRAGMA integrity_check(20)");
         sqlite_next_row(rows);) {
        const char *line = sqlite_cell(rows, 0);
        if (line && !text_equal(line, "ok"))
            *ARENA_PUSH(arena, faults, count) = arena_text(arena, line);
    }
    *ARENA_PUSH(arena, faults, count) = NULL;
    return faults;
}
