/* Reading runs. */
#include "engine/operations.h"

#include "engine/filter_doubts.h"
#include "engine/finder.h"
#include "engine/live.h"
#include "engine/operations/page.h"
#include "engine/parts.h"
#include "engine/portions.h"
#include "engine/turn.h"
#include "engine/view.h"
#include "engine/watch.h"

enum { ID, WAIT, REVISION, BRIEF };

static const struct param_spec get_params[] = {
    [ID] = {"id", PARAM_NAME, "The run.", .is_required = true},
    [WAIT] = {"wait", PARAM_DURATION, "Hold the answer up to this long, until the run ends or fails."},
    [REVISION] = {"revision", PARAM_COUNT, "With wait: answer as soon as the run is past this revision."},
    [BRIEF] = BRIEF_PARAM,
};

static void on_run(struct turn *turn, struct live *live, void *call) {
    watch_run(turn, call,
              (struct watch){.run = live->number,
                             .condition = call_integer(call, REVISION) ? WATCH_CHANGED : WATCH_ENDED,
                             .revision = call_integer(call, REVISION),
                             .timeout_ms = call_integer(call, WAIT),
                             .status = 200,
                             .is_brief = call_flag(call, BRIEF)});
}

static void get(struct turn *turn, struct call *call) {
    live_visit_id(turn, call, call_text(call, ID), on_run);
}

const struct operation get_run_operation = {"Gives a run.", ACCESS_READ, get, PARAM_LIST_OF(get_params),
                                            .limits = LIMITS_CHECKED};

enum { SIFTED_MAX = 10000, FIRST_FETCHED = 64 };

enum { LIST_BRIEF = PAGE_PARAM_COUNT, COUNT_LIMIT, FILTER };

static const struct param_spec list_params[] = {
    PAGE_PARAMS,
    [LIST_BRIEF] = BRIEF_PARAM,
    [COUNT_LIMIT] = COUNT_LIMIT_PARAM,
    FILTER_PARAMS(FILTER),
};

struct listing {
    struct page *page;
    struct finds found;
    size_t next, fetched;
};

static void list_next(struct turn *turn, struct listing *listing);

static void set_cursor(struct page *page, struct bookmark at) {
    page->cursor[0] = at.number;
    page->cursor[1] = time_clamp(at.time_ms);
    page->cursor[2] = at.leg;
}

static void on_listed_run(struct turn *turn, struct live *live, void *context) {
    struct listing *listing = context;
    if (live->row.number)
        view_run(turn, live, call_flag(listing->page->call, LIST_BRIEF), listing->page->out);
    set_cursor(listing->page, listing->found.items[listing->next++]);
    list_next(turn, listing);
}

/* The rows come in batches that grow with what the page has taken so far. */
static void fetch_ahead(struct turn *turn, struct listing *listing) {
    if (listing->next < listing->fetched)
        return;
    int64_t wanted = MIN_OF(MAX_OF(3 * (int64_t)listing->next, FIRST_FETCHED),
                            listing->page->limit - listing->page->count + 1);
    size_t end = MIN_OF(listing->next + (size_t)turn_share(turn, wanted), listing->found.count);
    for (; listing->fetched < end; listing->fetched++) {
        int64_t run = listing->found.items[listing->fetched].number;
        live_visit(turn, run, NULL, NULL);
        parts_expect(turn, run, call_flag(listing->page->call, LIST_BRIEF));
    }
}

/* One by one, so that a page of large runs loads the variables of no more than it shows. It ends early only
 * for what it has loaded itself: a turn with other calls is divided instead. */
static void list_next(struct turn *turn, struct listing *listing) {
    struct page *page = listing->page;
    if (listing->next > 0 && !turn->calls->next && turn_is_heavy(turn))
        page->limit = page->count;
    if (listing->next < listing->found.count && page_has_room(page)) {
        fetch_ahead(turn, listing);
        live_visit(turn, listing->found.items[listing->next].number, on_listed_run, listing);
        return;
    }
    if (!page->has_more && listing->found.is_cut_short) {
        page->has_more = true;
        set_cursor(page, listing->found.reached);
    }
    page_end(page);
}

/* Only the first page has a count. */
static void list(struct turn *turn, struct call *call) {
    struct listing *listing = ARENA_NEW(turn->arena, struct listing);
    struct filter filter;
    if (!filter_read(turn, call, FILTER, &filter))
        return;
    struct page *page = listing->page = page_begin(turn, call, filter_orders_by_number(&filter) ? 1 : 3);
    if (!page)
        return;
    int64_t count_limit = call_text(call, PAGE_CURSOR) ? 0 : call_integer(call, COUNT_LIMIT);
    listing->found = find_runs(turn, (struct quest){&filter,
                                                    page->is_descending,
                                                    {page->cursor[2], page->cursor[1], page->cursor[0]},
                                                    MAX_OF(page->limit, count_limit) + 1,
                                                    MAX_OF(SIFTED_MAX, call_integer(call, COUNT_LIMIT))});
    int64_t count = (int64_t)listing->found.count;
    if (listing->found.has_lost_place) {
        call_refuse(call, 422, "the run at which the page before ended is gone; begin again without cursor");
        return;
    }
    if (count_limit)
        page_count(page, count + listing->found.is_cut_short,
                   listing->found.is_cut_short ? MIN_OF(count, count_limit) : count_limit);
    if (count == 0)
        page->summary = filter_doubt(turn, call, FILTER);
    list_next(turn, listing);
}

const struct operation list_runs_operation = {"Lists and counts runs.", ACCESS_READ, list,
                                              PARAM_LIST_OF(list_params), .limits = LIMITS_CHECKED};
