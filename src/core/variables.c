/* Variables in their scopes. A `struct variable` is replaced, not changed, which makes undoing simple. */
#include "core/state.h"

#include "base/limits.h"

struct scope *scope_new(struct run *run, struct scope *outer) {
    struct scope *scope = ARENA_NEW(run->arena, struct scope);
    *scope = (struct scope){{.arena = run->arena}, outer};
    return scope;
}

void scope_drop(struct run *run, struct scope *scope) {
    for (size_t i = 0; i < scope->variables.count; i++) {
        const struct variable *variable = scope->variables.entries[i].value;
        if (!variable)
            continue;
        run->variable_bytes -= (int64_t)variable->bytes;
        if (variable->part)
            run_drop_parts(run, variable->part, variable->part);
    }
}

void scope_forget_cleared(struct scope *scope) {
    for (size_t i = 0; i < scope->variables.count; i++) {
        const struct variable *variable = scope->variables.entries[i].value;
        if (variable && variable->is_cleared)
            scope->variables.entries[i].value = NULL;
    }
}

json_t *variable_value(struct run *run, struct variable *variable) {
    if (!variable->value && variable->part) {
        struct part_list found = run_load_parts(run, variable->part, variable->part, 1);
        if (found.count == 0)
            run_damaged("a large variable is missing");
        variable->value = run_parse_stored(run, found.items[0].text);
    }
    return variable->value;
}

json_t *scope_values(struct run *run, struct scope *scope) {
    json_t *all = scope->outer ? scope_values(run, scope->outer) : value_new_object(run->arena);
    for (size_t i = 0; i < scope->variables.count; i++) {
        struct variable *variable = scope->variables.entries[i].value;
        if (variable && !variable->is_cleared)
            value_put(all, variable->name, variable_value(run, variable));
    }
    return all;
}

/* The scope that has the variable, or NULL. */
static struct scope *scope_of(struct scope *scope, const char *name) {
    while (scope && !map_get(&scope->variables, name))
        scope = scope->outer;
    return scope;
}

static int64_t bytes_of(const struct variable *variable) {
    return variable ? (int64_t)variable->bytes : 0;
}

static void replace(struct run *run, struct scope *scope, const char *name, struct variable *variable) {
    struct undo *undo = ARENA_NEW(run->arena, struct undo);
    *undo = (struct undo){scope, name, map_get(&scope->variables, name), run->undo};
    run->undo = undo;
    run->variable_bytes += bytes_of(variable) - bytes_of(undo->before);
    map_put(&scope->variables, name, variable);
}

void variables_keep(struct run *run) {
    for (; run->undo; run->undo = run->undo->older)
        if (run->undo->before && run->undo->before->part)
            run_drop_parts(run, run->undo->before->part, run->undo->before->part);
}

void variables_undo(struct run *run) {
    if (run->undo)
        journal_forget_changes(run);
    for (; run->undo; run->undo = run->undo->older) {
        struct map *variables = &run->undo->scope->variables;
        run->variable_bytes += bytes_of(run->undo->before) - bytes_of(map_get(variables, run->undo->name));
        map_put(variables, run->undo->name, run->undo->before);
    }
}

bool variable_define(struct run *run, struct scope *scope, const char *name, json_t *value,
                     struct error *error) {
    size_t bytes;
    if (!value_measure(value, &bytes, error))
        return error_set(error, error->kind, "%s: %s", name, error->message);
    struct variable *variable = ARENA_NEW(run->arena, struct variable);
    *variable = (struct variable){name, value, bytes + strlen(name)};
    if (run->variable_bytes + bytes_of(variable) - bytes_of(map_get(&scope->variables, name)) >
        (int64_t)VARIABLES_MAX_BYTES)
        return error_set(error, ERROR_LIMIT, "%s: the run's variables would be over the limit of 32 MiB",
                         name);
    run->work_bytes += bytes;
    replace(run, scope, name, variable);
    return true;
}

bool variable_set(struct run *run, struct scope *scope, const char *name, json_t *value,
                  struct error *error) {
    struct scope *home = scope->outer ? scope_of(scope, name) : NULL;
    home = home ? home : scope;
    if (!variable_define(run, home, name, value, error))
        return false;
    journal_change(run, name, value, (size_t)bytes_of(map_get(&home->variables, name)));
    return true;
}

void variable_clear(struct run *run, struct scope *scope, const char *name) {
    struct scope *home = scope_of(scope, name);
    struct variable *marker = NULL;
    if (home && home != scope) {
        marker = ARENA_NEW(run->arena, struct variable);
        *marker = (struct variable){.name = name, .is_cleared = true};
    }
    if (home)
        replace(run, home, name, marker);
}

static json_t *read_variable(void *owner, const char *name) {
    struct thread *thread = owner;
    for (struct scope *scope = thread->scope; scope; scope = scope->outer) {
        struct variable *variable = map_get(&scope->variables, name);
        if (variable)
            return variable_value(thread->run, variable);
    }
    return NULL;
}

static void suggest_variable(void *owner, struct suggestion *suggestion) {
    struct thread *thread = owner;
    for (struct scope *scope = thread->scope; scope; scope = scope->outer) {
        for (size_t i = 0; i < scope->variables.count; i++) {
            const struct variable *variable = scope->variables.entries[i].value;
            if (variable && !variable->is_cleared)
                suggest_consider(suggestion, variable->name);
        }
    }
}

static const char *read_setting(void *owner, const char *name) {
    const struct world *world = ((struct thread *)owner)->run->world;
    return world->setting(world->owner, name);
}

struct evaluation *evaluator_open(struct evaluator *evaluator, struct thread *thread) {
    struct run *run = thread->run;
    evaluator->environment = (struct environment){read_variable, suggest_variable, read_setting,
                                                  thread,        run->facts.id,    run->world->now_ms};
    evaluator->evaluation.arena = run->arena;
    evaluator->evaluation.environment = &evaluator->environment;
    evaluator->evaluation.work_bytes = 0;
    return &evaluator->evaluation;
}

void evaluator_close(struct evaluator *evaluator) {
    ((struct thread *)evaluator->environment.owner)->run->work_bytes += evaluator->evaluation.work_bytes;
}
