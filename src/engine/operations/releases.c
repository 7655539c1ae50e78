/* Who has deployed what, and when. */
#include "engine/operations.h"

#include "base/emit.h"
#include "base/text.h"
#include "engine/batch.h"
#include "engine/callers.h"
#include "engine/deployments.h"
#include "engine/operations/page.h"
#include "engine/releases.h"
#include "engine/turn.h"
#include "store/ops/releases.h"

/* The last two parameters of both operations. */
#define FILTER_PARAMS                                                                                        \
    {"kind", PARAM_CHOICE, "Only changes to definitions of this kind.", .choices = definition_kinds}, {      \
        "name", PARAM_NAME, "Only changes to definitions of this name."                                      \
    }

static const struct param_spec list_params[] = {PAGE_PARAMS, FILTER_PARAMS};

/* Leaves the object open. */
static void emit_release(const struct release_row *row, struct buffer *out) {
    emit_object(out, NULL);
    emit_integer(out, "release", row->number);
    emit_time(out, "at", row->at_ms);
    emit_text(out, "by", row->actor);
    emit_text_if_set(out, "reason", row->reason);
    emit_integer_if_set(out, "restores", row->restores);
}

/* Those of a release of format 1 are worked out. */
static json_t *changes_of(struct turn *turn, const struct release_row *row) {
    if (row->changes)
        return value_try_parse(turn->arena, row->changes, strlen(row->changes));
    struct buffer list = {.arena = turn->arena};
    struct catalogue *before = release_get(turn, row->number - 1);
    struct changes changes = changes_between(turn, before, release_get(turn, row->number));
    changes_emit(turn, &changes, false, &list, NULL);
    return value_try_parse(turn->arena, buffer_text(&list), list.length);
}

static bool is_wanted(const struct call *call, const char *kind, const char *name) {
    const char *wanted_kind = call_text(call, call->operation->params.count - 2),
               *wanted_name = call_text(call, call->operation->params.count - 1);
    return call_reaches(call, text_equal(kind, definition_kind_name(DEFINITION_FLOW)) ? name : NULL) &&
           (!wanted_kind || text_equal(wanted_kind, kind)) && (!wanted_name || text_equal(wanted_name, name));
}

/* False if the page is full. A release without a wanted change is left out. */
static bool add_release(struct turn *turn, struct page *page, const struct release_row *row) {
    json_t *all = changes_of(turn, row), *wanted = value_new_list(turn->arena), *change;
    size_t i;
    json_array_foreach(all, i, change) {
        if (is_wanted(page->call, value_text_or_empty(change, "kind"), value_text_or_empty(change, "name")))
            value_append(wanted, change);
    }
    if (json_array_size(wanted) > 0) {
        if (!page_has_room(page))
            return false;
        emit_release(row, page->out);
        emit_value(page->out, "changes", wanted);
        emit_object_end(page->out);
    }
    page->cursor[0] = row->number;
    return true;
}

static void list_releases(struct turn *turn, struct call *call) {
    struct page *page = page_begin(turn, call, 1);
    if (!page)
        return;
    for (bool goes_on = true; goes_on;) {
        struct page_bounds bounds = page_bounds(page);
        const struct list_releases_op *op = TURN_QUERY(turn, list_releases, .page = bounds);
        for (size_t i = 0; i < op->releases.count && goes_on; i++)
            goes_on = add_release(turn, page, &op->releases.items[i]);
        goes_on &= (int64_t)op->releases.count == bounds.limit;
    }
    page_end(page);
}

const struct operation list_releases_operation = {"Lists the releases: who has deployed what, and when.",
                                                  ACCESS_READ, list_releases, PARAM_LIST_OF(list_params),
                                                  LIMITS_CHECKED};

enum { RELEASE, SINCE };

static const struct param_spec params[] = {
    [RELEASE] = {"release", PARAM_COUNT, "Its number.", .is_required = true},
    [SINCE] = {"since", PARAM_COUNT, "Compare it with this release, in place of the one before it."},
    FILTER_PARAMS};

static void get_release(struct turn *turn, struct call *call) {
    int64_t number = call_integer(call, RELEASE), since = call_integer(call, SINCE);
    struct catalogue *after = release_find(turn, call, number),
                     *before = after ? release_find(turn, call, since ? since : number - 1) : NULL;
    if (!before)
        return;
    struct changes all = changes_between(turn, before, after), reached = {before, after, all.items};
    for (size_t i = 0; i < all.count; i++)
        if (is_wanted(call, definition_kind_name(all.items[i].kind), all.items[i].name))
            reached.items[reached.count++] = all.items[i];
    if (reached.count == 0 && call_is_limited(call)) {
        call_refuse(call, 403, "this changes none of the flows to which the token is limited");
        return;
    }
    const struct list_releases_op *op =
        TURN_QUERY(turn, list_releases, .page = {.after = number - 1, .limit = 1});
    if (op->releases.count == 0)
        escape(ERROR_DAMAGED, "the store is damaged: release %lld is missing", (long long)number);
    struct buffer *out = call_reply(call, 200);
    emit_release(op->releases.items, out);
    changes_emit(turn, &reached, true, out, "changes");
    emit_object_end(out);
}

const struct operation get_release_operation = {
    "Gives a release, with a diff of each definition that it changes.", ACCESS_READ, get_release,
    PARAM_LIST_OF(params), LIMITS_CHECKED};
