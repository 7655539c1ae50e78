/* From a file to a suite. As with definitions, all mistakes are reported at once. */
#include "scenario/scenario.h"

#include "base/limits.h"
#include "base/media.h"
#include "base/text.h"
#include "client/phrases.h"
#include "client/processes.h"
#include "model/reading.h"

#include <unistd.h>

enum { FLOWS, CLOCK };

static const struct param_spec suite_specs[] = {
    [FLOWS] =
        {"flows", PARAM_TEXT,
         "Files or folders to deploy, with commas. For NAME.test.xml the default is NAME.xml or NAME.bpmn."},
    [CLOCK] = {"clock", PARAM_TIME, "When each scenario begins.", .fallback = "2030-01-01T00:00:00Z"},
};
static const struct param_spec name_specs[] = {{"name", PARAM_NAME, "What it shows.", .is_required = true}};

const struct param_list suite_attributes = PARAM_LIST_OF(suite_specs),
                        scenario_attributes = PARAM_LIST_OF(name_specs);

static const char *text_of(struct reading *r, const struct xml_element *element) {
    const char *text = text_trim(r->arena, element->text);
    return *text ? text : NULL;
}

static void refuse_text(struct reading *r, const struct xml_element *element) {
    if (text_of(r, element))
        report_error(r->found, element->text_position, "stray-text", "<%s> takes no text", element->name);
}

static void read_children(struct reading *r, const struct xml_element *element, struct cue *cue) {
    for (const struct xml_element *child = element->children; child; child = child->next) {
        json_t *name = NULL;
        if (cue->verb->content == CONTENT_MESSAGE && xml_is(child, "header"))
            read_attributes(r, child, scenario_attributes, &name);
        else
            report_error(r->found, child->position, "unknown-element", "<%s> does not belong in <%s>%s",
                         child->name, element->name,
                         cue->verb->content ? "; to pass XML, put it in <![CDATA[ ... ]]>" : "");
        if (!name)
            continue;
        const char *value = text_trim(r->arena, child->text);
        media_add_header(r->arena, cue->headers, json_string_value(name), value);
        if (keyword_equal(json_string_value(name), "Set-Cookie"))
            value_append(cue->set_cookies, value_from_text(r->arena, value));
    }
}

static void read_content(struct reading *r, const struct xml_element *element, struct cue *cue) {
    struct error error;
    cue->text = text_of(r, element);
    cue->headers = value_new_object(r->arena);
    cue->set_cookies = value_new_list(r->arena);
    read_children(r, element, cue);
    if (cue->verb->content == CONTENT_NONE)
        refuse_text(r, element);
    if (cue->verb->content != CONTENT_OBJECT)
        return;
    const char *json = cue->text ? cue->text : "{}";
    cue->object = value_parse(r->arena, json, strlen(json), VALUE_NESTING_MAX, &error);
    if (!json_is_object(cue->object))
        report_error(r->found, element->text_position, "bad-value", "<%s> holds a JSON object%s%s",
                     element->name, cue->object ? ", not " : ": ",
                     cue->object ? value_describe(r->arena, cue->object) : error.message);
}

static const struct verb *find_verb(struct reading *r, const struct xml_element *element) {
    struct suggestion near = {.typed = element->name};
    struct buffer known = {.arena = r->arena};
    for (size_t i = 0; i < verb_count; i++) {
        if (xml_is(element, verbs[i]->name))
            return verbs[i];
        suggest_consider(&near, verbs[i]->name);
        buffer_format(&known, "%s%s", i ? ", " : "; there are ", verbs[i]->name);
    }
    suggest_consider(&near, "scenario");
    report_error(r->found, element->position, "unknown-element", "<%s> is no step of a scenario%s",
                 element->name,
                 xml_is(element, "scenario") ? "; close the one before it"
                 : near.best                 ? suggest_phrase(r->arena, &near)
                                             : buffer_text(&known));
    return NULL;
}

/* Returns where the next cue goes. */
static const struct cue **read_cue(struct reading *r, const struct xml_element *element,
                                   const struct cue **link) {
    const struct verb *verb = find_verb(r, element);
    if (!verb)
        return link;
    size_t errors = r->found->error_count;
    struct cue *cue = ARENA_NEW(r->arena, struct cue);
    *cue = (struct cue){verb, element->position, value_new_object(r->arena)};
    json_t **values = ARENA_ARRAY(r->arena, json_t *, verb->attributes.count + 1);
    read_attributes(r, element, verb->attributes, values);
    for (size_t i = 0; i < verb->attributes.count; i++) {
        const struct param_spec *spec = &verb->attributes.specs[i];
        if (!values[i])
            continue;
        /* These are counts that may be 0, which no type of parameter is for. */
        if (spec->type == PARAM_NUMBER && (!json_is_integer(values[i]) || json_integer_value(values[i]) < 0))
            report_error(r->found, element->position, "bad-value", "%s must be a whole number, 0 or more",
                         spec->name);
        value_put(cue->attributes, spec->name, values[i]);
    }
    read_content(r, element, cue);
    const char *problem = verb->problem && r->found->error_count == errors ? verb->problem(cue) : NULL;
    if (problem)
        report_error(r->found, element->position, "bad-value", "<%s> %s", verb->name, problem);
    *link = cue;
    return &cue->next;
}

