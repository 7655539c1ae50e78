/* Reads what a process is made of into nodes and edges, and checks that they fit together. */
#include "bpmn/read/reader.h"

#include "base/limits.h"
#include "base/text.h"

static void report(struct reader *b, const struct xml_element *at, bool is_error, const char *code,
                   const char *format, va_list arguments) {
    struct buffer message = {.arena = b->r->found->arena};
    buffer_format_list(&message, format, arguments);
    (is_error ? report_error : report_warning)(b->r->found, at->position, code, "%s", buffer_text(&message));
}

#define REPORTER(name, is_error, code)                                                                       \
    void name(struct reader *b, const struct xml_element *at, const char *format, ...) {                     \
        va_list arguments;                                                                                   \
        va_start(arguments, format);                                                                         \
        report(b, at, is_error, code, format, arguments);                                                    \
        va_end(arguments);                                                                                   \
    }

REPORTER(refuse, true, "cannot-run")
REPORTER(find_fault, true, "bad-model")
REPORTER(warn_of, false, "runs-otherwise")

void turn_to(struct reader *b, const struct piece *piece) {
    b->r->found->task = piece->node.id;
}

static const struct {
    const char *name;
    enum shape shape;
    enum join join;
    enum split split;
} shapes[] = {
    {"task", SHAPE_TASK},
    {"manualTask", SHAPE_TASK},
    {"serviceTask", SHAPE_TASK},
    {"sendTask", SHAPE_TASK},
    {"receiveTask", SHAPE_TASK},
    {"businessRuleTask", SHAPE_TASK},
    {"scriptTask", SHAPE_TASK},
    {"userTask", SHAPE_TASK},
    {"callActivity", SHAPE_TASK},
    {"subProcess", SHAPE_SUBPROCESS},
    {"transaction", SHAPE_SUBPROCESS},
    {"adHocSubProcess", SHAPE_SUBPROCESS},
    {"exclusiveGateway", SHAPE_GATEWAY, JOIN_NONE, SPLIT_EXCLUSIVE},
    {"parallelGateway", SHAPE_GATEWAY, JOIN_ALL, SPLIT_INCLUSIVE},
    {"inclusiveGateway", SHAPE_GATEWAY, JOIN_INCLUSIVE, SPLIT_INCLUSIVE},
    {"complexGateway", SHAPE_GATEWAY, JOIN_INCLUSIVE, SPLIT_INCLUSIVE},
    {"eventBasedGateway", SHAPE_GATEWAY},
    {"startEvent", SHAPE_START},
    {"intermediateCatchEvent", SHAPE_CATCH},
    {"boundaryEvent", SHAPE_BOUNDARY},
    {"intermediateThrowEvent", SHAPE_THROW},
    {"endEvent", SHAPE_THROW},
};

