/* An activity or event is made from the outside in: a scope that watches for its boundary events, its loop, a
 * nest for its mappings, and the thing itself. It gets only those that it needs. */
#include "bpmn/read/reader.h"

#include "bpmn/run/passages.h"
#include "steps/registry.h"

static void make_core(struct reader *b, struct chain *chain, struct piece *piece) {
    if (piece->is_awaited_elsewhere || piece->shape == SHAPE_START || piece->shape == SHAPE_BOUNDARY)
        chain_add(b, chain, piece, &event_kind, NULL);
    else if (piece->shape == SHAPE_SUBPROCESS)
        graph_make(b, chain, piece);
    else if (piece->shape == SHAPE_CATCH)
        catch_make(b, chain, piece);
    else if (piece->shape == SHAPE_THROW)
        throw_make(b, chain, piece);
    else
        task_make(b, chain, piece);
    turn_to(b, piece);
}

static void make_mapped(struct reader *b, struct chain *chain, struct piece *piece) {
    struct mappings mappings = mappings_read(b, piece->xml);
    if (!mappings.inputs.first && !mappings.outputs.first) {
        make_core(b, chain, piece);
    } else {
        struct chain inside = chain_inside(b, chain_add(b, chain, piece, &nest_kind, "mappings"));
        chain_add_assignments(b, &inside, piece, "inputs", mappings.inputs);
        make_core(b, &inside, piece);
        chain_add_assignments(b, &inside, piece, "outputs", mappings.outputs);
    }
}

static void make_repeated(struct reader *b, struct chain *chain, struct piece *piece) {
    struct repetition loop;
    if (!loop_open(b, chain, piece, &loop)) {
        make_mapped(b, chain, piece);
        return;
    }
    make_mapped(b, &loop.inside, piece);
    loop_close(b, piece, &loop);
}

static bool is_watched_for(struct reader *b, const struct piece *host, const struct piece *boundary) {
    if (!event_definition(b, boundary, "compensateEventDefinition"))
        return true;
    if (!host->handler)
        warn_of(b, boundary->xml,
                "\"%s\" has no handler; draw an association from it to a compensation activity",
                boundary->node.id);
    return false;
}

void activity_make(struct reader *b, struct chain *chain, struct piece *piece) {
    struct step *guard = NULL;
    struct chain body = {0};
    for (size_t i = 0; i < piece->boundaries.count; i++) {
        if (!is_watched_for(b, piece, piece->boundaries.items[i]))
            continue;
        if (!guard)
            body = chain_inside(b, guard = chain_add(b, chain, piece, &scope_kind, "boundary"));
        boundary_make(b, guard, piece->boundaries.items[i]);
        turn_to(b, piece);
    }
    make_repeated(b, guard ? &body : chain, piece);
}
