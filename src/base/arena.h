/* Memory that is freed all at once. A zeroed arena is empty and ready. Allocation escapes when memory
 * runs out (see error.h), so it never returns NULL. */
#pragma once

#include "base/macros.h"

#include <stdbool.h>
#include <stddef.h>

struct arena {
    struct arena_block *blocks;
    char *free_begin;
    size_t free_bytes;
    size_t total_bytes;
    struct arena_cleanup *cleanups;
    size_t counted_bytes; /* of what it owns outside its blocks, such as values */
    size_t limit_bytes;   /* if set, it has no memory beyond this, until it is emptied */
    bool has_met_limit;
};

void *arena_allocate(struct arena *arena, size_t bytes) __attribute__((returns_nonnull)); /* zeroed */
void *arena_allocate_raw(struct arena *arena, size_t bytes) __attribute__((returns_nonnull));

#define ARENA_NEW(arena, type) ((type *)arena_allocate(arena, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_allocate(arena, sizeof(type) * (count)))

/* Makes room for one more item in an array that has only ever grown this way, and returns the array. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_bytes)
    __attribute__((returns_nonnull));

/* Appends a zeroed item to `items` and yields its address. */
#define ARENA_PUSH(arena, items, count)                                                                      \
    ((items) = arena_grow(arena, items, count, sizeof(__typeof__(*(items)))), &(items)[(count)++])

char *arena_copy(struct arena *arena, const char *text, size_t length); /* adds the NUL */
char *arena_text(struct arena *arena, const char *text);                /* NULL stays NULL */
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);

/* Has `release(resource)` called when the arena is emptied, the newest first. If there is no memory to
 * remember that, the resource is released before the escape. */
void arena_defer(struct arena *arena, void (*release)(void *resource), void *resource);

/* For what is needed only briefly. It can be emptied at any time, and is freed with its owner. */
struct arena *arena_nested(struct arena *owner) __attribute__((returns_nonnull));

/* Counts memory that is about to be taken on its behalf, and escapes if that would pass its limit. */
void arena_count(struct arena *arena, size_t bytes);
size_t arena_bytes(const struct arena *arena); /* its own, and those counted */

void arena_reset(struct arena *arena); /* empties it, and keeps a little memory for reuse */
void arena_free(struct arena *arena);  /* leaves it zeroed */
