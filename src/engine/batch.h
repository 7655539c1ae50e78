/* How a turn uses the store. Each macro takes the name of an operation from store/ops/, and ends with its
 * arguments as designated initializers. */
#pragma once

#include "base/arena.h"
#include "store/op.h"

#include <stdlib.h>

/* For the next round. */
#define TURN_QUEUE(turn, name, ...) batch_add(turn, &NEW_OP(name, __VA_ARGS__)->op, NULL, NULL, NULL)

/* The same, and `done` gets its results. */
#define TURN_QUEUE_THEN(turn, name, done, context, ...)                                                      \
    batch_add(turn, &NEW_OP(name, __VA_ARGS__)->op, name##_relay,                                            \
              (void (*)(void)) _Generic(done, name##_done *                                                  \
                                        : (done)),                                                           \
              context)

/* At once, ahead of the batch. Yields the operation, with its results. */
#define TURN_QUERY(turn, name, ...) name##_from(batch_bypass(turn, &NEW_OP(name, __VA_ARGS__)->op))

/* The same, with the results in another arena. */
#define TURN_QUERY_IN(turn, arena, name, ...)                                                                \
    name##_from(batch_bypass_into(turn, arena, &NEW_OP(name, __VA_ARGS__)->op))

/* Sorts a result by an integer field of its rows, or with a function that compares two. */
#define ROWS_SORT_BY(rows, field)                                                                            \
    rows_sort_by((rows).items, (rows).count, sizeof *(rows).items, offsetof(__typeof__(*(rows).items), field))
#define ROWS_SORT(rows, compare)                                                                             \
    ((rows).count > 1 ? qsort((rows).items, (rows).count, sizeof *(rows).items, compare) : (void)0)

bool batch_is_pending(const struct turn *turn);
void batch_carry_out(struct turn *turn); /* what its callbacks queue is the next batch */

/* For the macros. The first three copy the operation. */
void batch_add(struct turn *turn, const struct op *op, op_relay *relay, void (*done)(void), void *context);
struct op *batch_bypass(struct turn *turn, const struct op *op);
struct op *batch_bypass_into(struct turn *turn, struct arena *arena, const struct op *op);
void rows_sort_by(void *items, size_t count, size_t row_bytes, size_t offset);
