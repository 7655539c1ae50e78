/* Reads what save.c wrote. Nothing read is trusted: whatever the core relies on is checked here. */
#include "core/step.h"

#include "base/limits.h"

#define STORED_NUMBER_MAX (INT64_C(1) << 56)

void stored_expect(bool holds, const char *otherwise) {
    if (!holds)
        run_damaged(otherwise);
}

/* The members of an object, by the letters that are their names. Most are absent, and every turn looks for
 * all of them in each of its runs, which Jansson's tables make slow. */
struct members {
    json_t *at['z' + 1];
};

static void index_members(struct members *members, json_t *stored) {
    const char *name;
    json_t *value;
    *members = (struct members){0};
    json_object_foreach(stored, name, value) {
        if (*name && !name[1] && (unsigned char)*name < COUNT_OF(members->at))
            members->at[(unsigned char)*name] = value;
    }
}

static int64_t count_in(const json_t *value) {
    int64_t count = value ? json_integer_value(value) : 0;
    stored_expect(count >= 0 && count < STORED_NUMBER_MAX, "a number is out of range");
    return count;
}

int64_t stored_count(const json_t *stored, const char *key) {
    return count_in(json_object_get(stored, key));
}

static json_t *indexes_in(json_t *list) {
    json_t *index;
    size_t i;
    stored_expect(!list || json_is_array(list), "a number is out of range");
    json_array_foreach(list, i, index)
        stored_expect(json_is_integer(index) && json_integer_value(index) >= 0 &&
                          json_integer_value(index) < STORED_NUMBER_MAX,
                      "a number is out of range");
    return list;
}

json_t *stored_indexes(const json_t *stored, const char *key) {
    return indexes_in(json_object_get(stored, key));
}

/* Version 1 of the state has no codes, but a failure on its way to a catch needs one. */
static struct failure failure_in(const json_t *stored_message, const json_t *stored_code,
                                 const char *fallback) {
    const char *message = json_string_value(stored_message), *code = json_string_value(stored_code);
    return (struct failure){message, !message ? NULL : code ? code : fallback};
}

static int64_t time_in(const json_t *value) {
    if (!value)
        return TIME_NEVER;
    int64_t time_ms = json_integer_value(value);
    stored_expect(time_ms >= TIME_MIN_MS && time_ms <= TIME_MAX_MS, "a time is out of range");
    return time_ms;
}

void frame_load(struct run *run, struct frame *frame, json_t *stored) {
    json_t *values = json_object_get(stored, "v"), *others = json_object_get(stored, "w"), *value;
    const char *name;
    struct error error;
    stored_expect(json_is_object(values), "its variables are missing");
    json_object_foreach(values, name, value) {
        struct variable *variable = ARENA_NEW(run->arena, struct variable);
        json_t *elsewhere = json_object_get(others, name);
        *variable = (struct variable){name, value};
        if (elsewhere) {
            variable_read_place(run, variable, elsewhere, value);
        } else {
            stored_expect(value_measure(value, &variable->bytes, &error), "a variable is too large");
            variable->bytes += strlen(name);
        }
        map_put(&frame->variables, name, variable);
    }
}

/* A pass is stored again only when it changes, so it can be of an older version than its run. */
void stored_check_version(const json_t *stored) {
    stored_expect(stored_count(stored, "z") <= STATE_VERSION,
                  "it is of a version that this tarry does not know");
}

/* Only a block has begun threads. If the step is a task, it has turned into one. */
static const struct step_methods *methods_of(const struct step *step, const json_t *stored) {
    const struct step_methods *methods = step->kind->methods;
    if (step->type && stored_count(stored, "y") > 0)
        methods = step->type->handlers->block;
    stored_expect(methods && methods->migrate, "a step has begun that cannot");
    return methods;
}

