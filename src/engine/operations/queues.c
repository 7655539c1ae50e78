#include "engine/operations.h"

#include "base/emit.h"
#include "engine/callers.h"
#include "engine/operations/page.h"
#include "engine/queues.h"

static const struct param_spec params[] = {PAGE_PARAMS};

static void list(struct turn *turn, struct call *call) {
    if (call_is_limited(call)) {
        call_refuse(call, 403, "this concerns all flows, and the token is limited to some");
        return;
    }
    struct page *page = page_begin(turn, call, 1);
    if (!page)
        return;
    struct queue_states queues = queues_read(turn, call);
    for (size_t i; page_next_index(page, queues.count, &i);) {
        struct queue_state *queue = &queues.items[i];
        queue_find_oldest(turn, queue);
        emit_object(page->out, NULL);
        emit_text(page->out, "name", queue->name);
        emit_integer(page->out, "depth", queue->depth);
        emit_time(page->out, "oldest_at", queue->oldest_ms);
        emit_text(page->out, "oldest_run", queue->oldest_run);
        emit_integer(page->out, "leases", queue->lease_count);
        emit_time(page->out, "asked_at", queue->asked_ms);
        emit_object_end(page->out);
    }
    page_end(page);
}

const struct operation list_queues_operation = {
    "Lists the queues that have work, or for which a worker has asked in the last week.", ACCESS_READ, list,
    PARAM_LIST_OF(params), .limits = LIMITS_CHECKED};
