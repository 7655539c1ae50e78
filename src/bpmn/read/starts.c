/* The start events of a process are the triggers of its flow. */
#include "bpmn/read/reader.h"

#include "activities/triggers.h"
#include "bpmn/run/starts.h"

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

static void start_by_timer(struct reader *b, const struct piece *start,
                           const struct xml_element *definition) {
    enum timer_form form;
    struct argument *time = timer_read(b, definition, &form);
    struct config config = config_new(b, timer_trigger.params, NULL);
    config_give(b, &config, timer_trigger.params, timer_trigger.params.specs[form].name, time);
    if (time && time->constant)
        add_trigger(b, start, &timer_trigger)->config = config;
    else if (time)
        refuse(b, definition, "the time at which a process starts is fixed; write it without an expression");
}

static bool has_plain_start(struct reader *b, const struct piece *process) {
    for (size_t i = 0; i < process->inside.count; i++)
        if (process->inside.items[i]->shape == SHAPE_START &&
            event_definitions(b, process->inside.items[i]).count == 0)
            return true;
    return false;
}

static void start_by_condition(struct reader *b, const struct piece *start,
                               const struct xml_element *definition) {
    const struct xml_element *written = child_named(definition, "condition");
    struct argument *condition = read_formula(b, written, "condition");
    if (!own_text(b, written))
        find_fault(b, definition, "this event has no condition; give it one");
    if (!condition)
        return;
    struct config *config = &add_trigger(b, start, &condition_trigger)->config;
    config->arguments[CONDITION_TRIGGER_TEST] = condition;
    config->fallbacks[CONDITION_TRIGGER_IS_NEEDED] =
        json_boolean(!has_plain_start(b, (const struct piece *)start->node.container));
}

void triggers_make(struct reader *b, struct piece *start) {
    struct definitions all = event_definitions(b, start);
    if (all.count > 1 && attribute_flag(b, start->xml, "parallelMultiple", false))
        refuse(b, start->xml,
               "a process cannot wait for several events before it starts; start it by one, and "
               "catch the others");
    if (names_form(b, start->xml) || extension_named(b, start->xml, VENDOR_CAMUNDA, "formData"))
        warn_of(b, start->xml, "no form is shown at a start; give its values as the input of the run");
    for (size_t i = 0; i < all.count; i++) {
        if (xml_is(all.items[i], "messageEventDefinition") || xml_is(all.items[i], "signalEventDefinition"))
            start_by_signal(b, start, all.items[i]);
        else if (xml_is(all.items[i], "timerEventDefinition"))
            start_by_timer(b, start, all.items[i]);
        else if (xml_is(all.items[i], "conditionalEventDefinition"))
            start_by_condition(b, start, all.items[i]);
        else
            refuse(b, all.items[i], "<%s> cannot start a process; choose another kind of event",
                   all.items[i]->name);
    }
}
