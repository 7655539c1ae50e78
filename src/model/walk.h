/* Which steps of a flow can follow which. */
#pragma once

#include "model/flow.h"

struct walk {
    struct arena *arena;
    /* Optional: such a step is reached, but only its `catch` is followed. */
    bool (*stops_at)(const struct step *step, void *context);
    void *context;
    /* The outcome, by step index. */
    bool *is_reached;
    const struct step **came_from;
};

/* Finds the steps that can run from `start` on, which may be NULL. Can be called again with other starts. */
void walk_from(struct walk *walk, const struct flow *flow, const struct step *start);
