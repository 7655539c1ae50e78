/* A loop is a nest that repeats, and a multi-instance activity a foreach. */
#include "bpmn/read/reader.h"

#include "base/text.h"
#include "bpmn/run/passages.h"
#include "expr/building.h"
#include "expr/dialects.h"
#include "steps/registry.h"

static void open_standard(struct reader *b, struct chain *chain, struct piece *piece,
                          const struct xml_element *xml, struct repetition *repetition) {
    struct loop *loop = ARENA_NEW(b->r->arena, struct loop);
    *loop = (struct loop){read_formula(b, child_named(xml, "loopCondition"), "loopCondition"),
                          attribute_count(b, xml, "loopMaximum", 0, INT64_MAX),
                          attribute_flag(b, xml, "testBefore", false)};
    if (!own_text(b, child_named(xml, "loopCondition")) && loop->maximum == INT64_MAX) {
        warn_of(b, xml,
                "this loop has neither a loopCondition nor a loopMaximum, so it runs once; give it one");
        loop->maximum = 1;
    }
    struct step *nest = chain_add(b, chain, piece, &nest_kind, "loop");
    nest->own = loop;
    repetition->inside = chain_inside(b, nest);
}

static struct argument *variable_named(struct reader *b, const struct xml_element *at, const char *purpose,
                                       const char *name) {
    return name ? argument_of(b, at, purpose, expression_of_variable(b->r->arena, name, true)) : NULL;
}

static const char *first_of(const char *a, const char *b) {
    return a ? a : b;
}

static const char *item_name(struct reader *b, const struct xml_element *xml, const char *name) {
    const struct xml_element *item = child_named(xml, name);
    return first_of(attribute_text(b, item, "name"), attribute_text(b, item, "id"));
}

static struct argument *read_items(struct reader *b, const struct xml_element *xml,
                                   const struct xml_element *zeebe) {
    const char *collection =
                   first_of(attribute_text(b, zeebe, "inputCollection"), camunda_text(b, xml, "collection")),
               *data = own_text(b, child_named(xml, "loopDataInputRef"));
    const struct xml_element *cardinality = child_named(xml, "loopCardinality");
    if (collection || data) {
        struct argument *items = read_value(b, xml, "collection", first_of(collection, data));
        const json_t *name = items ? expression_constant(items->expression) : NULL;
        return json_is_string(name) ? variable_named(b, xml, "collection", json_string_value(name)) : items;
    }
    if (!own_text(b, cardinality))
        find_fault(b, xml, "a multi-instance activity needs a collection or a loopCardinality; give it one");
    struct argument *count = read_formula(b, cardinality, "loopCardinality");
    if (count)
        count->expression = expression_of_count(b->r->arena, count->expression);
    return count;
}

static struct attribute text_attribute(struct reader *b, const char *text) {
    return (struct attribute){value_from_text(b->r->arena, text)};
}

/* Returns the variable of each instance that is collected, if it is just that or a part of it. */
static const char *give_collecting(struct reader *b, struct step *foreach, const struct xml_element *xml,
                                   const struct xml_element *zeebe) {
    const char *into = first_of(attribute_text(b, zeebe, "outputCollection"),
                                own_text(b, child_named(xml, "loopDataOutputRef")));
    struct argument *each =
        zeebe ? read_value(b, zeebe, "outputElement", attribute_text(b, zeebe, "outputElement"))
              : variable_named(b, xml, "outputDataItem", item_name(b, xml, "outputDataItem"));
    if (!into || !each)
        return NULL;
    block_give(foreach, "collect", (struct attribute){value_from_text(b->r->arena, into), each});
    block_give(foreach, "into", text_attribute(b, into));
    return feel_root_variable(each->expression);
}

static const char *behaviour_of(struct reader *b, const struct xml_element *xml) {
    return first_of(attribute_text(b, xml, "behavior"), "All");
}

static bool counts_instances(struct reader *b, const struct xml_element *xml) {
    return own_text(b, child_named(xml, "completionCondition")) ||
           !keyword_equal(behaviour_of(b, xml), "All");
}

