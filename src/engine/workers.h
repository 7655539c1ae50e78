/* Hands work to the calls that ask for it, holds those for which there is none, and ends lapsed leases. */
#pragma once

#include "base/map.h"
#include "engine/call.h"
#include "store/ops/work.h"

/* What a worker asks for. */
struct demand {
    const char *queue;
    int64_t max, lease_ms;
    /* `taken` has the leased work, or is NULL if the time is up. */
    void (*answer)(struct turn *turn, struct call *call, struct take_work_op *taken);
    /* In place of the first three, for one that finds its work itself. `take` tells whether it has answered.
     */
    bool (*take)(struct turn *turn, struct call *call);
    const char *const *queues; /* ended by NULL */
    const void *own;
};

void workers_await(struct turn *turn, struct call *call, struct demand demand, int64_t timeout_ms);
void workers_recheck(struct turn *turn); /* all that are held, though their queues have nothing new */
void workers_take_lapsed(struct turn *turn, int64_t due_ms);
void workers_serve(struct turn *turn);

/* What this turn has asked for in vain: each is a queue's name, and a line for each limit or filter. */
struct map *workers_dry_queues(struct turn *turn);

struct work_limits work_limits_of(struct turn *turn, const struct call *call);

/* From the id that a worker was given. False if it is none. */
bool lease_read(struct turn *turn, const char *id, struct work_lease *lease);
