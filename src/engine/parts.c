#include "engine/parts.h"

#include "base/limits.h"
#include "engine/batch.h"
#include "engine/state.h"
#include "engine/turn.h"
#include "store/ops/runs.h"

#include <assert.h>

enum { AHEAD_MAX_PARTS = 128, AHEAD_MAX_BYTES = 128 * KIB, AHEAD_BRIEF_PART_BYTES = 4 * KIB };

struct expected_parts {
    struct map runs; /* the operation that fetches those of each */
    size_t fetched_count;
};

void parts_expect(struct turn *turn, int64_t run, bool is_brief) {
    assert(!turn->will_write);
    if (!turn->engine->store->is_shared)
        return;
    struct expected_parts *room = TURN_ROOM(turn, parts, .runs.arena = turn->arena);
    if (map_get_number(&room->runs, run))
        return;
    struct first_parts_op *fetch = ARENA_NEW(turn->arena, struct first_parts_op);
    *fetch = *NEW_OP(first_parts, .run = run, .limit = AHEAD_MAX_PARTS, .room_bytes = AHEAD_MAX_BYTES,
                     .most_bytes = is_brief ? AHEAD_BRIEF_PART_BYTES : AHEAD_MAX_BYTES);
    map_put_number(&room->runs, run, fetch);
}

static void fetch_expected(struct turn *turn) {
    struct expected_parts *room = turn->parts;
    struct op *first = NULL, **link = &first;
    for (; room->fetched_count < room->runs.count; link = &(*link)->next)
        *link = room->runs.entries[room->fetched_count++].value;
    if (first)
        turn->engine->store->methods->execute(turn->engine->store, first, turn->arena);
}

/* False unless what has been fetched gives the whole answer. */
static bool find_ahead(struct turn *turn, struct get_parts_in wanted, struct part_list *found) {
    const struct first_parts_op *ahead = turn->parts ? map_get_number(&turn->parts->runs, wanted.run) : NULL;
    if (!ahead)
        return false;
    fetch_expected(turn);
    for (size_t i = 0; i < ahead->parts.count; i++) {
        const struct part_row *row = &ahead->parts.items[i];
        if (row->number > wanted.last || (int64_t)found->count == wanted.limit)
            return true;
        if (row->number < wanted.first)
            continue;
        if (!row->body)
            return false;
        *ARENA_PUSH(turn->arena, found->items, found->count) = (struct part){row->number, row->body};
    }
    return ahead->parts.count < AHEAD_MAX_PARTS;
}

struct part_list parts_load(void *owner, int64_t run, int64_t first, int64_t last, int64_t limit) {
    struct turn *turn = owner;
    struct part_list ahead = {0}, parts = {0};
    if (find_ahead(turn, (struct get_parts_in){.run = run, .first = first, .last = last, .limit = limit},
                   &ahead))
        return ahead;
    const struct get_parts_op *op =
        TURN_QUERY(turn, get_parts, .run = run, .first = first, .last = last, .limit = limit);
    for (size_t i = 0; i < op->parts.count; i++) {
        const struct part_row *row = &op->parts.items[i];
        *ARENA_PUSH(turn->arena, parts.items, parts.count) =
            (struct part){row->number, row->body ? row->body : ""};
    }
    return parts;
}
