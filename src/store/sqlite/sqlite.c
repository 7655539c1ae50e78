/* A store on SQLite: its opening, and its transactions. */
#include "store/open.h"
#include "store/sqlite/inside.h"
#include "store/sqlite/schema.h"

#include <stdlib.h>

/* Numbers are reserved in blocks, so that few commits write the counter. A restart skips the rest of one. */
enum { NUMBERS_PER_BLOCK = 1000 };

// clang-format off
DRIVER_OP(reserve_numbers, (integer, through), NO_FIELDS, "UPDATE store SET numbers_used = :through;");
DRIVER_OP(begin, (flag, will_write), NO_FIELDS, "BEGIN [will_write: IMMEDIATE];");
DRIVER_OP(commit, NO_FIELDS, NO_FIELDS, "COMMIT;");
// clang-format on

static void run_plain(struct store *store, struct op *op) {
    struct sqlite_store *s = (struct sqlite_store *)store;
    sqlite_run_op(s, op, &s->arena);
}

static int64_t next_number(struct store *store) {
    struct sqlite_store *s = (struct sqlite_store *)store;
    if (s->last_number >= s->reserved_through) {
        run_plain(store, &NEW_OP(reserve_numbers, .through = s->last_number + NUMBERS_PER_BLOCK)->op);
        s->reserved_through = s->last_number + NUMBERS_PER_BLOCK;
    }
    return ++s->last_number;
}

static void execute(struct store *store, struct op *op, struct arena *arena) {
    struct sqlite_store *s = (struct sqlite_store *)store;
    for (; op; op = op->next) {
        if (op->type->draws_number)
            op->drawn = next_number(store);
        if (!sqlite_take_shortcut(s, op, arena))
            sqlite_run_op(s, op, arena);
        if (op->type->must_change_row && sqlite3_changes(s->database) != 1)
            escape(ERROR_CONFLICT, ROW_HAS_CHANGED);
    }
}

static void begin(struct store *store, bool will_write) {
    run_plain(store, &NEW_OP(begin, .will_write = will_write)->op);
}

static void commit(struct store *store) {
    run_plain(store, &NEW_OP(commit)->op);
}

static void rollback(struct store *store) {
    struct sqlite_store *s = (struct sqlite_store *)store;
    for (sqlite3_stmt *each = NULL; (each = sqlite3_next_stmt(s->database, each));)
        sqlite3_reset(each);
    if (!sqlite3_get_autocommit(s->database)) {
        sqlite3_step(s->rollback);
        sqlite3_reset(s->rollback);
    }
    log_vfs_forget(&s->vfs);
    s->reserved_through = 0;
}

static void close_store(struct store *store) {
    struct sqlite_store *s = (struct sqlite_store *)store;
    arena_free(&s->arena);
    sqlite3_finalize(s->rollback);
    sqlite3_close(s->database);
    log_vfs_unregister(&s->vfs);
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
    const char *vfs = allocated((void *)log_vfs_register(&s->vfs));
    if (sqlite3_open_v2(path, &s->database, flags, vfs) != SQLITE_OK)
        sqlite_escape(s->database);
    sqlite3_busy_timeout(s->database, 5000);
    /* The default. Without it SQLite writes to the WAL after a sync, which log_file.c does not expect. */
    sqlite3_file_control(s->database, "main", SQLITE_FCNTL_POWERSAFE_OVERWRITE, &(int){1});
    sqlite_prepare_schema(s->database, &s->arena, opening->may_create, newest_format);
    sqlite_run(s->database, "PRAGMA cache_size = -8192; PRAGMA temp_store = MEMORY;"
                            "PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 33554432");
    s->last_number = sqlite_integer(s->database, "SELECT numbers_used FROM store");
    if (sqlite3_prepare_v2(s->database, "ROLLBACK", -1, &s->rollback, NULL) != SQLITE_OK)
        sqlite_escape(s->database);
}

struct store *store_open_sqlite(const char *path, bool may_create, struct error *error) {
    static const struct store_methods methods = {begin, execute, commit, rollback, next_number, close_store};
    struct sqlite_store *s = calloc(1, sizeof *s);
    if (!s)
        return error_null(error, ERROR_MEMORY, "out of memory");
    s->store.methods = &methods;
    s->store.epoch = 1;
    s->scripts = (struct scripts){DIALECT_SQLITE, {.arena = &s->arena}};
    if (attempt(open_database, &(struct opening){s, path, may_create}, error))
        return &s->store;
    sqlite_close_untouched(s->database);
    s->database = NULL;
    close_store(&s->store);
    return error_null(error, error->kind, "cannot open the store %s: %s", path ? path : "in memory",
                      error->message);
}

void store_tune_process(void) {
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);          /* or each allocation takes a lock */
    sqlite3_config(SQLITE_CONFIG_PAGECACHE, NULL, 0, 0); /* or each temporary table allocates twenty pages */
}
