#include "engine/work_inputs.h"

#include "core/holes.h"
#include "engine/batch.h"
#include "engine/blame.h"
#include "engine/queues.h"
#include "engine/turn.h"
#include "store/ops/runs.h"

enum { HOLES_DEPTH = 2 }; /* a row leads to its task's parameter, and that to variables */

struct filling {
    struct turn *turn;
    int64_t run;
    struct map texts; /* by part */
};

static void on_part(struct turn *turn, struct get_parts_op *op, void *context) {
    (void)turn;
    if (op->parts.count > 0)
        map_put_number(&((struct filling *)context)->texts, op->in.first, (void *)op->parts.items[0].body);
}

static const char *ask_for_part(void *context, int64_t part) {
    struct filling *filling = context;
    TURN_QUEUE_THEN(filling->turn, get_parts, on_part, filling, .run = filling->run, .first = part,
                    .last = part, .limit = 1);
    return "";
}

static const char *text_of_part(void *context, int64_t part) {
    return map_get_number(&((struct filling *)context)->texts, part);
}

/* All parts are read in one round. Returns false if there were no holes. */
static bool fill_holes(struct turn *turn, struct leased_work *items, size_t count) {
    struct filling *fillings = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!text_has_holes(items[i].input))
            continue;
        fillings = fillings ? fillings : ARENA_ARRAY(turn->arena, struct filling, count);
        fillings[i] = (struct filling){turn, items[i].lease.run, {.arena = turn->arena}};
        holes_fill(turn->arena, items[i].input, ask_for_part, &fillings[i]);
    }
    if (fillings)
        batch_carry_out(turn);
    for (size_t i = 0; fillings && i < count; i++)
        items[i].input = holes_fill(turn->arena, items[i].input, text_of_part, &fillings[i]);
    return fillings;
}

/* An input goes out as it was stored, so a damaged one would spoil the answer for all the others. Their
 * values can take many times their text, so none is kept. */
static void drop_damaged(struct turn *turn, struct take_work_op *taken) {
    struct arena *scratch = arena_nested(turn->arena);
    struct error error;
    size_t kept = 0;
    for (size_t i = 0; i < taken->leased.count; i++, arena_reset(scratch)) {
        const struct leased_work *item = &taken->leased.items[i];
        if (value_parse_own(scratch, item->input, strlen(item->input), &error)) {
            taken->leased.items[kept++] = *item;
            continue;
        }
        turn_blame_once(turn, item->lease.run,
                        "the stored run is damaged: the input of its work cannot be read");
        queue_count_dropped(
            turn, TURN_QUERY(turn, drop_work, .run = item->lease.run, .activation = item->lease.activation),
            NULL);
    }
    taken->leased.count = kept;
    arena_free(scratch);
}

void work_inputs_read(struct turn *turn, struct take_work_op *taken) {
    if (taken->leased.count == 0)
        return;
    for (int depth = 0; depth < HOLES_DEPTH && fill_holes(turn, taken->leased.items, taken->leased.count);)
        depth++;
    drop_damaged(turn, taken);
}

static const char *query_part(void *context, int64_t part) {
    const struct filling *filling = context;
    const struct get_parts_op *op =
        TURN_QUERY(filling->turn, get_parts, .run = filling->run, .first = part, .last = part, .limit = 1);
    return op->parts.count > 0 ? op->parts.items[0].body : NULL;
}

const char *work_input_whole(struct turn *turn, int64_t run, const char *stored) {
    for (int depth = 0; stored && depth < HOLES_DEPTH; depth++)
        stored = holes_fill(turn->arena, stored, query_part, &(struct filling){turn, run});
    return stored;
}
