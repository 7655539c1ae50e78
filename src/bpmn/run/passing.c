#include "bpmn/run/passing.h"

#include "base/text.h"
#include "bpmn/bpmn.h"
#include "bpmn/run/evaluating.h"
#include "core/plain.h"
#include "steps/foreach.h"

static bool evaluate_over(struct activation *task, json_t *variables, const struct argument *argument,
                          json_t **value, struct error *error) {
    if (!variables)
        return process_evaluate(task->thread, NULL, argument, value, error);
    struct evaluation *evaluation =
        plain_evaluation(task->thread->run->world, task_catalogue(task), variables);
    bool is_valid = argument_evaluate(argument, &process_value_param, evaluation, value);
    if (!is_valid)
        *error = evaluation->error;
    return is_valid;
}

static bool is_no_collection(const char *name, void *token) {
    for (const struct thread *thread = token; thread->parent; thread = thread_parent(thread))
        if (thread_is_pass(thread) && foreach_goes_through(thread->parent, name))
            return false;
    return true;
}

json_t *passing_variables(struct activation *task) {
    json_t *withheld = value_new_list(task_arena(task)), *name;
    json_t *variables = task_wanted_variables(task, is_no_collection, task->thread, withheld);
    size_t i;
    json_array_foreach(withheld, i, name)
        json_object_del(variables, json_string_value(name));
    return variables;
}

json_t *passing_give(struct activation *task, const struct passing *passing, json_t *variables) {
    json_t *given = value_new_object(task_arena(task)), *value;
    const char *name;
    struct error error;
    json_t *all = !passing->gives_all ? NULL : variables ? variables : passing_variables(task);
    json_object_foreach(all, name, value)
        value_put(given, name, value);
    for (const struct argument *each = passing->first; each; each = each->next) {
        if (!evaluate_over(task, variables, each, &value, &error)) {
            task_fail_with(task, &error);
            return NULL;
        }
        value_put(given, each->name, value ? value : json_null());
    }
    return given;
}

json_t *passing_types(struct arena *arena, json_t *before, json_t *variables) {
    json_t *types = value_new_object(arena), *given = json_object_get(variables, VARIABLE_TYPES), *value;
    const char *name;
    json_object_foreach(before, name, value)
        if (!json_object_get(variables, name))
            value_put(types, name, value);
    json_object_foreach(given, name, value)
        value_put(types, name, value);
    return types;
}

static bool take_types(struct activation *task, json_t *variables) {
    struct variable *stored = variables ? frame_find(task->thread->frame, VARIABLE_TYPES) : NULL;
    if (!stored && json_object_size(json_object_get(variables, VARIABLE_TYPES)) == 0)
        return true;
    json_t *before = stored ? variable_value(task->thread->run, stored) : NULL,
           *types = passing_types(task_arena(task), before, variables);
    return json_equal(before, types) || task_set(task, VARIABLE_TYPES, types);
}

bool passing_take(struct activation *task, json_t *variables, bool are_local) {
    struct thread *thread = task->thread;
    const char *name;
    json_t *value;
    struct error error;
    json_object_foreach(variables, name, value) {
        if (text_equal(name, VARIABLE_TYPES))
            continue;
        const char *kept = arena_text(task_arena(task), name);
        if (!(are_local ? variable_define : variable_set)(thread->run, thread->frame, kept, value, &error))
            return task_fail_with(task, &error);
    }
    return take_types(task, variables);
}

bool passing_take_payload(struct activation *task, const char *payload) {
    struct arena *arena = task_arena(task);
    json_t *value = value_try_parse(arena, payload, strlen(payload));
    if (json_is_object(value) || !*payload)
        return passing_take(task, value, false);
    return task_set(task, arena_format(arena, "%s_payload", task_step(task)->id),
                    value ? value : value_from_text(arena, payload));
}
