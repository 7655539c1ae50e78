/* Makes up BPMN processes, which end once their waits are answered. See flows.c.
 *
 * A graph grows at its *loose ends*. Any of them may be joined, wherever they were split, so most graphs have
 * no nested form. What is known of the tokens that will come by each end keeps a parallel join from waiting
 * for ever, and two tokens from being in one task, where the ledger could not tell them apart. */
#include "drawing.h"

#include "base/text.h"

enum { DEPTH_MAX = 2, ENDS_MAX = 8 };

struct end {
    struct shape *from;
    int fate;        /* ends with the same get the same number of tokens */
    bool is_crowded; /* that may be more than one */
    const char *condition, *id;
};

struct drawer {
    struct simulation *s;
    struct buffer out, *callees;
    struct shape *graph;
    struct end ends[ENDS_MAX + 4];
    size_t end_count;
    int depth, *room;
    bool is_in_loop; /* so one token must come out for each that goes in */
};

#define ADD(d, ...) buffer_format(&(d)->out, __VA_ARGS__)

#define MESSAGE "<messageEventDefinition messageRef=\"m\"/>"
#define SIGNAL "<signalEventDefinition signalRef=\"g\"/>"
#define ERROR "<errorEventDefinition errorRef=\"e\"/>"
#define ESCALATION "<escalationEventDefinition/>"
#define CANCEL "<cancelEventDefinition/>"
#define COMPENSATE "<compensateEventDefinition/>"
#define TIMER(form, time) "<timerEventDefinition><time" form ">" time "</time" form "></timerEventDefinition>"
#define TRIGGERS MESSAGE, SIGNAL, TIMER("Duration", "PT2S"), TIMER("Duration", "PT15S")

const char *const process_heading =
    "<definitions xmlns=\"http://www.omg.org/spec/BPMN/20100524/MODEL\""
    " xmlns:c=\"http://camunda.org/schema/1.0/bpmn\"><message id=\"m\" name=\"m\"/>"
    "<signal id=\"g\" name=\"g\"/><error id=\"e\" errorCode=\"simulated\"/>\n";

static struct shape *new_shape(struct drawer *d, const char *stem, enum entrance entrance) {
    struct shape *shape = ARENA_NEW(&d->s->arena, struct shape);
    const char *id = TEXT(d->s, "%s%d", stem, ++d->s->last_id);
    const char *quote = text_equal(stem, "join") ? "\"" : "'"; /* a join with tokens must keep its id */
    *shape = (struct shape){id, TEXT(d->s, "%s%s%s", quote, id, quote), d->graph,
                            .index = d->graph->shape_count, entrance};
    map_put(&d->s->shapes, id, shape);
    return *ARENA_PUSH(&d->s->arena, d->graph->shapes, d->graph->shape_count) = shape;
}

static struct shape *add_shape(struct drawer *d, const char *tag, const char *stem, enum entrance entrance,
                               const char *attributes, const char *content) {
    struct shape *shape = new_shape(d, stem, entrance);
    ADD(d, "<%s id=%s%s>%s</%s>\n", tag, shape->reference, attributes, content, tag);
    return shape;
}

static void connect(struct drawer *d, struct end end, struct shape *to) {
    struct line *line = ARENA_NEW(&d->s->arena, struct line);
    *line = (struct line){TEXT(d->s, "line%d", ++d->s->last_id), end.from, to, d->graph->line_count,
                          !end.condition || text_equal(end.condition, "true")};
    line->id = end.id ? end.id : line->id;
    *ARENA_PUSH(&d->s->arena, d->graph->lines, d->graph->line_count) = line;
    ADD(d, "<sequenceFlow id=\"%s\" sourceRef=%s targetRef=%s>", line->id, end.from->reference,
        to->reference);
    if (end.condition && !end.id)
        ADD(d, "<conditionExpression>${%s}</conditionExpression>", end.condition);
    ADD(d, "</sequenceFlow>\n");
}

static void leave(struct drawer *d, struct end end) {
    d->ends[d->end_count++] = end;
}

static struct end take_at(struct drawer *d, size_t index) {
    struct end end = d->ends[index];
    d->ends[index] = d->ends[--d->end_count];
    return end;
}

