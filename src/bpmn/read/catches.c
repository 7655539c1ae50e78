/* Events that wait: in the flow, after an event-based gateway, on a boundary and before an event subprocess.
 * All but the first wait in a thread of their own, and their main step is only passed afterwards. */
#include "bpmn/read/reader.h"

#include "base/text.h"
#include "bpmn/run/events.h"
#include "bpmn/run/graph.h"
#include "bpmn/run/passages.h"
#include "expr/building.h"
#include "steps/registry.h"

struct argument *timer_read(struct reader *b, const struct xml_element *definition, enum timer_form *form) {
    static const char *const names[] = {
        [TIMER_DURATION] = "timeDuration", [TIMER_DATE] = "timeDate", [TIMER_CYCLE] = "timeCycle"};
    for (*form = TIMER_DURATION; *form <= TIMER_CYCLE; ++*form) {
        const struct xml_element *xml = child_named(definition, names[*form]);
        struct argument *time = read_value(b, xml, names[*form], own_text(b, xml));
        const char *text = time ? json_string_value(expression_constant(time->expression)) : NULL;
        struct error error;
        if (text && !timer_next(*form, text, 0, -1, 0, &(struct timer_due){0}, &error))
            find_fault(b, xml, "%s: %s", names[*form], error.message);
        if (own_text(b, xml))
            return time;
    }
    *form = TIMER_DURATION;
    find_fault(b, definition, "this timer has no time; give it a duration, a date or a cycle");
    return NULL;
}

static const struct xml_element *subscription_of(struct reader *b, const struct xml_element *definition) {
    return extension_named(b, referred_in(&b->document.globals, attribute_text(b, definition, "messageRef")),
                           VENDOR_ZEEBE, "subscription");
}

static struct argument *correlation_key(struct reader *b, const struct xml_element *definition) {
    const struct xml_element *subscription = subscription_of(b, definition);
    const char *key = attribute_text(b, subscription, "correlationKey");
    return key ? read_value(b, subscription, "correlationKey", key) : business_key(b, definition);
}

static void give_signal(struct reader *b, struct step *wait, const struct xml_element *definition,
                        bool is_message) {
    struct argument *name = signal_name(b, definition);
    task_give(b, wait, "name", name);
    map_put(b->caught_signals, name && name->constant ? json_string_value(name->constant) : "", wait);
    if (is_message)
        task_give(b, wait, "correlationKey", correlation_key(b, definition));
}

static const struct activity_type *type_for(const struct xml_element *definition) {
    if (xml_is(definition, "timerEventDefinition"))
        return &timer_catch;
    if (xml_is(definition, "conditionalEventDefinition"))
        return &condition_catch;
    if (xml_is(definition, "escalationEventDefinition") || xml_is(definition, "cancelEventDefinition"))
        return &escalation_catch;
    bool is_signal =
        xml_is(definition, "signalEventDefinition") || xml_is(definition, "messageEventDefinition");
    return is_signal || xml_is(definition, "receiveTask") ? &signal_catch : NULL;
}

static void add_wait(struct reader *b, struct chain *chain, struct piece *event,
                     const struct xml_element *definition, const char *role, struct catching how) {
    const struct activity_type *type = type_for(definition);
    if (!type || (type == &escalation_catch && !how.is_watcher)) {
        find_fault(b, definition, "<%s> cannot be caught here; choose another kind of event",
                   definition->name);
        chain_add(b, chain, event, &event_kind, role);
        return;
    }
    struct step *wait = chain_add_task(b, chain, event, type, role);
    struct catching *catching = ARENA_NEW(b->r->arena, struct catching);
    *catching = how;
    catching->is_message = type == &signal_catch && !xml_is(definition, "signalEventDefinition");
    catching->looks_back = catching->is_message && subscription_of(b, definition);
    catching->is_cancel = xml_is(definition, "cancelEventDefinition");
    wait->own = catching;
    if (type == &timer_catch) {
        task_give(b, wait, "time", timer_read(b, definition, &catching->form));
    } else if (type == &signal_catch) {
        give_signal(b, wait, definition, catching->is_message);
    } else if (type == &condition_catch) {
        if (!own_text(b, child_named(definition, "condition")))
            find_fault(b, definition, "this event has no condition; give it one");
        if (camunda_text(b, definition, "variableName") || camunda_text(b, definition, "variableEvents"))
            warn_of(b, definition,
                    "it fires when its condition turns true, whichever variable has changed and how");
        task_give(b, wait, "condition", read_formula(b, child_named(definition, "condition"), "condition"));
    } else if (!catching->is_cancel) {
        catching->code = error_code(b, definition);
        catching->code_variable = camunda_text(b, definition, "escalationCodeVariable");
    }
}

