/* Finds which task of a flow does what an activity asks for. */
#include "bpmn/read/reader.h"

#include "base/duration.h"
#include "base/text.h"
#include "bpmn/run/passages.h"
#include "bpmn/run/tasks.h"

#include <stdlib.h>

static struct exchange *give_exchange(struct reader *b, struct step *task, const struct piece *piece) {
    struct exchange *exchange = ARENA_NEW(b->r->arena, struct exchange);
    exchange->keeps_results =
        child_named(extension_named(b, piece->xml, VENDOR_ZEEBE, "ioMapping"), "output");
    task->own = exchange;
    return exchange;
}

/* R3/PT5M is three tries in all. A list of pauses gives one more than it has, which tarry spaces alike. */
static bool read_cycle(struct reader *b, const struct xml_element *at, const char *text,
                       struct retry_policy *retry) {
    const char **pauses = text_split_list(b->r->arena, text), *pause = *pauses;
    char *end;
    if (*text == 'R') {
        retry->attempts = strtoll(text + 1, &end, 10);
        pause = *end == '/' && retry->attempts >= 0 ? end + 1 : NULL;
    } else {
        for (retry->attempts = 1; pauses[retry->attempts - 1];)
            retry->attempts++;
    }
    if (*text != 'R' && pause && retry->attempts > 2)
        warn_of(b, at, "all pauses between its tries are as long as the first, %.40s", pause);
    return pause && duration_parse(pause, &retry->delay_ms, &(struct error){0});
}

static void give_retries(struct reader *b, struct step *task, const struct xml_element *element,
                         const struct xml_element *definition) {
    const struct xml_element *cycle = extension_named(b, element, VENDOR_CAMUNDA, "failedJobRetryTimeCycle");
    const char *retries = attribute_text(b, definition, "retries");
    task->retry = (struct retry_policy){.max_delay_ms = DURATION_MAX_MS, .backoff = 1};
    if (own_text(b, cycle) && !read_cycle(b, cycle, own_text(b, cycle), &task->retry))
        refuse(b, cycle, "a retry cycle is fixed; write it like R3/PT5M");
    else if (definition && retries && *retries == '=')
        refuse(b, definition, "the number of retries is fixed; write it like 3");
    else if (definition)
        task->retry.attempts = attribute_count(b, definition, "retries", 0, 3);
}

static void describe_to_worker(struct reader *b, const struct xml_element *xml, struct exchange *exchange) {
    const struct xml_element *mappings = extension_named(b, xml, VENDOR_CAMUNDA, "inputOutput"),
                             *properties = extension_named(b, xml, VENDOR_CAMUNDA, "properties"),
                             *loop = child_named(xml, "multiInstanceLoopCharacteristics");
    exchange->has_nest = mappings && mappings->children;
    exchange->locals = exchange->has_nest || loop ? value_new_object(b->r->arena) : NULL;
    exchange->properties = properties ? value_new_object(b->r->arena) : NULL;
    EACH_CHILD(mapping, mappings) {
        if (xml_is(mapping, "inputParameter") && attribute_text(b, mapping, "name"))
            value_put(exchange->locals, attribute_text(b, mapping, "name"), json_true());
    }
    if (loop)
        value_put(exchange->locals, "loopCounter", json_true());
    if (camunda_text(b, loop, "elementVariable"))
        value_put(exchange->locals, camunda_text(b, loop, "elementVariable"), json_true());
    EACH_CHILD(property, properties) {
        const char *name = attribute_text(b, property, "name"), *value = attribute_text(b, property, "value");
        if (name)
            value_put_text(exchange->properties, name, value ? value : "");
    }
    if (camunda_text(b, xml, "taskPriority"))
        warn_of(b, xml,
                "work has no priority, and the oldest goes first; give urgent work a topic of its own");
}

static struct step *add_worker(struct reader *b, struct chain *chain, struct piece *piece,
                               struct argument *queue) {
    struct step *task = chain_add_task(b, chain, piece, &process_types()->worker, NULL);
    task_give(b, task, "queue", queue);
    describe_to_worker(b, piece->xml, give_exchange(b, task, piece));
    give_retries(b, task, piece->xml, extension_named(b, piece->xml, VENDOR_ZEEBE, "taskDefinition"));
    return task;
}

