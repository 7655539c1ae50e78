/* Moves one stored run on, in place of the engine and the store. Each move loads the run and saves it again.
 *
 *     .    work until it waits          s    work for one step
 *     t    fire the earliest timer      w    wake a timer
 *     0-9  a good reply to that task    f    a failure to the first task
 *     e    the event "e"                x    a change of variables
 *     p    pause                        r    resume or retry
 *     c    cancel                       m    migrate to the same release
 *     F    cancel by force              g    grant the locks that it waits for
 *     k    skip the failed or the newest task
 *     j    jump to the step before the newest task
 *     v    change the newest task's variables
 *     l    change the list "l"
 *
 * Other characters do nothing. */
#pragma once

#include "core/run.h"

struct player {
    struct world world;
    struct catalogue *catalogue;
    struct run_facts facts;
    const char *state;
    struct map parts;    /* texts by number */
    int64_t slice_steps; /* a run at work is saved and loaded after so many */
    struct budget left;  /* for all moves together */
};

struct player *player_new(struct arena *arena, struct catalogue *catalogue, const char *flow);
bool player_start(struct player *player); /* false if a required input has no example */
void player_move(struct player *player, char move);

/* Whether it has done so much that it does no more work. */
bool player_is_spent(const struct player *player);

/* The run as the API shows it, with its queue. */
json_t *player_view(struct player *player);
