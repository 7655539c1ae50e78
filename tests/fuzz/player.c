#include "player.h"

#include "fuzz.h"
#include "values.h"

#include "base/emit.h"
#include "core/step.h"
#include "steps/registry.h"

#include <stdlib.h>

enum { TASKS_SEEN_MAX = 50, STEPS_MAX = 250, TICKETS_MAX = 3 };

/* Each type of task finds in these what it looks for. */
#define GOOD_REPLY                                                                                           \
    "{\"signal\": 1, \"payload\": \"[1]\", \"status\": 200, \"headers\": {}, \"passed\": true,"              \
    " \"body\": \"{\\\"number\\\": 1, \\\"state\\\": \\\"booked\\\", \\\"tracking\\\": 2}\","                \
    " \"output\": {\"packed\": 2}, \"approver\": \"ann\", \"decision\": \"approved\","                       \
    " \"decided_by\": \"ann\", \"changed\": {\"n\": 8}}"
#define WAITING_REPLY                                                                                        \
    "{\"waits\": true, \"timer_ms\": 5000, \"scratchpad\": {}, \"requests\": [{\"kind\": \"register\","      \
    " \"name\": \"e\"}], \"handlers\": {\"onE\": true, \"onTimer\": true, \"onCancel\": true}}"
#define BAD_REPLY "{\"error\": \"no\", \"is_passing\": true, \"can_retry\": true}"

static int by_number(const void *a, const void *b) {
    int64_t first = ((const struct part *)a)->number, second = ((const struct part *)b)->number;
    return (first > second) - (first < second);
}

static struct part_list load_parts(void *owner, int64_t run, int64_t first, int64_t last, int64_t limit) {
    (void)run;
    struct player *player = owner;
    struct part_list found = {0};
    for (size_t i = 0; i < player->parts.count; i++) {
        const struct map_entry *part = &player->parts.entries[i];
        if (part->value && part->number >= first && part->number <= last)
            *ARENA_PUSH(player->world.arena, found.items, found.count) =
                (struct part){part->number, part->value};
    }
    if (found.count > 1)
        qsort(found.items, found.count, sizeof *found.items, by_number);
    found.count = MIN_OF(found.count, (size_t)limit);
    return found;
}

struct player *player_new(struct arena *arena, struct catalogue *catalogue, const char *flow) {
    struct player *player = ARENA_NEW(arena, struct player);
    *player = (struct player){
        .world = {.arena = arena,
                  .now_ms = FUZZ_NOW_MS,
                  .load_parts = load_parts,
                  .setting = sample_setting,
                  .owner = player},
        .catalogue = catalogue,
        .facts = {.number = 1, .id = "r1", .flow = flow, .status = RUN_RUNNING, .ended_ms = TIME_NEVER},
        .parts = {.arena = arena},
        .slice_steps = STEPS_MAX,
        .left = {STEPS_MAX, (int64_t)MIB}};
    return player;
}

bool player_is_spent(const struct player *player) {
    return player->left.steps <= 0 || player->left.bytes <= 0;
}

/* Checks what the store relies on, and returns the answer. */
static const char *carry_out(struct player *player, const struct request *request) {
    struct arena *arena = player->world.arena;
    switch (request->kind) {
    case REQUEST_PUT_PART:
        map_put_number(&player->parts, request->rows.first, arena_text(arena, request->rows.text));
        break;
    case REQUEST_DROP_PARTS:
        for (struct map_entry *part = player->parts.entries;
             part && part < player->parts.entries + player->parts.count; part++)
            if (part->number >= request->rows.first && part->number <= request->rows.last)
                part->value = NULL;
        break;
    case REQUEST_ADD_HISTORY:
        REQUIRE((int64_t)json_array_size(history_decode(arena, request->rows.text)) ==
                request->rows.last - request->rows.first + 1);
        break;
    case REQUEST_PUT_TIMER:
        REQUIRE(request->timer.due_ms == time_clamp(request->timer.due_ms));
        break;
    case REQUEST_OPEN_WAIT:
        REQUIRE(request->wait.name && request->wait.key);
        break;
    case REQUEST_JOIN_THROTTLE:
        REQUIRE(request->throttle.key && request->throttle.limit > 0 && request->throttle.span_ms > 0);
        break;
    case REQUEST_TAKE_LOCK:
    case REQUEST_RELEASE_LOCK:
        REQUIRE(request->lock.key && (request->kind == REQUEST_RELEASE_LOCK || request->lock.limit > 0));
        break;
    case REQUEST_EFFECT:
        json_of(arena, value_to_json(arena, request->effect.order));
        break;
    case REQUEST_EXPIRE_WAIT:
    case REQUEST_EXPIRE_WORK:
        return "{\"expired\": true}";
    case REQUEST_START_RUN:
        return "{\"run\": \"r2\", \"number\": 2}";
    default:
        break;
    }
    return NULL;
}

