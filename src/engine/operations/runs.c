/* Reading runs. */
#include "engine/operations.h"

#include "engine/batch.h"
#include "engine/live.h"
#include "engine/operations/page.h"
#include "engine/portions.h"
#include "engine/turn.h"
#include "engine/view.h"
#include "engine/watch.h"

#define BRIEF_PARAM                                                                                          \
    { "brief", PARAM_BOOLEAN, "Leave out the variables, and all but ten executing tasks." }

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

enum { FLOW = PAGE_PARAM_COUNT, STATUS, KEY, LIST_BRIEF };

static const struct param_spec list_params[] = {
    PAGE_PARAMS,
    [FLOW] = {"flow", PARAM_NAME, "Only runs of this flow."},
    [STATUS] = {"status", PARAM_CHOICE, "Only runs with this status.", .choices = run_status_choices},
    [KEY] = {"key", PARAM_NAME, "Only runs with this business key."},
    [LIST_BRIEF] = BRIEF_PARAM,
};

struct listing {
    struct page *page;
    const struct list_runs_op *found;
    size_t next;
};

static void list_next(struct turn *turn, struct listing *listing);

static void on_listed_run(struct turn *turn, struct live *live, void *context) {
    struct listing *listing = context;
    if (live->row.number)
        view_run(turn, live, call_flag(listing->page->call, LIST_BRIEF), listing->page->out);
    listing->page->cursor[0] = live->number;
    list_next(turn, listing);
}

/* One by one, so that a page of large runs loads no more of them than it shows. It ends early only for what
 * it has loaded itself: a turn with other calls is divided instead. */
static void list_next(struct turn *turn, struct listing *listing) {
    if (listing->next > 0 && !turn->calls->next && turn_is_heavy(turn))
        listing->page->limit = listing->page->count;
    if (listing->next < listing->found->runs.count && page_has_room(listing->page))
        live_visit(turn, listing->found->runs.items[listing->next++].number, on_listed_run, listing);
    else
        page_end(listing->page);
}

static void list(struct turn *turn, struct call *call) {
    struct listing *listing = ARENA_NEW(turn->arena, struct listing);
    if (!(listing->page = page_begin(turn, call, 1)))
        return;
    listing->found =
        TURN_QUERY(turn, list_runs, .page = page_bounds(listing->page), .flow = call_text(call, FLOW),
                   .key = call_text(call, KEY), .status = call_choice(call, STATUS));
    list_next(turn, listing);
}

const struct operation list_runs_operation = {"Lists runs.", ACCESS_READ, list, PARAM_LIST_OF(list_params)};
