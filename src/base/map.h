/* A hash table in an arena, from text or from numbers to pointers. `entries` is in order of insertion.
 * Begin with `struct map map = {.arena = arena}`. To remove an entry, put NULL. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

struct map_entry {
    const char *text; /* NULL in a map of numbers */
    int64_t number;   /* in a map of texts, the text's hash */
    void *value;
};

struct map {
    struct arena *arena;
    struct map_entry *entries;
    size_t count;
    uint32_t *slots; /* an entry's index plus one; small maps are searched without */
    size_t slot_count;
};

void *map_get(const struct map *map, const char *key);
void map_put(struct map *map, const char *key, void *value); /* `key` must outlive the map */

struct map map_copy(struct arena *arena, const struct map *map); /* with the same keys and values */

void *map_get_number(const struct map *map, int64_t key);
void map_put_number(struct map *map, int64_t key, void *value);
