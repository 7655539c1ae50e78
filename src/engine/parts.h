/* Loads the parts of runs, as the core asks for them. On a shared store each such question is a round trip,
 * so a turn that only reads can have those of many runs answered ahead, all at once. */
#pragma once

#include "core/run.h"

struct turn;

/* The run is about to be shown. Nothing is fetched until one such run turns out to need a part. */
void parts_expect(struct turn *turn, int64_t run, bool is_brief);

struct part_list parts_load(void *turn, int64_t run, int64_t first, int64_t last, int64_t limit);