static struct end take_any(struct drawer *d) {
    return take_at(d, (size_t)random_below(d->s, (int64_t)d->end_count));
}

static struct end lead(struct drawer *d, struct end end, struct shape *to) {
    connect(d, end, to);
    return (struct end){to, end.fate, end.is_crowded};
}

static struct end by_chance(struct drawer *d, struct end end) {
    end.fate = ++d->s->last_id;
    return end;
}

static void add_end_event(struct drawer *d, struct end end, const char *definition) {
    connect(d, end, add_shape(d, "endEvent", "end", ENTRANCE_ANY, "", definition));
    d->graph->shapes[d->graph->shape_count - 1]->terminates = strstr(definition, "terminate") != NULL;
}

/* ---- Activities and events ---- */

/* The ledger leaves out a round, so many tokens can be in one. */
static struct shape *add_round(struct drawer *d) {
    return add_shape(d, "intermediateCatchEvent", "round", ENTRANCE_ANY, "", TIMER("Duration", "PT0.9S"));
}

static void add_passage(struct drawer *d, struct end end) {
    leave(d,
          lead(d, end, one_in(d->s, 3) ? add_shape(d, "task", "pass", ENTRANCE_ANY, "", "") : add_round(d)));
}

static void add_catch(struct drawer *d, struct end end) {
    const char *trigger = PICK(d->s, MESSAGE, SIGNAL, TIMER("Duration", "PT5S"));
    leave(d, lead(d, end,
                  add_shape(d, "intermediateCatchEvent", "catch", ENTRANCE_ANY,
                            strstr(trigger, "timer") ? " name='{\"ms\":5000}'" : "", trigger)));
}

static void add_throw(struct drawer *d, struct end end) {
    const char *thrown = PICK(d->s, COMPENSATE, COMPENSATE, COMPENSATE, ESCALATION);
    struct shape *event = add_shape(d, "intermediateThrowEvent", "throw", ENTRANCE_ANY, "", thrown);
    event->compensates = text_equal(thrown, COMPENSATE);
    leave(d, lead(d, end, event));
}

static struct shape *add_boundary(struct drawer *d, struct shape *host, const char *trigger,
                                  bool interrupts) {
    struct shape *event = add_shape(
        d, "boundaryEvent", "watch", ENTRANCE_BOUNDARY,
        TEXT(d->s, " attachedToRef=%s cancelActivity=\"%d\"", host->reference, interrupts), trigger);
    event->host = host;
    event->interrupts = interrupts;
    return event;
}

static void add_handler(struct drawer *d, struct shape *host) {
    struct shape *event = add_boundary(d, host, COMPENSATE, true);
    struct shape *handler = add_shape(d, "task", "undo", ENTRANCE_UNDO, " isForCompensation=\"true\"", "");
    handler->host = host;
    host->has_handler = true;
    ledger_query(d->s, "INSERT INTO planned VALUES (?1, 1, ?1, 0)", host->id);
    ADD(d, "<association sourceRef=%s targetRef=%s/>\n", event->reference, handler->reference);
}

/* `caught` is what it may throw, or NULL. */
static void end_activity(struct drawer *d, struct end end, struct shape *activity, const char *caught) {
    end = lead(d, end, activity);
    if (!caught && one_in(d->s, 3))
        caught = PICK(d->s, TRIGGERS);
    if (caught)
        leave(d, by_chance(d, (struct end){add_boundary(d, activity, caught, true)}));
    if (!d->is_in_loop && one_in(d->s, 4)) {
        const char *trigger = PICK(d->s, TRIGGERS, TIMER("Cycle", "R2/PT1S"), ESCALATION);
        leave(d, by_chance(d, (struct end){add_boundary(d, activity, trigger, false), .is_crowded = true}));
    }
    leave(d, caught ? by_chance(d, end) : end);
}