static void read_scenario(struct reading *r, const struct xml_element *element, struct suite *suite) {
    json_t *name;
    read_attributes(r, element, scenario_attributes, &name);
    refuse_text(r, element);
    struct scenario scenario = {name ? json_string_value(name) : "", element->position};
    for (size_t i = 0; i < suite->scenario_count && name; i++)
        if (text_equal(suite->scenarios[i].name, scenario.name))
            report_error(r->found, element->position, "duplicate-id",
                         "the scenario in line %d has this name too; give each its own",
                         suite->scenarios[i].position.line);
    const struct cue **link = &scenario.cues;
    for (const struct xml_element *child = element->children; child; child = child->next)
        link = read_cue(r, child, link);
    *ARENA_PUSH(r->arena, suite->scenarios, suite->scenario_count) = scenario;
}

struct adding {
    struct sources *sources;
    const char *path;
};

static void add_source(void *context) {
    struct adding *adding = context;
    sources_add(adding->sources, adding->path);
}

/* Relative to the folder of `file`, whose name begins at `folder_length`. */
static const char *namesake_of(struct arena *arena, const char *file, int folder_length) {
    int stem_length = (int)(strlen(file) - strlen(SCENARIO_SUFFIX));
    const char *flow = arena_format(arena, "%.*s.xml", stem_length, file),
               *process = arena_format(arena, "%.*s" PROCESS_SUFFIX, stem_length, file);
    return (access(flow, F_OK) != 0 && access(process, F_OK) == 0 ? process : flow) + folder_length;
}

static void add_flows(struct reading *r, const struct xml_element *root, struct suite *suite,
                      const char *list) {
    const char *file = suite->file, *slash = strrchr(file, '/');
    int folder_length = slash ? (int)(slash + 1 - file) : 0;
    const char *namesake[2] = {is_scenario_file(file) ? namesake_of(r->arena, file, folder_length) : NULL};
    const char **names = list ? text_split_list(r->arena, list) : namesake;
    if (!*names)
        report_error(r->found, root->position, "missing-param", "<scenarios> needs flows=\"FILE, ...\"");
    for (; *names; names++) {
        const char *path = arena_format(r->arena, "%.*s%s", **names == '/' ? 0 : folder_length, file, *names);
        struct error error;
        if (!attempt(add_source, &(struct adding){&suite->flows, path}, &error))
            report_error(r->found, root->position, "bad-value", "%s%s", error.message,
                         list ? "" : "; name the definitions with flows=\"FILE, ...\"");
    }
}

static void read_root(struct reading *r, const struct xml_element *root, struct suite *suite) {
    if (!xml_is(root, "scenarios")) {
        report_error(r->found, root->position, "unknown-element",
                     "a file of tests, such as NAME" SCENARIO_SUFFIX ", holds <scenarios>, not <%s>",
                     root->name);
        return;
    }
    json_t *values[COUNT_OF(suite_specs)];
    read_attributes(r, root, suite_attributes, values);
    refuse_text(r, root);
    suite->clock_ms = json_integer_value(values[CLOCK]);
    add_flows(r, root, suite, json_string_value(values[FLOWS]));
    const struct cue **link = &suite->preparations;
    for (const struct xml_element *child = root->children; child; child = child->next) {
        if (xml_is(child, "scenario"))
            read_scenario(r, child, suite);
        else if (suite->scenario_count == 0)
            link = read_cue(r, child, link);
        else if (find_verb(r, child))
            report_error(r->found, child->position, "unknown-element",
                         "put <%s> inside a <scenario>, or before the first to share it", child->name);
    }
    if (suite->scenario_count == 0)
        report_error(r->found, root->position, "missing-param", "there is no <scenario name=\"...\"> here");
}

static void note_mistakes(struct suite *suite, struct sources *sources) {
    struct buffer lines = {.arena = sources->arena};
    if (sources->found.error_count == 0)
        return;
    json_t *report = sources_report(sources), *each;
    size_t i;
    json_array_foreach(json_object_get(report, "diagnostics"), i, each)
        buffer_format(&lines, "%s:%lld: %s: %s\n", value_text_or_empty(each, "file"),
                      (long long)value_integer_at(each, "line"), value_text_or_empty(each, "severity"),
                      value_text_or_empty(each, "message"));
    suite->mistakes = buffer_text(&lines);
    suite->faulty = *sources;
}

struct suite suite_read(struct arena *arena, struct source file) {
    static const struct xml_advice advice = {"<scenarios> with a <scenario name=\"...\">",
                                             "a file of tests begins with <scenarios>",
                                             "all scenarios inside one <scenarios>"};
    struct suite suite = {file.name, {arena}};
    struct sources own = {arena, .found = {arena, .file = file.name}};
    *ARENA_PUSH(arena, own.files, own.count) = file;
    const struct xml_element *root =
        file.text ? xml_parse_advising(arena, file.text, &advice, &own.found) : NULL;
    if (root)
        read_root(&(struct reading){arena, .found = &own.found}, root, &suite);
    else if (!file.text)
        report_error(&own.found, file.problem.position, "xml", "%s", file.problem.message);
    note_mistakes(&suite, &own);
    if (suite.mistakes)
        return suite;
    /* Warnings are for `validate`. Here they would be repeated for each suite. */
    suite.flows.found.drops_warnings = true;
    sources_check(&suite.flows);
    note_mistakes(&suite, &suite.flows);
    return suite;
}
