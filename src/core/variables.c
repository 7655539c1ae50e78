/* Variables in their frames. A `struct variable` is replaced, not changed, which makes taking a change back
 * simple. */
#include "core/state.h"

#include "base/limits.h"
#include "base/memory_limit.h"
#include "model/calendar.h"

struct frame *frame_new(struct run *run, struct frame *outer) {
    struct frame *frame = ARENA_NEW(run->arena, struct frame);
    *frame = (struct frame){{.arena = run->arena}, outer};
    return frame;
}

/* Towards the limits */
static void variable_count(struct run *run, const struct variable *variable, int sign) {
    if (!variable)
        return;
    run->variable_bytes += sign * (int64_t)variable->bytes;
    run->variable_memory_bytes += sign * (int64_t)variable->memory_bytes;
}

/* The one that gets new variables. */
static struct frame *frame_base(struct frame *frame) {
    while (frame->is_overlay)
        frame = frame->outer;
    return frame;
}

void frame_pin(struct run *run, struct frame *frame, struct variable variable) {
    struct variable *copy = ARENA_NEW(run->arena, struct variable);
    *copy = variable;
    variable_count(run, copy, 1);
    map_put(&frame->variables, copy->name, copy);
}

struct variable *frame_find(const struct frame *frame, const char *name) {
    struct variable *variable = NULL;
    for (; frame && !variable; frame = frame->outer)
        variable = map_get(&frame->variables, name);
    return variable;
}

void frame_drop(struct run *run, struct frame *frame) {
    for (size_t i = 0; i < frame->variables.count; i++) {
        const struct variable *variable = frame->variables.entries[i].value;
        variable_count(run, variable, -1);
        if (variable)
            variable_drop(run, variable);
    }
}

void frame_forget_cleared(struct frame *frame) {
    frame = frame_base(frame);
    for (size_t i = 0; i < frame->variables.count; i++) {
        const struct variable *variable = frame->variables.entries[i].value;
        if (variable && variable->is_cleared)
            frame->variables.entries[i].value = NULL;
    }
}

static void list_visible(const struct frame *frame, struct map *visible) {
    if (frame->outer)
        list_visible(frame->outer, visible);
    for (size_t i = 0; i < frame->variables.count; i++) {
        struct variable *variable = frame->variables.entries[i].value;
        if (variable && !variable->is_cleared)
            map_put(visible, variable->name, variable);
    }
}

struct map frame_visible(struct run *run, const struct frame *frame) {
    struct map visible = {.arena = run->arena};
    list_visible(frame, &visible);
    return visible;
}

json_t *frame_values(struct run *run, struct frame *frame) {
    struct map visible = frame_visible(run, frame);
    json_t *all = value_new_object(run->arena);
    for (size_t i = 0; i < visible.count; i++)
        value_put(all, visible.entries[i].text, variable_value(run, visible.entries[i].value));
    return all;
}

json_t *frame_value(struct run *run, const struct frame *frame, const char *name) {
    struct variable *variable = frame_find(frame, name);
    return variable ? variable_value(run, variable) : NULL;
}

/* The frame that has the variable, or NULL. */
static struct frame *frame_of(struct frame *frame, const char *name) {
    while (frame && !map_get(&frame->variables, name))
        frame = frame->outer;
    return frame;
}

static void replace(struct run *run, struct frame *frame, const char *name, struct variable *variable) {
    struct change *change = ARENA_NEW(run->arena, struct change);
    *change = (struct change){frame, name, map_get(&frame->variables, name), .older = run->changes};
    run->changes = change;
    variable_count(run, change->before, -1);
    variable_count(run, variable, 1);
    map_put(&frame->variables, name, variable);
}

void variables_keep(struct run *run) {
    for (; run->changes; run->changes = run->changes->older)
        if (run->changes->before && !run->changes->is_extension)
            variable_drop(run, run->changes->before);
}

void variables_revert(struct run *run) {
    if (run->changes)
        notes_forget_changes(run);
    for (; run->changes; run->changes = run->changes->older) {
        struct map *variables = &run->changes->frame->variables;
        variable_count(run, map_get(variables, run->changes->name), -1);
        variable_count(run, run->changes->before, 1);
        map_put(variables, run->changes->name, run->changes->before);
    }
}

static bool is_over(int64_t total, size_t removed, size_t added, size_t limit) {
    return total - (int64_t)removed + (int64_t)added > (int64_t)limit;
}

static bool takes_too_much_memory(const struct run *run, const struct variable *old,
                                  const struct variable *new) {
    int64_t bytes = run->variable_memory_bytes - (int64_t)old->memory_bytes + (int64_t) new->memory_bytes;
    return bytes > 0 && is_over_memory_limit((size_t)bytes, VARIABLES_MAX_MEMORY_BYTES);
}