static struct shape *open_activity(struct drawer *d, const char *tag, const char *stem,
                                   const char *attributes) {
    struct shape *activity = new_shape(d, stem, ENTRANCE_ANY);
    ADD(d, "<%s id=%s%s>", tag, activity->reference, attributes);
    if (one_in(d->s, 4)) {
        activity->instance_count = 1 + random_below(d->s, INSTANCES_MAX);
        ADD(d,
            "<multiInstanceLoopCharacteristics isSequential=\"%s\"><loopCardinality>%d</loopCardinality>"
            "</multiInstanceLoopCharacteristics>",
            PICK(d->s, "true", "false"), (int)activity->instance_count);
    }
    return activity;
}

static void add_service(struct drawer *d, struct end end) {
    struct shape *task = open_activity(d, "serviceTask", "job", " c:type=\"external\" c:topic=\"q\"");
    ADD(d, "</serviceTask>\n");
    if (one_in(d->s, 2))
        add_handler(d, task);
    end_activity(d, end, task, one_in(d->s, 3) ? "<errorEventDefinition/>" : NULL);
}

static void add_deed(struct drawer *d, struct end end) {
    struct shape *task = add_shape(d, "task", "pass", ENTRANCE_ANY, "", "");
    add_handler(d, task);
    leave(d, lead(d, end, task));
}

static void fill(struct drawer *d, struct shape *graph, const char *trigger, const char *thrown);

static void add_subprocess(struct drawer *d, struct end end) {
    const char *thrown = one_in(d->s, 3) ? NULL : PICK(d->s, ERROR, ESCALATION, CANCEL);
    const char *tag = thrown && text_equal(thrown, CANCEL) ? "transaction" : "subProcess";
    struct shape *subprocess = open_activity(d, tag, "sub", "");
    fill(d, subprocess, "", thrown);
    ADD(d, "</%s>\n", tag);
    end_activity(d, end, subprocess, thrown);
}

static void draw_process(struct drawer *d, const char *name) {
    struct shape *process = ARENA_NEW(&d->s->arena, struct shape);
    struct drawer own = {d->s, {.arena = &d->s->arena}, d->callees, .depth = d->depth, .room = d->room};
    process->id = name;
    fill(&own, process, "", NULL);
    buffer_format(d->callees, "<process id=\"%s\" isExecutable=\"true\">\n%s</process>\n", name,
                  buffer_text(&own.out));
}

static void add_call(struct drawer *d, struct end end) {
    const char *name = unique(d->s);
    draw_process(d, name);
    struct shape *call = open_activity(d, "callActivity", "child", TEXT(d->s, " calledElement=\"%s\"", name));
    ADD(d, "</callActivity>\n");
    end_activity(d, end, call, NULL);
}

/* ---- Gateways ---- */

static void add_fork(struct drawer *d, struct end end) {
    const char *tag = PICK(d->s, "parallelGateway", "parallelGateway", "task");
    end = lead(d, end, add_shape(d, tag, "fork", ENTRANCE_ANY, "", ""));
    for (int64_t count = 2 + random_below(d->s, 2); count > 0; count--)
        leave(d, end);
}

/* Its conditions are constants. The last line is the default. */
static void add_choice(struct drawer *d, struct end end) {
    bool is_exclusive = one_in(d->s, 2), has_way = false;
    const char *fallback = TEXT(d->s, "line%d", ++d->s->last_id);
    end = lead(d, end,
               add_shape(d, is_exclusive ? "exclusiveGateway" : "inclusiveGateway", "choice", ENTRANCE_ANY,
                         TEXT(d->s, " default=\"%s\"", fallback), ""));
    for (int64_t count = 1 + random_below(d->s, 3); count > 0; count--) {
        bool holds = !(is_exclusive && has_way) && !one_in(d->s, 3);
        has_way |= holds;
        end.condition = holds ? "true" : "false";
        leave(d, by_chance(d, end));
    }
    end.id = fallback;
    end.condition = has_way ? "false" : "true";
    leave(d, by_chance(d, end));
}

static void add_race(struct drawer *d, struct end end) {
    end = lead(d, end, add_shape(d, "eventBasedGateway", "race", ENTRANCE_ANY, "", ""));
    end.from->keeps_token = true;
    for (int i = 0; i < 2; i++) {
        const char *trigger = PICK(d->s, TRIGGERS);
        struct shape *event = add_shape(d, "intermediateCatchEvent", "watch", ENTRANCE_RACE, "", trigger);
        event->host = end.from;
        leave(d, by_chance(d, lead(d, end, event)));
    }
}

