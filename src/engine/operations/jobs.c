#include "engine/operations.h"

#include "base/emit.h"
#include "engine/batch.h"
#include "engine/callers.h"
#include "engine/ids.h"
#include "engine/operations/page.h"
#include "store/ops/timers.h"

enum { RUN = PAGE_PARAM_COUNT };

static const struct param_spec params[] = {
    PAGE_PARAMS, [RUN] = {"run", PARAM_NAME, "Only the jobs of this run."}};

static void emit_jobs(struct turn *turn, struct page *page, int64_t run) {
    const struct list_jobs_op *op =
        TURN_QUERY(turn, list_jobs, .run = run, .after_due_ms = page->cursor[0], .after_run = page->cursor[1],
                   .after_activation = page->cursor[2], .is_descending = page->is_descending,
                   .limit = page->limit + 1, .flows = call_flows(turn, page->call));
    for (size_t i = 0; i < op->jobs.count && page_has_room(page); i++) {
        const struct job_row *job = &op->jobs.items[i];
        emit_object(page->out, NULL);
        emit_text(page->out, "run", id_text(turn, job->run, job->run_label));
        emit_text(page->out, "flow", job->flow);
        emit_text(page->out, "task", job->task);
        emit_time(page->out, "due", job->due_ms);
        emit_object_end(page->out);
        page->cursor[0] = job->due_ms;
        page->cursor[1] = job->run;
        page->cursor[2] = job->activation;
    }
}

static void list(struct turn *turn, struct call *call) {
    const char *id = call_text(call, RUN);
    struct page *page = page_begin(turn, call, 3);
    if (!page)
        return;
    int64_t run = id ? id_find_run(turn, id) : 0;
    if (run || !id)
        emit_jobs(turn, page, run);
    page_end(page);
}

const struct operation list_jobs_operation = {"Lists the job queue, the entry that is due first at the top.",
                                              ACCESS_READ, list, PARAM_LIST_OF(params),
                                              .limits = LIMITS_CHECKED};
