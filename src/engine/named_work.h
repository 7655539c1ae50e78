/* Hands out the work of several queues at once, with filters, to a worker who has a name. */
#pragma once

#include "engine/workers.h"
#include "store/ops/named_work.h"

struct topic {
    struct work_filter filter;
    const char *version_tag; /* that the process must have, or NULL */
    int64_t lease_ms;
    const void *own; /* the asker's */
};

struct handout {
    const struct topic *topic;
    const struct named_item *item;
    const char *input; /* whole, and sound JSON */
};

/* It must last as long as the call. */
struct named_demand {
    const char *worker;
    const struct topic *topics;
    size_t topic_count;
    int64_t max;
    /* Oldest first, and none if the time is up. */
    void (*answer)(struct turn *turn, struct call *call, const struct handout *handouts, size_t count);
};

void named_work_await(struct turn *turn, struct call *call, const struct named_demand *demand,
                      int64_t timeout_ms);

const char *definition_id(struct arena *arena, const char *flow, int64_t version);
const struct flow *flow_in_release(struct turn *turn, int64_t release, const char *name); /* or NULL */
