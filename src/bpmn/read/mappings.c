/* Input and output mappings, and the variables that go to a called process or with a signal. */
#include "bpmn/read/reader.h"

#include "base/text.h"
#include "bpmn/bpmn.h"
#include "expr/building.h"

struct arguments {
    const struct argument *first;
    struct argument *last;
};

static void add(struct reader *b, struct arguments *all, const struct xml_element *at, const char *name,
                struct argument *argument) {
    if (!name)
        find_fault(b, at, "this <%s> names no variable; give it a name or target", at->name);
    if (!name || !argument)
        return;
    argument->name = name;
    if (all->last)
        all->last->next = argument;
    all->first = all->first ? all->first : argument;
    all->last = argument;
}

static const struct expression *or_null(struct reader *b, const struct argument *argument) {
    return argument ? argument->expression : expression_of_constant(b->r->arena, json_null());
}

/* A <camunda:list>, <camunda:map> or <camunda:script>, or what holds one of them or a text. */
static const struct expression *read_parameter(struct reader *b, const struct xml_element *xml,
                                               const char *name) {
    const struct expression **parts = NULL;
    size_t count = 0;
    if (xml_is(xml, "script")) {
        const char *format = attribute_text(b, xml, "scriptFormat");
        if (attribute_text(b, xml, "resource"))
            refuse(b, xml, "a script in another file cannot run; put it into the model");
        return or_null(b, read_in_language(b, xml, name, format, own_text(b, xml)));
    }
    if (!xml_is(xml, "list") && !xml_is(xml, "map"))
        return xml->children ? read_parameter(b, xml->children, name)
                             : or_null(b, read_value(b, xml, name, own_text(b, xml)));
    EACH_CHILD(child, xml) {
        const char *key = attribute_text(b, child, "key");
        if (xml_is(xml, "map"))
            *ARENA_PUSH(b->r->arena, parts, count) = or_null(b, constant_of(b, child, key ? key : ""));
        const struct expression *part = read_parameter(b, child, name);
        *ARENA_PUSH(b->r->arena, parts, count) = part;
    }
    return (xml_is(xml, "map") ? expression_of_object : expression_of_list)(b->r->arena, parts, count);
}

struct mappings mappings_read(struct reader *b, const struct xml_element *element) {
    const struct xml_element *camunda = extension_named(b, element, VENDOR_CAMUNDA, "inputOutput"),
                             *zeebe = extension_named(b, element, VENDOR_ZEEBE, "ioMapping");
    struct arguments inputs = {0}, outputs = {0};
    EACH_CHILD(xml, camunda) {
        const char *name = attribute_text(b, xml, "name");
        add(b, xml_is(xml, "inputParameter") ? &inputs : &outputs, xml, name,
            argument_of(b, xml, name, read_parameter(b, xml, name ? name : xml->name)));
    }
    EACH_CHILD(xml, zeebe) {
        const char *name = attribute_text(b, xml, "target");
        const struct argument *source =
            read_value(b, xml, name ? name : xml->name, attribute_text(b, xml, "source"));
        add(b, xml_is(xml, "input") ? &inputs : &outputs, xml, name,
            argument_of(b, xml, name, or_null(b, source)));
    }
    bool is_local = zeebe && child_named(element, "multiInstanceLoopCharacteristics");
    return (struct mappings){{ASSIGN_LOCALS, inputs.first, zeebe != NULL},
                             {is_local ? ASSIGN_INSTANCE : ASSIGN_OUTSIDE, outputs.first, zeebe != NULL}};
}

struct passing passing_read(struct reader *b, const struct xml_element *element, const char *direction) {
    const struct xml_element *extensions = child_named(element, "extensionElements");
    struct arguments all = {0};
    bool gives_all = false;
    EACH_CHILD(xml, extensions) {
        if (!xml_is(xml, direction) || vendor_of(&b->document, xml) != VENDOR_CAMUNDA)
            continue;
        const char *source = attribute_text(b, xml, "source"), *target = attribute_text(b, xml, "target"),
                   *key = attribute_text(b, xml, "businessKey");
        if (attribute_text(b, xml, "variables"))
            gives_all = true;
        else if (key)
            add(b, &all, xml, BUSINESS_KEY, read_value(b, xml, BUSINESS_KEY, key));
        else if (source)
            add(b, &all, xml, target,
                argument_of(b, xml, target, expression_of_variable(b->r->arena, source, false)));
        else
            add(b, &all, xml, target,
                read_value(b, xml, "sourceExpression", attribute_text(b, xml, "sourceExpression")));
    }
    return (struct passing){gives_all, all.first};
}

const struct argument *mapped_inputs(struct reader *b, const struct xml_element *element) {
    const struct xml_element *mapping = extension_named(b, element, VENDOR_ZEEBE, "ioMapping");
    struct arguments all = {0};
    EACH_CHILD(xml, mapping) {
        const char *target = xml_is(xml, "input") ? attribute_text(b, xml, "target") : NULL;
        const char *name = target ? arena_copy(b->r->arena, target, strcspn(target, ".")) : NULL;
        if (name)
            add(b, &all, xml, name,
                argument_of(b, xml, name, expression_of_variable(b->r->arena, name, false)));
    }
    return all.first;
}
