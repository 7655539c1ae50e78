/* Reading what is deployed: flows, and definitions of any kind. */
#include "engine/operations.h"

#include "base/emit.h"
#include "base/text.h"
#include "engine/batch.h"
#include "engine/live.h"
#include "engine/operations/page.h"
#include "engine/releases.h"
#include "engine/turn.h"
#include "model/xml.h"
#include "store/ops/releases.h"

/* Only a flow keeps its description when it is read. */
static const char *description_of(struct turn *turn, const struct definition *definition) {
    const struct flow *flow = definition->kind == DEFINITION_FLOW ? definition->meaning : NULL;
    if (flow)
        return flow->description ? flow->description : "";
    const struct xml_element *element =
        xml_parse_stored(turn->arena, definition->source, &(struct diagnostics){.arena = turn->arena});
    const struct xml_attribute *attribute = element ? xml_attribute(element, "description") : NULL;
    return attribute ? text_trim(turn->arena, attribute->value) : "";
}

/* Leaves the object open. */
static void emit_version(struct turn *turn, const struct definition *definition, struct buffer *out) {
    emit_object(out, NULL);
    emit_text(out, "kind", definition_kind_name(definition->kind));
    emit_text(out, "name", definition->name);
    emit_integer(out, "version", definition->version);
    emit_text(out, "description", description_of(turn, definition));
    emit_text(out, "source", definition->source);
}

static void emit_definition(struct turn *turn, struct catalogue *catalogue, struct definition *definition,
                            struct buffer *out) {
    catalogue_source(catalogue, definition);
    const char **missing = release_missing(turn, catalogue, definition);
    emit_version(turn, definition, out);
    emit_integer(out, "release", catalogue->release);
    emit_list(out, "missing");
    while (*missing)
        emit_text(out, NULL, *missing++);
    emit_list_end(out);
    const struct flow *flow = definition->kind == DEFINITION_FLOW ? definition->meaning : NULL;
    if (flow && flow->inputs)
        emit_value(out, "inputs", flow->inputs);
    emit_object_end(out);
}

enum { SEARCH = PAGE_PARAM_COUNT, RELEASE, LISTED_KIND };

#define LIST_PARAMS                                                                                          \
    PAGE_PARAMS,                                                                                             \
        [SEARCH] = {"search", PARAM_NAME, "A part of the name or description, in any letter case."},         \
        [RELEASE] = {"release", PARAM_COUNT, "Those of this release, in place of the newest."}

static bool has_part(struct turn *turn, const char *text, const char *lower_part) {
    return strstr(text_change_case(turn->arena, text, false), lower_part) != NULL;
}

static bool is_sought(struct turn *turn, struct catalogue *catalogue, struct definition *definition,
                      const char *lower_part) {
    if (has_part(turn, definition->name, lower_part))
        return true;
    catalogue_source(catalogue, definition);
    release_read(catalogue, definition);
    return has_part(turn, description_of(turn, definition), lower_part);
}

static void list_kinds(struct turn *turn, struct call *call, enum definition_kind first,
                       enum definition_kind last) {
    struct catalogue *catalogue = call->arguments[RELEASE]
                                      ? release_find(turn, call, call_integer(call, RELEASE))
                                      : release_newest(turn);
    struct page *page = catalogue ? page_begin(turn, call, 1) : NULL;
    if (!page)
        return;
    const char *part =
        call_text(call, SEARCH) ? text_change_case(turn->arena, call_text(call, SEARCH), false) : NULL;
    struct definition **found = NULL;
    size_t count = 0;
    for (enum definition_kind kind = first; kind <= last; kind++) {
        release_load_sources(turn, catalogue, kind);
        for (size_t i = 0; i < catalogue->definitions[kind].count; i++) {
            struct definition *definition = catalogue->definitions[kind].entries[i].value;
            if (call_reaches_definition(call, kind, definition->name) &&
                (!part || is_sought(turn, catalogue, definition, part)))
                *ARENA_PUSH(turn->arena, found, count) = definition;
        }
    }
    for (size_t i; found && page_next_index(page, count, &i);)
        emit_definition(turn, catalogue, found[i], page->out);
    page_end(page);
}

static const struct param_spec list_flows_params[] = {LIST_PARAMS};

