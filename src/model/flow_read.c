#include "model/reading.h"

#include "base/limits.h"
#include "base/text.h"

#define STEP_ELEMENTS "task, parallel, foreach, goto, end"

static void read_step(struct reading *r, const struct xml_element *element, struct step_list *list,
                      struct step **last, const char *others);

/* Steps other than tasks need no id. A made-up one begins with #, which a written one may not. */
void name_step(struct reading *r, struct step *step, json_t *id) {
    step->id =
        id ? json_string_value(id) : arena_format(r->arena, "#%s%zu", step_type_name(step), step->index);
    r->found->task = step->id;
    const struct step *earlier = map_get(&r->flow->ids, step->id);
    if (id && (step->id[0] == '#' || strstr(step->id, "{{")))
        report_error(r->found, step->position, "bad-value",
                     "an id cannot begin with # or hold a placeholder");
    else if (earlier)
        report_error(r->found, step->position, "duplicate-id",
                     "the id \"%s\" is already used in line %d; give each step its own", step->id,
                     earlier->position.line);
    else
        map_put(&r->flow->ids, step->id, step);
}

static struct step_list *new_list(struct reading *r, const struct xml_element *element, struct step *owner) {
    struct step_list *list = ARENA_NEW(r->arena, struct step_list);
    *list = (struct step_list){.owner = owner, .position = element->position};
    report_stray_text(r, element);
    return list;
}

struct step_list *read_step_list(struct reading *r, const struct xml_element *element, struct step *owner) {
    struct step_list *list = new_list(r, element, owner);
    struct step *last = NULL;
    for (const struct xml_element *child = element->children; child; child = child->next)
        read_step(r, child, list, &last, "");
    return list;
}

void read_catch(struct reading *r, const struct xml_element *element, struct step *step) {
    if (step->catch)
        report_error(r->found, element->position, "unknown-element", "a step has one <catch>; merge the two");
    read_attributes(r, element, (struct param_list){0}, NULL);
    step->catch = read_step_list(r, element, step);
}

static void read_parallel(struct reading *r, const struct xml_element *element, struct step *step) {
    enum { ID, WAIT };
    static const struct choice joins[] = {{"all"}, {"first"}, {0}};
    static const struct param_spec specs[] = {
        [ID] = {"id", PARAM_NAME}, [WAIT] = {"wait", PARAM_CHOICE, .choices = joins}, DESCRIPTION_ATTRIBUTE};
    json_t *values[COUNT_OF(specs)];
    read_attributes(r, element, (struct param_list)PARAM_LIST_OF(specs), values);
    name_step(r, step, values[ID]);
    step->joins_first = values[WAIT] && text_equal(json_string_value(values[WAIT]), "first");
    report_stray_text(r, element);
    struct step_list **link = &step->lists;
    for (const struct xml_element *child = element->children; child; child = child->next) {
        if (xml_is(child, "branch")) {
            read_attributes(r, child, (struct param_list){&specs[COUNT_OF(specs) - 1], 1}, values);
            *link = read_step_list(r, child, step);
            (*link)->is_thread = true;
            link = &(*link)->next;
        } else if (xml_is(child, "catch")) {
            read_catch(r, child, step);
        } else {
            report_unknown_element(r, child, "a <parallel>", "branch, catch");
        }
    }
}

static const struct expression *read_expression(struct reading *r, const struct xml_element *element,
                                                const char *name) {
    const struct argument *argument =
        read_attribute_argument(r, element, name, &(struct param_spec){name, PARAM_EXPRESSION});
    return argument ? argument->expression : NULL;
}

static const char *variable_name(struct reading *r, const struct xml_element *element, const char *attribute,
                                 const json_t *name) {
    if (name && strstr(json_string_value(name), "{{"))
        report_error(r->found, xml_attribute(element, attribute)->position, "bad-value",
                     "%s is the name of a variable; write it without braces", attribute);
    return json_string_value(name);
}