/* With `count` more ends, of any fates. */
static struct end gather(struct drawer *d, struct end end, const char *tag, enum entrance entrance,
                         size_t count) {
    struct end joined = by_chance(d, lead(d, end, add_shape(d, tag, "join", entrance, "", "")));
    for (; count > 0 && d->end_count > 0; count--)
        joined.is_crowded |= lead(d, take_any(d), joined.from).is_crowded;
    return joined;
}

static void add_inclusive_join(struct drawer *d, struct end end) {
    leave(d, gather(d, end, "inclusiveGateway", ENTRANCE_INCLUSIVE, 1 + (size_t)random_below(d->s, 3)));
}

static void add_merge(struct drawer *d, struct end end) {
    end = gather(d, end, "exclusiveGateway", ENTRANCE_ANY, 1);
    end.is_crowded = true;
    leave(d, end);
}

/* Leads up to two more ends of the same fate there. */
static void gather_alike(struct drawer *d, struct end joined) {
    for (size_t i = d->end_count, count = 1 + (size_t)random_below(d->s, 2); i-- > 0 && count > 0;)
        if (d->ends[i].fate == joined.fate) {
            connect(d, take_at(d, i), joined.from);
            count--;
        }
}

static bool has_like(const struct drawer *d, struct end end) {
    for (size_t i = 0; i < d->end_count; i++)
        if (d->ends[i].fate == end.fate)
            return true;
    return false;
}

static void add_parallel_join(struct drawer *d, struct end end) {
    end = lead(d, end, add_shape(d, "parallelGateway", "join", ENTRANCE_ALL, "", ""));
    gather_alike(d, end);
    leave(d, end);
}

static void add_complex_join(struct drawer *d, struct end end) {
    int quantity = 1 + (int)random_below(d->s, 2);
    const char *condition =
        TEXT(d->s, "<activationCondition>${activationCount >= %d}</activationCondition>", quantity);
    end = lead(d, end, add_shape(d, "complexGateway", "join", ENTRANCE_FIRST, "", condition));
    end.from->quantity = quantity;
    gather_alike(d, end);
    add_end_event(d, end, "");
}

static void grow(struct drawer *d, int64_t count);

static void add_loop(struct drawer *d, struct end end) {
    struct drawer body = *d;
    struct shape *head = add_shape(&body, "exclusiveGateway", "loop", ENTRANCE_ANY, "", "");
    body.end_count = 0;
    body.is_in_loop = true;
    body.depth++;
    leave(&body, lead(&body, end, head));
    grow(&body, 4);
    struct end last = gather(&body, take_any(&body), "inclusiveGateway", ENTRANCE_INCLUSIVE, SIZE_MAX);
    d->out = body.out;
    last = lead(d, last,
                add_shape(d, "serviceTask", "lap", ENTRANCE_ANY,
                          " c:expression=\"${execution.getVariable('laps') + 1}\" c:resultVariable=\"laps\"",
                          ""));
    const char *out = TEXT(d->s, "line%d", ++d->s->last_id);
    last =
        lead(d, last,
             add_shape(d, "exclusiveGateway", "again", ENTRANCE_ANY, TEXT(d->s, " default=\"%s\"", out), ""));
    last.from->tells_way = true;
    connect(d, (struct end){last.from, .condition = "execution.getVariable('laps') lt 3"}, head);
    leave(d, (struct end){last.from, end.fate, .id = out});
}

/* ---- Graphs ---- */

