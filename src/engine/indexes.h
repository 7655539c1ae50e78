/* The indexes of runs, each as a way through the runs that pass a part of a filter. */
#pragma once

#include "engine/filter.h"

/* A list has the order of the first that its filter has a part for. */
enum run_index {
    INDEX_FOLDED_KEY,
    INDEX_STEP,
    INDEX_VARIABLE,
    INDEX_END,
    INDEX_START,
    /* These are in the order of numbers. */
    INDEX_KEY,
    INDEX_PARENT,
    INDEX_VERSION,
    INDEX_PLAIN, /* flows and statuses */
    INDEX_COUNT
};

struct walk {
    struct turn *turn;
    const struct filter *filter;
    enum run_index index;
    bool is_descending;
    bool takes_whole_key, skips_whole_key; /* that which is just `key_prefix` */
    struct index_entry last;               /* it goes on behind this one, unless its number is 0 */
    const char *lanes;                     /* its own */
    size_t lane_count;
};

struct entries {
    struct index_entry *items;
    size_t count;
};

bool index_serves(enum run_index index, const struct filter *filter);

/* The next, in the arena. Fewer than `limit` means that there are no more. */
struct entries walk_on(struct walk *walk, struct arena *arena, int64_t limit);

/* After walk_on: whether each of its entries passes the whole filter, and no run has two. */
bool walk_is_exact(const struct walk *walk);

/* Where the run stands in that index. */
struct index_entry entry_of(enum run_index index, const struct suspect *suspect);
int entries_compare(const void *a, const void *b);

/* The marks that fit the pattern, and that some run of these flows has. `flows` is NULL for all. It stops
 * looking once it has `limit` or more. */
json_t *marks_in_use(struct turn *turn, const json_t *flows, struct mark pattern, size_t limit);
