/* Lists: {"items": [...], "next": cursor or null}. */
#pragma once

#include "base/limits.h"
#include "engine/call.h"
#include "store/ops/rows.h"

extern const struct choice page_orders[];

/* The first parameters of every list. */
enum { PAGE_LIMIT, PAGE_CURSOR, PAGE_ORDER, PAGE_PARAM_COUNT };
#define PAGE_PARAMS PAGE_PARAMS_UP_TO("100", PAGE_ITEMS_MAX)
#define PAGE_PARAMS_UP_TO(usual, most)                                                                       \
    [PAGE_LIMIT] = {"limit", PARAM_COUNT, "The most items to give.", .fallback = (usual),                    \
                    .maximum = (most)},                                                                      \
    [PAGE_CURSOR] = {"cursor", PARAM_NAME, "The `next` of the page before."},                                \
    [PAGE_ORDER] = {"order", PARAM_CHOICE, "Oldest first, or newest first.", .fallback = "asc",              \
                    .choices = page_orders}

#define COUNT_LIMIT_PARAM                                                                                    \
    {                                                                                                        \
        "count_limit", PARAM_COUNT, "Stop counting here, and say so as is_count_capped.",                    \
            .fallback = "1000", .maximum = 100000                                                            \
    }

enum { CURSOR_NUMBERS_MAX = 3 };

struct page {
    struct call *call;
    struct buffer *out;
    int64_t limit, count;
    bool is_descending;
    size_t cursor_length;
    int64_t cursor[CURSOR_NUMBERS_MAX]; /* of the last item given; all 0 at the start */
    const char *last_name;              /* in its place, in a list by name; NULL at the start */
    bool has_more, is_counted;
    const char *summary;        /* of the whole list, if it has one */
    int64_t total, total_limit; /* see page_count */
};

/* A cursor is `cursor_length` numbers, or with 0 a name. NULL if the call has been refused. */
struct page *page_begin(struct turn *turn, struct call *call, size_t cursor_length);

/* The bounds of a query for a list that is ordered by number: one more than the page holds. */
struct page_bounds page_bounds(const struct page *page);

/* True if another item may be written. A page of large items ends early. */
bool page_has_room(struct page *page);

const char *page_next(const struct page *page); /* its cursor, or NULL at the end of the list */
/* Gives the list a `count`, which is capped if it is over the limit. The second writes that for an item. */
void page_count(struct page *page, int64_t count, int64_t limit);
void emit_count(struct buffer *out, int64_t count, int64_t limit);

void page_end(struct page *page);
void page_end_list(struct page *page); /* the same, but leaves the object open for more members */

/* Pages through a list that is in memory. Its cursor is a position, counted from 1. */
bool page_next_index(struct page *page, size_t count, size_t *index);
