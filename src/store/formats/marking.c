#include "store/formats/marking.h"

#include "base/text.h"
#include "base/value.h"
#include "store/marks.h"

/* A page's changes go to the database in one statement, since it may be far away. */
struct conversion {
    const char *reading; /* a page of rows, whose first cell is the run's number */
    size_t column_count;
    void (*convert)(json_t *changes, struct arena *arena, const char *const *row);
    /* The statement around the table of changes, each of which is a JSON list named `value`. */
    const char *before_changes, *after_changes;
};

static void add_change(json_t *changes, struct arena *arena, const char *const *cells, size_t count) {
    json_t *change = value_new_list(arena);
    for (size_t i = 0; i < count; i++)
        value_append(change, value_from_text(arena, cells[i]));
    value_append(changes, change);
}

static void convert_runs(struct migration *migration, struct conversion how) {
    const char *table = migration->database == ON_POSTGRES ? "json_array_elements($1)" : "json_each($1)";
    const char *writing =
        arena_format(migration->arena, "%s%s%s", how.before_changes, table, how.after_changes);
    struct arena *arena = arena_nested(migration->arena);
    size_t done = 0;
    for (const char *last = "0";; arena_reset(arena)) {
        struct texts page = migration->query(migration, arena, how.reading, &last, 1);
        if (page.row_count == 0)
            return;
        json_t *changes = value_new_list(arena);
        for (size_t i = 0; i < page.row_count; i++)
            how.convert(changes, arena, page.cells + i * how.column_count);
        if (json_array_size(changes) > 0)
            migration->query(migration, arena, writing, (const char *[]){value_as_text(arena, changes)}, 1);
        migration_report(migration, done += page.row_count);
        last = arena_text(migration->arena, page.cells[(page.row_count - 1) * how.column_count]);
    }
}

enum { NUMBER, FLOW, DAMAGE, LAST_HEARD, STATE, COLUMN_COUNT };

static void add_mark(json_t *changes, struct arena *arena, const char *const *row, struct mark mark,
                     const char *since) {
    const char *cells[] = {row[NUMBER], mark_text(arena, mark), since};
    add_change(changes, arena, cells, COUNT_OF(cells));
}

/* The passes of a foreach are not read. They get their marks when they next move. */
static void mark_run(json_t *changes, struct arena *arena, const char *const *row) {
    if (row[DAMAGE]) {
        add_mark(changes, arena, row, (struct mark){MARK_FAILURE, row[FLOW], "", DAMAGE_CAUSE},
                 row[LAST_HEARD]);
        return;
    }
    const json_t *state = value_parse_own(arena, row[STATE], strlen(row[STATE]), &(struct error){0});
    const json_t *threads = json_object_get(state, "t");
    for (size_t i = 0; i < json_array_size(threads); i++) {
        const json_t *thread = json_array_get(threads, i), *activation = json_object_get(thread, "a");
        const char *step = value_text_at(thread, "s");
        if (activation && step && step[0] != '#')
            add_mark(changes, arena, row, (struct mark){MARK_PLACE, row[FLOW], step},
                     arena_format(arena, "%lld", (long long)value_integer_at(activation, "t")));
    }
    const char *failed = value_text_at(state, "s");
    if (!failed)
        return;
    const char *cause = failure_cause(arena, value_text_at(state, "i"), value_text_or_empty(state, "e"));
    add_mark(changes, arena, row, (struct mark){MARK_PLACE, row[FLOW], failed}, row[LAST_HEARD]);
    add_mark(changes, arena, row, (struct mark){MARK_FAILURE, row[FLOW], failed, cause}, row[LAST_HEARD]);
}

/* A failure has no time of its own in format 1, so it gets that of the last entry in the history. */
void mark_stored_runs(struct migration *migration) {
    convert_runs(
        migration,
        (struct conversion){
            "SELECT number, flow, message,"
            " coalesce((SELECT at FROM history WHERE run = runs.number ORDER BY last DESC LIMIT 1), at), body"
            " FROM runs WHERE number > $1 AND status + 0 IN (1, 2, 3, 5) ORDER BY number LIMIT 100",
            COLUMN_COUNT, mark_run,
            "INSERT INTO marks (run, mark, since)"
            " SELECT CAST(value ->> 0 AS bigint), value ->> 1, CAST(value ->> 2 AS bigint) FROM ",
            " WHERE true ON CONFLICT DO NOTHING"});
}

static void fold_key(json_t *changes, struct arena *arena, const char *const *row) {
    const char *key = utf8_repair(arena, row[1], strlen(row[1]));
    const char *cells[] = {row[NUMBER], key_folded_if_needed(arena, key)};
    if (cells[1])
        add_change(changes, arena, cells, COUNT_OF(cells));
}

void fold_stored_keys(struct migration *migration) {
    convert_runs(
        migration,
        (struct conversion){
            "SELECT number, key FROM runs WHERE number > $1 AND key || '' <> '' ORDER BY number LIMIT 5000",
            2, fold_key, "UPDATE runs SET folded_key = value ->> 1 FROM ",
            " WHERE number = CAST(value ->> 0 AS bigint)"});
}
