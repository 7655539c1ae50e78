/* A disk in memory, as SQLite's default file system. Each file has what readers see, and apart from that what
 * has been synced. It serves one thread, whose connections must not be inside transactions at the same time.
 */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

/* Writes, truncations and syncs can fail. Reads cannot. */
struct disk_faults {
    int64_t countdown;  /* until one fails; 0 for never */
    int64_t length;     /* how many in a row then fail */
    bool spares_writes; /* only syncs count, until one has failed */
    bool is_full;       /* the error is lack of space, and a write gets halfway */
    int64_t failed_count;
};

extern struct disk_faults disk_faults;

/* What becomes of all that is not synced. */
enum crash {
    CRASH_OF_PROCESS, /* it stays, and a later crash may lose it */
    CRASH_DROPS,      /* the power fails, and it is lost */
    CRASH_TEARS,      /* the power fails, and chance decides for each sector */
};

void disk_install(void);

/* Returns the bytes that were not synced. A connection that stays open must drop its cache. */
size_t disk_crash(enum crash crash, uint64_t chance);

void disk_clear(void);                                         /* all files become empty */
struct buffer disk_get(struct arena *arena, const char *path); /* empty if there is no such file */
void disk_put(const char *path, const struct buffer *contents);
