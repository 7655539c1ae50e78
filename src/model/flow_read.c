#include "model/reading.h"

#include "base/text.h"

/* `others` names what else may stand there, for the message about an unknown element. */
static void expect_step(struct reading *r, const struct xml_element *element, struct step_list *list,
                        const char *others) {
    if (!read_step(r, element, list))
        report_unknown_element(
            r, element, "this list of steps",
            arena_format(r->arena, "%s%s", step_kind_names(r->arena, r->catalogue->language), others));
}

static void read_on_cancel(struct reading *r, const struct xml_element *element) {
    if (r->flow->on_cancel)
        report_error(r->found, element->position, "unknown-element",
                     "a flow has one <on-cancel>; merge the two");
    read_attributes(r, element, (struct param_list){0}, NULL);
    report_stray_text(r, element);
    r->flow->on_cancel = ARENA_NEW(r->arena, struct step_list);
    r->flow->on_cancel->position = element->position;
    r->is_in_on_cancel = true;
    for (const struct xml_element *child = element->children; child; child = child->next)
        expect_step(r, child, r->flow->on_cancel, "");
    r->is_in_on_cancel = false;
}

static void read_searched(struct reading *r, const struct xml_element *element, const char *list) {
    enum { SEARCHED_MAX = 10 };
    size_t count = 0;
    r->flow->searched = text_split_list(r->arena, list);
    for (const char **name = r->flow->searched; *name; name++, count++)
        if (strpbrk(*name, " .;[{"))
            report_error(r->found, element->position, "bad-value",
                         "search takes names of variables with commas between them, and \"%s\" is none",
                         *name);
    if (count > SEARCHED_MAX)
        report_error(r->found, element->position, "bad-value",
                     "search names %zu variables, and the limit is %d", count, SEARCHED_MAX);
}

static void read_flow_element(struct reading *r, const struct xml_element *element) {
    enum { NAME, KEY, SEARCH, DESCRIPTION, WARN_AFTER };
    static const struct param_spec specs[] = {[NAME] = {"name", PARAM_NAME},
                                              [KEY] = {"key", PARAM_SOURCE},
                                              [SEARCH] = {"search", PARAM_NAME},
                                              [DESCRIPTION] = DESCRIPTION_ATTRIBUTE,
                                              [WARN_AFTER] = WARN_ATTRIBUTE};
    json_t *values[COUNT_OF(specs)];
    read_attributes(r, element, (struct param_list)PARAM_LIST_OF(specs), values);
    r->flow->description = json_string_value(values[DESCRIPTION]);
    r->flow->warn_after_ms = json_integer_value(values[WARN_AFTER]);
    r->flow->key = read_attribute_argument(r, element, "key", &flow_key_param);
    if (values[SEARCH])
        read_searched(r, element, json_string_value(values[SEARCH]));
    report_stray_text(r, element);
    for (const struct xml_element *child = element->children; child; child = child->next) {
        if (xml_is(child, "on-cancel"))
            read_on_cancel(r, child);
        else if (xml_is(child, "trigger"))
            trigger_read(r, child);
        else if (xml_is(child, "input"))
            flow_input_read(r, child);
        else
            expect_step(r, child, &r->flow->body, ", on-cancel, trigger, input");
    }
}

void *flow_read(struct reading *r, const struct xml_element *element, const struct definition *definition) {
    struct flow *flow = r->flow = ARENA_NEW(r->arena, struct flow);
    *flow = (struct flow){.name = definition->name,
                          .checked_in = r->is_deploying ? r->catalogue : NULL,
                          .version = definition->version,
                          .body = {.position = element->position},
                          .ids = {.arena = r->arena},
                          .reads = {.arena = r->arena}};
    const struct notation *notation = r->catalogue->language->notation;
    if (notation && notation->recognises(element)) {
        flow->is_process = true;
        notation->read_flow(r, element);
        return flow;
    }
    if (xml_is(element, "task"))
        read_step(r, element, &flow->body);
    else
        read_flow_element(r, element);
    link_steps(r);
    for (size_t i = 0; i < flow->step_count; i++)
        flow->may_run_inline |= flow->steps[i]->type && flow->steps[i]->type->inline_flow;
    return flow;
}