static const struct {
    void (*add)(struct drawer *d, struct end end);
    int weight;
    bool splits, nests;
    bool needs_one;   /* token at most */
    bool needs_other; /* end */
    bool needs_like;  /* end of the same fate */
    bool breaks_loop; /* as an inclusive join does, which awaits no token that can get round to a full line */
} kinds[] = {
    {add_passage, 10},
    {add_deed, 5},
    {add_catch, 6, .needs_one = true},
    {add_throw, 6, .needs_one = true},
    {add_service, 10, .splits = true, .needs_one = true},
    {add_subprocess, 8, .splits = true, .nests = true, .needs_one = true},
    {add_call, 3, .splits = true, .nests = true, .needs_one = true},
    {add_loop, 4, .nests = true, .needs_one = true},
    {add_fork, 14, .splits = true},
    {add_choice, 6, .splits = true},
    {add_race, 3, .splits = true},
    {add_inclusive_join, 10, .needs_other = true, .breaks_loop = true},
    {add_merge, 5, .needs_other = true, .breaks_loop = true},
    {add_parallel_join, 16, .needs_like = true},
    {add_complex_join, 3, .needs_one = true, .needs_like = true, .breaks_loop = true},
};

static int64_t weight_at(const struct drawer *d, struct end end, size_t i) {
    bool is_barred = (kinds[i].splits && d->end_count >= ENDS_MAX) ||
                     (kinds[i].nests && d->depth > DEPTH_MAX) || (kinds[i].needs_one && end.is_crowded) ||
                     (kinds[i].needs_other && d->end_count == 0) ||
                     (kinds[i].needs_like && !has_like(d, end)) || (kinds[i].breaks_loop && d->is_in_loop);
    return is_barred ? 0 : biased(d->s, 192 + i, kinds[i].weight);
}

static void grow(struct drawer *d, int64_t count) {
    for (; count > 0 && d->end_count > 0 && (*d->room)-- > 0; count--) {
        struct end end = take_any(d);
        int64_t total = 0;
        size_t i = 0;
        for (size_t each = 0; each < COUNT_OF(kinds); each++)
            total += weight_at(d, end, each);
        for (int64_t draw = random_below(d->s, total); (draw -= weight_at(d, end, i)) >= 0;)
            i++;
        kinds[i].add(d, end);
    }
}

/* One that does not interrupt can be under way several times at once, so it has only a round. */
static void add_event_subprocess(struct drawer *d) {
    struct shape *subprocess = new_shape(d, "round_of", ENTRANCE_EVENT);
    const char *trigger = PICK(d->s, TRIGGERS, ESCALATION);
    subprocess->interrupts = one_in(d->s, 2);
    ADD(d, "<subProcess id=%s triggeredByEvent=\"true\">", subprocess->reference);
    fill(d, subprocess, trigger, NULL);
    ADD(d, "</subProcess>\n");
}

static void fill(struct drawer *d, struct shape *graph, const char *trigger, const char *thrown) {
    struct drawer inner = {d->s, d->out, d->callees, graph, .depth = d->depth + 1, .room = d->room};
    struct end first = {add_shape(&inner, "startEvent", *trigger ? "watch" : "start", ENTRANCE_START,
                                  TEXT(d->s, " isInterrupting=\"%d\"", graph->interrupts), trigger)};
    if (*trigger && !graph->interrupts) {
        add_end_event(&inner, lead(&inner, first, add_round(&inner)), "");
    } else {
        leave(&inner, first);
        grow(&inner, inner.depth == 1 ? 6 + random_below(d->s, 12) : 1 + random_below(d->s, 6));
    }
    if (inner.end_count > 1 && one_in(d->s, 2))
        leave(&inner, gather(&inner, take_any(&inner), "inclusiveGateway", ENTRANCE_INCLUSIVE, SIZE_MAX));
    while (inner.end_count > 0) {
        const char *definition = thrown && one_in(d->s, 2) ? thrown
                                 : one_in(d->s, 12)        ? "<terminateEventDefinition/>"
                                                           : "";
        add_end_event(&inner, take_any(&inner), definition);
    }
    if (!*trigger && inner.depth <= DEPTH_MAX && one_in(d->s, 3))
        add_event_subprocess(&inner);
    d->out = inner.out;
}

const char *random_process(struct simulation *s, int64_t index) {
    struct buffer all = {.arena = &s->arena};
    draw_process(&(struct drawer){s, .callees = &all, .room = &(int){30}}, TEXT(s, "f%d", (int)index));
    return buffer_text(&all);
}
