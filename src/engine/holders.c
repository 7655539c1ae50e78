/* A key is *stuck* if each of its holders has, inside the scope that holds it, a wait for a key that is
 * stuck, be that in its own run or in a child. Going by scopes and not by runs keeps passes that merely take
 * turns from looking like a deadlock. */
#include "engine/holders.h"

#include "base/emit.h"
#include "base/text.h"
#include "engine/batch.h"
#include "engine/blame.h"
#include "engine/callers.h"
#include "engine/ids.h"
#include "engine/live.h"
#include "engine/portions.h"
#include "engine/turn.h"
#include "store/ops/locks.h"

/* The search gives up, and reports no deadlock, once it has looked into that many scopes and children, or its
 * turn is heavy. */
enum { HOLDERS_SHOWN_MAX = 10, LOOKS_MAX = 200, TASKS_PER_LOOK = 100 };

#define HIDDEN "[hidden]"

struct holders {
    struct turn *turn;
    const struct call *call;
    struct map runs;  /* by number, as `struct live` */
    struct map found; /* by key: the members that its waiters get */
    int look_count;
    json_t *path;     /* the ids of the runs that the search has come through */
    struct map trail; /* the keys that it has come through: the length of `path` there */
    json_t *cycle;
};

/* It stays out of the turn, which would only load it a round later. */
static struct live *run_of(struct holders *h, int64_t number) {
    struct live *live = map_get_number(&h->runs, number);
    if (!live) {
        const struct run_row *row = TURN_QUERY(h->turn, get_run, .number = number)->run;
        live = ARENA_NEW(h->turn->arena, struct live);
        *live = (struct live){number, row ? *row : (struct run_row){0}, .is_loaded = true};
        map_put_number(&h->runs, number, live);
    }
    return live;
}

static bool may_name(struct holders *h, int64_t run) {
    return !call_is_limited(h->call) || call_reaches(h->call, run_of(h, run)->row.flow);
}

/* NULL unless it could go on. */
static struct live *moving_run(struct holders *h, int64_t number) {
    struct live *live = run_of(h, number);
    bool can_move = live->row.status == RUN_RUNNING || live->row.status == RUN_WAITING;
    return can_move && !blame_find(h->turn, number) && live_run(h->turn, live) ? live : NULL;
}

static bool is_stuck(struct holders *h, const json_t *task);

/* Inside that scope, or without an activation anywhere in the run. */
static bool has_stuck_task(struct holders *h, struct task_address scope, const char *key) {
    struct arena *arena = h->turn->arena;
    struct live *live =
        ++h->look_count <= LOOKS_MAX && !turn_is_heavy(h->turn) ? moving_run(h, scope.run) : NULL;
    if (!live)
        return false;
    struct buffer text = {.arena = arena};
    emit_list(&text, NULL);
    run_emit_tasks_in(live->run, (struct address){scope.part, scope.activation}, TASKS_PER_LOOK, &text);
    emit_list_end(&text);
    json_t *tasks = allocated(value_try_parse(arena, text.data, text.length)), *task;
    bool has_one = false;
    size_t i;
    value_append(h->path, value_from_text(arena, may_name(h, live->number)
                                                     ? id_text(h->turn, live->number, live->row.label)
                                                     : HIDDEN));
    json_array_foreach(tasks, i, task) {
        /* A holder is listed as waiting until it has heard of its grant. */
        bool is_itself = key && text_equal(value_text_or_empty(task, "lock"), key) &&
                         text_equal(value_text_or_empty(task, "task"), scope.task);
        has_one = has_one || (!is_itself && is_stuck(h, task));
    }
    json_array_remove(h->path, json_array_size(h->path) - 1);
    return has_one;
}

static void note_cycle(struct holders *h, size_t first) {
    struct map seen = {.arena = h->turn->arena};
    h->cycle = value_new_list(h->turn->arena);
    for (size_t i = first; i < json_array_size(h->path); i++) {
        json_t *id = json_array_get(h->path, i);
        if (!map_get(&seen, json_string_value(id)))
            value_append(h->cycle, id);
        map_put(&seen, json_string_value(id), id);
    }
}

static bool is_key_stuck(struct holders *h, const char *key) {
    size_t *length = map_get(&h->trail, key);
    if (length) {
        note_cycle(h, *length);
        return true;
    }
    if (h->look_count >= LOOKS_MAX)
        return false;
    const struct list_lock_users_op *op =
        TURN_QUERY(h->turn, list_lock_users, .key = key, .is_held = true, .limit = LOOKS_MAX + 1);
    size_t here = json_array_size(h->path), count = 0;
    map_put(&h->trail, key, &here);
    while (count < op->users.count && has_stuck_task(h, op->users.items[count].address, key))
        count++;
    map_put(&h->trail, key, NULL);
    return count > 0 && count == op->users.count;
}