static void list_flows(struct turn *turn, struct call *call) {
    list_kinds(turn, call, DEFINITION_FLOW, DEFINITION_FLOW);
}

const struct operation list_flows_operation = {"Lists the deployed flows.", ACCESS_READ, list_flows,
                                               PARAM_LIST_OF(list_flows_params), LIMITS_CHECKED};

static const struct param_spec list_params[] = {LIST_PARAMS, [LISTED_KIND] = {"kind", PARAM_CHOICE,
                                                                              "Only those of this kind.",
                                                                              .choices = definition_kinds}};

static void list_definitions(struct turn *turn, struct call *call) {
    enum definition_kind kind = (enum definition_kind)(call_choice(call, LISTED_KIND) - 1);
    if (call->arguments[LISTED_KIND])
        list_kinds(turn, call, kind, kind);
    else
        list_kinds(turn, call, 0, DEFINITION_KIND_COUNT - 1);
}

const struct operation list_definitions_operation = {"Lists the deployed definitions of all kinds.",
                                                     ACCESS_READ, list_definitions,
                                                     PARAM_LIST_OF(list_params), LIMITS_CHECKED};

enum { NAME, VERSION, KIND };

#define VERSION_PARAM                                                                                        \
    [VERSION] = {"version", PARAM_COUNT, "This version, whether or not it is still deployed."}

static void get_version(struct turn *turn, struct call *call, enum definition_kind kind) {
    struct definition old = {kind, call_text(call, NAME), call_integer(call, VERSION)};
    old.source = TURN_QUERY(turn, get_version, .kind = definition_kind_name(kind), .name = old.name,
                            .version = old.version)
                     ->source;
    if (!old.source) {
        call_refuse(call, 404, "there is no version %lld of the %s \"%s\"", (long long)old.version,
                    definition_kind_name(kind), old.name);
        return;
    }
    struct buffer *out = call_reply(call, 200);
    emit_version(turn, &old, out);
    emit_object_end(out);
}

static void get_named(struct turn *turn, struct call *call, enum definition_kind kind) {
    if (call->arguments[VERSION]) {
        if (call_check_definition(call, kind, call_text(call, NAME)))
            get_version(turn, call, kind);
        return;
    }
    struct definition *definition = release_find_definition(turn, call, kind, call_text(call, NAME));
    if (definition)
        emit_definition(turn, release_newest(turn), definition, call_reply(call, 200));
}

static const struct param_spec flow_params[] = {
    [NAME] = {"name", PARAM_NAME, "The flow.", .is_required = true}, VERSION_PARAM};

static void get_flow(struct turn *turn, struct call *call) {
    get_named(turn, call, DEFINITION_FLOW);
}

const struct operation get_flow_operation = {"Gives a flow with its source.", ACCESS_READ, get_flow,
                                             PARAM_LIST_OF(flow_params), LIMITS_CHECKED};

static const struct param_spec definition_params[] = {
    [NAME] = {"name", PARAM_NAME, "The definition.", .is_required = true},
    VERSION_PARAM,
    [KIND] = {"kind", PARAM_CHOICE, "Its kind.", .choices = definition_kinds, .is_required = true}};

static void get_definition(struct turn *turn, struct call *call) {
    get_named(turn, call, (enum definition_kind)(call_choice(call, KIND) - 1));
}

const struct operation get_definition_operation = {"Gives a definition with its source.", ACCESS_READ,
                                                   get_definition, PARAM_LIST_OF(definition_params),
                                                   LIMITS_CHECKED};

static const struct param_spec run_params[] = {{"id", PARAM_NAME, "The run.", .is_required = true}};

static void on_run(struct turn *turn, struct live *live, void *call) {
    struct catalogue *catalogue = release_get(turn, live->row.release);
    struct definition *definition = catalogue_find(catalogue, DEFINITION_FLOW, live->row.flow);
    if (!definition)
        escape(ERROR_DAMAGED, "the run's release does not hold its flow");
    emit_definition(turn, catalogue, definition, call_reply(call, 200));
}

static void get_run_flow(struct turn *turn, struct call *call) {
    live_visit_id(turn, call, call_text(call, 0), on_run);
}

const struct operation get_run_flow_operation = {"Gives a run's flow, in the version that the run follows.",
                                                 ACCESS_READ, get_run_flow, PARAM_LIST_OF(run_params),
                                                 LIMITS_CHECKED};
