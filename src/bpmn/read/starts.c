/* The start events of a process are the triggers of its flow. */
#include "bpmn/read/reader.h"

#include "activities/triggers.h"

static struct trigger *add_trigger(struct reader *b, const struct piece *start,
                                   const struct trigger_type *type) {
    struct trigger *trigger = ARENA_NEW(b->r->arena, struct trigger), **link = &b->r->flow->triggers;
    *trigger = (struct trigger){type, b->r->flow, config_new(b, type->params, NULL), start->xml->position,
                                start->node.entry};
    while (*link)
        link = &(*link)->next;
    return *link = trigger;
}

static void start_by_signal(struct reader *b, const struct piece *start,
                            const struct xml_element *definition) {
    struct argument *name = signal_name(b, definition);
    struct config config = config_new(b, signal_trigger.params, NULL);
    config_give(b, &config, signal_trigger.params, "signal", name);
    if (name && name->constant)
        add_trigger(b, start, &signal_trigger)->config = config;
    else if (name)
        refuse(b, definition, "the name by which a process starts is fixed; write it without an expression");
}

void triggers_make(struct reader *b, struct piece *start) {
    struct definitions all = event_definitions(b, start);
    if (all.count > 1 && attribute_flag(b, start->xml, "parallelMultiple", false))
        refuse(b, start->xml,
               "a process cannot wait for several events before it starts; start it by one, and "
               "catch the others");
    for (size_t i = 0; i < all.count; i++) {
        if (xml_is(all.items[i], "messageEventDefinition") || xml_is(all.items[i], "signalEventDefinition"))
            start_by_signal(b, start, all.items[i]);
        else
            refuse(b, all.items[i], "<%s> cannot start a process; choose another kind of event",
                   all.items[i]->name);
    }
}