static void serve(struct player *player, struct run *run) {
    for (struct request *request; (request = run_take_requests(run));) {
        for (; request; request = request->next) {
            const char *answer = carry_out(player, request);
            if (request->wants_answer)
                run_answer(run, answer ? json_of(player->world.arena, answer) : NULL);
        }
    }
}

static struct run *load(struct player *player) {
    player->left.bytes -= (int64_t)strlen(player->state) / 4;
    return run_load(&player->world, player->catalogue, player->facts, player->state);
}

static void save(struct player *player, struct run *run) {
    serve(player, run);
    player->facts = *run_facts(run);
    player->state = run_save(run);
    serve(player, run);
}

static json_t *examples_of(struct arena *arena, const struct flow *flow) {
    json_t *examples = value_new_object(arena), *input;
    size_t i;
    json_array_foreach(flow->inputs, i, input)
        if (json_object_get(input, "example"))
            value_put(examples, value_text_at(input, "name"), json_object_get(input, "example"));
    return examples;
}

bool player_start(struct player *player) {
    struct arena *arena = player->world.arena;
    const struct flow *flow = catalogue_flow(player->catalogue, player->facts.flow);
    struct beginning beginning = {flow->name,
                                  flow->inputs ? examples_of(arena, flow) : sample_variables(arena)};
    struct error error;
    struct run *run = run_start(&player->world, player->catalogue, player->facts, beginning, &error);
    REQUIRE(run || (flow->inputs && error.kind == ERROR_MISSING));
    if (run)
        save(player, run);
    return run != NULL;
}

/* Returns whether there is more to do. */
static bool work(struct player *player, int64_t steps) {
    struct run *run = load(player);
    for (; steps > 0 && run_has_work(run) && !player_is_spent(player); steps--) {
        struct budget budget = {1, player->left.bytes};
        run_work(run, &budget);
        serve(player, run);
        player->left = (struct budget){player->left.steps - 1, budget.bytes};
    }
    save(player, run);
    return run_has_work(run) && !player_is_spent(player);
}

static json_t *view(struct run *run) {
    struct buffer out = {.arena = run->arena};
    int64_t first, end;
    emit_object(&out, NULL);
    emit_text(&out, "status", run_status_name(run_facts(run)->status));
    run_emit_error(run, &out);
    run_emit_variables(run, &out);
    run_emit_executing(run, TASKS_SEEN_MAX, &out);
    emit_list(&out, "commands");
    for (run_queue_bounds(run, &first, &end); first < end; first++)
        run_emit_command(run, first, &out);
    emit_list_end(&out);
    emit_object_end(&out);
    return json_of(run->arena, buffer_text(&out));
}

json_t *player_view(struct player *player) {
    return view(load(player));
}

struct task_list {
    const struct activation **items;
    size_t count;
};

static int by_age(const void *a, const void *b) {
    int64_t first = (*(const struct activation *const *)a)->number,
            second = (*(const struct activation *const *)b)->number;
    return (first > second) - (first < second);
}

/* From a copy of the run, so that the one that moves has only those passes loaded that it asks for. */
static struct task_list executing_steps(struct player *player, const struct step_methods *methods) {
    struct run *run = load(player);
    struct task_list tasks = {0};
    run_emit_executing(run, TASKS_SEEN_MAX, &(struct buffer){run->arena});
    for (size_t i = 0; i < run->activations.count; i++) {
        const struct activation *task = run->activations.entries[i].value;
        if (task && task->methods == methods)
            *ARENA_PUSH(run->arena, tasks.items, tasks.count) = task;
    }
    if (tasks.count > 1)
        qsort(tasks.items, tasks.count, sizeof *tasks.items, by_age);
    return tasks;
}

static void fire_timer(struct player *player, struct run *run) {
    struct task_list tasks = executing_steps(player, &task_methods);
    const struct activation *first = NULL;
    for (size_t i = 0; i < tasks.count; i++)
        if (tasks.items[i]->until_ms < (first ? first->until_ms : TIME_NEVER))
            first = tasks.items[i];
    if (!first)
        return;
    player->world.now_ms = MAX_OF(player->world.now_ms, first->until_ms);
    run_deliver(run,
                (struct command){COMMAND_TIMER, activation_address(first), first->step->id, first->until_ms});
}