static void read_foreach(struct reading *r, const struct xml_element *element, struct step *step) {
    enum { ID, IN, AS, PARALLEL, COLLECT, INTO };
    static const struct param_spec specs[] = {
        [ID] = {"id", PARAM_NAME},
        [IN] = {"in", PARAM_SOURCE, .is_required = true},
        [AS] = {"as", PARAM_NAME, .fallback = "item"},
        [PARALLEL] = {"parallel", PARAM_COUNT, .fallback = "1"},
        [COLLECT] = {"collect", PARAM_SOURCE},
        [INTO] = {"into", PARAM_NAME},
        DESCRIPTION_ATTRIBUTE,
    };
    json_t *values[COUNT_OF(specs)];
    read_attributes(r, element, (struct param_list)PARAM_LIST_OF(specs), values);
    name_step(r, step, values[ID]);
    step->items = read_expression(r, element, "in");
    step->collect = read_expression(r, element, "collect");
    step->item_variable = variable_name(r, element, "as", values[AS]);
    step->into = variable_name(r, element, "into", values[INTO]);
    step->width = json_integer_value(values[PARALLEL]);
    if (!values[COLLECT] != !values[INTO])
        report_error(r->found, element->position, "missing-param", "collect and into go together; add %s",
                     values[INTO] ? "collect=\"an expression\"" : "into=\"a variable\"");
    step->lists = new_list(r, element, step);
    step->lists->is_thread = true;
    struct step *last = NULL;
    for (const struct xml_element *child = element->children; child; child = child->next) {
        if (xml_is(child, "catch"))
            read_catch(r, child, step);
        else
            read_step(r, child, step->lists, &last, ", catch");
    }
}

static void read_jump(struct reading *r, const struct xml_element *element, struct step *step) {
    enum { ID, DESCRIPTION, TASK };
    static const struct param_spec specs[] = {[ID] = {"id", PARAM_NAME},
                                              [DESCRIPTION] = DESCRIPTION_ATTRIBUTE,
                                              [TASK] = {"task", PARAM_NAME, .is_required = true}};
    json_t *values[COUNT_OF(specs)] = {0};
    read_attributes(r, element, (struct param_list){specs, step->kind == STEP_GOTO ? TASK + 1 : TASK},
                    values);
    name_step(r, step, values[ID]);
    step->target_id = json_string_value(values[TASK]);
    expect_empty(r, element);
}

static const struct {
    const char *name;
    void (*read)(struct reading *r, const struct xml_element *element, struct step *step);
} step_readers[] = {
    [STEP_TASK] = {"task", task_read},
    [STEP_PARALLEL] = {"parallel", read_parallel},
    [STEP_FOREACH] = {"foreach", read_foreach},
    [STEP_GOTO] = {"goto", read_jump},
    [STEP_END] = {"end", read_jump},
};

/* `others` names what else may stand in the list, for the message about an unknown element. */
static void read_step(struct reading *r, const struct xml_element *element, struct step_list *list,
                      struct step **last, const char *others) {
    size_t kind = 0;
    while (kind < COUNT_OF(step_readers) && !xml_is(element, step_readers[kind].name))
        kind++;
    if (kind == COUNT_OF(step_readers)) {
        report_unknown_element(r, element, "this list of steps",
                               arena_format(r->arena, STEP_ELEMENTS "%s", others));
        return;
    }
    if (r->depth == STEP_NESTING_MAX) {
        report_error(r->found, element->position, "limit",
                     "steps nest more than %d deep here; move some into a subflow", STEP_NESTING_MAX);
        return;
    }
    struct flow *flow = r->flow;
    struct step *step = ARENA_NEW(r->arena, struct step);
    *step = (struct step){.kind = (enum step_kind)kind,
                          .index = flow->step_count,
                          .position = element->position,
                          .flow = flow,
                          .list = list,
                          .previous = *last,
                          .is_in_on_cancel = r->is_in_on_cancel};
    *ARENA_PUSH(r->arena, flow->steps, flow->step_count) = step;
    *(*last ? &(*last)->next : &list->first) = step;
    *last = step;
    const char *outer_task = r->found->task;
    r->found->task = NULL;
    const char *described = xml_attribute(element, "description") ? "description" : "beschreibung";
    step->description = read_attribute_argument(r, element, described, &description_param);
    r->depth++;
    step_readers[kind].read(r, element, step);
    r->depth--;
    r->found->task = outer_task;
}