/* Its class, or the bean in ${name}. */
static const char *delegate_of(struct reader *b, const struct xml_element *element) {
    const char *bean = camunda_text(b, element, "delegateExpression");
    if (bean && strchr("$#", *bean) && bean[1] == '{' && text_ends_with(bean, "}"))
        return text_trim(b->r->arena, arena_copy(b->r->arena, bean + 2, strlen(bean) - 3));
    return bean ? bean : camunda_text(b, element, "class");
}

static void add_calculation(struct reader *b, struct chain *chain, struct piece *piece,
                            struct argument *value, const char *result) {
    if (value)
        value->name = result ? result : "";
    chain_add_assignments(b, chain, piece, NULL, (struct assignments){ASSIGN_PLAINLY, value});
}

static const char *result_variable(struct reader *b, const struct xml_element *element) {
    const char *name = camunda_text(b, element, "resultVariable");
    return name ? name : camunda_text(b, element, "resultVariableName");
}

static void add_juel(struct reader *b, struct chain *chain, struct piece *piece,
                     const struct xml_element *task, const struct xml_element *at, const char *text) {
    const char *result = result_variable(b, task);
    struct argument *value = read_juel_step(b, at, at == task ? "expression" : "script", text, &result);
    add_calculation(b, chain, piece, value, result);
}

bool worker_make(struct reader *b, struct chain *chain, struct piece *piece,
                 const struct xml_element *element) {
    const struct xml_element *definition = extension_named(b, piece->xml, VENDOR_ZEEBE, "taskDefinition");
    const char *topic =
                   definition ? attribute_text(b, definition, "type") : camunda_text(b, element, "topic"),
               *delegate = delegate_of(b, element), *expression = camunda_text(b, element, "expression");
    if (topic) {
        add_worker(b, chain, piece, read_value(b, element, "topic", topic));
    } else if (delegate) {
        warn_of(b, element,
                "Java cannot run here, so this is work on the queue \"%.200s\"; start a worker for it",
                delegate);
        add_worker(b, chain, piece, constant_of(b, element, delegate));
    } else if (expression) {
        add_juel(b, chain, piece, element, element, expression);
    }
    return topic || delegate || expression;
}

static void make_service(struct reader *b, struct chain *chain, struct piece *piece,
                         const struct xml_element *xml) {
    const char *type = camunda_text(b, xml, "type");
    bool decides =
        camunda_text(b, xml, "decisionRef") || extension_named(b, xml, VENDOR_ZEEBE, "calledDecision");
    if (camunda_text(b, xml, "decisionRef"))
        refuse(b, xml, "DMN cannot run; make it an external task, and let a worker decide");
    else if (type && !keyword_equal(type, "external"))
        refuse(b, xml, "a task of the type %.40s cannot run; make it an external task", type);
    if (worker_make(b, chain, piece, xml))
        return;
    if (xml_is(xml, "sendTask") && attribute_text(b, xml, "messageRef")) {
        signal_throw_make(b, chain, piece, xml, NULL);
        return;
    }
    if (!decides)
        warn_of(b, xml, "it has no topic, so this is work on the queue \"%s\"; start a worker for it",
                piece->node.id);
    add_worker(b, chain, piece, constant_of(b, xml, piece->node.id));
}

static bool is_javascript(const char *format) {
    static const char *const names[] = {"javascript", "ecmascript", "nashorn", "graal"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasestr(format, names[i]))
            return true;
    return keyword_equal(format, "js");
}

/* Only eval gives the value of a script's last statement. */
static const char *with_result(struct arena *arena, const char *source, const char *variable) {
    return arena_format(arena, "execution.setVariable(%s, eval(%s))",
                        value_to_json(arena, value_from_text(arena, variable)),
                        value_to_json(arena, value_from_text(arena, source)));
}

static void make_javascript(struct reader *b, struct chain *chain, struct piece *piece,
                            const struct xml_element *script, const char *result) {
    struct step *task = chain_add_task(b, chain, piece, &process_types()->script, NULL);
    const char *source = own_text(b, script);
    if (result && b->r->is_deploying)
        catalogue_check_script(b->r->catalogue, source, false, script->text_position, b->r->found);
    struct argument *argument =
        constant_of(b, script, result ? with_result(b->r->arena, source, result) : source);
    argument->position = script->text_position;
    task_give(b, task, "source", argument);
    give_retries(b, task, piece->xml, NULL);
}

