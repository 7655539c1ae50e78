/* The data folder:
 *
 *     tarry.db   the store
 *     token      the first admin token, unless TARRY_TOKEN gives one
 *     lock       locked by the process that has the store open
 *     reserve    room that is kept back for a full disk
 *     address    the URL of that process and a token for it; true only while it is locked too
 *
 * Locks end with their process, so nothing needs cleaning up after a crash. Functions escape on failure. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

struct folder_entry {
    const char *url, *token; /* of the engine that holds the folder; NULL if the caller does now */
};

const char *folder_store_path(struct arena *arena, const char *folder);
bool folder_has_store(struct arena *arena, const char *folder);

/* Escapes if the folder has a token but no store, which is how an engine on PostgreSQL leaves it. */
void folder_check_not_of_database(struct arena *arena, const char *folder);

/* Finds the engine that holds the folder, or else takes the lock until the arena is emptied. */
struct folder_entry folder_enter(struct arena *arena, const char *folder, bool may_create);

/* Tells other processes where to find this one, until the arena is emptied. */
void folder_announce(struct arena *arena, const char *folder, const char *url, const char *token);

const char *folder_admin_token(struct arena *arena, const char *folder); /* made on first use */

/* For whoever holds the folder, before the store is opened. The first returns whether the disk was full, and
 * has some room now. */
bool folder_release_reserve(struct arena *arena, const char *folder);
void folder_keep_reserve(struct arena *arena, const char *folder);