static void resolve_goto(struct reading *r, struct step *step) {
    struct step *target = map_get(&r->flow->ids, step->target_id);
    if (!target) {
        struct suggestion near = {.typed = step->target_id};
        for (size_t i = 0; i < r->flow->step_count && r->found->error_count < 100; i++)
            suggest_consider(&near, r->flow->steps[i]->id);
        report_error(r->found, step->position, "bad-goto", "there is no step \"%s\"%s", step->target_id,
                     suggest_phrase(r->arena, &near));
        return;
    }
    bool leaves_thread = false;
    const struct step_list *list = step->list;
    for (; list && list != target->list; list = list->owner ? list->owner->list : NULL)
        leaves_thread |= list->is_thread;
    if (list && !leaves_thread)
        step->target = target;
    else
        report_error(r->found, step->position, "bad-goto",
                     list ? "a goto cannot leave its branch or foreach to reach \"%s\"; let the branch end, "
                            "and decide after it"
                          : "\"%s\" is inside another list of steps; a goto reaches only its own list and "
                            "those around it",
                     step->target_id);
}

/* Owners come before their steps in document order, so one pass does. */
static void link_steps(struct reading *r) {
    for (size_t i = 0; i < r->flow->step_count; i++) {
        struct step *step = r->flow->steps[i];
        const struct step_list *list = step->list;
        step->after = step->next ? step->next : list->owner && !list->is_thread ? list->owner->after : NULL;
        r->found->task = step->id;
        if (step->target_id)
            resolve_goto(r, step);
    }
    r->found->task = NULL;
}

static void read_on_cancel(struct reading *r, const struct xml_element *element) {
    if (r->flow->on_cancel)
        report_error(r->found, element->position, "unknown-element",
                     "a flow has one <on-cancel>; merge the two");
    read_attributes(r, element, (struct param_list){0}, NULL);
    r->is_in_on_cancel = true;
    r->flow->on_cancel = read_step_list(r, element, NULL);
    r->is_in_on_cancel = false;
}

static void read_flow_element(struct reading *r, const struct xml_element *element) {
    enum { NAME, KEY, DESCRIPTION };
    static const struct param_spec specs[] = {
        [NAME] = {"name", PARAM_NAME}, [KEY] = {"key", PARAM_SOURCE}, [DESCRIPTION] = DESCRIPTION_ATTRIBUTE};
    json_t *values[COUNT_OF(specs)];
    read_attributes(r, element, (struct param_list)PARAM_LIST_OF(specs), values);
    r->flow->description = json_string_value(values[DESCRIPTION]);
    r->flow->key = read_attribute_argument(r, element, "key", &flow_key_param);
    report_stray_text(r, element);
    struct step *last = NULL;
    for (const struct xml_element *child = element->children; child; child = child->next) {
        if (xml_is(child, "on-cancel"))
            read_on_cancel(r, child);
        else if (xml_is(child, "trigger"))
            trigger_read(r, child);
        else
            read_step(r, child, &r->flow->body, &last, ", on-cancel, trigger");
    }
}

void *flow_read(struct reading *r, const struct xml_element *element, const struct definition *definition) {
    struct flow *flow = r->flow = ARENA_NEW(r->arena, struct flow);
    *flow = (struct flow){.name = definition->name,
                          .catalogue = r->catalogue,
                          .version = definition->version,
                          .body = {.position = element->position},
                          .ids = {.arena = r->arena},
                          .reads = {.arena = r->arena}};
    struct step *last = NULL;
    if (xml_is(element, "task"))
        read_step(r, element, &flow->body, &last, "");
    else
        read_flow_element(r, element);
    link_steps(r);
    return flow;
}
