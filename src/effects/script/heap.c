/* Making a Duktape heap takes many times as long as a small script. So it is made once, in one region of
 * memory that also holds this allocator's own state, and a copy of the region is put back after every script.
 * Nothing of one script is left for the next. */
#include "effects/script/inside.h"

#include "base/limits.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { GRAIN = 16, SMALL_MAX_BYTES = 1024, KEPT_BYTES = 1024 * 1024 };

#define REGION_BYTES (SCRIPT_MAX_BYTES + KEPT_BYTES)

struct header {
    size_t bytes;
    union {
        struct header *next_free; /* in the region */
        struct large *large;      /* from malloc */
    };
};

struct large {
    struct large *previous, *next;
    struct header header;
};

struct region {
    size_t used_bytes, large_bytes;
    struct header *free_lists[SMALL_MAX_BYTES / GRAIN + 1];
    struct large *larges;
    bool is_copied, is_exhausted;
};

static struct region *region, *copy;

static bool is_in_region(const struct header *header) {
    return (uintptr_t)header - (uintptr_t)region < REGION_BYTES;
}

static void *allocate_large(size_t bytes) {
    struct large *large = malloc(sizeof *large + bytes);
    if (!large)
        return NULL;
    *large = (struct large){NULL, region->larges, {bytes, .large = large}};
    if (large->next)
        large->next->previous = large;
    region->larges = large;
    region->large_bytes += bytes;
    return &large->header + 1;
}

static void *allocate(void *context, duk_size_t wanted) {
    (void)context;
    size_t bytes = (MIN_OF(wanted, REGION_BYTES) + GRAIN - 1) / GRAIN * GRAIN;
    struct header *header = bytes <= SMALL_MAX_BYTES ? region->free_lists[bytes / GRAIN] : NULL;
    if (header) {
        region->free_lists[bytes / GRAIN] = header->next_free;
        return header + 1;
    }
    if (region->used_bytes + region->large_bytes + sizeof *header + bytes > SCRIPT_MAX_BYTES) {
        region->is_exhausted = true;
        return NULL;
    }
    if (bytes > SMALL_MAX_BYTES && region->is_copied)
        return allocate_large(bytes);
    header = (struct header *)((char *)region + region->used_bytes);
    header->bytes = bytes;
    region->used_bytes += sizeof *header + bytes;
    return header + 1;
}

static void release(void *context, void *memory) {
    (void)context;
    struct header *header = memory ? (struct header *)memory - 1 : NULL;
    if (header && !is_in_region(header)) {
        struct large *large = header->large;
        *(large->previous ? &large->previous->next : &region->larges) = large->next;
        if (large->next)
            large->next->previous = large->previous;
        region->large_bytes -= header->bytes;
        free(large);
    } else if (header && header->bytes <= SMALL_MAX_BYTES) {
        header->next_free = region->free_lists[header->bytes / GRAIN];
        region->free_lists[header->bytes / GRAIN] = header;
    }
}

static void *resize(void *context, void *memory, duk_size_t bytes) {
    size_t old_bytes = memory ? ((struct header *)memory - 1)->bytes : 0;
    if (memory && bytes <= old_bytes && bytes > old_bytes / 2)
        return memory;
    void *moved = bytes ? allocate(context, bytes) : NULL;
    if (moved && memory)
        memcpy(moved, memory, MIN_OF(bytes, old_bytes));
    if (moved || !bytes)
        release(context, memory);
    return moved;
}

duk_context *heap_create(void (*prepare)(duk_context *js)) {
    void *memory =
        mmap(NULL, REGION_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    region = allocated(memory == MAP_FAILED ? NULL : memory);
    region->used_bytes = (sizeof *region + GRAIN - 1) / GRAIN * GRAIN;
    duk_context *js = allocated(duk_create_heap(allocate, resize, release, NULL, NULL));
    prepare(js);
    duk_gc(js, 0); /* so that the next one is not due in every script */
    region->is_copied = true;
    copy = memcpy(allocated(malloc(region->used_bytes)), region, region->used_bytes);
    return js;
}

void heap_reset(void) {
    for (struct large *large = region->larges, *next; large; large = next) {
        next = large->next;
        free(large);
    }
    if (region->used_bytes > KEPT_BYTES)
        madvise((char *)region + KEPT_BYTES, REGION_BYTES - KEPT_BYTES, MADV_DONTNEED);
    memcpy(region, copy, copy->used_bytes);
}

bool heap_was_exhausted(void) {
    return region->is_exhausted;
}
