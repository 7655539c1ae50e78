/* SQLite's default file system, with a quicker way to write the WAL. */
#pragma once

#include <sqlite3.h>

struct log_vfs {
    sqlite3_vfs vfs;
    sqlite3_vfs *below;
    struct log_file *open_log;
    char name[32];
};

/* Registers it under a name of its own, which it returns; NULL on failure. It is never the default. */
const char *log_vfs_register(struct log_vfs *vfs);
void log_vfs_unregister(struct log_vfs *vfs); /* after the last file is closed; a zeroed one may be given */

/* To be called at a rollback: what it has left unwritten could later land on another connection's frames. */
void log_vfs_forget(struct log_vfs *vfs);
