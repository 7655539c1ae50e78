/* The limits on memory grow with the memory that this process may have. So a small machine refuses a value
 * that would end it, and a large one takes all that is within the limits on size. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* `least` is the limit for a process that may have up to 640 MiB, in any unit. */
size_t memory_limit(size_t least);

/* This asks the system only about what is over `least`. */
static inline bool is_over_memory_limit(size_t amount, size_t least) {
    return amount > least && amount > memory_limit(least);
}
