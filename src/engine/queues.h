/* What is known of each queue of work. */
#pragma once

#include "engine/call.h"
#include "store/ops/work.h"

struct engine;

void queues_open(struct engine *engine);

/* Each row of work that is added or removed must be counted. A NULL queue counts for nothing. */
void queue_count_work(struct turn *turn, const char *queue, int64_t amount);
drop_work_done queue_count_dropped;
void queue_drop_all_work(struct turn *turn, int64_t run);
void queue_note_worker(struct turn *turn, const char *queue); /* who asks for its work */

struct queue_state {
    const char *name;
    int64_t depth, lease_count;  /* on offer, and with workers */
    int64_t oldest_ms, asked_ms; /* or TIME_NEVER */
    const char *oldest_run;      /* its id, or NULL */
};

struct queue_states {
    struct queue_state *items; /* by name */
    size_t count;
};

/* Those that have work, or for which a worker has asked of late, as far as the caller may see them. Only
 * queue_find_oldest fills in the oldest. */
struct queue_states queues_read(struct turn *turn, const struct call *call);
void queue_find_oldest(struct turn *turn, struct queue_state *queue);
