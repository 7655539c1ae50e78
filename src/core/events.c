/* Workflow events. One goes to a task at a time, and that task's branch goes on before the next task gets it.
 */
#include "core/step.h"

#include "base/limits.h"
#include "base/text.h"

enum { CHAIN_CIRCLES_FROM = 10 };

bool event_is_cancel(const char *name) {
    return keyword_equal(name, "cancel");
}

const char *event_problem(struct arena *arena, const char *name, bool is_broadcast) {
    if (keyword_equal(name, "execute") || keyword_equal(name, "timer"))
        return arena_format(arena, "the event \"%s\" is the engine's own, and cannot be sent", name);
    return event_is_cancel(name) && !is_broadcast
               ? "the event \"cancel\" cancels the whole run, so it can only be broadcast"
               : NULL;
}

void task_register_event(struct activation *task, const char *name, bool is_wanted) {
    if (!task->events)
        task->events = value_new_object(task_arena(task));
    if (is_wanted)
        value_put(task->events, name, json_true());
    else
        json_object_del(task->events, name);
}

void task_send_event(struct activation *task, const char *name, json_t *data, bool is_broadcast) {
    struct run *run = task->thread->run;
    if (event_is_cancel(name))
        run->is_told_to_cancel = true;
    else
        run_deliver(run, (struct command){is_broadcast ? COMMAND_BROADCAST : COMMAND_EVENT,
                                          .at_ms = run->world->now_ms, .data = data, .event = name,
                                          .chain = task->thread->chain,
                                          .steps_since_wait = thread_steps_since_wait(task->thread)});
}

bool task_extend_chain(struct activation *task, int64_t *chain) {
    const struct run *run = task->thread->run;
    /* A loop that branches would need billions of runs to reach the limit on length. A chain that is longer
     * than there are flows has come round to one again. */
    int64_t circling =
        MIN_OF((int64_t)run->catalogue->definitions[DEFINITION_FLOW].count + 2, CHAIN_CIRCLES_FROM);
    *chain = task->thread->chain + 1;
    struct error error;
    if (*chain > circling && run->world->admits_circling && !run->world->admits_circling(run->world->owner))
        error_set(&error, ERROR_LIMIT,
                  "flows and rules have set each other off in a circle more than 10,000 times in a minute, "
                  "which is the limit; is this loop endless?");
    else if (*chain > CHAIN_LENGTH_MAX)
        error_set(&error, ERROR_LIMIT,
                  "flows and rules have set each other off %d times in a row, which is the limit; is this "
                  "loop endless?",
                  CHAIN_LENGTH_MAX);
    else
        return true;
    return task_fail_with(task, &error);
}

void run_set_record(struct run *run, json_t *record) {
    struct variable *old = map_get(&run->frame.variables, "record");
    struct error error;
    if (!run->root || (old && json_equal(variable_value(run, old), record)))
        return;
    bool fits = variable_set(run, &run->frame, "record", record, &error);
    variables_keep(run);
    note_run(run, HISTORY_RUN_UPDATED, fits ? NULL : error.message);
}

void event_begin(struct run *run, struct command command) {
    if (command.kind == COMMAND_RECORD) {
        run_set_record(run, command.data);
        command = (struct command){COMMAND_BROADCAST, .at_ms = command.at_ms, .event = "update",
                                   .chain = command.chain, .by = command.by};
    }
    run->delivery = ARENA_NEW(run->arena, struct delivery);
    *run->delivery = (struct delivery){command, run->last_number, value_new_list(run->arena)};
}

/* An event goes to the tasks in the order in which they began, which is that of their numbers. But the passes
 * of a block cannot all be loaded to compare theirs. So such a block takes its turn as a whole, by its own
 * number, and then its passes go by their index, each by the same rule. A *place* says how far that has got:
 *
 *     [12, 3, 40]    the task 40, in pass 3 of the block 12
 *
 * Between two tasks the tree changes, and may be saved and loaded, so each is searched for from the root.
 * What a place names may be gone by then, which does no harm, as it is only compared with. Activations above
 * `newest` began after the event's turn had come, and do not get it. That ends the search even in a loop. */

/* The task or block of passes with the lowest number above `after`, among those stored with this thread. What
 * is inside an activation is younger than it. */
static struct activation *lowest_after(struct thread *thread, int64_t after) {
    struct activation *own = thread->activation;
    struct activation *lowest =
        own && own->number > after && (own->passes || own->methods == &task_methods) ? own : NULL;
    for (struct thread *child = own && !own->passes && !lowest ? own->first_child : NULL; child;
         child = child->next) {
        struct activation *inner = lowest_after(child, after);
        if (inner && (!lowest || inner->number < lowest->number))
            lowest = inner;
    }
    return lowest;
}

/* The next task after the place from `depth` on, or with no `place` the first. Adds its own place to `found`.
 */
static struct activation *next_task(struct thread *thread, const json_t *place, size_t depth, json_t *found) {
    struct run *run = thread->run;
    int64_t last = json_integer_value(json_array_get(place, depth));
    /* A block in which the place lies is looked at again, for its later tasks. */
    bool is_in_pass = json_array_size(place) > depth + 1;
    for (struct activation *next = lowest_after(thread, last - is_in_pass);
         next && next->number <= run->delivery->newest; next = lowest_after(thread, next->number)) {
        value_append(found, value_from_integer(run->arena, next->number));
        if (!next->passes)
            return next;
        int64_t index = next->number == last ? json_integer_value(json_array_get(place, depth + 1)) : 0;
        for (struct thread *pass = block_pass_from(next, index); pass;
             pass = block_pass_from(next, pass->index + 1)) {
            value_append(found, value_from_integer(run->arena, pass->index));
            struct activation *task = next_task(
                pass, next->number == last && pass->index == index ? place : NULL, depth + 2, found);
            if (task)
                return task;
            json_array_remove(found, depth + 1);
        }
        json_array_remove(found, depth);
    }
    return NULL;
}

void event_advance(struct run *run) {
    struct delivery *delivery = run->delivery;
    json_t *place = value_new_list(run->arena);
    struct activation *task = run->root ? next_task(run->root, delivery->place, 0, place) : NULL;
    delivery->place = place;
    run_set_actor(run, delivery->command.by);
    if (!task)
        run->delivery = NULL;
    else if (task->step->type->handlers->on_event && !task->is_delayed && !thread_is_doomed(task->thread) &&
             (delivery->command.kind == COMMAND_BROADCAST ||
              json_object_get(task->events, delivery->command.event)))
        task_handle(task, &delivery->command);
}