/* The ways in which an event can happen: one for each definition, or one for all of them together. */
struct ways {
    struct definitions definitions;
    size_t count;
};

static struct ways ways_of(struct reader *b, const struct piece *event) {
    struct definitions all = event_definitions(b, event);
    if (all.count == 0)
        find_fault(b, event->xml, "this event does not say what it waits for; choose a kind for it");
    return (struct ways){all, attribute_flag(b, event->xml, "parallelMultiple", false) ? MIN_OF(all.count, 1)
                                                                                       : all.count};
}

static void add_way(struct reader *b, struct chain *chain, struct piece *event, struct ways ways,
                    size_t index, struct catching how) {
    if (ways.count == ways.definitions.count) {
        add_wait(b, chain, event, ways.definitions.items[index], "wait", how);
        return;
    }
    struct step *all = chain_add(b, chain, event, &parallel_kind, "all");
    for (size_t i = 0; i < ways.definitions.count; i++) {
        struct chain branch = chain_inside(b, all);
        add_wait(b, &branch, event, ways.definitions.items[i], "wait", (struct catching){0});
    }
}

/* The first to wait is the scope's body, and the others interrupt it. */
static void add_to_race(struct reader *b, struct step *race, struct piece *event, const struct node *then) {
    struct ways ways = ways_of(b, event);
    for (size_t i = 0; i < ways.count; i++) {
        struct chain chain = race->lists ? chain_of_watch(b, race, true) : chain_inside(b, race);
        add_way(b, &chain, event, ways, i, (struct catching){0});
        if (then)
            chain_add_goto(b, &chain, event, then);
    }
}

void catch_make(struct reader *b, struct chain *chain, struct piece *event) {
    struct definitions all = event_definitions(b, event);
    if (attribute_flag(b, event->xml, "instantiate", false))
        refuse(b, event->xml, "a task cannot start its process; draw a message start event");
    if (all.count == 1 && !xml_is(all.items[0], "linkEventDefinition")) {
        add_wait(b, chain, event, all.items[0], NULL, (struct catching){0});
        return;
    }
    if (all.count != 1)
        add_to_race(b, chain_add(b, chain, event, &scope_kind, "race"), event, NULL);
    chain_add(b, chain, event, &event_kind, NULL);
}

void race_make(struct reader *b, struct chain *chain, struct piece *gateway) {
    struct step *race = chain_add(b, chain, gateway, &scope_kind, "race");
    if (attribute_flag(b, gateway->xml, "instantiate", false))
        refuse(b, gateway->xml,
               "a gateway cannot start its process; draw a start event for each of its events");
    if (gateway->node.out.count == 0)
        find_fault(b, gateway->xml, "this gateway waits for nothing; connect it to events");
    for (size_t i = 0; i < gateway->node.out.count; i++) {
        struct piece *event = (struct piece *)gateway->node.out.items[i]->to;
        turn_to(b, event);
        if (event->node.in.count > 1 || event->boundaries.count > 0 ||
            (event->shape != SHAPE_CATCH && !xml_is(event->xml, "receiveTask")))
            find_fault(b, event->xml,
                       "an event-based gateway leads only to catching events and receive tasks, "
                       "which have no other incoming flow or boundary event");
        else
            add_to_race(b, race, event, &event->node);
    }
}

