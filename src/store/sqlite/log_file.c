/* SQLite appends to the WAL with two small writes for each page, and syncs at the commit. Here the writes are
 * gathered into one, and the file is extended ahead with zeros, so that a sync seldom has to record a new
 * size as well. Neither weakens a commit: everything is written before the sync, other connections learn of
 * frames only after it, and recovery stops at the first frame that fails its checksum, as zeros do.
 * This needs synchronous = FULL: without the sync, a commit would stay in memory. */
#include "store/sqlite/log_file.h"

#include "base/macros.h"

#include <stdio.h>
#include <string.h>

enum {
    GATHERED_MAX_BYTES = 124 * 1024, /* SQLite's Unix driver cannot write 128 KiB at once */
    PIECE_BYTES = 64 * 1024,
    AHEAD_MAX_BYTES = 1024 * 1024,
};

struct log_file {
    sqlite3_file file;
    struct log_vfs *vfs;
    sqlite3_file *below; /* it follows this struct */
    char *gathered;
    int gathered_bytes;
    sqlite3_int64 offset;    /* of what is gathered */
    sqlite3_int64 known_end; /* the file was at least this long */
};

/* Only the connection that holds the write lock gets here, so nobody writes past the end meanwhile. A failure
 * is left for the write itself to meet. */
static void extend(struct log_file *log, sqlite3_int64 needed) {
    static char zeros[PIECE_BYTES];
    const sqlite3_io_methods *below = log->below->pMethods;
    if (needed <= log->known_end || below->xFileSize(log->below, &log->known_end) != SQLITE_OK ||
        needed <= log->known_end)
        return;
    for (sqlite3_int64 wanted = needed + MIN_OF(needed / 2, AHEAD_MAX_BYTES); log->known_end < wanted;) {
        int bytes = PIECE_BYTES - (int)(log->known_end % PIECE_BYTES);
        if (below->xWrite(log->below, zeros, bytes, log->known_end) != SQLITE_OK)
            return;
        log->known_end += bytes;
    }
}

static int flush(struct log_file *log) {
    int bytes = log->gathered_bytes;
    log->gathered_bytes = 0;
    if (bytes == 0)
        return SQLITE_OK;
    extend(log, log->offset + bytes);
    return log->below->pMethods->xWrite(log->below, log->gathered, bytes, log->offset);
}

#define LOG ((struct log_file *)file)
#define BELOW(method, ...) LOG->below->pMethods->method(LOG->below, __VA_ARGS__)
#define AFTER_FLUSH(method, ...)                                                                             \
    int outcome = flush(LOG);                                                                                \
    return outcome == SQLITE_OK ? BELOW(method, __VA_ARGS__) : outcome

static int log_write(sqlite3_file *file, const void *data, int bytes, sqlite3_int64 offset) {
    struct log_file *log = LOG;
    if (offset != log->offset + log->gathered_bytes || log->gathered_bytes + bytes > GATHERED_MAX_BYTES) {
        int outcome = flush(log);
        if (outcome != SQLITE_OK)
            return outcome;
    }
    if (log->gathered_bytes == 0)
        log->offset = offset;
    memcpy(log->gathered + log->gathered_bytes, data, (size_t)bytes); /* a page at most */
    log->gathered_bytes += bytes;
    return SQLITE_OK;
}

static int log_read(sqlite3_file *file, void *data, int bytes, sqlite3_int64 offset) {
    AFTER_FLUSH(xRead, data, bytes, offset);
}

static int log_sync(sqlite3_file *file, int flags) {
    AFTER_FLUSH(xSync, flags);
}

static int log_size(sqlite3_file *file, sqlite3_int64 *bytes) {
    AFTER_FLUSH(xFileSize, bytes);
}

static int log_truncate(sqlite3_file *file, sqlite3_int64 bytes) {
    LOG->known_end = 0;
    AFTER_FLUSH(xTruncate, bytes);
}

static int log_lock(sqlite3_file *file, int level) {
    return BELOW(xLock, level);
}

static int log_unlock(sqlite3_file *file, int level) {
    return BELOW(xUnlock, level);
}

static int log_is_reserved(sqlite3_file *file, int *is_reserved) {
    return BELOW(xCheckReservedLock, is_reserved);
}

static int log_control(sqlite3_file *file, int operation, void *argument) {
    return BELOW(xFileControl, operation, argument);
}

static int log_sector_size(sqlite3_file *file) {
    return LOG->below->pMethods->xSectorSize(LOG->below);
}

static int log_traits(sqlite3_file *file) {
    return LOG->below->pMethods->xDeviceCharacteristics(LOG->below);
}

static int log_close(sqlite3_file *file) {
    LOG->vfs->open_log = NULL;
    sqlite3_free(LOG->gathered);
    return LOG->below->pMethods->xClose(LOG->below);
}

static int open_file(sqlite3_vfs *base, const char *path, sqlite3_file *file, int flags, int *flags_out) {
    static const sqlite3_io_methods methods = {
        1,        log_close,  log_read,        log_write,   log_truncate,    log_sync,  log_size,
        log_lock, log_unlock, log_is_reserved, log_control, log_sector_size, log_traits};
    struct log_vfs *vfs = (struct log_vfs *)base;
    if (!(flags & SQLITE_OPEN_WAL))
        return vfs->below->xOpen(vfs->below, path, file, flags, flags_out);
    struct log_file *log = LOG;
    *log = (struct log_file){
        .vfs = vfs, .below = (sqlite3_file *)(log + 1), .gathered = sqlite3_malloc(GATHERED_MAX_BYTES)};
    log->below->pMethods = NULL;
    int outcome =
        log->gathered ? vfs->below->xOpen(vfs->below, path, log->below, flags, flags_out) : SQLITE_NOMEM;
    if (log->below->pMethods) {
        file->pMethods = &methods;
        vfs->open_log = log;
    } else {
        sqlite3_free(log->gathered);
    }
    return outcome;
}

const char *log_vfs_register(struct log_vfs *vfs) {
    if (!(vfs->below = sqlite3_vfs_find(NULL)))
        return NULL;
    (void)snprintf(vfs->name, sizeof vfs->name, "tarry-%p", (void *)vfs);
    vfs->vfs = *vfs->below;
    vfs->vfs.zName = vfs->name;
    vfs->vfs.szOsFile += (int)sizeof(struct log_file);
    vfs->vfs.xOpen = open_file;
    return sqlite3_vfs_register(&vfs->vfs, 0) == SQLITE_OK ? vfs->name : NULL;
}

void log_vfs_unregister(struct log_vfs *vfs) {
    if (vfs->below)
        sqlite3_vfs_unregister(&vfs->vfs);
}

void log_vfs_forget(struct log_vfs *vfs) {
    if (vfs->open_log)
        vfs->open_log->gathered_bytes = 0;
}
