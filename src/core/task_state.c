/* What a task has beyond other steps, as it is saved, loaded and moved to another release. */
#include "core/holes.h"
#include "core/state.h"

#include "base/duration.h"
#include "base/emit.h"
#include "base/text.h"

static int64_t part_of(const struct activation *task, size_t param) {
    return task->config_parts ? task->config_parts[param] : 0;
}

static void set_part(struct activation *task, size_t param, int64_t part) {
    if (!task->config_parts)
        task->config_parts = ARENA_ARRAY(task_arena(task), int64_t, task->step->type->params.count);
    task->config_parts[param] = part;
}

static void save_parameter(struct activation *task, size_t param, struct buffer *out) {
    struct run *run = task->thread->run;
    struct buffer text = {.arena = run->arena};
    emit_value(&text, NULL, task->config[param]);
    if (text.length <= INLINE_VALUE_MAX_BYTES) {
        emit_json(out, task->step->type->params.specs[param].name, buffer_text(&text));
        return;
    }
    set_part(task, param, ++run->last_number);
    run_put_part(run, run->last_number, buffer_text(&text));
}

static void drop_parameter(struct activation *task, size_t param) {
    if (!part_of(task, param))
        return;
    run_drop_parts(task->thread->run, part_of(task, param), part_of(task, param));
    task->config_parts[param] = 0;
}

const char *task_stow(struct activation *task, size_t param, size_t bytes) {
    struct run *run = task->thread->run;
    json_t *value = task_value(task, param);
    drop_parameter(task, param);
    loans_end(task);
    if (bytes <= INLINE_VALUE_MAX_BYTES)
        return value ? value_to_json(run->arena, value) : "null";
    struct buffer hole = {.arena = run->arena};
    const char *text = loans_emit(task, value);
    set_part(task, param, ++run->last_number);
    run_put_part(run, run->last_number, text);
    hole_emit(&hole, NULL, run->last_number);
    return buffer_text(&hole);
}

/* What the definition alone decides is left out. */
static void save_config(struct activation *task, struct buffer *out) {
    struct param_list params = task->step->type->params;
    emit_object(out, "c");
    for (size_t i = 0; i < params.count; i++)
        if (!part_of(task, i) && task->config[i] != config_constant(&task->step->config, i) &&
            !params.specs[i].is_deferred)
            save_parameter(task, i, out);
    emit_object_end(out);
    if (!task->config_parts)
        return;
    emit_object(out, "w");
    for (size_t i = 0; i < params.count; i++)
        emit_integer_if_set(out, params.specs[i].name, part_of(task, i));
    emit_object_end(out);
}

void task_save(struct activation *task, struct buffer *out) {
    if (task->config)
        save_config(task, out);
    if (task->borrowed)
        emit_value(out, "L", task->borrowed);
    if (json_object_size(task->memory) > 0)
        emit_value(out, "m", task->memory);
    if (json_object_size(task->events) > 0)
        emit_value(out, "v", task->events);
}

static bool is_between(const json_t *value, int64_t min, int64_t max) {
    return json_is_integer(value) && json_integer_value(value) >= min && json_integer_value(value) <= max;
}

static bool is_duration(const struct param_spec *spec, const char *text) {
    int64_t duration_ms;
    return duration_parse(text, &duration_ms, &(struct error){0}) && duration_ms >= spec->is_positive;
}

/* Whether it is what param_convert could have given. */
static bool is_converted(const struct param_spec *spec, const json_t *value) {
    switch (spec->type) {
    case PARAM_COUNT:
        return is_between(value, 1, spec->maximum ? spec->maximum : INT64_MAX);
    case PARAM_DURATION:
    case PARAM_DAYS:
        if (spec->keeps_text && json_is_string(value))
            return is_duration(spec, json_string_value(value));
        return is_between(value, spec->is_positive, DURATION_MAX_MS);
    case PARAM_TIME:
        return is_between(value, TIME_MIN_MS, TIME_MAX_MS);
    case PARAM_OBJECT:
        return json_is_object(value);
    default:
        return spec->type > PARAM_CHOICE || json_is_string(value);
    }
}

static void check_argument(const struct param_spec *spec, json_t *value) {
    const char *name;
    json_t *each;
    stored_expect(spec->is_named ? json_is_object(value) : is_converted(spec, value),
                  "a parameter has the wrong type");
    json_object_foreach(spec->is_named ? value : NULL, name, each)
        stored_expect(is_converted(spec, each), "a parameter has the wrong type");
}

