#include "base/buffer.h"

#include <stdio.h>

enum { CAPACITY_MIN_BYTES = 96 };

void buffer_enlarge(struct buffer *buffer, size_t extra_bytes) {
    size_t needed = buffer->length + extra_bytes + 1;
    size_t capacity = MAX_OF(MAX_OF(needed, 2 * buffer->capacity), CAPACITY_MIN_BYTES);
    char *data = arena_allocate_raw(buffer->arena, capacity);
    if (buffer->data)
        memcpy(data, buffer->data, buffer->length);
    buffer->data = data;
    buffer->capacity = capacity;
}

void buffer_add_integer(struct buffer *buffer, int64_t number) {
    char digits[20];
    size_t begin = sizeof digits;
    uint64_t rest = number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
    do
        digits[--begin] = (char)('0' + rest % 10);
    while ((rest /= 10) > 0);
    if (number < 0)
        buffer_add_char(buffer, '-');
    buffer_add(buffer, digits + begin, sizeof digits - begin);
}

void buffer_format_list(struct buffer *buffer, const char *format, va_list arguments) {
    va_list trial;
    va_copy(trial, arguments);
    int length = vsnprintf(NULL, 0, format, trial);
    va_end(trial);
    if (length <= 0)
        return;
    (void)vsnprintf(buffer_reserve(buffer, (size_t)length), (size_t)length + 1, format, arguments);
    buffer->length += (size_t)length;
}

void buffer_format(struct buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(buffer, format, arguments);
    va_end(arguments);
}

char *buffer_text(struct buffer *buffer) {
    *buffer_reserve(buffer, 0) = '\0';
    return buffer->data;
}
