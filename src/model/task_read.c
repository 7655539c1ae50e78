#include "model/reading.h"

#include "base/duration.h"
#include "base/text.h"

static void read_retry(struct reading *r, const struct xml_element *element, struct step *step) {
    enum { ATTEMPTS, DELAY, BACKOFF, MAX_DELAY };
    static const struct param_spec specs[] = {
        [ATTEMPTS] = {"attempts", PARAM_COUNT, .is_required = true},
        [DELAY] = {"delay", PARAM_DURATION, .fallback = "1s"},
        [BACKOFF] = {"backoff", PARAM_NUMBER, .fallback = "1"},
        [MAX_DELAY] = {"max_delay", PARAM_DURATION},
    };
    json_t *values[COUNT_OF(specs)];
    read_attributes(r, element, (struct param_list)PARAM_LIST_OF(specs), values);
    expect_empty(r, element);
    if (values[BACKOFF] && json_number_value(values[BACKOFF]) < 1)
        report_error(r->found, element->position, "bad-value", "backoff must be 1 or more");
    step->retry = (struct retry_policy){
        .attempts = json_integer_value(values[ATTEMPTS]),
        .delay_ms = json_integer_value(values[DELAY]),
        .max_delay_ms = values[MAX_DELAY] ? json_integer_value(values[MAX_DELAY]) : DURATION_MAX_MS,
        .backoff = json_number_value(values[BACKOFF]),
    };
}

static struct step_list *read_on(struct reading *r, const struct xml_element *element, struct step *step) {
    static const struct param_spec specs[] = {{"result", PARAM_TEXT, .is_required = true}};
    json_t *result;
    read_attributes(r, element, (struct param_list)PARAM_LIST_OF(specs), &result);
    const char **results = text_split_list(r->arena, result ? json_string_value(result) : "");
    if (result && !*results)
        report_error(r->found, element->position, "bad-value", "result must name at least one result");
    struct step_list *on = read_step_list(r, element, step);
    on->results = results;
    return on;
}

/* The type's own spelling of a result. */
static const char *known_result(struct reading *r, const struct step *step, const struct step_list *on,
                                const char *name) {
    static const char *const plain[] = {"done", NULL};
    struct suggestion near = {.typed = name};
    struct buffer known = {.arena = r->arena};
    for (const char *const *result = step->type->results ? step->type->results : plain; *result; result++) {
        if (keyword_equal(name, *result))
            return *result;
        suggest_consider(&near, *result);
        buffer_format(&known, "%s%s", known.length ? ", " : "; it ends with ", *result);
    }
    report_error(r->found, on->position, "unknown-result", "this %s task never ends with \"%s\"%s",
                 step->type->name, name, near.best ? suggest_phrase(r->arena, &near) : buffer_text(&known));
    return name;
}

static void check_results(struct reading *r, struct step *step) {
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

static void read_type(struct reading *r, const struct xml_element *element, struct step *step, json_t *name) {
    if (!name || (step->type = catalogue_activity(r->catalogue, json_string_value(name))))
        return;
    report_error(r->found, xml_attribute(element, "type")->position, "unknown-type",
                 "there is no task type \"%s\"%s", json_string_value(name),
                 catalogue_suggest(r->catalogue, DEFINITION_ACTIVITY, json_string_value(name), r->arena));
}

static void read_task_config(struct reading *r, const struct xml_element *element, struct step *step) {
    const struct xml_element *config = element->children;
    while (config && !xml_is(config, "config"))
        config = config->next;
    if (config)
        read_attributes(r, config, (struct param_list){0}, NULL);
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

static void report_misplaced(struct reading *r, const struct xml_element *child, const struct step *step) {
    if (step->type && param_find(step->type->params, child->name))
        report_error(r->found, child->position, "unknown-element", "put <%s> inside the task's <config>",
                     child->name);
    else if (xml_is(child, "config") || xml_is(child, "retry"))
        report_error(r->found, child->position, "unknown-element", "a task has one <%s>; merge the two",
                     child->name);
    else
        report_unknown_element(r, child, "a <task>", "config, retry, on, catch");
}

void task_read(struct reading *r, const struct xml_element *element, struct step *step) {
    enum { TYPE, ID, DESCRIPTION };
    static const struct param_spec specs[] = {
        [TYPE] = {"type", PARAM_NAME, .is_required = true},
        [ID] = {"id", PARAM_NAME, .is_required = true},
        [DESCRIPTION] = {"description", PARAM_SOURCE, .alias = "beschreibung"},
    };
    json_t *values[COUNT_OF(specs)];
    size_t errors = r->found->error_count;
    read_attributes(r, element, (struct param_list)PARAM_LIST_OF(specs), values);
    name_step(r, step, values[ID]);
    read_type(r, element, step, values[TYPE]);
    if (step->type) {
        read_task_config(r, element, step);
        step->retry = step->type->default_retry;
    }
    step->is_flawed = r->found->error_count > errors || !step->type;
    report_stray_text(r, element);
    struct step_list **link = &step->lists;
    int configs = 0, retries = 0;
    for (const struct xml_element *child = element->children; child; child = child->next) {
        if (xml_is(child, "on")) {
            *link = read_on(r, child, step);
            link = &(*link)->next;
        } else if (xml_is(child, "catch")) {
            read_catch(r, child, step);
        } else if (xml_is(child, "retry") && retries++ == 0) {
            read_retry(r, child, step);
        } else if (!xml_is(child, "config") || configs++ > 0) {
            report_misplaced(r, child, step);
        }
    }
    if (step->type)
        check_results(r, step);
}