static const char *part_text(void *run, int64_t part) {
    struct part_list found = run_load_parts(run, part, part, 1);
    stored_expect(found.count > 0, "a large parameter is missing");
    return found.items[0].text;
}

void task_load_parameter(const struct activation *task, size_t param) {
    struct run *run = task->thread->run;
    json_t *value =
        run_parse_stored(run, holes_fill(run->arena, part_text(run, part_of(task, param)), part_text, run));
    check_argument(&task->step->type->params.specs[param], value);
    task->config[param] = value;
}

static void load_config(struct activation *task, json_t *stored, const json_t *parts) {
    struct param_list params = task->step->type->params;
    task->config = ARENA_ARRAY(task_arena(task), json_t *, params.count);
    for (size_t i = 0; i < params.count; i++) {
        const struct param_spec *spec = &params.specs[i];
        json_t *value = json_object_get(stored, spec->name);
        if (stored_count(parts, spec->name)) {
            set_part(task, i, stored_count(parts, spec->name));
            continue;
        }
        if (!value)
            value = config_constant(&task->step->config, i);
        else if (json_is_null(value) && !spec->keeps_empty)
            value = NULL;
        else
            check_argument(spec, value);
        /* A run that was migrated may have begun a user's activity before that had a default. */
        bool is_needed = spec->is_required || (spec->fallback && !task->step->type->source);
        stored_expect(value || !is_needed || spec->is_deferred, "a parameter is missing");
        task->config[i] = value;
    }
}

void task_load(struct activation *task, json_t *stored) {
    const struct handlers *handlers = task->step->type->handlers;
    json_t *config = json_object_get(stored, "c"), *events = json_object_get(stored, "v"),
           *memory = json_object_get(stored, "m");
    stored_expect(config || task->is_delayed, "a task has no parameters");
    stored_expect(!task->is_delayed || task->failure.message, "a retry has no cause");
    if (config)
        load_config(task, config, json_object_get(stored, "w"));
    task->borrowed = stored_indexes(stored, "L");
    task->events = json_is_object(events) ? events : NULL;
    task->memory = json_is_object(memory) ? memory : NULL;
    stored_expect(!task->memory || !handlers->is_sound || handlers->is_sound(task->memory),
                  "a task remembers nonsense");
}

void task_drop(struct activation *task) {
    for (size_t i = 0; task->config_parts && i < task->step->type->params.count; i++)
        drop_parameter(task, i);
    task->config_parts = NULL;
    loans_end(task);
}

/* `origins` has the old index of each new parameter, or -1. */
static void rearrange_parts(struct activation *task, const ptrdiff_t *origins, size_t count) {
    if (!task->config_parts)
        return;
    int64_t *parts = ARENA_ARRAY(task_arena(task), int64_t, count);
    for (size_t i = 0; i < count; i++) {
        if (origins[i] >= 0) {
            parts[i] = task->config_parts[origins[i]];
            task->config_parts[origins[i]] = 0;
        }
    }
    for (size_t i = 0; i < task->step->type->params.count; i++)
        drop_parameter(task, i);
    task->config_parts = parts;
}

/* A task keeps the parameters with which it began, but for the names of its outputs. Large ones stay in their
 * parts, where its work may be looking for them, though its type may list them in another order now. */
const char *task_migrate(struct activation *task, const struct step *to, bool is_trial) {
    const struct activity_type *type = to->type, *old_type = task->step->type;
    if (!task->config)
        return NULL;
    json_t **config = ARENA_ARRAY(task_arena(task), json_t *, type->params.count);
    ptrdiff_t *origins = ARENA_ARRAY(task_arena(task), ptrdiff_t, type->params.count);
    for (size_t i = 0; i < type->params.count; i++) {
        const struct param_spec *spec = &type->params.specs[i],
                                *old = param_find(old_type->params, spec->name);
        bool names_output = false;
        for (size_t j = 0; j < type->output_count; j++)
            names_output |= type->outputs[j].stem && text_equal(type->outputs[j].stem, spec->name);
        json_t *constant = config_constant(&to->config, i);
        bool is_kept = old && old->type == spec->type && !(names_output && constant);
        origins[i] = is_kept ? old - old_type->params.specs : -1;
        config[i] = is_kept ? task_value(task, (size_t)origins[i]) : constant;
        if (!config[i] && spec->is_required && !spec->is_deferred)
            return arena_format(task_arena(task), "began without %s, which its type now requires",
                                spec->name);
    }
    if (!is_trial) {
        rearrange_parts(task, origins, type->params.count);
        task->config = config;
    }
    return NULL;
}
