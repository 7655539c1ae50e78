/* Runs the operations' scripts on SQLite. */
#include "base/map.h"
#include "base/text.h"
#include "store/script.h"
#include "store/sqlite/schema.h"

#include <assert.h>
#include <stdlib.h>

/* Numbers are reserved in blocks, so that few commits write the counter. A restart skips the rest of one. */
enum { NUMBERS_PER_BLOCK = 1000 };

#define ONLY_AFTER_ROWS "-- only after rows"

struct statement {
    sqlite3_stmt *prepared;
    const struct field **parameters, **columns;
    int parameter_count, column_count;
    bool needs_rows; /* it and those after it would do nothing unless the one before has given rows */
    struct statement *next;
};

struct sqlite_store {
    struct store store;
    struct arena arena;
    sqlite3 *database;
    struct switches switches[OP_KIND_COUNT];
    struct map variants[OP_KIND_COUNT];
    struct statement *begin_read, *begin_write, *commit, *reserve;
    int64_t last_number, reserved_through;
};

static void finalize(void *prepared) {
    sqlite3_finalize(prepared);
}

static const struct field *known_field(const char *name) {
    const struct field *field = name ? field_find(name, strlen(name)) : NULL;
    if (!field)
        escape(name ? ERROR_STORE : ERROR_MEMORY, "a record has no field %s", name ? name : "");
    return field;
}

static struct statement *describe(struct arena *arena, sqlite3_stmt *prepared) {
    arena_defer(arena, finalize, prepared);
    struct statement *statement = ARENA_NEW(arena, struct statement);
    statement->prepared = prepared;
    statement->parameter_count = sqlite3_bind_parameter_count(prepared);
    statement->column_count = sqlite3_column_count(prepared);
    statement->parameters = ARENA_ARRAY(arena, const struct field *, (size_t)statement->parameter_count);
    statement->columns = ARENA_ARRAY(arena, const struct field *, (size_t)statement->column_count);
    for (int i = 0; i < statement->parameter_count; i++)
        statement->parameters[i] = known_field(sqlite3_bind_parameter_name(prepared, i + 1) + 1);
    for (int i = 0; i < statement->column_count; i++)
        statement->columns[i] = known_field(sqlite3_column_name(prepared, i));
    return statement;
}

static struct statement *prepare(struct sqlite_store *s, const char *sql) {
    struct statement *first = NULL, **link = &first;
    while (*sql) {
        bool needs_rows = text_starts_with(sql, ONLY_AFTER_ROWS);
        sqlite3_stmt *prepared;
        if (sqlite3_prepare_v3(s->database, sql, -1, SQLITE_PREPARE_PERSISTENT, &prepared, &sql) != SQLITE_OK)
            sqlite_escape(s->database);
        if (prepared) {
            *link = describe(&s->arena, prepared);
            (*link)->needs_rows = needs_rows;
            link = &(*link)->next;
        }
    }
    return first;
}

static void read_row(sqlite3 *database, const struct statement *statement, struct record *row,
                     struct arena *arena) {
    for (int i = 0; i < statement->column_count; i++) {
        const struct field *field = statement->columns[i];
        if (!field->is_text) {
            *field_integer(field, row) = sqlite3_column_int64(statement->prepared, i);
        } else if (sqlite3_column_type(statement->prepared, i) != SQLITE_NULL) {
            const char *text = (const char *)sqlite3_column_text(statement->prepared, i);
            if (!text)
                sqlite_escape(database);
            size_t length = (size_t)sqlite3_column_bytes(statement->prepared, i);
            *field_text(field, row) = utf8_valid_prefix(text, length) == length
                                          ? arena_copy(arena, text, length)
                                          : utf8_repair(arena, text, length);
        }
    }
}

/* If this escapes with the statement half done, the rollback resets it. */
static void run_statement(struct sqlite_store *s, const struct statement *statement, struct op *op,
                          struct arena *arena) {
    sqlite3_stmt *prepared = statement->prepared;
    for (int i = 0; i < statement->parameter_count; i++) {
        const struct field *field = statement->parameters[i];
        if ((field->is_text
                 ? sqlite3_bind_text(prepared, i + 1, *field_text(field, &op->in), -1, SQLITE_STATIC)
                 : sqlite3_bind_int64(prepared, i + 1, *field_integer(field, &op->in))) != SQLITE_OK)
            sqlite_escape(s->database);
    }
    int outcome;
    while ((outcome = sqlite3_step(prepared)) == SQLITE_ROW)
        read_row(s->database, statement, ARENA_PUSH(arena, op->rows, op->row_count), arena);
    if (outcome != SQLITE_DONE || sqlite3_reset(prepared) != SQLITE_OK)
        sqlite_escape(s->database);
}

