/* The work that no call asks for: outcomes, due timers, broadcasts under way, expired signals, old runs. A
 * slice of each per turn. */
#pragma once

#include <stdint.h>

struct engine;
struct turn;

/* The kinds that can be done apart. */
enum chore {
    CHORE_EFFECTS = 1,
    CHORE_FANOUTS = 2,
    CHORE_TIMERS = 4,
    CHORE_THROTTLES = 8,
    CHORE_SCHEDULES = 16,
    CHORE_CLEANING = 32,
    CHORE_STATS = 64,
    CHORE_BULKS = 128,
    CHORES_ALL = 255,
};

const char *chores_describe(unsigned chores);       /* to follow "cannot" */
int64_t chores_due_ms(const struct engine *engine); /* or TIME_NEVER */
int64_t chores_margin_ms(const struct engine *engine);
void chores_begin(struct turn *turn);
void chores_end(struct turn *turn); /* of any turn */
