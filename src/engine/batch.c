#include "engine/batch.h"

#include "engine/offers.h"
#include "engine/state.h"
#include "engine/turn.h"

#include <assert.h>
#include <string.h>

struct batch {
    struct op *first, *last;
};

/* It lies just before its operation. */
struct callback {
    op_relay *relay; /* or NULL */
    void (*done)(void);
    void *context;
};

static struct op *copy_op(const struct turn *turn, void *place, const struct op *op) {
    assert(turn->phase < PHASE_COMMIT);
    struct op *copy = memcpy(place, op, op->type->bytes);
    copy->now_ms = turn->now_ms;
    return copy;
}

void batch_add(struct turn *turn, const struct op *op, op_relay *relay, void (*done)(void), void *context) {
    if (op->type->changes_offers)
        offers_store(turn);
    struct batch *batch = TURN_ROOM(turn, batch, 0);
    struct callback *callback = arena_allocate_raw(turn->arena, sizeof *callback + op->type->bytes);
    *callback = (struct callback){relay, done, context};
    struct op *queued = copy_op(turn, callback + 1, op);
    *(batch->first ? &batch->last->next : &batch->first) = queued;
    batch->last = queued;
}

struct op *batch_bypass_into(struct turn *turn, struct arena *arena, const struct op *op) {
    struct op *copy = copy_op(turn, arena_allocate_raw(arena, op->type->bytes), op);
    turn->engine->store->methods->execute(turn->engine->store, copy, arena);
    return copy;
}

struct op *batch_bypass(struct turn *turn, const struct op *op) {
    return batch_bypass_into(turn, turn->arena, op);
}

static int by_field(const void *a, const void *b, void *offset) {
    int64_t first = *(const int64_t *)((const char *)a + *(size_t *)offset),
            second = *(const int64_t *)((const char *)b + *(size_t *)offset);
    return (first > second) - (first < second);
}

void rows_sort_by(void *items, size_t count, size_t row_bytes, size_t offset) {
    if (count > 1)
        qsort_r(items, count, row_bytes, by_field, &offset);
}

bool batch_is_pending(const struct turn *turn) {
    return turn->batch && turn->batch->first;
}

void batch_carry_out(struct turn *turn) {
    if (!batch_is_pending(turn))
        return;
    struct op *all = turn->batch->first;
    turn->batch->first = NULL;
    turn->engine->store->methods->execute(turn->engine->store, all, turn->arena);
    for (struct op *op = all; op; op = op->next) {
        const struct callback *callback = (const struct callback *)op - 1;
        if (callback->relay)
            callback->relay(callback->done, turn, op, callback->context);
    }
}
