/* Reads steps of any kind, as their grammar says. */
#include "model/reading.h"

#include "base/limits.h"
#include "base/text.h"

/* Steps other than tasks need no id. A made-up one begins with #, which a written one may not. */
static void name_step(struct reading *r, struct step *step, json_t *id) {
    step->id =
        id ? json_string_value(id) : arena_format(r->arena, "#%s%zu", step->kind->element.name, step->index);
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

/* `step` is given if the element is that step itself, which gets its id here. */
static const struct attribute *read_own_attributes(struct reading *r, const struct xml_element *xml,
                                                   struct param_list specs, struct step *step) {
    json_t **values = ARENA_ARRAY(r->arena, json_t *, specs.count);
    struct attribute *attributes = ARENA_ARRAY(r->arena, struct attribute, specs.count);
    read_attributes(r, xml, specs, values);
    if (step)
        name_step(r, step, values[param_find(specs, "id") - specs.specs]);
    for (size_t i = 0; i < specs.count; i++) {
        const struct param_spec *spec = &specs.specs[i];
        attributes[i].value = values[i];
        if (step && text_equal(spec->name, "warn_after"))
            step->warn_after_ms = json_integer_value(values[i]);
        if (spec->type == PARAM_EXPRESSION || spec->is_deferred)
            attributes[i].argument = read_attribute_argument(r, xml, spec->name, spec);
    }
    return attributes;
}

static void report_stranger(struct reading *r, const struct element_spec *spec, const struct step *step,
                            const struct xml_element *child) {
    bool holds_steps = element_holds_steps(spec);
    struct buffer known = {.arena = r->arena};
    if (holds_steps)
        buffer_add_text(&known, step_kind_names(r->arena, r->catalogue->language));
    for (const struct element_spec *const *part = spec->parts; part && *part; part++)
        buffer_format(&known, "%s%s", known.length ? ", " : "", (*part)->name);
    if (spec == &step->kind->element && step->type && param_find(step->type->params, child->name))
        report_error(r->found, child->position, "unknown-element", "put <%s> inside the task's <config>",
                     child->name);
    else
        report_unknown_element(r, child,
                               holds_steps
                                   ? "this list of steps"
                                   : arena_format(r->arena, spec->parts ? "a <%s>" : "<%s>", spec->name),
                               buffer_text(&known));
}

static void read_element(struct reading *r, const struct element_spec *spec, const struct xml_element *xml,
                         struct step *step);

static void read_children(struct reading *r, const struct element_spec *spec, const struct element *element) {
    uint32_t seen = 0; /* a bit for each part */
    report_stray_text(r, element->xml);
    for (const struct xml_element *child = element->xml->children; child; child = child->next) {
        size_t i = 0;
        while (spec->parts && spec->parts[i] && !xml_is(child, spec->parts[i]->name))
            i++;
        const struct element_spec *part = spec->parts ? spec->parts[i] : NULL;
        bool is_second = part && part->is_single && seen & 1U << i;
        if (is_second)
            report_error(r->found, child->position, "unknown-element", "a %s has one <%s>; merge the two",
                         spec->name, part->name);
        /* The steps in a second one are still read, as a goto may name them. */
        if (part && (!is_second || element_holds_steps(part)))
            read_element(r, part, child, element->step);
        else if (!part && (!element->list || !read_step(r, child, element->list)))
            report_stranger(r, spec, element->step, child);
        seen |= 1U << i;
    }
}

static void read_element(struct reading *r, const struct element_spec *spec, const struct xml_element *xml,
                         struct step *step) {
    bool is_step = spec == &step->kind->element;
    struct element element = {xml, step, .earlier_error_count = r->found->error_count};
    element.attributes = read_own_attributes(r, xml, spec->attributes, is_step ? step : NULL);
    if (is_step)
        step->attributes = element.attributes;
    if (element_holds_steps(spec)) {
        element.list = ARENA_NEW(r->arena, struct step_list);
        *element.list = (struct step_list){.owner = step,
                                           .spec = spec,
                                           .attributes = element.attributes,
                                           .is_thread = spec->holds != HOLDS_STEPS,
                                           .is_fenced = spec->holds == HOLDS_THREAD,
                                           .position = xml->position};
    }
    if (spec->open)
        spec->open(r, &element);
    if (spec->holds != HOLDS_PARAMETERS)
        read_children(r, spec, &element);
    if (spec->close)
        spec->close(r, &element);
}

static const struct step_kind *kind_of(const struct language *language, const struct xml_element *xml) {
    for (size_t i = 0; language->steps[i]; i++)
        if (xml_is(xml, language->steps[i]->element.name))
            return language->steps[i];
    return NULL;
}

bool read_step(struct reading *r, const struct xml_element *xml, struct step_list *list) {
    const struct step_kind *kind = kind_of(r->catalogue->language, xml);
    if (!reading_may_go_on(r, xml->position, 0))
        return true;
    if (!kind)
        return false;
    if (r->depth == STEP_NESTING_MAX) {
        report_error(r->found, xml->position, "limit",
                     "steps nest more than %d deep here; move some into a subflow", STEP_NESTING_MAX);
        return true;
    }
    struct flow *flow = r->flow;
    struct step *step = ARENA_NEW(r->arena, struct step);
    *step = (struct step){.kind = kind,
                          .index = flow->step_count,
                          .position = xml->position,
                          .flow = flow,
                          .list = list,
                          .previous = list->last,
                          .is_in_on_cancel = r->is_in_on_cancel};
    *ARENA_PUSH(r->arena, flow->steps, flow->step_count) = step;
    *(list->last ? &list->last->next : &list->first) = step;
    list->last = step;
    const char *outer_task = r->found->task;
    r->found->task = NULL;
    const char *described = xml_attribute(xml, "description") ? "description" : "beschreibung";
    step->description = read_attribute_argument(r, xml, described, &description_param);
    r->depth++;
    read_element(r, &kind->element, xml, step);
    r->depth--;
    r->found->task = outer_task;
    return true;
}

/* Owners come before their steps in document order, so one pass does. */
void link_steps(struct reading *r) {
    for (size_t i = 0; i < r->flow->step_count; i++) {
        struct step *step = r->flow->steps[i];
        const struct step_list *list = step->list;
        step->after = step->next ? step->next : list->owner && !list->is_thread ? list->owner->after : NULL;
        r->found->task = step->id;
        if (step->kind->link)
            step->kind->link(r, step);
    }
    r->found->task = NULL;
    for (const struct step_kind *const *kind = r->catalogue->language->steps; *kind; kind++)
        if ((*kind)->complete_flow)
            (*kind)->complete_flow(r);
}
