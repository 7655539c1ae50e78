#include "base/map.h"

#include <stdbool.h>
#include <string.h>

enum { UNINDEXED_MAX = 8 };

static int64_t hash_text(const char *text) {
    uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
    return (int64_t)(hash >> 1);
}

static size_t home_slot(const struct map *map, int64_t number) {
    return (size_t)(((uint64_t)number * 0x9e3779b97f4a7c15) >> 32) & (map->slot_count - 1);
}

static bool has_key(const struct map_entry *entry, const char *text, int64_t number) {
    return entry->number == number && (!text || strcmp(entry->text, text) == 0);
}

static struct map_entry *find(const struct map *map, const char *text, int64_t number) {
    if (!map->slots) {
        for (size_t i = 0; i < map->count; i++)
            if (has_key(&map->entries[i], text, number))
                return &map->entries[i];
        return NULL;
    }
    for (size_t slot = home_slot(map, number); map->slots[slot]; slot = (slot + 1) & (map->slot_count - 1))
        if (has_key(&map->entries[map->slots[slot] - 1], text, number))
            return &map->entries[map->slots[slot] - 1];
    return NULL;
}

static void index_entry(struct map *map, size_t index) {
    size_t slot = home_slot(map, map->entries[index].number);
    while (map->slots[slot])
        slot = (slot + 1) & (map->slot_count - 1);
    map->slots[slot] = (uint32_t)index + 1;
}

static void put(struct map *map, const char *text, int64_t number, void *value) {
    struct map_entry *entry = find(map, text, number);
    if (entry) {
        entry->value = value;
        return;
    }
    if (map->count >= UNINDEXED_MAX && map->count * 2 >= map->slot_count) {
        size_t slot_count = 4 * map->count; /* a power of two, as UNINDEXED_MAX is */
        map->slots = ARENA_ARRAY(map->arena, uint32_t, slot_count);
        map->slot_count = slot_count;
        for (size_t i = 0; i < map->count; i++)
            index_entry(map, i);
    }
    *ARENA_PUSH(map->arena, map->entries, map->count) = (struct map_entry){text, number, value};
    if (map->slots)
        index_entry(map, map->count - 1);
}

void *map_get(const struct map *map, const char *key) {
    const struct map_entry *entry = find(map, key, hash_text(key));
    return entry ? entry->value : NULL;
}

void map_put(struct map *map, const char *key, void *value) {
    put(map, key, hash_text(key), value);
}

struct map map_copy(struct arena *arena, const struct map *map) {
    struct map copy = {arena, .slot_count = map->slot_count};
    for (size_t i = 0; i < map->count; i++)
        *ARENA_PUSH(arena, copy.entries, copy.count) = map->entries[i];
    if (map->slots)
        copy.slots = memcpy(ARENA_ARRAY(arena, uint32_t, map->slot_count), map->slots,
                            map->slot_count * sizeof *map->slots);
    return copy;
}

void *map_get_number(const struct map *map, int64_t key) {
    const struct map_entry *entry = find(map, NULL, key);
    return entry ? entry->value : NULL;
}

void map_put_number(struct map *map, int64_t key, void *value) {
    put(map, NULL, key, value);
}
