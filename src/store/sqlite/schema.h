#pragma once

#include "base/arena.h"

#include <sqlite3.h>
#include <stdbool.h>

/* Checks that the file is a store that this version can use, before anything is written to it. Then creates
 * the tables or brings them up to date. Escapes on failure. */
void sqlite_prepare_schema(sqlite3 *database, const char *name, bool may_create);

/* These escape on failure. */
void sqlite_run(sqlite3 *database, const char *sql);
sqlite3_int64 sqlite_integer(sqlite3 *database, const char *sql);
_Noreturn void sqlite_escape(sqlite3 *database);

/* A relative path gets "./", or SQLite might take it for a URI. */
const char *sqlite_plain_path(struct arena *arena, const char *path);

/* Closes a store that has been refused, without moving its write-ahead log into it. */
void sqlite_close_untouched(sqlite3 *database);
