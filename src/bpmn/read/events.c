/* What catching and throwing events have in common. */
#include "bpmn/read/reader.h"

#include "base/text.h"
#include "bpmn/bpmn.h"
#include "expr/building.h"

struct definitions event_definitions(struct reader *b, const struct piece *event) {
    struct definitions all = {0};
    if (xml_is(event->xml, "receiveTask"))
        *ARENA_PUSH(b->r->arena, all.items, all.count) = event->xml;
    EACH_CHILD(child, event->shape >= SHAPE_START ? event->xml : NULL) {
        const struct xml_element *definition = xml_is(child, "eventDefinitionRef")
                                                   ? referred_in(&b->document.globals, own_text(b, child))
                                                   : child;
        /* A reference that leads nowhere stands for itself, and is refused as a kind that there is not. */
        if (!definition || text_ends_with(definition->name, "EventDefinition"))
            *ARENA_PUSH(b->r->arena, all.items, all.count) = definition ? definition : child;
    }
    return all;
}

const struct xml_element *event_definition(struct reader *b, const struct piece *event, const char *name) {
    struct definitions all = event_definitions(b, event);
    for (size_t i = 0; i < all.count; i++)
        if (xml_is(all.items[i], name))
            return all.items[i];
    return NULL;
}

struct argument *signal_name(struct reader *b, const struct xml_element *definition) {
    bool is_signal = xml_is(definition, "signalEventDefinition");
    const char *attribute = is_signal ? "signalRef" : "messageRef";
    const struct xml_element *named = referred_global(b, definition, attribute);
    if (!attribute_text(b, definition, attribute))
        find_fault(b, definition, "it names no %s; choose or create one in your modeller",
                   is_signal ? "signal" : "message");
    return read_value(b, definition, "name",
                      attribute_text(b, named, attribute_text(b, named, "name") ? "name" : "id"));
}

struct argument *business_key(struct reader *b, const struct xml_element *at) {
    return argument_of(b, at, BUSINESS_KEY, expression_of_variable(b->r->arena, BUSINESS_KEY, false));
}

const char *error_code(struct reader *b, const struct xml_element *definition) {
    bool is_error = xml_is(definition, "errorEventDefinition");
    const struct xml_element *named = referred_global(b, definition, is_error ? "errorRef" : "escalationRef");
    const char *code = attribute_text(b, named, is_error ? "errorCode" : "escalationCode");
    if (code && !is_error && (*code == '=' || strstr(code, "${")))
        refuse(b, definition, "the code of an escalation is fixed; write it without an expression");
    return code ? code : attribute_text(b, named, "id");
}