static void make_script(struct reader *b, struct chain *chain, struct piece *piece,
                        const struct xml_element *xml) {
    const struct xml_element *script = child_named(xml, "script"),
                             *zeebe = extension_named(b, xml, VENDOR_ZEEBE, "script");
    const char *format =
        attribute_text(b, xml, xml_is(xml, "scriptTask") ? "scriptFormat" : "scriptLanguage");
    if (zeebe) {
        add_calculation(b, chain, piece,
                        read_value(b, zeebe, "expression", attribute_text(b, zeebe, "expression")),
                        attribute_text(b, zeebe, "resultVariable"));
    } else if (!own_text(b, script) && worker_make(b, chain, piece, xml)) {
        return;
    } else if (own_text(b, script) && format && is_javascript(format)) {
        make_javascript(b, chain, piece, script, result_variable(b, xml));
    } else if (own_text(b, script) &&
               (format ? keyword_equal(format, "juel") : text_starts_with(own_text(b, script), "${"))) {
        add_juel(b, chain, piece, xml, script, own_text(b, script));
    } else if (own_text(b, script) && format && keyword_equal(format, "feel")) {
        add_calculation(b, chain, piece, read_in_language(b, script, "script", format, own_text(b, script)),
                        result_variable(b, xml));
    } else {
        if (own_text(b, script))
            refuse(b, xml,
                   "a script in %.60s cannot run; write it in JavaScript, and say so in its scriptFormat",
                   format ? format : "no named language");
        else
            refuse(b, xml, "its script is not in the model; put it there, in JavaScript");
        chain_add(b, chain, piece, &manual_kind, NULL);
    }
}

static void make_from(struct reader *b, struct chain *chain, struct piece *piece,
                      const struct xml_element *xml);

/* Camunda 7 passes only the variables that are named. Otherwise all go both ways. */
static void make_call(struct reader *b, struct chain *chain, struct piece *piece) {
    const struct xml_element *xml = piece->xml,
                             *zeebe = extension_named(b, xml, VENDOR_ZEEBE, "calledElement");
    const char *called =
                   zeebe ? attribute_text(b, zeebe, "processId") : attribute_text(b, xml, "calledElement"),
               *binding = camunda_text(b, xml, "calledElementBinding");
    const struct xml_element *global = referred_in(&b->document.globals, called);
    if (global && keyword_starts_with(global->name, "global")) {
        make_from(b, chain, piece, global);
        return;
    }
    struct step *task = chain_add_task(b, chain, piece, &process_types()->subflow, NULL);
    struct exchange *exchange = give_exchange(b, task, piece);
    if (!called)
        refuse(b, xml, "it calls no process; name one as its called element");
    if (camunda_text(b, xml, "variableMappingClass") ||
        camunda_text(b, xml, "variableMappingDelegateExpression"))
        refuse(b, xml, "Java cannot map its variables; use in and out mappings");
    if (binding && keyword_starts_with(binding, "version"))
        warn_of(b, xml, "it calls the version of its own release, whatever version it is bound to");
    task_give(b, task, "flow",
              read_value(b, xml, "calledElement", global ? attribute_text(b, global, "id") : called));
    task_give(b, task, "mode", constant_of(b, xml, "child"));
    exchange->in = passing_read(b, xml, "in");
    exchange->out = passing_read(b, xml, "out");
    if (b->document.vendor == VENDOR_CAMUNDA)
        return;
    exchange->in.gives_all = true;
    exchange->out.gives_all =
        exchange->keeps_results || attribute_flag(b, zeebe, "propagateAllChildVariables", true);
    if (!attribute_flag(b, zeebe, "propagateAllParentVariables", true))
        exchange->in = (struct passing){.first = mapped_inputs(b, xml)};
}

static void make_from(struct reader *b, struct chain *chain, struct piece *piece,
                      const struct xml_element *xml) {
    if (xml_is(xml, "callActivity"))
        make_call(b, chain, piece);
    else if (xml_is(xml, "scriptTask") || xml_is(xml, "globalScriptTask"))
        make_script(b, chain, piece, xml);
    else if (xml_is(xml, "userTask") || xml_is(xml, "globalUserTask"))
        user_task_make(b, chain, piece, xml);
    else if (xml_is(xml, "receiveTask"))
        catch_make(b, chain, piece);
    else if (xml_is(xml, "serviceTask") || xml_is(xml, "sendTask") ||
             strcasestr(xml->name, "businessRuleTask"))
        make_service(b, chain, piece, xml);
    else
        chain_add(b, chain, piece, &manual_kind, NULL);
}

void task_make(struct reader *b, struct chain *chain, struct piece *piece) {
    make_from(b, chain, piece, piece->xml);
}