static void open_instances(struct reader *b, struct chain *chain, struct piece *piece,
                           const struct xml_element *xml, struct repetition *loop) {
    const struct xml_element *zeebe = extension_named(b, xml, VENDOR_ZEEBE, "loopCharacteristics");
    const char *as =
        first_of(first_of(attribute_text(b, zeebe, "inputElement"), camunda_text(b, xml, "elementVariable")),
                 first_of(item_name(b, xml, "inputDataItem"), LOOP_COUNTER));
    extensions_check(b, xml);
    if (counts_instances(b, xml)) {
        const struct expression *zero =
            expression_of_constant(b->r->arena, value_from_integer(b->r->arena, 0));
        loop->around = chain_inside(b, chain_add(b, chain, piece, &nest_kind, "count"));
        chain = &loop->around;
        chain_add_assignments(
            b, chain, piece, "zero",
            (struct assignments){ASSIGN_LOCALS, argument_of(b, xml, COMPLETED_COUNT, zero)});
    }
    struct step *foreach = chain_add(b, chain, piece, &foreach_kind, "instances");
    struct instance *instance = ARENA_NEW(b->r->arena, struct instance);
    block_give(foreach, "in", (struct attribute){.argument = read_items(b, xml, zeebe)});
    block_give(foreach, "as", text_attribute(b, as));
    if (!attribute_flag(b, xml, "isSequential", false))
        block_give(foreach, "parallel", (struct attribute){value_from_integer(b->r->arena, INT64_MAX)});
    *instance = (struct instance){zeebe != NULL, give_collecting(b, foreach, xml, zeebe)};
    loop->inside = chain_inside(b, foreach);
    loop->instances = xml;
    chain_add(b, &loop->inside, piece, &instance_kind, "instance")->own = instance;
}

bool loop_open(struct reader *b, struct chain *chain, struct piece *piece, struct repetition *loop) {
    const struct xml_element *standard = child_named(piece->xml, "standardLoopCharacteristics"),
                             *instances = child_named(piece->xml, "multiInstanceLoopCharacteristics");
    *loop = (struct repetition){0};
    if (instances)
        open_instances(b, chain, piece, instances, loop);
    else if (standard)
        open_standard(b, chain, piece, standard, loop);
    return instances || standard;
}

/* Whether or not it throws, the instance goes on at the step that is added next. */
static void throw_if(struct reader *b, struct piece *piece, struct repetition *loop,
                     const struct argument *condition, const struct xml_element *definition) {
    if (!definition || !xml_is(definition, "signalEventDefinition")) {
        refuse(b, loop->instances,
               "an instance that completes can throw only a signal; name the definition of one");
        return;
    }
    struct step *test = chain_add(b, &loop->inside, piece, &completion_kind, "behaviour");
    test->own = condition;
    test->target = signal_throw_make(b, &loop->inside, piece, definition, "signal");
    test->after = chain_add(b, &loop->inside, piece, &event_kind, "thrown");
}

void loop_close(struct reader *b, struct piece *piece, struct repetition *loop) {
    const struct xml_element *xml = loop->instances;
    if (!xml || !counts_instances(b, xml))
        return;
    chain_add(b, &loop->inside, piece, &tally_kind, "tally");
    if (keyword_equal(behaviour_of(b, xml), "One"))
        throw_if(b, piece, loop, read_value(b, xml, "behavior", "${" COMPLETED_COUNT " == 1}"),
                 referred_global(b, xml, "oneBehaviorEventRef"));
    if (keyword_equal(behaviour_of(b, xml), "None"))
        throw_if(b, piece, loop, read_value(b, xml, "behavior", "${true}"),
                 referred_global(b, xml, "noneBehaviorEventRef"));
    EACH_CHILD(each, xml) {
        if (!xml_is(each, "complexBehaviorDefinition") || !keyword_equal(behaviour_of(b, xml), "Complex"))
            continue;
        const struct argument *condition = read_formula(b, child_named(each, "condition"), "condition");
        throw_if(b, piece, loop, condition ? condition : read_value(b, xml, "behavior", "${true}"),
                 child_named(child_named(each, "event"), "signalEventDefinition"));
    }
    const struct argument *completion =
        read_formula(b, child_named(xml, "completionCondition"), "completionCondition");
    if (completion)
        chain_add(b, &loop->inside, piece, &completion_kind, "completion")->own = completion;
}
