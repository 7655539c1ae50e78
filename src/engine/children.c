#include "engine/children.h"

#include "engine/batch.h"
#include "engine/files.h"
#include "engine/ids.h"
#include "engine/live.h"
#include "engine/locks.h"
#include "engine/marks.h"
#include "engine/queues.h"
#include "engine/releases.h"
#include "engine/requests.h"
#include "engine/turn.h"
#include "store/ops/owned.h"

struct cancelled_children {
    struct live **items;
    size_t count;
};

static json_t *error_reply(struct turn *turn, const char *message, const char *code, bool can_retry) {
    json_t *reply = value_new_object(turn->arena);
    value_put_text(reply, "error", message);
    value_put_text(reply, "code", code);
    value_put(reply, "can_retry", json_boolean(can_retry));
    return reply;
}

void child_start(struct turn *turn, struct live *live, const struct request *request) {
    struct error error;
    struct live *child =
        live_start(turn, release_get(turn, live->row.release), NULL,
                   (struct beginning){request->start.flow, request->start.input, request->start.depth,
                                      .chain = request->start.chain, .trace = run_trace(live->run)},
                   &error);
    if (!child) {
        live_answer(turn, live,
                    error_reply(turn, arena_format(turn->arena, "input: %s", error.message),
                                error.kind == ERROR_LIMIT ? "limit" : "bad_value", false));
        return;
    }
    files_pass(turn, request->start.input, (struct giver){.holder.run = live->number},
               (struct holder){child->number});
    child->row.parent = live->number;
    child->row.parent_label = live->row.label;
    if (request->start.is_child) {
        child->row.part = request->from.part;
        child->row.activation = request->from.activation;
    }
    json_t *reply = value_new_object(turn->arena);
    value_put_text(reply, "run", id_text(turn, child->number, NULL));
    value_put_integer(reply, "number", child->number);
    live_answer(turn, live, reply);
}

bool run_cancel_damaged(struct turn *turn, struct live *live) {
    struct run_row *row = &live->row;
    if (!row->damage || run_status_is_final((enum run_status)row->status))
        return false;
    row->status = RUN_CANCELLED;
    row->ended_ms = turn->now_ms;
    live->is_changed = true;
    TURN_QUEUE(turn, mark_damaged, .number = live->number, .damage = row->damage, .status = row->status,
               .has_ended = true, .ended_ms = row->ended_ms);
    queue_drop_all_work(turn, live->number);
    TURN_QUEUE(turn, strip_run, .run = live->number);
    marks_note_damage(turn, live);
    locks_release_all(turn, live);
    return true;
}

void live_cancel(struct turn *turn, struct live *live, const char *by) {
    if (run_cancel_damaged(turn, live) || !live_run(turn, live))
        return;
    run_set_actor(live->run, by);
    live->is_changed |= run_cancel(live->run, &(struct error){0});
    run_set_actor(live->run, NULL);
}

void visit_to_cancel(struct turn *turn, struct live *live, void *context) {
    (void)context;
    live_cancel(turn, live, NULL);
}

static void on_parent_cancelled(struct turn *turn, struct live *child, void *parent) {
    live_cancel(turn, child, run_cancelled_by(((struct live *)parent)->run));
}

void child_cancel(struct turn *turn, struct live *live, const struct request *request) {
    live_visit(turn, request->other_run, on_parent_cancelled, live);
}

static void on_retry(struct turn *turn, struct live *child, void *task) {
    struct error error;
    if (live_run(turn, child))
        child->is_changed |= run_retry(child->run, &error);
    else
        reply_to(turn, task,
                 error_reply(turn, "the child run is damaged or gone; another retry starts a new one", NULL,
                             false));
}

void child_retry(struct turn *turn, struct live *live, const struct request *request) {
    struct task_address *task = ARENA_NEW(turn->arena, struct task_address);
    *task = request_asker(live, request);
    live_visit(turn, request->other_run, on_retry, task);
}

static void on_child_retried(struct turn *turn, struct live *parent, void *context) {
    const struct live *child = context;
    if (live_run(turn, parent))
        parent->is_changed |=
            run_revive(parent->run, (struct address){child->row.part, child->row.activation});
}

static const char *name_of(struct turn *turn, const struct live *child) {
    return arena_format(turn->arena, "the child run %s of %s", id_text(turn, child->number, NULL),
                        child->row.flow);
}

static json_t *failure_reply(struct turn *turn, struct live *child) {
    const char *failure = live_run(turn, child) ? run_failure(child->run) : child->row.damage;
    return error_reply(
        turn, arena_format(turn->arena, "%s failed: %s", name_of(turn, child), failure ? failure : ""),
        child->run ? run_failure_code(child->run) : NULL, !child->row.damage);
}

/* If it has ended meanwhile, that is the next news in its parent's queue. */
static void on_checked(struct turn *turn, struct live *child, void *parent) {
    json_t *reply = live_status(child) == RUN_FAILED ? failure_reply(turn, child) : NULL;
    if (reply)
        value_put(reply, "is_checked", json_true());
    live_answer(turn, parent, reply);
}

void child_check(struct turn *turn, struct live *live, const struct request *request) {
    if (request->other_run != live->number)
        live_visit(turn, request->other_run, on_checked, live);
    else
        escape(ERROR_DAMAGED, "the stored run is damaged: it is its own child");
}

static struct task_address caller_of(const struct live *child) {
    const struct run_row *row = &child->row;
    return (struct task_address){.run = row->parent, .part = row->part, .activation = row->activation};
}

void child_tell_caller(struct turn *turn, struct live *live, const struct request *request) {
    struct task_address task = caller_of(live);
    if (task.activation)
        reply_to(turn, &task, request->news);
}

bool children_settle(struct turn *turn) {
    const struct cancelled_children *cancelled = turn->children;
    turn->children = NULL;
    for (size_t i = 0; cancelled && i < cancelled->count; i++) {
        struct task_address task = caller_of(cancelled->items[i]);
        const char *message =
            arena_format(turn->arena, "%s was cancelled", name_of(turn, cancelled->items[i]));
        reply_to(turn, &task, error_reply(turn, message, "cancelled", false));
    }
    return cancelled;
}

void child_report(struct turn *turn, struct live *live, enum run_status before) {
    const struct run_row *row = &live->row;
    enum run_status status = live_status(live);
    if (!row->activation)
        return;
    struct task_address task = caller_of(live);
    if (status == RUN_COMPLETED) {
        json_t *reply = value_new_object(turn->arena);
        value_put(reply, "output", run_variables(live->run));
        files_pass(turn, reply, (struct giver){.holder.run = live->number}, (struct holder){row->parent});
        reply_to(turn, &task, reply);
    } else if (status == RUN_FAILED) {
        reply_to(turn, &task, failure_reply(turn, live));
    } else if (status == RUN_CANCELLED) {
        struct cancelled_children *cancelled = TURN_ROOM(turn, children, 0);
        *ARENA_PUSH(turn->arena, cancelled->items, cancelled->count) = live;
    } else if (before == RUN_FAILED) {
        live_visit(turn, row->parent, on_child_retried, live);
    }
}
