/* Hands work to the calls that ask for it, holds those for which there is none, and ends lapsed leases. */
#pragma once

#include "engine/call.h"
#include "store/ops/work.h"

/* What a worker asks for. */
struct demand {
    const char *queue;
    int64_t max, lease_ms;
    /* `taken` has the leased work, or is NULL if the time is up. */
    void (*answer)(struct turn *turn, struct call *call, struct take_work_op *taken);
};

void workers_await(struct turn *turn, struct call *call, struct demand demand, int64_t timeout_ms);
void workers_recheck(struct turn *turn); /* all that are held, though their queues have nothing new */
void workers_take_lapsed(struct turn *turn, int64_t due_ms);
void workers_serve(struct turn *turn);

struct work_limits work_limits_of(struct turn *turn, const struct call *call);

/* From the id that a worker was given. False if it is none. */
bool lease_read(struct turn *turn, const char *id, struct work_lease *lease);
