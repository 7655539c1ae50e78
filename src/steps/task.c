/* The grammar of a task. What it does is up to its type in activities/, whose handlers core/dispatch.c calls.
 */
#include "steps/registry.h"

#include "base/duration.h"
#include "base/text.h"
#include "core/step.h"

enum { TYPE, ID, DESCRIPTION, SHIELD };
enum { ATTEMPTS, DELAY, BACKOFF, MAX_DELAY };
enum { RESULT };

static const struct param_spec task_attributes[] = {
    [TYPE] = {"type", PARAM_NAME, "What the task does.", .is_required = true},
    [ID] = {"id", PARAM_NAME, "Names the task and its variables.", .is_required = true},
    [DESCRIPTION] = DESCRIPTION_ATTRIBUTE,
    [SHIELD] = {"shield", PARAM_BOOLEAN,
                "A cancel waits for the outcome of its call, mail or work. An undo implies it."},
    WARN_ATTRIBUTE,
};

static const struct param_spec retry_attributes[] = {
    [ATTEMPTS] = {"attempts", PARAM_COUNT, "How many tries, with the first.", .is_required = true},
    [DELAY] = {"delay", PARAM_DURATION, "The pause before the second.", .fallback = "1s"},
    [BACKOFF] = {"backoff", PARAM_NUMBER, "Each pause is this many times the last.", .fallback = "1"},
    [MAX_DELAY] = {"max_delay", PARAM_DURATION, "The longest pause."},
};

static const struct param_spec on_attributes[] = {
    [RESULT] = {"result", PARAM_TEXT, "Results, separated by commas; * is any other.", .is_required = true}};

static const char *const *results_of(const struct activity_type *type) {
    static const char *const plain[] = {"done", NULL};
    return type->results ? type->results : plain;
}

static void open_retry(struct reading *r, const struct element *retry) {
    const json_t *backoff = retry->attributes[BACKOFF].value, *max_delay = retry->attributes[MAX_DELAY].value;
    if (backoff && json_number_value(backoff) < 1)
        report_error(r->found, retry->xml->position, "bad-value", "backoff must be 1 or more");
    retry->step->retry = (struct retry_policy){
        .attempts = json_integer_value(retry->attributes[ATTEMPTS].value),
        .delay_ms = json_integer_value(retry->attributes[DELAY].value),
        .max_delay_ms = max_delay ? json_integer_value(max_delay) : DURATION_MAX_MS,
        .backoff = json_number_value(backoff),
    };
}

static void open_on(struct reading *r, const struct element *on) {
    const char *results = json_string_value(on->attributes[RESULT].value);
    on->list->results = text_split_list(r->arena, results ? results : "");
    if (results && !*on->list->results)
        report_error(r->found, on->xml->position, "bad-value", "result must name at least one result");
    element_add_list(r, on);
}

/* The type's own spelling of a result. */
static const char *known_result(struct reading *r, const struct step *step, const struct step_list *on,
                                const char *name) {
    struct suggestion near = {.typed = name};
    struct buffer known = {.arena = r->arena};
    for (const char *const *result = results_of(step->type); *result; result++) {
        if (keyword_equal(name, *result))
            return *result;
        suggest_consider(&near, *result);
        buffer_format(&known, "%s%s", known.length ? ", " : "; it ends with ", *result);
    }
    report_error(r->found, on->position, "unknown-result", "this %s task never ends with \"%s\"%s",
                 step->type->name, name, near.best ? suggest_phrase(r->arena, &near) : buffer_text(&known));
    return name;
}

static void check_results(struct reading *r, const struct step *step) {
    bool is_open = step->type->has_any_result && (step->is_flawed || step->type->has_any_result(step));
    struct map seen = {.arena = r->arena};
    for (struct step_list *on = step->lists; on; on = on->next) {
        for (const char **result = on->results; *result; result++) {
            if (!is_open && !text_equal(*result, "*"))
                *result = known_result(r, step, on, *result);
            const struct step_list *earlier = map_get(&seen, *result);
            if (earlier && earlier != on)
                report_error(r->found, on->position, "bad-value",
                             "the result \"%s\" already has an <on> in line %d; merge the two", *result,
                             earlier->position.line);
            map_put(&seen, *result, on);
        }
    }
}

static void read_type(struct reading *r, const struct xml_element *element, struct step *step) {
    const char *name = step_text(step, TYPE);
    if (name && !(step->type = catalogue_activity(r->catalogue, name)))
        report_error(r->found, xml_attribute(element, "type")->position, "unknown-type",
                     "there is no task type \"%s\"%s", name,
                     catalogue_suggest(r->catalogue, DEFINITION_ACTIVITY, name, r->arena));
}

static void read_task_config(struct reading *r, const struct xml_element *element, struct step *step) {
    const struct xml_element *config = element->children;
    while (config && !xml_is(config, "config"))
        config = config->next;
    const char *article =
        strchr("aeiou", step->type->name[0]) || text_equal(step->type->name, "http") ? "an" : "a";
    step->config = read_config(r, config,
                               (struct config_reading){
                                   .params = step->type->params,
                                   .owner = arena_format(r->arena, "%s %s task", article, step->type->name),
                                   .id = step->id,
                                   .position = element->position,
                                   .description = &step->description,
                               });
}

static void open_task(struct reading *r, const struct element *task) {
    struct step *step = task->step;
    read_type(r, task->xml, step);
    if (step->type) {
        read_task_config(r, task->xml, step);
        step->retry = step->type->default_retry;
    }
    step->is_flawed = r->found->error_count > task->earlier_error_count || !step->type;
}

static void close_task(struct reading *r, const struct element *task) {
    struct step *step = task->step;
    const json_t *shield = step->attributes[SHIELD].value;
    step->is_shielded = shield ? json_is_true(shield) : step->undo != NULL;
    if (step->type)
        check_results(r, step);
}

static bool falls_through(const struct step *task) {
    if (task->is_flawed)
        return true;
    if (task->type->always_fails || step_route(task, "*"))
        return false;
    if (task->type->has_any_result && task->type->has_any_result(task))
        return true;
    for (const char *const *result = results_of(task->type); *result; result++)
        if (!step_route(task, *result))
            return true;
    return false;
}

static const struct element_spec config_element = {"config", "The parameters of the task's type.",
                                                   .holds = HOLDS_PARAMETERS, .is_single = true};

static const struct element_spec retry_element = {"retry", "Tries a failed task again.",
                                                  PARAM_LIST_OF(retry_attributes), .is_single = true,
                                                  .open = open_retry};

static const struct element_spec on_element = {"on", "Steps for some results of the task.",
                                               PARAM_LIST_OF(on_attributes), HOLDS_STEPS, .open = open_on};

const struct step_kind task_kind = {
    .element = {"task", "One activity.", PARAM_LIST_OF(task_attributes),
                .parts = PARTS(&config_element, &retry_element, &on_element, &undo_element, &catch_element),
                .open = open_task, .close = close_task},
    .methods = &task_methods,
    .falls_through = falls_through,
};
