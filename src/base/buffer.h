/* Text that grows inside an arena. Begin with `struct buffer buffer = {.arena = arena}`. */
#pragma once

#include "base/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <string.h>

struct buffer {
    struct arena *arena;
    char *data;
    size_t length;
    size_t capacity;
};

void buffer_enlarge(struct buffer *buffer, size_t extra_bytes);

/* Returns room for `bytes` and a NUL at the end. The caller adds what it used to `length`. */
static inline char *buffer_reserve(struct buffer *buffer, size_t bytes) {
    if (!buffer->data || buffer->capacity - buffer->length <= bytes)
        buffer_enlarge(buffer, bytes);
    return buffer->data + buffer->length;
}

static inline void buffer_add(struct buffer *buffer, const void *bytes, size_t length) {
    if (length > 0)
        memcpy(buffer_reserve(buffer, length), bytes, length);
    buffer->length += length;
}

static inline void buffer_add_char(struct buffer *buffer, char c) {
    *buffer_reserve(buffer, 1) = c;
    buffer->length++;
}

static inline void buffer_add_text(struct buffer *buffer, const char *text) {
    buffer_add(buffer, text, strlen(text));
}

void buffer_add_integer(struct buffer *buffer, int64_t number);
void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_format_list(struct buffer *buffer, const char *format, va_list arguments);

/* The contents, ended by a NUL. Valid until the buffer changes. */
char *buffer_text(struct buffer *buffer) __attribute__((returns_nonnull));