bool variable_define(struct run *run, struct frame *frame, const char *name, json_t *value,
                     struct error *error) {
    size_t bytes;
    if (!value_measure(value, &bytes, error))
        return error_set(error, error->kind, "%s: %s", name, error->message);
    struct variable *variable = ARENA_NEW(run->arena, struct variable);
    *variable = (struct variable){name, value, bytes + strlen(name)};
    if (variable->bytes > INLINE_VALUE_MAX_BYTES) {
        variable->memory_bytes = value_memory(value);
        variable->length = (int64_t)json_array_size(value);
    }
    const struct variable *old = map_get(&frame->variables, name), none = {0};
    old = old ? old : &none;
    if (is_over(run->variable_bytes, old->bytes, variable->bytes, VARIABLES_MAX_BYTES))
        return error_set(error, ERROR_LIMIT, "%s: the run's variables would be over the limit of 32 MiB",
                         name);
    if (takes_too_much_memory(run, old, variable))
        return error_set(error, ERROR_LIMIT,
                         "%s: the run's variables would be over the limit of %zu MiB of memory", name,
                         memory_limit(VARIABLES_MAX_MEMORY_BYTES) / MIB);
    run->work_bytes += MAX_OF(bytes, variable->memory_bytes);
    replace(run, frame, name, variable);
    return true;
}

bool variable_set(struct run *run, struct frame *frame, const char *name, json_t *value,
                  struct error *error) {
    struct frame *home = frame->outer ? frame_of(frame, name) : NULL;
    home = home ? home : frame_base(frame);
    if (!variable_define(run, home, name, value, error))
        return false;
    note_change(run, name, value, ((struct variable *)map_get(&home->variables, name))->bytes);
    return true;
}

bool variable_extend(struct run *run, struct frame *frame, const char *name, json_t *items) {
    struct frame *home = frame_of(frame, name);
    const struct variable *old = home ? map_get(&home->variables, name) : NULL;
    size_t bytes;
    if (!old || !old->length || !json_is_array(items) || !value_measure(items, &bytes, &(struct error){0}))
        return false;
    struct variable *longer = variable_longer(run, old, items, bytes);
    if (is_over(run->variable_bytes, old->bytes, longer->bytes, VARIABLES_MAX_BYTES) ||
        takes_too_much_memory(run, old, longer))
        return false;
    run->work_bytes += longer->memory_bytes - old->memory_bytes;
    replace(run, home, name, longer);
    run->changes->is_extension = true;
    note_change(run, name, NULL, longer->bytes);
    return true;
}

void variable_clear(struct run *run, struct frame *frame, const char *name) {
    struct frame *home = frame_of(frame, name);
    struct variable *marker = NULL;
    if (home && home != frame_base(frame)) {
        marker = ARENA_NEW(run->arena, struct variable);
        *marker = (struct variable){.name = name, .is_cleared = true};
    }
    if (home)
        replace(run, home, name, marker);
}

static json_t *read_variable(void *owner, const char *name) {
    struct thread *thread = owner;
    return frame_value(thread->run, thread->frame, name);
}

static int64_t read_list_length(void *owner, const char *name) {
    const struct variable *variable = frame_find(((struct thread *)owner)->frame, name);
    return variable ? variable->length : 0;
}

static void suggest_variable(void *owner, struct suggestion *suggestion) {
    struct thread *thread = owner;
    for (struct frame *frame = thread->frame; frame; frame = frame->outer) {
        for (size_t i = 0; i < frame->variables.count; i++) {
            const struct variable *variable = frame->variables.entries[i].value;
            if (variable && !variable->is_cleared)
                suggest_consider(suggestion, variable->name);
        }
    }
}

static const char *read_setting(void *owner, const char *name) {
    struct run *run = ((struct thread *)owner)->run;
    const char *value = run->world->setting(run->world->owner, name);
    hiding_add(&run->settings, value);
    return value;
}

static const char *read_secret(void *owner, const char *name) {
    const struct world *world = ((struct thread *)owner)->run->world;
    return world->secret ? world->secret(world->owner, name) : NULL;
}

struct evaluation *evaluator_open(struct evaluator *evaluator, struct thread *thread) {
    struct run *run = thread->run;
    evaluator->environment =
        (struct environment){read_variable,
                             suggest_variable,
                             read_setting,
                             thread,
                             run->facts.id,
                             run->world->now_ms,
                             catalogue_calendar,
                             run->catalogue,
                             .files = {run->world->files, run->world->owner, run->facts.number},
                             .secret = read_secret,
                             .list_length = read_list_length};
    evaluator->evaluation.arena = run->arena;
    evaluator->evaluation.environment = &evaluator->environment;
    evaluator->evaluation.work_bytes = 0;
    evaluator->evaluation.bindings = NULL;
    evaluator->evaluation.markup = NULL;
    return &evaluator->evaluation;
}

void evaluator_close(struct evaluator *evaluator) {
    ((struct thread *)evaluator->environment.owner)->run->work_bytes += evaluator->evaluation.work_bytes;
}
