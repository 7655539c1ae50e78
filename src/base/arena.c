#include "base/arena.h"

#include "base/buffer.h"
#include "base/error.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Under AddressSanitizer, allocations are fenced off from each other like those of malloc. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
enum { FENCE_BYTES = 8 };
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
enum { FENCE_BYTES = 0 };
#endif

enum { ALIGNMENT = 8, BLOCK_MIN_BYTES = 1000, BLOCK_MAX_BYTES = 64 * 1024, GROW_MIN_ITEMS = 2 };

struct arena_block {
    struct arena_block *next;
    size_t bytes;
    alignas(ALIGNMENT) char data[];
};

struct arena_cleanup {
    struct arena_cleanup *next;
    void (*release)(void *resource);
    void *resource;
};

size_t arena_bytes(const struct arena *arena) {
    return arena->total_bytes + arena->counted_bytes;
}

static bool has_room(struct arena *arena, size_t bytes) {
    arena->has_met_limit |= arena->limit_bytes && arena_bytes(arena) + bytes > arena->limit_bytes;
    return !arena->has_met_limit;
}

void arena_count(struct arena *arena, size_t bytes) {
    if (!has_room(arena, bytes))
        allocated(NULL);
    arena->counted_bytes += bytes;
}

static char *add_block(struct arena *arena, size_t bytes) {
    struct arena_block *block = has_room(arena, bytes) ? malloc(sizeof *block + bytes) : NULL;
    if (!block)
        return NULL;
    *block = (struct arena_block){.next = arena->blocks, .bytes = bytes};
    arena->blocks = block;
    arena->total_bytes += bytes;
    ASAN_POISON_MEMORY_REGION(block->data, bytes);
    return block->data;
}

static void *try_allocate(struct arena *arena, size_t bytes) {
    if (bytes > SIZE_MAX / 2)
        return NULL;
    size_t taken = (MAX_OF(bytes, 1) + FENCE_BYTES + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    char *memory = arena->free_begin;
    if (taken <= arena->free_bytes) {
        arena->free_begin += taken;
        arena->free_bytes -= taken;
    } else {
        size_t usual = MIN_OF(MAX_OF(2 * arena->total_bytes, BLOCK_MIN_BYTES), BLOCK_MAX_BYTES);
        if (!(memory = add_block(arena, MAX_OF(taken, usual))))
            return NULL;
        if (taken < usual && usual - taken > arena->free_bytes) {
            arena->free_begin = memory + taken;
            arena->free_bytes = usual - taken;
        }
    }
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    return memory;
}

void *arena_allocate_raw(struct arena *arena, size_t bytes) {
    return allocated(try_allocate(arena, bytes));
}

void *arena_allocate(struct arena *arena, size_t bytes) {
    return memset(arena_allocate_raw(arena, bytes), 0, bytes);
}

/* The capacity is the next power of two, so it need not be stored. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_bytes) {
    if (count == 0)
        return arena_allocate(arena, GROW_MIN_ITEMS * item_bytes);
    if (count < GROW_MIN_ITEMS || (count & (count - 1)) != 0)
        return items;
    return memcpy(arena_allocate(arena, 2 * count * item_bytes), items, count * item_bytes);
}

char *arena_copy(struct arena *arena, const char *text, size_t length) {
    char *copy = arena_allocate_raw(arena, length + 1);
    if (length > 0)
        memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *arena_text(struct arena *arena, const char *text) {
    return text ? arena_copy(arena, text, strlen(text)) : NULL;
}

char *arena_format(struct arena *arena, const char *format, ...) {
    struct buffer buffer = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&buffer, format, arguments);
    va_end(arguments);
    return buffer_text(&buffer);
}

void arena_defer(struct arena *arena, void (*release)(void *resource), void *resource) {
    struct arena_cleanup *cleanup = try_allocate(arena, sizeof *cleanup);
    if (!cleanup)
        release(resource);
    cleanup = allocated(cleanup);
    *cleanup = (struct arena_cleanup){arena->cleanups, release, resource};
    arena->cleanups = cleanup;
}

static void empty(struct arena *arena, bool keep_block) {
    for (struct arena_cleanup *cleanup = arena->cleanups; cleanup; cleanup = cleanup->next)
        cleanup->release(cleanup->resource);
    struct arena_block *kept = NULL;
    for (struct arena_block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        if (keep_block && !kept && block->bytes <= BLOCK_MAX_BYTES)
            kept = block;
        else
            free(block);
    }
    *arena = (struct arena){0};
    if (kept) {
        kept->next = NULL;
        ASAN_POISON_MEMORY_REGION(kept->data, kept->bytes);
        *arena = (struct arena){kept, kept->data, kept->bytes, kept->bytes, NULL};
    }
}

void arena_reset(struct arena *arena) {
    empty(arena, true);
}

void arena_free(struct arena *arena) {
    empty(arena, false);
}

static void free_nested(void *nested) {
    arena_free(nested);
}

struct arena *arena_nested(struct arena *owner) {
    struct arena *nested = ARENA_NEW(owner, struct arena);
    arena_defer(owner, free_nested, nested);
    return nested;
}
