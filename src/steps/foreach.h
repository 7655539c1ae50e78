#pragma once

#include "core/task.h"

struct thread;

int64_t foreach_item_count(const struct activation *block);
bool foreach_goes_through(const struct activation *block, const char *variable); /* as it is */

/* This pass is at its end, and is the last. The others are cut short or never begin, and null is collected
 * for them. */
void foreach_end_with(struct thread *pass);
