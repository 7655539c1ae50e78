/* Makes the graph of a process or subprocess: the steps of each node, and the ways between them. */
#include "bpmn/read/reader.h"

#include "base/text.h"
#include "bpmn/run/events.h"
#include "bpmn/run/graph.h"
#include "bpmn/run/joins.h"
#include "bpmn/run/passages.h"

static bool is_link(struct reader *b, const struct piece *piece, enum shape shape) {
    return piece->shape == shape && event_definition(b, piece, "linkEventDefinition");
}

static void make_node(struct reader *b, struct chain *chain, struct piece *piece) {
    if (piece->shape == SHAPE_GATEWAY) {
        chain_add(b, chain, piece, &gateway_kind, NULL);
        if (xml_is(piece->xml, "eventBasedGateway"))
            race_make(b, chain, piece);
    } else {
        activity_make(b, chain, piece);
    }
}

/* It may have changed what a conditional event waits for. */
static bool may_set_variables(const struct piece *piece) {
    return piece->shape != SHAPE_GATEWAY && piece->shape != SHAPE_THROW &&
           (piece->shape != SHAPE_START || piece->node.container->is_event_subprocess);
}

static bool has_one_way(const struct node *node) {
    return node->out.count == 1 && !node->out.items[0]->condition && node->completion_quantity == 1;
}

/* An ad hoc subprocess tests its `completion` when a token ends, and must do so after each activity. */
static void make_steps(struct reader *b, struct step_list *tokens, struct piece *piece,
                       const struct argument *completion) {
    struct chain chain = {piece->is_handler ? piece->undo : tokens};
    turn_to(b, piece);
    make_node(b, &chain, piece);
    turn_to(b, piece);
    piece->node.entry = chain.first;
    if (piece->main)
        piece->main->entry = chain.first;
    if (b->has_conditions && may_set_variables(piece) && !piece->is_handler)
        chain_add_task(b, &chain, piece, &condition_review, "review");
    if (completion && piece->shape <= SHAPE_SUBPROCESS && piece->node.out.count > 0)
        chain_add(b, &chain, piece, &stop_kind, "stop")->own = completion;
    if (piece->node.join == JOIN_COMPLEX)
        piece->node.failure = chain_add(b, &(struct chain){tokens}, piece, &activation_kind, "activation");
    if (piece->node.out.count == 0 || has_one_way(&piece->node) || xml_is(piece->xml, "eventBasedGateway"))
        piece->last = chain.last;
    else if (step_is_passage(chain.last))
        chain.last->chooses_way = true;
    else
        chain_add(b, &chain, piece, &gateway_kind, "leave")->chooses_way = true;
}

static void connect(struct reader *b, struct step_list *tokens, struct edge *edge) {
    struct piece *from = (struct piece *)edge->from, *to = (struct piece *)edge->to;
    edge->arrival = to->node.entry;
    if (to->node.join != JOIN_NONE) {
        struct step *arrival = chain_add(b, &(struct chain){tokens}, to, &arrival_kind, "arrival");
        map_put(&b->r->flow->ids, arrival->key, NULL);
        map_put(&b->r->flow->ids, edge->id, arrival);
        arrival->id = edge->id;
        arrival->key = NULL;
        arrival->own = edge;
        edge->arrival = arrival;
    } else {
        map_put(&b->r->flow->ids, edge->id, NULL);
    }
    if (from->last && !xml_is(from->xml, "eventBasedGateway"))
        from->last->after = (struct step *)edge->arrival;
}

static const char *link_name(struct reader *b, const struct piece *event) {
    const char *name = attribute_text(b, event_definition(b, event, "linkEventDefinition"), "name");
    return name ? name : attribute_text(b, event->xml, "name") ? attribute_text(b, event->xml, "name") : "";
}

static void follow_links(struct reader *b, const struct pieces *inside) {
    struct map targets = {.arena = b->r->arena};
    for (size_t i = 0; i < inside->count; i++)
        if (is_link(b, inside->items[i], SHAPE_CATCH))
            map_put(&targets, link_name(b, inside->items[i]), inside->items[i]);
    for (size_t i = 0; i < inside->count; i++) {
        struct piece *link = inside->items[i];
        if (!is_link(b, link, SHAPE_THROW))
            continue;
        struct piece *target = map_get(&targets, link_name(b, link));
        turn_to(b, link);
        if (!target || link->node.out.count > 0) {
            find_fault(b, link->xml,
                       "a link leads only to the catching link \"%.200s\" beside it; draw that, and "
                       "no flow from this one",
                       link_name(b, link));
            continue;
        }
        link->last->after = (struct step *)target->node.entry;
        *ARENA_PUSH(b->r->arena, target->node.feeders.items, target->node.feeders.count) = &link->node;
    }
}

