#include "world.h"

#include "base/timestamp.h"
#include "core/history.h"
#include "language/language.h"

#include <stdlib.h>

#define NOTE(w, ...) value_append((w)->requests, value_from_text(scratch, arena_format(scratch, __VA_ARGS__)))

size_t count_present(const struct map *map) {
    size_t count = 0;
    for (size_t i = 0; i < map->count; i++)
        count += map->entries[i].value != NULL;
    return count;
}

static int by_number(const void *a, const void *b) {
    int64_t first = ((const struct part *)a)->number, second = ((const struct part *)b)->number;
    return (first > second) - (first < second);
}

static struct part_list load_parts(void *owner, int64_t run, int64_t first, int64_t last, int64_t limit) {
    struct test_world *w = owner;
    struct part_list found = {0};
    assert_int_equal(run, w->facts.number);
    for (size_t i = 0; i < w->parts.count; i++) {
        const struct map_entry *part = &w->parts.entries[i];
        if (part->value && part->number >= first && part->number <= last)
            *ARENA_PUSH(scratch, found.items, found.count) = (struct part){part->number, part->value};
    }
    if (found.count > 1)
        qsort(found.items, found.count, sizeof *found.items, by_number);
    found.count = MIN_OF(found.count, (size_t)limit);
    for (size_t i = 0; i < found.count; i++)
        w->moved_bytes += strlen(found.items[i].text);
    return found;
}

static const char *read_setting(void *owner, const char *name) {
    (void)name;
    return ((struct test_world *)owner)->setting;
}

static void free_arena(void *arena) {
    arena_free(arena);
}

struct diagnostics world_validate(struct catalogue *catalogue, const char *xml) {
    struct diagnostics found = {.arena = scratch};
    catalogue_init(catalogue, &built_in_language);
    arena_defer(scratch, free_arena, &catalogue->arena);
    catalogue_add_document(catalogue, NULL, xml, strlen(xml), &found);
    catalogue_validate(catalogue, &found);
    return found;
}

struct test_world *world_new(const char *xml, int64_t slice_steps) {
    struct test_world *w = ARENA_NEW(scratch, struct test_world);
    w->world = (struct world){.arena = scratch,
                              .now_ms = START_MS,
                              .load_parts = load_parts,
                              .setting = read_setting,
                              .owner = w,
                              .checks_trees = true};
    w->slice_steps = slice_steps;
    w->facts = (struct run_facts){.number = 7, .id = "r", .flow = "f"};
    w->locks.arena = w->parts.arena = w->timers.arena = w->waits.arena = w->askers.arena = scratch;
    w->history = value_new_list(scratch);
    w->requests = value_new_list(scratch);
    struct diagnostics found = world_validate(&w->catalogue, xml);
    for (size_t i = 0; i < found.count; i++)
        if (found.items[i].is_error)
            fail_msg("%s\n%s", xml, found.items[i].message);
    return w;
}

bool world_start(struct test_world *w, json_t *input, struct error *error) {
    w->run = run_start(&w->world, &w->catalogue, w->facts, (struct beginning){w->facts.flow, input}, error);
    return w->run;
}

struct run *world_run(struct test_world *w) {
    if (!w->run)
        w->run = run_load(&w->world, &w->catalogue, w->facts, w->state);
    return w->run;
}

static json_t *next_signal(struct test_world *w, const char *payload) {
    json_t *reply = value_new_object(scratch);
    value_put(reply, "signal", value_from_integer(scratch, ++w->signal_count));
    value_put(reply, "payload", value_from_text(scratch, payload));
    return reply;
}

static json_t *open_wait(struct test_world *w, struct request *request) {
    static const char *const look_backs[] = {"", " since the run began", " since ever"};
    const struct signal_wait *wait = &request->wait;
    const char *payload = w->stored_signal;
    NOTE(w, "%s %s%s%s%s", wait->consumes ? "await" : "observe", wait->name, *wait->key ? "/" : "", wait->key,
         look_backs[wait->look_back]);
    if (payload && wait->look_back != LOOK_BACK_NONE) {
        w->stored_signal = NULL;
        return next_signal(w, payload);
    }
    map_put_number(&w->waits, request->from.activation, request);
    return NULL;
}

static json_t *close_wait(struct test_world *w, const struct request *request) {
    bool was_open = map_get_number(&w->waits, request->from.activation);
    map_put_number(&w->waits, request->from.activation, NULL);
    NOTE(w, "%s %s", request->kind == REQUEST_EXPIRE_WAIT ? "expire" : "drop", request->task);
    return parsed_json(was_open ? "{\"expired\":true}" : "{}");
}

