/* Opening, upgrading and copying whole stores. */
#pragma once

#include "store/store.h"

/* Changes settings of SQLite that hold for the whole process, so it is for `main` alone. */
void store_tune_process(void);

/* Likewise. An upgrade that takes a while then says about once a second how far it has got. */
void store_watch_upgrades(void (*tell)(void *owner, const char *progress), void *owner);

/* Opens a SQLite file, or with a NULL path a store in memory. NULL on failure. A store of a newer format, or
 * a file that is no store, is refused untouched. An older one is upgraded, so nobody else may be using it. */
struct store *store_open_sqlite(const char *path, bool may_create, struct error *error);

/* What may be done to a database that others share. Each includes those before it. */
enum store_right {
    STORE_MAY_VISIT, /* and upgrade a store that no engine is using */
    STORE_MAY_CREATE,
    STORE_MAY_TAKE_OVER, /* upgrade it under older engines, which puts them out of service */
};

/* The same for a postgres:// address, whose password no message repeats. */
struct store *store_open_postgres(const char *url, enum store_right right, struct error *error);

/* Writes a consistent copy of a SQLite store, which may be in use, to a file that is not there yet. The
 * copy has the same format. */
bool store_back_up(const char *path, const char *copy_path, struct error *error);

/* What SQLite finds wrong with the pages and indexes of a file, ended by NULL. Escapes if it cannot read
 * them. */
const char **store_check_pages(struct arena *arena, const char *path);

/* Copies a SQLite store that nobody is using into an empty PostgreSQL one, whole or not at all. The
 * copy has the newest format, and the original keeps its own. */
bool store_copy(const char *path, const char *url, int64_t *run_count, struct error *error);