static void load_activation(struct thread *thread, json_t *stored) {
    struct run *run = thread->run;
    struct members m;
    index_members(&m, stored);
    stored_expect(thread->step, "a step has begun that is not there");
    struct activation *activation = thread->activation = ARENA_NEW(run->arena, struct activation);
    int64_t flags = count_in(m.at['f']);
    int64_t began_ms = m.at['t'] || !thread->parent ? time_in(m.at['t']) : thread->parent->began_ms;
    *activation = (struct activation){.number = count_in(m.at['n']),
                                      .origin = count_in(m.at[m.at['o'] ? 'o' : 'n']),
                                      .attempt = count_in(m.at['r']) + 1,
                                      .thread = thread,
                                      .step = thread->step,
                                      .description = json_string_value(m.at['d']),
                                      .failure = failure_in(m.at['e'], m.at['q'], "failed"),
                                      .began_ms = began_ms,
                                      .warning = warning_load(stored),
                                      .until_ms = time_in(m.at['u']),
                                      .stored_until_ms = time_in(m.at['u']),
                                      .is_parked = flags & 1,
                                      .is_busy = flags & 2,
                                      .has_waited = flags & 4,
                                      .is_delayed = flags & 8,
                                      .is_cancelled = flags & 16,
                                      .shelters = flags & 32,
                                      .gives_way = flags & 64,
                                      .is_caught = flags & 128};
    activation_become(activation, methods_of(thread->step, stored));
    activation->spawned_count = count_in(m.at['y']);
    activation->live_count = count_in(m.at['z']);
    activation->stalled_count = count_in(m.at['s']);
    activation->undos = undo_link_at(stored, "k", run->undo_count + 1);
    stored_expect(activation->stalled_count <= activation->live_count &&
                      activation->live_count <= activation->spawned_count,
                  "its branches do not add up");
    stored_expect(activation->live_count == 0 || activation->methods->child_ended,
                  "a step has branches that cannot");
    stored_expect(!activation->shelters ||
                      ((activation->live_count > 0 || activation->methods == &task_methods) && thread->fate),
                  "a step shelters nothing");
    stored_expect(activation->methods == &task_methods ||
                      (activation->until_ms == TIME_NEVER && !activation->is_delayed),
                  "a step has a timer that cannot");
    stored_expect(!map_get_number(&run->activations, activation->number), "a step has begun twice");
    map_put_number(&run->activations, activation->number, activation);
    stored_expect(thread->fate != FATE_CATCH ||
                      (activation->failure.message && step_catch(thread->step, activation->failure.code)),
                  "a catch has no cause");
    stored_expect(!activation->failure.message || activation->is_delayed || thread->fate,
                  "a failure leads nowhere");
    if (activation->methods->load)
        activation->methods->load(activation, stored);
    stored_expect(activation->number > 0 && activation->number <= run->last_number,
                  "a number is out of range");
    stored_expect(thread->fate != FATE_RETRY || (activation->failure.message && thread->step->type),
                  "a retry has no cause");
}

static const struct step *step_in(const struct thread *thread, const json_t *value) {
    const char *id = json_string_value(value);
    const struct step *step = id ? map_get(&thread->flow->ids, id) : NULL;
    stored_expect(!id || step, "it is at a step that its flow does not have");
    return step;
}

static void load_marks(struct thread *thread, const struct members *m) {
    const struct activation *parent = thread->parent;
    int64_t fate = count_in(m->at['f']), flags = count_in(m->at['x']);
    stored_expect(fate <= FATE_JUMP && (parent || fate != FATE_DISCARD), "a branch has no known fate");
    thread->fate = (enum fate)fate;
    thread->is_armed = flags & 1;
    thread->is_stalled = flags & 2;
    thread->undone_passes = indexes_in(m->at['q']);
    if (parent && parent->methods->is_atomic)
        thread->is_in_pass = json_array_size(thread->undone_passes) > 0;
    stored_expect((parent || !flags) && (!thread->is_stalled || fate == FATE_DISCARD) &&
                      (!thread->is_armed || (parent->methods->child_moved && thread->step)),
                  "a branch has a mark that it cannot");
    if (flags & 4)
        thread_overlay(thread);
}

static struct thread *load_thread(struct run *run, struct activation *parent, json_t *stored) {
    struct members m;
    index_members(&m, stored);
    struct thread *thread = thread_new(run, parent, count_in(m.at['i']));
    if (!parent)
        thread->flow = catalogue_flow(run->catalogue, run->facts.flow);
    else if (thread->is_flow_root)
        thread->flow = json_string_value(m.at['l'])
                           ? catalogue_flow(run->catalogue, json_string_value(m.at['l']))
                           : NULL;
    stored_expect(thread->flow, "its flow is not in its release");
    stored_expect(!parent || thread->index < parent->spawned_count, "a branch has not begun");
    thread->step = step_in(thread, m.at['s']);
    thread->destination = step_in(thread, m.at['g']);
    load_marks(thread, &m);
    thread->steps_since_wait = count_in(m.at['k']);
    thread->origin = count_in(m.at['o']);
    thread->chain = count_in(m.at['h']);
    if (json_is_true(m.at['c'])) {
        stored_expect(!run->cursor, "two branches are at work");
        run->cursor = thread;
    }
    if (parent && thread->frame != parent->thread->frame)
        frame_load(run, thread->frame, stored);
    if (m.at['a'])
        load_activation(thread, m.at['a']);
    return thread;
}

static void check_branches(const struct thread *thread) {
    const struct activation *block = thread->activation;
    if (!block || block->passes)
        return;
    int64_t count = 0, stalled_count = 0;
    for (const struct thread *child = block->first_child; child; child = child->next, count++) {
        stalled_count += child->is_stalled;
        check_branches(child);
    }
    stored_expect(count == block->live_count && stalled_count == block->stalled_count,
                  "its branches do not add up");
}

/* Returns the first, from which all the others descend. */
static struct thread *load_threads(struct run *run, struct activation *parent, json_t *threads) {
    struct thread *first = load_thread(run, parent, json_array_get(threads, 0));
    for (size_t i = 1; i < json_array_size(threads); i++) {
        json_t *stored = json_array_get(threads, i);
        parent = map_get_number(&run->activations, stored_count(stored, "p"));
        stored_expect(parent && !parent->passes && parent->thread->part == first->part,
                      "a branch has no parent");
        load_thread(run, parent, stored);
    }
    check_branches(first);
    return first;
}