/* The one by which the API starts a process: the first that has no trigger, or else the first. */
static struct piece *plain_start(struct reader *b, const struct pieces *inside) {
    struct piece *first = NULL;
    for (size_t i = 0; i < inside->count; i++) {
        if (inside->items[i]->shape == SHAPE_START && event_definitions(b, inside->items[i]).count == 0)
            return inside->items[i];
        first = first || inside->items[i]->shape != SHAPE_START ? first : inside->items[i];
    }
    return first;
}

static bool is_loose(struct reader *b, const struct piece *piece) {
    return piece->node.in.count == 0 && piece->shape != SHAPE_START && piece->shape != SHAPE_BOUNDARY &&
           !piece->node.is_event_subprocess && !piece->is_handler && !is_link(b, piece, SHAPE_CATCH);
}

static void check_start(struct reader *b, const struct piece *container, struct piece *start,
                        const struct piece *plain) {
    bool has_trigger = event_definitions(b, start).count > 0;
    if (!container->node.container)
        triggers_make(b, start);
    else if (has_trigger && !container->node.is_event_subprocess)
        find_fault(b, start->xml,
                   "only a process or an event subprocess can start by an event; make it a plain one");
    if (!has_trigger && start != plain)
        warn_of(b, start->xml, "nothing ever starts here, since \"%s\" comes first; remove one",
                plain->node.id);
}

/* Without a start event, all begin at once that no flow leads to. */
static void find_firsts(struct reader *b, const struct piece *container, struct graph_plan *plan) {
    struct piece *start = plain_start(b, &container->inside);
    if (start)
        *ARENA_PUSH(b->r->arena, plan->firsts, plan->first_count) = start->node.entry;
    for (size_t i = 0; i < container->inside.count; i++) {
        struct piece *piece = container->inside.items[i];
        turn_to(b, piece);
        if (piece->shape == SHAPE_START)
            check_start(b, container, piece, start);
        else if (is_loose(b, piece) && (start || attribute_flag(b, piece->xml, "isForCompensation", false)))
            warn_of(b, piece->xml, "this can never run, as nothing leads to it; connect it or remove it");
        else if (is_loose(b, piece))
            *ARENA_PUSH(b->r->arena, plan->firsts, plan->first_count) = piece->node.entry;
    }
}

static struct graph_plan *plan_for(struct reader *b, const struct piece *container, struct step *graph) {
    struct graph_plan *plan = ARENA_NEW(b->r->arena, struct graph_plan);
    const struct xml_element *xml = container->xml;
    const char *ordering = attribute_text(b, xml, "ordering");
    plan->watchers = list_new(b, graph);
    if (xml_is(xml, "adHocSubProcess")) {
        plan->is_sequential = ordering && keyword_equal(ordering, "Sequential");
        plan->cancels_rest = attribute_flag(b, xml, "cancelRemainingInstances", true);
        plan->completion = read_formula(b, child_named(xml, "completionCondition"), "completionCondition");
    }
    return plan;
}

static void prepare_handler(struct reader *b, struct piece *handler) {
    handler->undo = list_new(b, NULL);
    handler->undo->use = ARENA_NEW(b->r->arena, struct variable_use);
}

static void give_undo(struct piece *piece) {
    if (!piece->handler || !piece->handler->undo || !piece->main)
        return;
    piece->main->undo = piece->handler->undo;
    piece->handler->undo->owner = piece->main;
}

void graph_make(struct reader *b, struct chain *chain, struct piece *container) {
    const struct pieces *inside = &container->inside;
    struct step *graph =
        chain_add(b, chain, container, &graph_kind, container->node.container ? NULL : "process");
    struct graph_plan *plan = plan_for(b, container, graph);
    graph->own = plan;
    container->tokens = list_new(b, graph);
    if (!container->node.container)
        map_put(&b->r->flow->ids, container->node.id, NULL);
    for (size_t i = 0; i < inside->count; i++)
        if (inside->items[i]->is_handler)
            prepare_handler(b, inside->items[i]);
    for (size_t i = 0; i < inside->count; i++)
        make_steps(b, container->tokens, inside->items[i], plan->completion);
    for (size_t i = 0; i < inside->count; i++) {
        struct piece *piece = inside->items[i];
        for (size_t j = 0; j < piece->node.out.count; j++)
            connect(b, container->tokens, piece->node.out.items[j]);
        if (piece->node.is_event_subprocess && !piece->is_handler)
            watchers_make(b, graph, piece);
        give_undo(piece);
    }
    give_undo(container);
    plan->watcher_count = plan->first_count;
    follow_links(b, inside);
    find_firsts(b, container, plan);
}
