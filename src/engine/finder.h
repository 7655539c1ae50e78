/* Finds the runs that pass a filter, in a time that does not grow with the store.
 *
 * It walks one index, and sifts its entries by the rest of the filter. If another index has only few runs for
 * its part, it takes those and sorts them instead. Where neither is quick, it stops when its effort is spent,
 * and says how far it has got. */
#pragma once

#include "engine/indexes.h"

/* A place in a list. A search has several legs, one after the other, and any other list has one. */
struct bookmark {
    int64_t leg, time_ms, number;
};

struct quest {
    const struct filter *filter;
    bool is_descending;
    struct bookmark after; /* zeroed for the beginning */
    int64_t wanted;
    int64_t effort; /* the most entries to sift */
};

struct finds {
    struct bookmark *items;
    size_t count;
    bool is_cut_short; /* by the effort; it would go on after `reached` */
    struct bookmark reached;
    bool has_lost_place; /* the list is in the order of keys, and the run `after` is gone */
};

struct finds find_runs(struct turn *turn, struct quest quest);

/* Whether the number alone makes a bookmark. */
bool filter_orders_by_number(const struct filter *filter);
