#include "store/formats/marking.h"

#include "base/text.h"
#include "base/value.h"
#include "store/marks.h"

/* Gets a row, whose first cell is the run's number, and memory that lasts for its page. */
typedef void converter(struct migration *migration, struct arena *arena, const char *const *row);

static void free_arena(void *arena) {
    arena_free(arena);
}

static void convert_runs(struct migration *migration, const char *sql, size_t column_count,
                         converter *convert) {
    struct arena *arena = ARENA_NEW(migration->arena, struct arena);
    arena_defer(migration->arena, free_arena, arena);
    size_t done = 0;
    for (const char *last = "0";; arena_reset(arena)) {
        struct texts page = migration->query(migration, arena, sql, &last, 1);
        if (page.row_count == 0)
            return;
        for (size_t i = 0; i < page.row_count; i++)
            convert(migration, arena, page.cells + i * column_count);
        migration_report(migration, done += page.row_count);
        last = arena_text(migration->arena, page.cells[(page.row_count - 1) * column_count]);
    }
}

enum { NUMBER, FLOW, DAMAGE, LAST_HEARD, STATE, COLUMN_COUNT };

static void add_mark(struct migration *migration, struct arena *arena, const char *const *row,
                     struct mark mark, const char *since) {
    const char *arguments[] = {row[NUMBER], mark_text(arena, mark), since};
    migration->query(migration, arena,
                     "INSERT INTO marks (run, mark, since) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
                     arguments, COUNT_OF(arguments));
}

/* The passes of a foreach are not read. They get their marks when they next move. */
static void mark_run(struct migration *migration, struct arena *arena, const char *const *row) {
    if (row[DAMAGE]) {
        add_mark(migration, arena, row, (struct mark){MARK_FAILURE, row[FLOW], "", DAMAGE_CAUSE},
                 row[LAST_HEARD]);
        return;
    }
    const json_t *state = value_parse_own(arena, row[STATE], strlen(row[STATE]), &(struct error){0});
    const json_t *threads = json_object_get(state, "t");
    for (size_t i = 0; i < json_array_size(threads); i++) {
        const json_t *thread = json_array_get(threads, i), *activation = json_object_get(thread, "a");
        const char *step = value_text_at(thread, "s");
        if (activation && step && step[0] != '#')
            add_mark(migration, arena, row, (struct mark){MARK_PLACE, row[FLOW], step},
                     arena_format(arena, "%lld", (long long)value_integer_at(activation, "t")));
    }
    const char *failed = value_text_at(state, "s");
    if (!failed)
        return;
    const char *cause = failure_cause(arena, value_text_at(state, "i"), value_text_or_empty(state, "e"));
    add_mark(migration, arena, row, (struct mark){MARK_PLACE, row[FLOW], failed}, row[LAST_HEARD]);
    add_mark(migration, arena, row, (struct mark){MARK_FAILURE, row[FLOW], failed, cause}, row[LAST_HEARD]);
}

/* A failure has no time of its own in format 1, so it gets that of the last entry in the history. */
void mark_stored_runs(struct migration *migration) {
    convert_runs(
        migration,
        "SELECT number, flow, message,"
        " coalesce((SELECT at FROM history WHERE run = runs.number ORDER BY last DESC LIMIT 1), at), body"
        " FROM runs WHERE number > $1 AND status + 0 IN (1, 2, 3, 5) ORDER BY number LIMIT 100",
        COLUMN_COUNT, mark_run);
}

static void fold_key(struct migration *migration, struct arena *arena, const char *const *row) {
    const char *key = utf8_repair(arena, row[1], strlen(row[1]));
    const char *arguments[] = {key_folded_if_needed(arena, key), row[NUMBER]};
    if (arguments[0])
        migration->query(migration, arena, "UPDATE runs SET folded_key = $1 WHERE number = $2", arguments, 2);
}

void fold_stored_keys(struct migration *migration) {
    convert_runs(
        migration,
        "SELECT number, key FROM runs WHERE number > $1 AND key || '' <> '' ORDER BY number LIMIT 5000", 2,
        fold_key);
}