/* What describes a process or subprocess, or is read along with it. */
static bool is_no_node(const struct xml_element *xml) {
    static const char *const names[] = {"sequenceFlow",
                                        "association",
                                        "documentation",
                                        "extensionElements",
                                        "laneSet",
                                        "textAnnotation",
                                        "group",
                                        "dataObject",
                                        "dataObjectReference",
                                        "dataStoreReference",
                                        "property",
                                        "ioSpecification",
                                        "ioBinding",
                                        "incoming",
                                        "outgoing",
                                        "auditing",
                                        "monitoring",
                                        "categoryValueRef",
                                        "supportedInterfaceRef",
                                        "supports",
                                        "correlationSubscription",
                                        "resourceRole",
                                        "performer",
                                        "humanPerformer",
                                        "potentialOwner",
                                        "completionCondition",
                                        "standardLoopCharacteristics",
                                        "multiInstanceLoopCharacteristics",
                                        "dataInputAssociation",
                                        "dataOutputAssociation"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (xml_is(xml, names[i]))
            return true;
    return false;
}

static void push(struct reader *b, struct pieces *list, struct piece *piece) {
    *ARENA_PUSH(b->r->arena, list->items, list->count) = piece;
}

/* NULL unless it is one that no other element has. */
static const char *read_id(struct reader *b, const struct xml_element *xml) {
    const char *id = attribute_text(b, xml, "id");
    if (id)
        b->r->found->task = id;
    if (!id)
        find_fault(b, xml, "this <%s> needs an id", xml->name);
    else if (strchr(id, '#') || strlen(id) > NAME_MAX_BYTES || strpbrk(id, "\n\t"))
        find_fault(b, xml, "an id is one line of at most 256 bytes, without #");
    else if (map_get(&b->r->flow->ids, id))
        find_fault(b, xml, "the id \"%s\" is used twice; give each element its own", id);
    else
        return id;
    return NULL;
}

/* Until its step is made, an id is only marked as taken. */
static void take_id(struct reader *b, const char *id) {
    static const struct step taken;
    map_put(&b->r->flow->ids, id, (void *)&taken);
}

static struct piece *add_piece(struct reader *b, const struct xml_element *xml, const char *id,
                               enum shape shape, struct piece *container) {
    struct piece *piece = ARENA_NEW(b->r->arena, struct piece);
    *piece = (struct piece){{id, container ? &container->node : NULL}, xml, shape};
    piece->node.start_quantity = attribute_count(b, xml, "startQuantity", 1, 1);
    piece->node.completion_quantity = attribute_count(b, xml, "completionQuantity", 1, 1);
    piece->node.join = piece->node.start_quantity > 1 ? JOIN_QUANTITY : JOIN_NONE;
    piece->node.is_event_subprocess =
        shape == SHAPE_SUBPROCESS && attribute_flag(b, xml, "triggeredByEvent", false);
    take_id(b, id);
    map_put(&b->pieces, id, piece);
    if (container)
        push(b, &container->inside, piece);
    extensions_check(b, xml);
    return piece;
}

static void read_container(struct reader *b, struct piece *container);

static void read_node(struct reader *b, struct piece *container, const struct xml_element *xml) {
    size_t i = 0;
    while (i < COUNT_OF(shapes) && !xml_is(xml, shapes[i].name))
        i++;
    turn_to(b, container);
    const char *id = read_id(b, xml);
    if (i == COUNT_OF(shapes))
        refuse(b, xml, "<%s> is no part of a process that can run; remove it", xml->name);
    if (!id || i == COUNT_OF(shapes) || !reading_may_go_on(b->r, xml->position, 0))
        return;
    struct piece *piece = add_piece(b, xml, id, shapes[i].shape, container);
    if (piece->shape == SHAPE_GATEWAY) {
        piece->node.activation =
            read_formula(b, child_named(xml, "activationCondition"), "activationCondition");
        piece->node.join = piece->node.activation ? JOIN_COMPLEX : shapes[i].join;
        piece->node.split = shapes[i].split;
    }
    b->has_conditions |= event_definition(b, piece, "conditionalEventDefinition") != NULL;
    if (piece->shape != SHAPE_SUBPROCESS)
        return;
    if (++b->r->depth > SUBPROCESS_NESTING_MAX)
        find_fault(b, xml, "subprocesses nest more than %d deep here; call a process instead",
                   SUBPROCESS_NESTING_MAX);
    else
        read_container(b, piece);
    b->r->depth--;
}

static struct piece *neighbour(struct reader *b, const struct piece *container, const struct xml_element *xml,
                               const char *name) {
    const char *reference = attribute_text(b, xml, name);
    struct piece *piece = referred_in(&b->pieces, reference);
    if (piece && piece->node.container == &container->node)
        return piece;
    find_fault(b, xml, "%s must name an element beside it, in \"%s\"; connect it there", name,
               container->node.id);
    return NULL;
}

static bool may_connect(struct reader *b, const struct xml_element *xml, const struct piece *from,
                        const struct piece *to) {
    const struct piece *wrong =
        to->shape == SHAPE_START || to->shape == SHAPE_BOUNDARY || to->node.is_event_subprocess ? to
        : from->node.is_event_subprocess || xml_is(from->xml, "endEvent")                       ? from
                                                                                                : NULL;
    if (wrong)
        find_fault(b, xml, "no sequence flow can %s the <%s> \"%s\"; remove this one",
                   wrong == to ? "enter" : "leave", wrong->xml->name, wrong->node.id);
    return !wrong;
}

static void read_edge(struct reader *b, const struct piece *container, const struct xml_element *xml) {
    turn_to(b, container);
    const char *id = read_id(b, xml);
    struct piece *from = neighbour(b, container, xml, "sourceRef"),
                 *to = neighbour(b, container, xml, "targetRef");
    extensions_check(b, xml);
    if (!id || !from || !to || !may_connect(b, xml, from, to))
        return;
    struct edge *edge = ARENA_NEW(b->r->arena, struct edge);
    const struct xml_element *condition = child_named(xml, "conditionExpression");
    const char *fallback = attribute_text(b, from->xml, "default");
    *edge = (struct edge){id, &from->node, &to->node};
    take_id(b, id);
    if (fallback && text_equal(fallback, id))
        from->node.default_edge = edge;
    if (own_text(b, condition) && (from->node.default_edge == edge || from->node.join == JOIN_ALL ||
                                   xml_is(from->xml, "eventBasedGateway")))
        warn_of(b, condition,
                "this condition is never tested, as the flow is a default, or leaves a parallel or "
                "event-based gateway; remove it");
    else
        edge->condition = read_formula(b, condition, "condition");
    *ARENA_PUSH(b->r->arena, from->node.out.items, from->node.out.count) = edge;
    *ARENA_PUSH(b->r->arena, to->node.in.items, to->node.in.count) = edge;
    to->is_awaited_elsewhere |= xml_is(from->xml, "eventBasedGateway");
}

static void attach(struct reader *b, const struct piece *container, struct piece *event) {
    struct piece *host = neighbour(b, container, event->xml, "attachedToRef");
    if (host && (host->shape > SHAPE_SUBPROCESS || host->node.is_event_subprocess)) {
        find_fault(b, event->xml, "a boundary event belongs on a task or subprocess; move it to one");
    } else if (host) {
        push(b, &host->boundaries, event);
        *ARENA_PUSH(b->r->arena, event->node.feeders.items, event->node.feeders.count) = &host->node;
    }
}

static void give_handler(struct reader *b, struct piece *piece, struct piece *handler) {
    turn_to(b, handler);
    if (piece->handler && piece->handler != handler)
        find_fault(b, handler->xml, "\"%s\" has a compensation handler already; keep one", piece->node.id);
    else if (handler->node.in.count || handler->node.out.count || handler->boundaries.count ||
             handler == piece)
        find_fault(b, handler->xml,
                   "a compensation handler has no sequence flows or boundary events; remove "
                   "them, or put them in a subprocess");
    else
        handler->is_handler = piece->node.has_handler = (piece->handler = handler) != NULL;
}

/* Any other association is a comment. */
static void associate(struct reader *b, const struct xml_element *xml) {
    struct piece *event = referred_in(&b->pieces, attribute_text(b, xml, "sourceRef")),
                 *handler = referred_in(&b->pieces, attribute_text(b, xml, "targetRef"));
    if (event && handler && event->shape == SHAPE_BOUNDARY && event->node.feeders.count &&
        handler->shape <= SHAPE_SUBPROCESS && !handler->node.is_event_subprocess &&
        handler->node.container == event->node.container &&
        event_definition(b, event, "compensateEventDefinition"))
        give_handler(b, (struct piece *)event->node.feeders.items[0], handler);
}

/* Modellers put the associations of a subprocess into any process or subprocess around it. */
static void associate_all(struct reader *b, const struct xml_element *container) {
    EACH_CHILD(xml, container) {
        if (xml_is(xml, "association"))
            associate(b, xml);
    }
}

static void note_compensating(struct reader *b, struct piece *container, struct piece *subprocess) {
    for (size_t i = 0; i < subprocess->inside.count; i++) {
        if (subprocess->inside.items[i]->shape != SHAPE_START ||
            !event_definition(b, subprocess->inside.items[i], "compensateEventDefinition"))
            continue;
        give_handler(b, container, subprocess);
        if (!container->node.container)
            warn_of(b, subprocess->xml,
                    "this can never run, as a whole process is not compensated; give its call activity a "
                    "handler");
    }
}

static void read_container(struct reader *b, struct piece *container) {
    EACH_CHILD(xml, container->xml) {
        if (!is_no_node(xml) && vendor_of(&b->document, xml) == VENDOR_BPMN)
            read_node(b, container, xml);
    }
    EACH_CHILD(xml, container->xml) {
        if (xml_is(xml, "sequenceFlow"))
            read_edge(b, container, xml);
    }
    for (size_t i = 0; i < container->inside.count; i++) {
        struct piece *piece = container->inside.items[i];
        turn_to(b, piece);
        if (attribute_text(b, piece->xml, "default") && !piece->node.default_edge)
            find_fault(b, piece->xml, "default must name one of its outgoing flows");
        if (piece->node.in.count < 2 && piece->node.join != JOIN_QUANTITY && piece->node.join != JOIN_COMPLEX)
            piece->node.join = JOIN_NONE;
        if (piece->shape == SHAPE_BOUNDARY)
            attach(b, container, piece);
        if (piece->node.is_event_subprocess)
            note_compensating(b, container, piece);
    }
    associate_all(b, container->xml);
}

struct piece *elements_read(struct reader *b, const struct xml_element *process) {
    b->r->found->task = b->r->flow->name;
    struct piece *piece = add_piece(b, process, b->r->flow->name, SHAPE_SUBPROCESS, NULL);
    read_container(b, piece);
    associate_all(b, child_named(b->document.root, "collaboration"));
    return piece;
}
