/* A disk in memory, as SQLite's default file system. Each file has what readers see, and apart from that what
 * has been synced. It serves one thread, whose connections must not be inside transactions at the same time.
 */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

/* Writes, truncations and syncs can fail. */
struct disk_faults {
    int64_t countdown;  /* until one fails; 0 for never */
    int64_t length;     /* how many in a row then fail */
    bool spares_writes; /* only syncs count, until one has failed */
    bool is_full;       /* the error is lack of space, and a write gets halfway */
    int64_t failed_count;
};

/* So can reads, and questions about a file's length. */
struct read_faults {
    int64_t countdown, length, failed_count;
};

extern struct disk_faults disk_faults;
extern struct read_faults read_faults;

/* What becomes of all that is not synced. */
enum crash {
    CRASH_OF_PROCESS, /* it stays, and a later crash may lose it */
    CRASH_DROPS,      /* the power fails, and it is lost */
    CRASH_TEARS,      /* the power fails, and chance decides for each sector */
};

void disk_install(void);
void disk_spare_readers(void); /* the reads of connections that are open now will never fail */

/* Returns the bytes that were not synced. A connection that stays open must drop its cache. */
size_t disk_crash(enum crash crash, uint64_t chance);

void disk_clear(void);                                         /* all files become empty */
struct buffer disk_get(struct arena *arena, const char *path); /* empty if there is no such file */
void disk_put(const char *path, const struct buffer *contents);
