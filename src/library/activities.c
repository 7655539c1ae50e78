/* Turns the host's description of an activity into the table that every task type has. */
#include "library/inside.h"

#include "base/suggest.h"
#include "base/text.h"

static const enum param_type offered_types[] = {PARAM_TEXT,    PARAM_NUMBER,   PARAM_COUNT,
                                                PARAM_BOOLEAN, PARAM_DURATION, PARAM_TIME,
                                                PARAM_OBJECT,  PARAM_LIST,     PARAM_VALUE};

/* Parameters are XML elements, and results are listed with commas between them. */
static const char *read_word(struct arena *arena, const char *what, const char *given) {
    const char *word = host_name(arena, what, given);
    for (const char *at = word; *at; at++)
        if (!is_ascii_letter(*at) && *at != '_' && (unsigned char)*at < 0x80 &&
            (at == word || (!is_digit(*at) && *at != '-' && *at != '.')))
            escape(ERROR_INVALID,
                   "%s, \"%s\", must begin with a letter and hold only letters, digits, _, - and .", what,
                   word);
    return word;
}

static const char *read_description(struct arena *arena, const char *description) {
    return description ? host_text(arena, "a description", description) : "";
}

static enum param_type read_type(struct arena *arena, const char *param, const char *name) {
    struct suggestion near = {.typed = name ? host_text(arena, "a parameter's type", name) : "text"};
    for (size_t i = 0; i < COUNT_OF(offered_types); i++) {
        if (text_equal(param_type_name(offered_types[i]), near.typed))
            return offered_types[i];
        suggest_consider(&near, param_type_name(offered_types[i]));
    }
    escape(ERROR_INVALID, "the parameter %s cannot have the type \"%s\"%s", param, near.typed,
           suggest_phrase(arena, &near));
}

static struct param_spec read_param(struct arena *arena, const tarry_param *given) {
    struct param_spec spec = {read_word(arena, "a parameter's name", given->name)};
    spec.type = read_type(arena, spec.name, given->type);
    spec.description = read_description(arena, given->description);
    spec.is_required = given->is_required && !given->fallback;
    const char *fallback = host_text(arena, "a parameter's default", given->fallback);
    json_t *converted = NULL;
    struct error error;
    if (fallback && !param_convert(arena, &spec, value_from_text(arena, fallback), &converted, &error))
        escape(ERROR_INVALID, "the default of %s", error.message);
    spec.fallback = converted ? fallback : NULL;
    return spec;
}

static struct param_list read_params(struct arena *arena, const tarry_param *given) {
    struct param_spec *specs = NULL;
    size_t count = 0;
    for (; given && given->name; given++) {
        struct param_spec spec = read_param(arena, given);
        if (param_find((struct param_list){specs, count}, spec.name))
            escape(ERROR_INVALID, "the parameter %s is declared twice", spec.name);
        if (keyword_equal(spec.name, "description") || keyword_equal(spec.name, "beschreibung"))
            escape(ERROR_INVALID, "every task has the parameter %s already; choose another name", spec.name);
        *ARENA_PUSH(arena, specs, count) = spec;
    }
    return (struct param_list){specs, count};
}

static const char *const *read_results(struct arena *arena, const char *const *given) {
    static const char *const only_done[] = {"done", NULL};
    const char **results = NULL;
    size_t count = 0;
    if (!given || !*given)
        return only_done;
    for (; *given; given++) {
        const char *result = read_word(arena, "a result", *given);
        *ARENA_PUSH(arena, results, count) = result;
    }
    *ARENA_PUSH(arena, results, count) = NULL;
    return results;
}

static void add_activity(tarry_engine *engine, tarry_reply *reply, const void *arguments) {
    const tarry_activity *given = arguments;
    struct arena *arena = &engine->setup;
    api_require(reply, given, "the activity");
    if (given->layout != TARRY_ACTIVITY_LAYOUT)
        api_refuse(reply, TARRY_MISUSE,
                   "the activity's layout is %d, but libtarry " TARRY_VERSION " knows only %d; set it to "
                   "TARRY_ACTIVITY_LAYOUT, and use a library that is as new as the header",
                   given->layout, TARRY_ACTIVITY_LAYOUT);
    struct host_activity *activity = ARENA_NEW(arena, struct host_activity);
    const char *name = read_word(arena, "the activity's type", given->type);
    if (!given->on_execute)
        escape(ERROR_INVALID, "the activity %s has no on_execute", name);
    for (size_t i = 0; i < engine->activity_count; i++)
        if (keyword_equal(engine->activities[i]->name, name))
            api_refuse(reply, TARRY_CONFLICT, "there is a task type \"%s\" already; choose another name",
                       name);
    activity->table = *given;
    activity->type = (struct activity_type){.name = name,
                                            .description = read_description(arena, given->description),
                                            .params = read_params(arena, given->params),
                                            .results = read_results(arena, given->results),
                                            .handlers = &host_handlers};
    *ARENA_PUSH(arena, engine->activities, engine->activity_count) = &activity->type;
}

tarry_status tarry_register(tarry_engine *engine, const tarry_activity *activity, tarry_reply **reply) {
    return api_set_up(engine, add_activity, activity, reply);
}

const struct host_activity *host_activity_find(const tarry_engine *engine, const char *type) {
    for (size_t i = 0; i < engine->activity_count; i++)
        if (engine->activities[i]->handlers == &host_handlers &&
            keyword_equal(engine->activities[i]->name, type))
            return (const struct host_activity *)engine->activities[i];
    return NULL;
}