static void run_plain(struct sqlite_store *s, const struct statement *statement, int64_t number) {
    run_statement(s, statement, &(struct op){.in.number = number}, &s->arena);
}

static int64_t next_number(struct store *store) {
    struct sqlite_store *s = (struct sqlite_store *)store;
    if (s->last_number >= s->reserved_through) {
        run_plain(s, s->reserve, s->last_number + NUMBERS_PER_BLOCK);
        s->reserved_through = s->last_number + NUMBERS_PER_BLOCK;
    }
    return ++s->last_number;
}

static const struct statement *statements_for(struct sqlite_store *s, struct op *op, struct arena *arena) {
    unsigned variant = script_variant(&s->switches[op->kind], &op->in);
    struct statement *first = map_get_number(&s->variants[op->kind], variant);
    if (!first) {
        struct buffer sql = {.arena = arena};
        script_expand(scripts[op->kind].sql, &op->in, &sql);
        first = prepare(s, buffer_text(&sql));
        map_put_number(&s->variants[op->kind], variant, first);
    }
    return first;
}

static void execute(struct store *store, struct op *op, struct arena *arena) {
    struct sqlite_store *s = (struct sqlite_store *)store;
    for (; op; op = op->next) {
        if (scripts[op->kind].draws_number)
            op->in.number = next_number(store);
        size_t rows_before = 0;
        for (const struct statement *each = statements_for(s, op, arena); each; each = each->next) {
            if (each->needs_rows && op->row_count == rows_before)
                break;
            rows_before = op->row_count;
            run_statement(s, each, op, arena);
        }
        if (op->kind == OP_UPDATE_RUN && sqlite3_changes(s->database) != 1)
            escape(ERROR_CONFLICT, "the run has been changed by someone else");
    }
}

static void begin(struct store *store, bool will_write) {
    struct sqlite_store *s = (struct sqlite_store *)store;
    run_plain(s, will_write ? s->begin_write : s->begin_read, 0);
}

static void commit(struct store *store) {
    struct sqlite_store *s = (struct sqlite_store *)store;
    run_plain(s, s->commit, 0);
}

static void rollback(struct store *store) {
    struct sqlite_store *s = (struct sqlite_store *)store;
    for (sqlite3_stmt *each = NULL; (each = sqlite3_next_stmt(s->database, each));)
        sqlite3_reset(each);
    if (!sqlite3_get_autocommit(s->database))
        sqlite3_exec(s->database, "ROLLBACK", NULL, NULL, NULL);
    s->reserved_through = 0;
}

static void close_store(struct store *store) {
    struct sqlite_store *s = (struct sqlite_store *)store;
    arena_free(&s->arena);
    sqlite3_close(s->database);
    free(s);
}

struct opening {
    struct sqlite_store *store;
    const char *path;
    bool may_create;
};

static void open_database(void *context) {
    struct opening *opening = context;
    struct sqlite_store *s = opening->store;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (opening->may_create ? SQLITE_OPEN_CREATE : 0);
    const char *path = opening->path ? sqlite_plain_path(&s->arena, opening->path) : ":memory:";
    if (sqlite3_open_v2(path, &s->database, flags, NULL) != SQLITE_OK)
        sqlite_escape(s->database);
    sqlite3_busy_timeout(s->database, 5000);
    sqlite_prepare_schema(s->database, "it", opening->may_create);
    sqlite_run(s->database,
               "PRAGMA cache_size = -8192; PRAGMA temp_store = MEMORY; PRAGMA secure_delete = FAST;"
               "PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 33554432");
    s->last_number = sqlite_integer(s->database, "SELECT numbers_used FROM store");
    s->begin_read = prepare(s, "BEGIN");
    s->begin_write = prepare(s, "BEGIN IMMEDIATE");
    s->commit = prepare(s, "COMMIT");
    s->reserve = prepare(s, "UPDATE store SET numbers_used = :number");
    for (size_t kind = 0; kind < OP_KIND_COUNT; kind++) {
        s->switches[kind] = script_switches(scripts[kind].sql);
        s->variants[kind].arena = &s->arena;
    }
}

struct store *store_open_sqlite(const char *path, bool may_create, struct error *error) {
    static const struct store_methods methods = {begin, execute, commit, rollback, next_number, close_store};
    struct sqlite_store *s = calloc(1, sizeof *s);
    if (!s)
        return error_null(error, ERROR_MEMORY, "out of memory");
    s->store.methods = &methods;
    s->store.epoch = 1;
    if (attempt(open_database, &(struct opening){s, path, may_create}, error))
        return &s->store;
    close_store(&s->store);
    return error_null(error, error->kind, "cannot open the store %s: %s", path ? path : "in memory",
                      error->message);
}