static void reply(struct player *player, struct run *run, size_t index, bool is_good) {
    struct task_list all = run->holder ? (struct task_list){0} : executing_steps(player, &task_methods),
                     askers = {0};
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i]->step->type->handlers->on_reply)
            *ARENA_PUSH(run->arena, askers.items, askers.count) = all.items[i];
    const struct activation *task = askers.count > 0 ? askers.items[index % askers.count] : run->holder;
    if (!task)
        return;
    const char *data = !is_good                                    ? BAD_REPLY
                       : task->step->type->source && !task->memory ? WAITING_REPLY
                                                                   : GOOD_REPLY;
    run_deliver(run, (struct command){COMMAND_REPLY, activation_address(task), task->step->id,
                                      player->world.now_ms, json_of(run->arena, data)});
}

/* Only a scope knows its ticket, and it drops a reply with any other. */
static void grant_locks(struct player *player, struct run *run) {
    struct task_list scopes = executing_steps(player, scope_kind.methods);
    for (size_t i = 0; i < scopes.count; i++) {
        const struct activation *scope = scopes.items[i];
        for (int ticket = 1; ticket <= TICKETS_MAX && scope->methods->is_listed(scope); ticket++)
            run_deliver(run,
                        (struct command){
                            COMMAND_REPLY, activation_address(scope), scope->step->id, player->world.now_ms,
                            json_of(run->arena,
                                    arena_format(run->arena, "{\"held\": true, \"ticket\": %d}", ticket))});
    }
}

static void repair(struct player *player, struct run *run, char move) {
    struct task_list tasks = executing_steps(player, &task_methods);
    const struct activation *task = tasks.count > 0 ? tasks.items[tasks.count - 1] : NULL;
    const char *pass = task ? thread_passes(task->thread) : NULL;
    struct whereabouts where = {task ? task->step->id : NULL, pass ? json_of(run->arena, pass) : NULL};
    struct error error;
    if (move == 'k')
        run_skip(run, run_failure(run) ? (struct whereabouts){0} : where, NULL, &error);
    else if (move == 'v')
        run_patch(run, where, json_of(run->arena, "{\"item\": 5, \"big\": null}"), &error);
    else if (task)
        run_jump(
            run,
            (struct whereabouts){task->step->previous ? task->step->previous->id : where.task, where.pass},
            &error);
}

/* What the run's status does not allow is refused, and changes nothing. */
static void steer(struct player *player, struct run *run, char move) {
    struct error error;
    if (move == 't')
        fire_timer(player, run);
    else if (move == 'f' || is_digit(move))
        reply(player, run, move == 'f' ? 0 : (size_t)(move - '0'), move != 'f');
    else if (move == 'w')
        run_wake(run, (struct whereabouts){0}, player->world.now_ms, &error);
    else if (move == 'e')
        run_deliver(run, (struct command){COMMAND_EVENT, .at_ms = player->world.now_ms, .event = "e"});
    else if (move == 'x')
        run_patch(run, (struct whereabouts){0},
                  json_of(run->arena, "{\"b\": false, \"z\": null, \"o\": {\"k\": 1}}"), &error);
    else if (move == 'p')
        run_pause(run, &error);
    else if (move == 'r' && !run_resume(run, &error))
        run_retry(run, &error);
    else if (move == 'c')
        run_cancel(run, &error);
    else if (move == 'F')
        run_force_cancel(run, &error);
    else if (move == 'g')
        grant_locks(player, run);
    else if (move == 'l')
        run_patch(run, (struct whereabouts){0}, json_of(run->arena, "{\"l\": [5, 6, 7]}"), &error);
    else if (move == 'k' || move == 'j' || move == 'v')
        repair(player, run, move);
    else if (move == 'm')
        run_migrate(run, player->catalogue, NULL, false);
}

void player_move(struct player *player, char move) {
    if (run_status_is_final(player->facts.status) || !move || !strchr(".stwfexprcmFgkjvl0123456789", move))
        return;
    if (move == '.') {
        while (work(player, player->slice_steps))
            continue;
    } else if (move == 's') {
        work(player, 1);
    } else {
        struct run *run = load(player);
        steer(player, run, move);
        save(player, run);
    }
}
