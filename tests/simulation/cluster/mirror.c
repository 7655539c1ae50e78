/* The database, and the copy of its committed rows in the ledger's store. Both have the same tables. */
#include "stage.h"

#include "store/formats/format.h"
#include "store/open.h"

#include <stdlib.h>
#include <unistd.h>

enum { BYTEA_TYPE = 17 };

struct table {
    const char *name;
    const char *reading;           /* SQL for PostgreSQL */
    const char *emptying, *adding; /* and for the ledger */
    char mark[64];                 /* changes with each new version of a row */
};

static struct {
    struct arena arena;
    const char *server, *name, *url;
    PGconn *connection; /* made by the process that runs the seeds */
    struct table *tables;
    size_t table_count;
    const char *emptying;
    int64_t change_count;
} database;

static PGresult *checked(struct simulation *s, PGconn *connection, PGresult *result) {
    if (PQresultStatus(result) != PGRES_COMMAND_OK && PQresultStatus(result) != PGRES_TUPLES_OK)
        violation(s, "the database: %s", PQerrorMessage(connection));
    return result;
}

static void tell_server(const char *format) {
    PGconn *connection = PQconnectdb(arena_format(&database.arena, "%s/postgres", database.server));
    PQclear(checked(&(struct simulation){0}, connection,
                    PQexec(connection, arena_format(&database.arena, format, database.name))));
    PQfinish(connection);
}

void database_create(void) {
    struct simulation *s = &(struct simulation){0};
    struct error error;
    if (!(database.server = getenv("TEST_POSTGRES")))
        violation(s, "run this under scripts/with-postgres");
    database.name = arena_format(&database.arena, "simulation_%d", getpid());
    database.url = arena_format(&database.arena, "%s/%s", database.server, database.name);
    tell_server("CREATE DATABASE %s");
    struct store *made = store_open_postgres(database.url, STORE_MAY_CREATE, &error);
    if (!made)
        violation(s, "%s", error.message);
    made->methods->close(made);
}

void database_drop(void) {
    tell_server("DROP DATABASE %s WITH (FORCE)");
}

const char *database_url(void) {
    return database.url;
}

int64_t database_ask(struct simulation *s, const char *sql) {
    PGresult *result = checked(s, database.connection, PQexec(database.connection, sql));
    int64_t value = PQntuples(result) > 0 ? strtoll(PQgetvalue(result, 0, 0), NULL, 10) : 0;
    PQclear(result);
    return value;
}

static struct table describe(struct simulation *s, const char *name) {
    struct arena *arena = &database.arena;
    const char *columns =
        ledger_query(s, "SELECT group_concat(name) FROM pragma_table_info(?, 'main')", name);
    const char *places = ledger_query(s, "SELECT group_concat('?') FROM pragma_table_info(?, 'main')", name);
    return (struct table){name, arena_format(arena, "SELECT %s FROM %s", columns, name),
                          arena_format(arena, "DELETE FROM main.%s", name),
                          arena_format(arena, "INSERT INTO main.%s VALUES (%s)", name, places)};
}

/* Engines judge nobody in the server's first five seconds. */
static void connect_first(struct simulation *s) {
    struct buffer marks = {.arena = &s->arena}, emptying = {.arena = &database.arena};
    database.connection = PQconnectdb(database.url);
    database_ask(s, "SET search_path = tarry; SET synchronous_commit = off; SET jit = off;"
                    "SET client_min_messages = error;"
                    "SELECT pg_sleep_until(pg_postmaster_start_time() + interval '5 s')");
    buffer_add_text(&emptying, "DELETE FROM engines; UPDATE store SET tag = 'r', link_key = 'k';"
                               "SELECT setval('numbers', 1);");
    for (const char **name = format_tables(&database.arena, newest_format, ON_SQLITE); *name; name++) {
        if (strcmp(*name, "store") == 0)
            continue;
        *ARENA_PUSH(&database.arena, database.tables, database.table_count) = describe(s, *name);
        buffer_format(&marks, "%s (SELECT sum(hashtext(ctid::text || xmin::text)) FROM %s)",
                      marks.length ? "," : "SELECT", *name);
        database_ask(s, TEXT(s, "ALTER TABLE %s SET UNLOGGED", *name)); /* the server never crashes */
        buffer_format(&emptying, "DELETE FROM %s;", *name);
    }
    database.emptying = buffer_text(&emptying);
    PQclear(checked(s, database.connection,
                    PQprepare(database.connection, "marks", buffer_text(&marks), 0, NULL)));
}

/* A seed that has failed may have left sessions that hold locks. */
void database_empty(struct simulation *s) {
    if (!database.connection)
        connect_first(s);
    database_ask(s, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                    " WHERE datname = current_database() AND application_name LIKE 'tarry %'");
    database_ask(s, database.emptying);
    database_ask(
        s,
        "VACUUM (TRUNCATE false) engines, effects, runs, parts, history, timers, marks, stat_deltas, audit");
    for (size_t i = 0; i < database.table_count; i++)
        database.tables[i].mark[0] = '\0';
}

static void bind_cell(sqlite3_stmt *adding, const PGresult *rows, int row, int column) {
    const char *text = PQgetisnull(rows, row, column) ? NULL : PQgetvalue(rows, row, column);
    size_t length;
    if (text && PQftype(rows, column) == BYTEA_TYPE) {
        unsigned char *bytes = allocated(PQunescapeBytea((const unsigned char *)text, &length));
        sqlite3_bind_blob64(adding, column + 1, bytes, length, PQfreemem);
    } else {
        sqlite3_bind_text(adding, column + 1, text, -1, SQLITE_STATIC);
    }
}

static void copy(struct simulation *s, const struct table *table) {
    PGresult *rows = checked(s, database.connection, PQexec(database.connection, table->reading));
    sqlite3_stmt *adding = ledger_statement(s, table->adding);
    ledger_query(s, table->emptying);
    for (int row = 0; row < PQntuples(rows); row++) {
        for (int column = 0; column < PQnfields(rows); column++)
            bind_cell(adding, rows, row, column);
        sqlite3_step(adding);
        if (sqlite3_reset(adding) != SQLITE_OK)
            violation(s, "%s cannot be mirrored: %s", table->name, sqlite3_errmsg(sqlite3_db_handle(adding)));
    }
    PQclear(rows);
    ledger_note(table->name);
    database.change_count++;
}

void mirror_update(struct simulation *s) {
    PGresult *marks =
        checked(s, database.connection, PQexecPrepared(database.connection, "marks", 0, NULL, NULL, NULL, 0));
    ledger_query(s, "BEGIN");
    for (size_t i = 0; i < database.table_count; i++) {
        struct table *table = &database.tables[i];
        const char *mark = PQgetvalue(marks, 0, (int)i);
        if (strcmp(mark, table->mark) != 0)
            copy(s, table);
        snprintf(table->mark, sizeof table->mark, "%s", mark);
    }
    ledger_query(s, "COMMIT");
    PQclear(marks);
}

int64_t mirror_change_count(void) {
    return database.change_count;
}
