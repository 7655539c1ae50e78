/* The inputs of work that the store has leased. A large one is not in the work's row, where it would be in
 * the way of all others, but in the parts of its run. */
#pragma once

#include "store/ops/work.h"

struct turn;

/* Makes each whole. Work whose input is damaged is dropped, and its run blamed. */
void work_inputs_read(struct turn *turn, struct take_work_op *taken);

/* The same for one, at once. It is no JSON if it is damaged, and NULL for NULL. */
const char *work_input_whole(struct turn *turn, int64_t run, const char *stored);
