/* The large variables that runs have read of late, as values. Reading a list of 1 MiB takes longer than a
 * whole turn should, and a run that loops over one would do so in each.
 *
 * This needs no care for what other engines do, since a part that holds a variable never changes once it is
 * committed. */
#pragma once

#include <jansson.h>
#include <stdint.h>

struct engine;
struct turn;

void warmth_open(struct engine *engine);

/* For the world. The owner is the turn. */
json_t *warmth_recall(void *turn, int64_t run, int64_t part);
void warmth_remember(void *turn, int64_t run, int64_t part, json_t *value, size_t memory_bytes);

void warmth_forget(struct turn *turn, int64_t run, int64_t first_part, int64_t last_part);
void warmth_commit(struct turn *turn);
void warmth_forget_all(struct engine *engine);

/* Forgets what has not been used for a moment, and returns how long it is until that is to be done again. */
int64_t warmth_cool(struct engine *engine);