static bool is_stuck(struct holders *h, const json_t *task) {
    const char *key = value_text_at(task, "lock"), *child = value_text_at(task, "child");
    if (value_flag_at(task, "watches"))
        return false;
    if (key)
        return is_key_stuck(h, key);
    return child && has_stuck_task(h, (struct task_address){id_number(h->turn->engine, child)}, NULL);
}

static void find_deadlock(struct holders *h, const json_t *task, json_t *members) {
    int64_t explained = h->turn->current_run;
    if (is_stuck(h, task))
        value_put(members, "deadlock", h->cycle);
    h->turn->current_run = explained;
}

static json_t *find_holders(struct holders *h, const char *key) {
    struct turn *turn = h->turn;
    const struct list_lock_users_op *op =
        TURN_QUERY(turn, list_lock_users, .key = key, .is_held = true, .limit = HOLDERS_SHOWN_MAX);
    json_t *members = value_new_object(turn->arena), *list = value_new_list(turn->arena);
    for (size_t i = 0; i < op->users.count; i++) {
        const struct lock_user *user = &op->users.items[i];
        if (!may_name(h, user->address.run))
            continue;
        json_t *holder = value_new_object(turn->arena);
        value_put_text(holder, "run", id_text(turn, user->address.run, user->run_label));
        value_put_text(holder, "task", user->address.task);
        value_put_text(holder, "status", run_status_name((enum run_status)user->run_status));
        value_append(list, holder);
    }
    value_put(members, "holders", list);
    value_put_integer(members, "holder_count", TURN_QUERY(turn, count_lock_holders, .key = key)->count);
    return members;
}

void holders_describe(struct holders *h, json_t *task) {
    const char *key = value_text_at(task, "lock"), *name;
    json_t *members = key ? map_get(&h->found, key) : NULL, *value;
    if (!key) {
        find_deadlock(h, task, task);
        return;
    }
    if (!members) {
        map_put(&h->found, key, members = find_holders(h, key));
        find_deadlock(h, task, members);
    }
    json_object_foreach(members, name, value)
        value_put(task, name, value);
}

/* The scopes of a run that have one id and one key: those that are shown as waiting, and their rows. */
struct kin {
    const char *key;
    json_t **tasks;
    int64_t *numbers, last_number;
    size_t task_count, number_count;
};

static struct kin *kin_of(struct map *all, const char *task, const char *key) {
    const char *name = arena_format(all->arena, "%s\n%s", task, key);
    if (!map_get(all, name))
        map_put(all, name, ARENA_NEW(all->arena, struct kin));
    struct kin *kin = map_get(all, name);
    kin->key = key;
    return kin;
}

/* Both are in the order of passes. Tasks that are left over are the first, which have been granted the lock.
 */
static void give_places(struct turn *turn, const struct kin *kin) {
    const struct list_lock_line_op *line =
        TURN_QUERY(turn, list_lock_line, .key = kin->key, .last = kin->last_number);
    struct map places = {.arena = turn->arena};
    for (size_t i = 0; i < line->places.count; i++)
        map_put_number(&places, line->places.items[i].number, &line->places.items[i]);
    size_t count = MIN_OF(kin->task_count, kin->number_count);
    for (size_t i = 0; i < count; i++) {
        const struct numbered *place = map_get_number(&places, kin->numbers[i]);
        if (place)
            value_put_integer(kin->tasks[kin->task_count - count + i], "place",
                              place - line->places.items + 1);
    }
}

static void find_places(struct turn *turn, int64_t run, json_t *tasks) {
    struct map all = {.arena = turn->arena};
    json_t *task;
    size_t i;
    json_array_foreach(tasks, i, task) {
        if (!value_text_at(task, "lock"))
            continue;
        struct kin *kin = kin_of(&all, value_text_or_empty(task, "task"), value_text_at(task, "lock"));
        *ARENA_PUSH(turn->arena, kin->tasks, kin->task_count) = task;
        value_put(task, "place", json_null());
    }
    const struct list_run_locks_op *op = all.count > 0 ? TURN_QUERY(turn, list_run_locks, .run = run) : NULL;
    for (i = 0; op && i < op->locks.count; i++) {
        const struct run_lock *row = &op->locks.items[i];
        struct kin *kin = kin_of(&all, row->task, row->key);
        if (!row->is_held && kin->number_count < kin->task_count) {
            *ARENA_PUSH(turn->arena, kin->numbers, kin->number_count) = row->number;
            kin->last_number = MAX_OF(kin->last_number, row->number);
        }
    }
    for (i = 0; i < all.count; i++)
        if (((const struct kin *)all.entries[i].value)->number_count > 0)
            give_places(turn, all.entries[i].value);
}

struct holders *holders_begin(struct turn *turn, const struct call *call, int64_t run, json_t *tasks) {
    struct holders *h = ARENA_NEW(turn->arena, struct holders);
    *h = (struct holders){turn,
                          call,
                          .runs.arena = turn->arena,
                          .found.arena = turn->arena,
                          .path = value_new_list(turn->arena),
                          .trail.arena = turn->arena};
    find_places(turn, run, tasks);
    return h;
}