static void add_history(struct test_world *w, const struct request *request) {
    json_t *entries = history_decode(scratch, request->rows.text);
    assert_in_range(json_array_size(entries), 1, HISTORY_CHUNK_MAX_ENTRIES);
    assert_int_equal(request->rows.last - request->rows.first + 1, json_array_size(entries));
    json_array_extend(w->history, entries);
}

static void begin_effect(struct test_world *w, struct request *request) {
    const json_t *order = request->effect.order, *data = json_object_get(order, "data"),
                 *variables = json_object_get(order, "vars");
    const char *handler = value_text_at(order, "handler");
    NOTE(w, "%s %s%s%s%s%s", handler ? handler : request->effect.kind, request->task, data ? " with " : "",
         data ? written_json(data) : "", json_object_size(variables) ? " sees " : "",
         json_object_size(variables) ? written_json(variables) : "");
    map_put_number(&w->askers, request->from.activation, request);
}

static void answer_lock(struct test_world *w, struct request *request, bool is_held) {
    json_t *reply = parsed_json(is_held ? "{\"held\":true}" : "{\"held\":false}");
    value_put_integer(reply, "ticket", request->lock.ticket);
    if (is_held) {
        struct request *granted = ARENA_NEW(scratch, struct request); /* copies of a world share the other */
        *granted = *request;
        granted->lock.limit = 0;
        map_put_number(&w->locks, request->from.activation, granted);
    }
    world_deliver(w, (struct command){COMMAND_REPLY, request->from, request->task, w->world.now_ms, reply});
}

bool world_grant(struct test_world *w) {
    for (size_t i = 0; i < w->locks.count; i++) {
        struct request *request = w->locks.entries[i].value;
        if (request && request->lock.limit > 0) {
            answer_lock(w, request, true);
            return true;
        }
    }
    return false;
}

static json_t *withdraw_work(struct test_world *w, const struct request *request) {
    if (w->is_work_taken)
        return parsed_json("{\"withdrawn\":false}");
    map_put_number(&w->askers, request->from.activation, NULL);
    return parsed_json("{\"withdrawn\":true}");
}

/* Returns the answer. */
static json_t *carry_out(struct test_world *w, struct request *request) {
    switch (request->kind) {
    case REQUEST_PUT_PART:
        w->moved_bytes += strlen(request->rows.text);
        map_put_number(&w->parts, request->rows.first, arena_text(scratch, request->rows.text));
        break;
    case REQUEST_DROP_PARTS:
        for (size_t i = 0; i < w->parts.count; i++)
            if (w->parts.entries[i].number >= request->rows.first &&
                w->parts.entries[i].number <= request->rows.last)
                w->parts.entries[i].value = NULL;
        break;
    case REQUEST_PUT_TIMER:
    case REQUEST_DROP_TIMER:
        map_put_number(&w->timers, request->from.activation,
                       request->kind == REQUEST_PUT_TIMER ? request : NULL);
        break;
    case REQUEST_ADD_HISTORY:
        add_history(w, request);
        break;
    case REQUEST_TRIM_HISTORY:
        assert_int_equal(request->rows.first, 101);
        w->trimmed_through = request->rows.last;
        break;
    case REQUEST_FIRE_SIGNAL:
        NOTE(w, "%s %s/%s %s for %llds", request->signal.is_broadcast ? "broadcast" : "fire",
             request->signal.name, request->signal.key, request->signal.payload,
             (long long)(request->signal.ttl_ms / SECOND_MS));
        break;
    case REQUEST_OPEN_WAIT:
        return open_wait(w, request);
    case REQUEST_EXPIRE_WAIT:
    case REQUEST_DROP_WAIT:
        return close_wait(w, request);
    case REQUEST_NOTE_SIGNAL:
    case REQUEST_RETURN_SIGNAL:
        NOTE(w, "%s signal %lld", request->kind == REQUEST_NOTE_SIGNAL ? "note" : "return",
             (long long)request->receipt.signal);
        break;
    case REQUEST_DROP_RECEIPTS:
        NOTE(w, "drop receipts");
        break;
    case REQUEST_SUSPEND_WAITS:
    case REQUEST_RESUME_WAITS:
        if (count_present(&w->waits) > 0)
            NOTE(w, "%s waits", request->kind == REQUEST_SUSPEND_WAITS ? "suspend" : "resume");
        break;
    case REQUEST_EFFECT:
        begin_effect(w, request);
        break;
    case REQUEST_OFFER_WORK:
        NOTE(w, "offer %s", request->task);
        map_put_number(&w->askers, request->from.activation, request);
        break;
    case REQUEST_WITHDRAW_WORK:
        return withdraw_work(w, request);
    case REQUEST_TAKE_LOCK:
        NOTE(w, "lock %s", request->lock.key);
        assert_null(map_get_number(&w->locks, request->from.activation));
        map_put_number(&w->locks, request->from.activation, request);
        answer_lock(w, request, !w->are_locks_taken);
        break;
    case REQUEST_RELEASE_LOCK:
        if (map_get_number(&w->locks, request->from.activation))
            NOTE(w, "unlock %s", request->task);
        map_put_number(&w->locks, request->from.activation, NULL);
        break;
    case REQUEST_ASK_APPROVERS:
        NOTE(w, "ask %s", written_json(request->approval.approvers));
        map_put_number(&w->askers, request->from.activation, request);
        break;
    case REQUEST_REMIND_APPROVERS:
        NOTE(w, "remind %s", request->task);
        break;
    case REQUEST_DROP_EFFECT:
    case REQUEST_DROP_WORK:
    case REQUEST_SETTLE_APPROVALS:
    case REQUEST_CANCEL_APPROVALS:
        NOTE(w, "%s %s", request->kind == REQUEST_SETTLE_APPROVALS ? "settle" : "withdraw",
             request->task ? request->task : "the script");
        map_put_number(&w->askers, request->from.activation, NULL);
        break;
    case REQUEST_START_RUN:
        NOTE(w, "start %s", request->start.flow);
        map_put_number(&w->askers, request->from.activation, request);
        return parsed_json("{\"run\":\"child\",\"number\":8}");
    case REQUEST_CANCEL_RUN:
    case REQUEST_RETRY_RUN:
        NOTE(w, "%s the child", request->kind == REQUEST_CANCEL_RUN ? "cancel" : "retry");
        map_put_number(&w->askers, request->from.activation, request);
        break;
    case REQUEST_MOVE_DEADLINE:
        break;
    default:
        NOTE(w, "request %d", request->kind);
    }
    return NULL;
}

