/* The inside of the SQLite driver, shared by its files. */
#pragma once

#include "store/script.h"
#include "store/sqlite/log_file.h"
#include "store/store.h"

struct sqlite_store {
    struct store store;
    struct arena arena;
    struct log_vfs vfs;
    sqlite3 *database;
    sqlite3_stmt *rollback; /* prepared ahead, as it must work without memory */
    struct scripts scripts;
    int64_t last_number, reserved_through;
};

/* statements.c. A script is as script_statements wants it, and each statement is prepared when first used. If
 * one of these escapes with a statement half done, the rollback resets it. */
void sqlite_run_script(struct sqlite_store *s, const char *const *script, struct op *op, struct arena *arena);
void sqlite_run_op(struct sqlite_store *s, struct op *op, struct arena *arena); /* by its own `sql` */
/* For a script of one statement whose rows are read one at a time. */
const struct statement *sqlite_begin_rows(struct sqlite_store *s, const char *const *script,
                                          const struct op *op);
bool sqlite_add_row(struct sqlite_store *s, const struct statement *statement, struct op *op,
                    struct arena *arena); /* false after the last */
void sqlite_end_rows(struct sqlite_store *s, const struct statement *statement);

/* shortcuts.c. False if the operation is left to its script. */
bool sqlite_take_shortcut(struct sqlite_store *s, struct op *op, struct arena *arena);