void pass_decode(struct run *run, struct part part) {
    stored_expect(part.number > 0, "a pass is out of place");
    if (map_get_number(&run->passes_seen, part.number))
        return;
    map_put_number(&run->passes_seen, part.number, run);
    json_t *stored = run_parse_stored(run, part.text), *threads = json_object_get(stored, "t");
    stored_check_version(stored);
    struct activation *block = activation_find(
        run, (struct address){stored_count(stored, "p"), stored_count(json_array_get(threads, 0), "p")});
    stored_expect(block && block->passes, "a pass has no foreach");
    stored_expect(block->passes->unloaded_count-- > 0, "a foreach has too many passes");
    struct thread *pass = load_threads(run, block, threads);
    stored_expect(pass->part == part.number, "a pass is out of place");
    pass->stored_text = part.text;
    if (stored_count(stored, "z") > 1) /* an older one was never tallied */
        places_take_pass(pass);
}

static void load_unfinished(struct run *run, const struct members *m) {
    if (m->at['g']) {
        struct command reply = command_decode(m->at['g']);
        run->holder = activation_find(run, reply.to);
        run->held_reply = reply.data;
        run->is_held_by_effect = true;
        stored_expect(run->holder && run->holder->methods == &task_methods && run->holder->config &&
                          !run->holder->is_delayed,
                      "the script at work has no task");
    }
    if (m->at['l']) {
        run->delivery = ARENA_NEW(run->arena, struct delivery);
        *run->delivery =
            (struct delivery){command_decode(m->at['l']), count_in(m->at['m']), indexes_in(m->at['o'])};
        stored_expect(run->delivery->command.event && run->delivery->command.kind >= COMMAND_EVENT &&
                          run->delivery->place,
                      "an event has no name");
    }
}

/* If reading its state could use up a run's slice, one with thousands of threads would do a step a turn. */
#define STATE_WORK_MAX_BYTES ((size_t)4 << 20)

struct run *run_load(const struct world *world, struct catalogue *catalogue, struct run_facts facts,
                     const char *state) {
    struct run *run = run_new(world, catalogue, facts);
    json_t *stored = run_parse_stored(run, state);
    run->work_bytes = MIN_OF(run->work_bytes, STATE_WORK_MAX_BYTES);
    struct members m;
    index_members(&m, stored);
    stored_check_version(stored);
    int64_t flags = count_in(m.at['f']);
    stored_expect(facts.status >= RUN_RUNNING && facts.status <= RUN_CANCELLED, "it has no known status");
    frame_load(run, &run->frame, stored);
    if (m.at['y'])
        frame_load(run, &run->hidden, m.at['y']);
    run->history.length = count_in(m.at['h']);
    run->last_number = count_in(m.at['n']);
    run->variable_bytes = count_in(m.at['b']);
    run->variable_memory_bytes = count_in(m.at['a']);
    run->loans = json_is_object(m.at['O']) ? m.at['O'] : NULL;
    run->busy_count = count_in(m.at['u']);
    run->cancelled_by = json_string_value(m.at['B']);
    run->is_cancelling = flags & 1;
    run->has_receipts = flags & 2;
    run->has_continuation = flags & 4;
    run->owes_answer = flags & 8;
    run->has_waited = flags & 16;
    run->has_clean_up = flags & 32;
    run->is_forced = flags & 64;
    run->has_locks = flags & 128;
    run->has_locks_to_ask = flags & 256;
    run->awaited_lock_count = count_in(m.at['J']);
    run->undo_count = count_in(m.at['x']);
    run->undos = undo_link_at(stored, "k", run->undo_count + 1);
    run->missing_locks = indexes_in(m.at['j']);
    run->warning = warning_load(stored);
    run->trace = trace_context_read(run->arena, json_string_value(m.at['T']), json_string_value(m.at['U']));
    run->depth = count_in(m.at['d']);
    run->queue.head = run->queue.stored_head = count_in(m.at['q']);
    run->queue.tail = count_in(m.at['r']);
    stored_expect(run->queue.head <= run->queue.tail, "its queue runs backwards");
    run->queue.review_place = MIN_OF(count_in(m.at['R']), run->queue.tail - run->queue.head);
    run->failed_task = json_string_value(m.at['s']);
    run->failure = failure_in(m.at['e'], m.at['i'], NULL);
    run->failed_pass = indexes_in(m.at['p']) ? value_to_json(run->arena, m.at['p']) : NULL;
    stored_expect(!run_status_is_final(facts.status) || !m.at['t'], "it has ended, yet is at work");
    if (m.at['t'])
        run->root = load_threads(run, NULL, m.at['t']);
    places_load(run, stored);
    if (run->root && count_in(m.at['c'])) {
        pass_load(run, count_in(m.at['c']));
        stored_expect(run->cursor, "the pass at work is missing");
    }
    load_unfinished(run, &m);
    return run;
}