/* A catch leaves the code and the message in variables that are named after its step. */
static struct chain begin_catch(struct reader *b, struct step *step, struct piece *event,
                                const struct xml_element *definition) {
    struct chain chain = chain_of_catch(b, step, error_code(b, definition));
    const char *const names[][2] = {{"errorCodeVariable", "_error_code"}, {"errorMessageVariable", "_error"}};
    struct argument *first = NULL;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *name = camunda_text(b, definition, names[i][0]),
                   *source = arena_format(b->r->arena, "%s%s", step->id, names[i][1]);
        struct argument *next = first;
        if (name)
            (first = argument_of(b, definition, name, expression_of_variable(b->r->arena, source, false)))
                ->next = next;
    }
    chain_add_assignments(b, &chain, event, "error", (struct assignments){ASSIGN_PLAINLY, first});
    return chain;
}

static bool is_error_way(struct ways ways, size_t index) {
    return ways.count == ways.definitions.count &&
           xml_is(ways.definitions.items[index], "errorEventDefinition");
}

static void add_fork(struct reader *b, struct chain *chain, struct piece *event, const struct step_kind *kind,
                     const struct node *to) {
    lead_to(b, (const struct step **)&chain_add(b, chain, event, kind, "token")->target, to);
}

void boundary_make(struct reader *b, struct step *guard, struct piece *event) {
    turn_to(b, event);
    struct ways ways = ways_of(b, event);
    bool interrupts = attribute_flag(b, event->xml, "cancelActivity", true) ||
                      event_definition(b, event, "cancelEventDefinition");
    for (size_t i = 0; i < ways.count; i++) {
        bool is_error = is_error_way(ways, i);
        struct chain chain = is_error ? begin_catch(b, guard, event, ways.definitions.items[i])
                                      : chain_of_watch(b, guard, interrupts);
        if (!is_error)
            add_way(b, &chain, event, ways, i,
                    (struct catching){interrupts ? NULL : &event->node.entry, .is_watcher = true});
        if (is_error || interrupts)
            chain_add_goto(b, &chain, event, &event->node);
        else
            add_fork(b, &chain, event, &fork_kind, &event->node);
    }
}

static void watch_for_start(struct reader *b, struct step *graph, struct piece *subprocess,
                            struct piece *start) {
    struct graph_plan *plan = (struct graph_plan *)graph->own;
    struct ways ways = ways_of(b, start);
    bool interrupts = attribute_flag(b, start->xml, "isInterrupting", true);
    for (size_t i = 0; i < ways.count; i++) {
        bool is_error = is_error_way(ways, i);
        struct chain chain = is_error ? begin_catch(b, graph, start, ways.definitions.items[i])
                                      : (struct chain){(struct step_list *)plan->watchers};
        if (!is_error) {
            add_way(b, &chain, start, ways, i,
                    (struct catching){interrupts ? NULL : &subprocess->node.entry, &subprocess->node, true});
            *ARENA_PUSH(b->r->arena, plan->firsts, plan->first_count) = chain.first;
        }
        add_fork(b, &chain, start, interrupts && !is_error ? &interrupt_kind : &fork_kind, &subprocess->node);
    }
}

void watchers_make(struct reader *b, struct step *graph, struct piece *subprocess) {
    size_t count = 0;
    for (size_t i = 0; i < subprocess->inside.count; i++) {
        struct piece *start = subprocess->inside.items[i];
        turn_to(b, start);
        if (start->shape == SHAPE_START && count++ == 0)
            watch_for_start(b, graph, subprocess, start);
    }
    turn_to(b, subprocess);
    if (count != 1)
        find_fault(b, subprocess->xml, "an event subprocess has one start event, not %zu", count);
}
