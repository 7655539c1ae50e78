/* Sets SQLite up for speed. Most of that is a heap which only keeps lists of freed blocks by size. */
#include "simulation.h"

#include <stdlib.h>

enum { GRAIN = 32, KEPT_MAX_BYTES = 8192 };

#ifdef __SANITIZE_ADDRESS__
enum { KEEPS_BLOCKS = false };
#else
enum { KEEPS_BLOCKS = true };
#endif

struct block {
    size_t bytes;
    struct block *next;
};

static struct block *freed[KEPT_MAX_BYTES / GRAIN + 1];

static int round_up(int bytes) {
    return (bytes + GRAIN - 1) / GRAIN * GRAIN;
}

static void *allocate(int wanted) {
    size_t bytes = (size_t)round_up(wanted);
    struct block *block = bytes <= KEPT_MAX_BYTES ? freed[bytes / GRAIN] : NULL;
    if (block)
        freed[bytes / GRAIN] = block->next;
    else
        block = allocated(malloc(sizeof *block + bytes));
    block->bytes = bytes;
    return block + 1;
}

static void release(void *memory) {
    struct block *block = (struct block *)memory - 1;
    if (block->bytes > KEPT_MAX_BYTES) {
        free(block);
        return;
    }
    block->next = freed[block->bytes / GRAIN];
    freed[block->bytes / GRAIN] = block;
}

static int size_of(void *memory) {
    return (int)((struct block *)memory - 1)->bytes;
}

static void *reallocate(void *memory, int bytes) {
    void *moved = memcpy(allocate(bytes), memory, (size_t)MIN_OF(bytes, size_of(memory)));
    release(memory);
    return moved;
}

static int begin(void *owner) {
    (void)owner;
    return SQLITE_OK;
}

void tune_sqlite(void) {
    static const sqlite3_mem_methods heap = {allocate, release, reallocate, size_of, round_up, begin};
    if (KEEPS_BLOCKS)
        sqlite3_config(SQLITE_CONFIG_MALLOC, &heap);
    sqlite3_config(SQLITE_CONFIG_SINGLETHREAD);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    sqlite3_config(SQLITE_CONFIG_PAGECACHE, NULL, 0, 0); /* or each temporary table begins with 20 pages */
}