static void serve(struct test_world *w) {
    for (struct request *first; (first = run_take_requests(w->run));) {
        for (struct request *request = first; request; request = request->next) {
            json_t *answer = carry_out(w, request);
            if (request->wants_answer)
                run_answer(w->run, answer);
        }
    }
}

static void save(struct test_world *w) {
    serve(w);
    w->facts = *run_facts(w->run);
    w->state = run_save(w->run);
    serve(w);
    w->run = NULL;
}

void world_deliver(struct test_world *w, struct command command) {
    w->last_command = command;
    run_deliver(world_run(w), command);
}

bool world_fire_timer(struct test_world *w, int64_t until_ms) {
    const struct request *first = NULL;
    for (size_t i = 0; i < w->timers.count; i++) {
        const struct request *each = w->timers.entries[i].value;
        if (each && each->timer.due_ms <= until_ms && (!first || each->timer.due_ms < first->timer.due_ms))
            first = each;
    }
    if (!first)
        return false;
    map_put_number(&w->timers, first->from.activation, NULL);
    w->world.now_ms = MAX_OF(w->world.now_ms, first->timer.due_ms);
    world_deliver(w, (struct command){COMMAND_TIMER, first->from, first->task, first->timer.due_ms});
    return true;
}

bool world_signal(struct test_world *w, const char *task, const char *payload) {
    for (size_t i = 0; i < w->waits.count; i++) {
        const struct request *wait = w->waits.entries[i].value;
        if (!wait || !text_equal(wait->task, task))
            continue;
        json_t *reply = next_signal(w, payload);
        w->waits.entries[i].value = NULL;
        world_deliver(w, (struct command){COMMAND_REPLY, wait->from, task, w->world.now_ms, reply,
                                          wait->wait.consumes ? w->signal_count : 0});
        return true;
    }
    return false;
}

bool world_reply(struct test_world *w, const char *task, json_t *reply) {
    for (size_t i = 0; i < w->askers.count; i++) {
        const struct request *asker = w->askers.entries[i].value;
        if (!asker || !text_equal(asker->task, task))
            continue;
        if (asker->kind != REQUEST_ASK_APPROVERS)
            w->askers.entries[i].value = NULL;
        world_deliver(w, (struct command){COMMAND_REPLY, asker->from, task, w->world.now_ms, reply});
        return true;
    }
    return false;
}

bool world_slice(struct test_world *w) {
    struct budget budget = {w->slice_steps, INT64_MAX};
    if (map_get_number(&w->timers, 0)) {
        map_put_number(&w->timers, 0, NULL);
        run_deliver(world_run(w), (struct command){COMMAND_TIMER});
    }
    do {
        run_work(world_run(w), &budget);
        serve(w);
    } while (budget.steps > 0 && run_has_work(w->run));
    save(w);
    return map_get_number(&w->timers, 0);
}

/* Saving first has even the command or the cancel that begins the work go through the store. */
void world_settle(struct test_world *w) {
    if (w->run && w->slice_steps == 1)
        save(w);
    while (world_slice(w))
        continue;
}
