/* Intermediate events that throw, and end events. */
#include "bpmn/read/reader.h"

#include "activities/registry.h"
#include "bpmn/run/compensation.h"
#include "bpmn/run/events.h"
#include "bpmn/run/passages.h"
#include "expr/building.h"

static struct throwing *give_throwing(struct reader *b, struct step *step) {
    struct throwing *throwing = ARENA_NEW(b->r->arena, struct throwing);
    step->own = throwing;
    return throwing;
}

struct step *signal_throw_make(struct reader *b, struct chain *chain, struct piece *piece,
                               const struct xml_element *definition, const char *role) {
    struct step *task = chain_add_task(b, chain, piece, &signal_throw, role);
    struct passing *payload = ARENA_NEW(b->r->arena, struct passing);
    bool is_broadcast = xml_is(definition, "signalEventDefinition");
    *payload = passing_read(b, definition, "in");
    *give_throwing(b, task) = (struct throwing){is_broadcast, .caught = b->caught_signals, payload};
    task_give(b, task, "name", signal_name(b, definition));
    if (!is_broadcast)
        task_give(b, task, "correlationKey", business_key(b, definition));
    return task;
}

static void throw_error(struct reader *b, struct chain *chain, struct piece *event,
                        const struct xml_element *definition, const char *role) {
    struct step *task = chain_add_task(b, chain, event, &fail_activity, role);
    const struct xml_element *error =
        referred_in(&b->document.globals, attribute_text(b, definition, "errorRef"));
    const char *code = error_code(b, definition), *message = camunda_text(b, error, "errorMessage"),
               *name = attribute_text(b, error, "name");
    task_give(b, task, "code", read_value(b, definition, "errorCode", code));
    task_give(b, task, "message",
              message ? read_value(b, error, "errorMessage", message)
                      : constant_of(b, definition, name ? name : code));
}

static void throw_compensation(struct reader *b, struct chain *chain, struct piece *event,
                               const struct xml_element *definition, const char *role) {
    const char *reference = attribute_text(b, definition, "activityRef");
    const struct node *scope =
        event->node.container->is_event_subprocess ? event->node.container->container : event->node.container;
    const struct piece *activity = referred_in(&b->pieces, reference);
    if (reference && (!activity || (activity->node.container != scope &&
                                    activity->node.container != event->node.container)))
        find_fault(b, definition, "activityRef must name an activity in \"%s\"", scope->id);
    if (!attribute_flag(b, definition, "waitForCompletion", true))
        warn_of(b, definition,
                "it waits for the handlers all the same; to go on at once, throw in a parallel branch");
    chain_add(b, chain, event, &compensation_kind, role)->own = activity ? &activity->node : scope;
}

/* The transaction's other tokens go, then what it has done is compensated, and then its boundary event is
 * told. */
static void throw_cancel(struct reader *b, struct chain *chain, struct piece *event) {
    struct piece *transaction = (struct piece *)event->node.container;
    bool is_caught = false;
    for (size_t i = 0; i < transaction->boundaries.count; i++)
        is_caught |= event_definition(b, transaction->boundaries.items[i], "cancelEventDefinition") != NULL;
    if (!xml_is(transaction->xml, "transaction") || !is_caught)
        find_fault(b, event->xml,
                   "a cancel end event belongs in a transaction that has a cancel boundary event");
    struct chain rest = {transaction->tokens};
    chain_add(b, &rest, event, &compensation_kind, "compensate")->own = &transaction->node;
    give_throwing(b, chain_add(b, &rest, event, &escalation_kind, "cancel"))->is_cancel = true;
    chain_add(b, chain, event, &interrupt_kind, "interrupt")->target = rest.first;
}

static void throw_one(struct reader *b, struct chain *chain, struct piece *event,
                      const struct xml_element *definition, const char *role) {
    bool is_cancel = xml_is(definition, "cancelEventDefinition"),
         is_link = xml_is(definition, "linkEventDefinition");
    extensions_check(b, definition);
    if (xml_is(definition, "messageEventDefinition") || xml_is(definition, "signalEventDefinition")) {
        if (role || xml_is(definition, "signalEventDefinition") || !worker_make(b, chain, event, definition))
            signal_throw_make(b, chain, event, definition, role);
    } else if (xml_is(definition, "errorEventDefinition")) {
        throw_error(b, chain, event, definition, role);
    } else if (xml_is(definition, "escalationEventDefinition")) {
        give_throwing(b, chain_add(b, chain, event, &escalation_kind, role))->code =
            error_code(b, definition);
    } else if (xml_is(definition, "compensateEventDefinition")) {
        throw_compensation(b, chain, event, definition, role);
    } else {
        chain_add(b, chain, event, &event_kind, role);
        if (is_cancel)
            throw_cancel(b, chain, event);
        else if (xml_is(definition, "terminateEventDefinition"))
            chain_add(b, chain, event, &interrupt_kind, "interrupt");
        else if (!is_link)
            find_fault(b, definition, "<%s> cannot be thrown; choose another kind of event",
                       definition->name);
    }
}

void throw_make(struct reader *b, struct chain *chain, struct piece *event) {
    struct definitions all = event_definitions(b, event);
    if (all.count == 0)
        chain_add(b, chain, event, &event_kind, NULL);
    for (size_t i = 0; i < all.count; i++)
        throw_one(b, chain, event, all.items[i], i == 0 ? NULL : "throw");
}
