/* What makes a release: deploying, removing and restoring. */
#include "engine/operations.h"

#include "base/emit.h"
#include "base/text.h"
#include "engine/callers.h"
#include "engine/deployments.h"
#include "engine/releases.h"
#include "engine/turn.h"

enum { DRY_RUN, BASE, PRUNE, RELEASE = PRUNE };

#define SHARED_PARAMS                                                                                        \
    [DRY_RUN] = {"dry_run", PARAM_BOOLEAN,                                                                   \
                 "Only check, and tell what would change. A viewer may ask for this.", .fallback = "false"}, \
    [BASE] = {"base", PARAM_NUMBER, "Refuse to replace or remove what has changed since this release."}

static const struct param_spec params[] = {
    SHARED_PARAMS,
    [PRUNE] = {"prune", PARAM_BOOLEAN, "Remove the definitions that the files do not have.",
               .fallback = "false"},
};

#define REMOVE_RULE "remove must be a list like [{\"kind\": \"flow\", \"name\": \"order\"}]"

struct deployment {
    struct catalogue *draft;
    struct diagnostics found;
    const char *first_flow;
};

static void add_document(struct deployment *deployment, const char *file, const char *bytes, size_t length) {
    const char *flow = catalogue_add_document(deployment->draft, file, bytes, length, &deployment->found);
    if (!deployment->first_flow)
        deployment->first_flow = flow;
}

/* What a renamed definition was called before goes in the same release, so the two are never both in force.
 */
static bool take_out(struct turn *turn, struct call *call, struct catalogue *draft, const json_t *list) {
    static const struct param_spec kinds = {"kind", PARAM_CHOICE, .choices = definition_kinds,
                                            .is_required = true};
    json_t *item, *word;
    struct error error;
    size_t i;
    if (list && !json_is_array(list))
        return call_refuse(call, 422, REMOVE_RULE);
    json_array_foreach(list, i, item) {
        const char *name = value_text_at(item, "name");
        enum definition_kind kind = 0;
        if (!name || !param_convert(turn->arena, &kinds, json_object_get(item, "kind"), &word, &error))
            return call_refuse(call, 422, REMOVE_RULE);
        while (!text_equal(definition_kind_name(kind), json_string_value(word)))
            kind++;
        const struct definition *definition = release_find_definition(turn, call, kind, name);
        if (!definition)
            return false;
        const struct definition *drafted = catalogue_find(draft, kind, name);
        if (drafted && drafted->element)
            return call_refuse(call, 422, "\"%s\" cannot be both deployed and removed", name);
        map_put(&draft->definitions[kind], definition->name, NULL);
    }
    return true;
}

/* Several files in one release come as {"files": [{"name": ..., "source": ...}]}. */
static bool add_files(struct turn *turn, struct call *call, struct deployment *deployment) {
    struct error error;
    json_t *body = value_parse(turn->arena, call->document, call->document_length, 4, &error);
    json_t *files = json_object_get(body, "files"), *file;
    bool is_valid = json_is_array(files);
    size_t i;
    json_array_foreach(files, i, file) {
        const char *source = value_text_at(file, "source");
        if ((is_valid &= source != NULL))
            add_document(deployment, value_text_at(file, "name"), source, strlen(source));
    }
    if (is_valid)
        return take_out(turn, call, deployment->draft, json_object_get(body, "remove"));
    return call_refuse(call, 422,
                       "the body must be XML, or JSON like {\"files\": [{\"name\": "
                       "\"a.xml\", \"source\": \"<flow ...\"}]}");
}

/* Takes out what the documents lack, as far as the caller reaches. */
static void prune(const struct call *call, struct catalogue *draft) {
    for (enum definition_kind kind = 0; kind < DEFINITION_KIND_COUNT; kind++) {
        struct map *all = &draft->definitions[kind];
        for (size_t i = 0; i < all->count; i++) {
            const struct definition *definition = all->entries[i].value;
            if (!definition->element && call_reaches_definition(call, kind, definition->name))
                map_put(all, definition->name, NULL);
        }
    }
}

/* The files of a team may hold what all flows share, as long as it is as it has been deployed. */
static bool check_limits(struct call *call, const struct changes *changes) {
    const struct map *flows = &changes->after->definitions[DEFINITION_FLOW];
    for (size_t i = 0; i < flows->count; i++) {
        const struct definition *flow = flows->entries[i].value;
        if (flow && flow->element && !call_check_flow(call, flow->name))
            return false;
    }
    for (size_t i = 0; i < changes->count; i++)
        if (!call_check_definition(call, changes->items[i].kind, changes->items[i].name))
            return false;
    return true;
}

static bool check_base(struct turn *turn, struct call *call, const struct changes *changes) {
    int64_t base = call_integer(call, BASE), newest = changes->before->release;
    if (!call->arguments[BASE])
        return true;
    if (!json_is_integer(call->arguments[BASE]) || base < 0 || base > newest)
        return call_refuse(call, 422, "base must be the number of a release, from 0 to %lld",
                           (long long)newest);
    return changes_check_base(turn, call, changes, base);
}

static void emit_missing(struct turn *turn, struct call *call, struct catalogue *catalogue,
                         struct buffer *out) {
    emit_list(out, "missing");
    for (enum definition_kind kind = 0; kind < DEFINITION_KIND_COUNT; kind++) {
        release_load_sources(turn, catalogue, kind);
        for (size_t i = 0; i < catalogue->definitions[kind].count; i++) {
            struct definition *definition = catalogue->definitions[kind].entries[i].value;
            if (!definition || !call_reaches_definition(call, kind, definition->name))
                continue;
            for (const char **variable = release_missing(turn, catalogue, definition); *variable;
                 variable++) {
                emit_object(out, NULL);
                emit_text(out, "variable", *variable);
                emit_text(out, "kind", definition_kind_name(kind));
                emit_text(out, "name", definition->name);
                emit_object_end(out);
            }
        }
    }
    emit_list_end(out);
}

/* Leaves the answer open for more members. */
static struct buffer *publish(struct turn *turn, struct call *call, const struct changes *changes) {
    int64_t release = changes_publish(turn, call, changes);
    struct buffer *out = call_reply(call, 200);
    emit_object(out, NULL);
    emit_integer(out, "release", release);
    changes_emit(turn, changes, call->operation->is_dry_run, out, "changes");
    if (call->operation->is_dry_run)
        emit_missing(turn, call, changes->after, out);
    return out;
}

static void emit_definitions(const struct catalogue *draft, const struct catalogue *before,
                             struct buffer *out) {
    emit_list(out, "definitions");
    for (enum definition_kind kind = 0; kind < DEFINITION_KIND_COUNT; kind++) {
        for (size_t i = 0; i < draft->definitions[kind].count; i++) {
            const struct definition *definition = draft->definitions[kind].entries[i].value;
            if (!definition || !definition->element)
                continue;
            const struct definition *old = catalogue_find(before, kind, definition->name);
            emit_object(out, NULL);
            emit_text(out, "kind", definition_kind_name(kind));
            emit_text(out, "name", definition->name);
            emit_integer(out, "version", definition->version);
            emit_flag(out, "changed", !old || old->number != definition->number);
            emit_object_end(out);
        }
    }
    emit_list_end(out);
}

static void refuse(struct turn *turn, struct call *call, struct diagnostics *found) {
    const struct diagnostic *first = found->items;
    while (first + 1 < found->items + found->count && !first->is_error)
        first++;
    const char *detail =
        arena_format(turn->arena, "nothing was deployed, because of %zu error%s; line %d: %s",
                     found->error_count, PLURAL(found->error_count), first->position.line, first->message);
    struct buffer *out = call_begin_problem(call, 422, detail);
    diagnostics_emit(found, out);
    emit_object_end(out);
}

static void deploy(struct turn *turn, struct call *call) {
    struct deployment deployment = {release_draft(turn), {.arena = turn->arena}};
    bool is_json = call->document_length > 0 && call->document[0] == '{';
    deployment.draft->hides_names = call_is_limited(call);
    if (!is_json)
        add_document(&deployment, NULL, call->document_length ? call->document : "", call->document_length);
    else if (!add_files(turn, call, &deployment))
        return;
    bool is_well_formed = deployment.found.error_count == 0;
    if (is_well_formed && call_flag(call, PRUNE))
        prune(call, deployment.draft);
    struct changes changes = changes_between(turn, release_newest(turn), deployment.draft);
    if (is_well_formed && !check_limits(call, &changes))
        return;
    changes_validate(&changes, &deployment.found);
    if (deployment.found.error_count > 0) {
        refuse(turn, call, &deployment.found);
        return;
    }
    if (!check_base(turn, call, &changes))
        return;
    struct buffer *out = publish(turn, call, &changes);
    emit_text(out, "first_flow", deployment.first_flow);
    emit_definitions(deployment.draft, changes.before, out);
    diagnostics_emit(&deployment.found, out);
    emit_object_end(out);
}

static const struct operation try_deployment = {"Tells what a deployment would change.",
                                                ACCESS_READ,
                                                deploy,
                                                PARAM_LIST_OF(params),
                                                LIMITS_CHECKED,
                                                .takes_document = true,
                                                .is_dry_run = true};

const struct operation deploy_operation = {"Checks definitions, and makes them part of the next release.",
                                           ACCESS_WRITE_ALONE,
                                           deploy,
                                           PARAM_LIST_OF(params),
                                           LIMITS_CHECKED,
                                           .takes_document = true,
                                           .dry_run = &try_deployment,
                                           .audit = AUDIT_DEPLOY};

static void remove_named(struct turn *turn, struct call *call, enum definition_kind kind, const char *name) {
    if (!release_find_definition(turn, call, kind, name))
        return;
    struct catalogue *draft = release_draft(turn);
    struct diagnostics found = {.arena = turn->arena};
    map_put(&draft->definitions[kind], name, NULL);
    struct changes changes = changes_between(turn, release_newest(turn), draft);
    changes_validate(&changes, &found);
    if (found.error_count == 0) {
        emit_object_end(publish(turn, call, &changes));
        return;
    }
    struct buffer *out = call_begin_problem(
        call, 409,
        arena_format(turn->arena, "the %s %s is not removed, because the %s would then have an error: %s",
                     definition_kind_name(kind), name, found.items[0].file, found.items[0].message));
    diagnostics_emit(&found, out);
    emit_object_end(out);
}

static const struct param_spec remove_flow_params[] = {
    {"name", PARAM_NAME, "The flow.", .is_required = true}};

static void remove_flow(struct turn *turn, struct call *call) {
    remove_named(turn, call, DEFINITION_FLOW, call_text(call, 0));
}

const struct operation remove_flow_operation = {
    "Makes a release without a flow. Its triggers stop, and its runs go on.",
    ACCESS_WRITE_ALONE,
    remove_flow,
    PARAM_LIST_OF(remove_flow_params),
    LIMITS_CHECKED,
    .audit = AUDIT_REMOVE};

static const struct param_spec remove_params[] = {
    {"kind", PARAM_CHOICE, "Its kind.", .choices = definition_kinds, .is_required = true},
    {"name", PARAM_NAME, "The definition.", .is_required = true}};

static void remove_definition(struct turn *turn, struct call *call) {
    remove_named(turn, call, (enum definition_kind)(call_choice(call, 0) - 1), call_text(call, 1));
}

const struct operation remove_definition_operation = {
    "Makes a release without a definition, unless another needs it.",
    ACCESS_WRITE_ALONE,
    remove_definition,
    PARAM_LIST_OF(remove_params),
    LIMITS_CHECKED,
    .audit = AUDIT_REMOVE};

static const struct param_spec restore_params[] = {
    SHARED_PARAMS, [RELEASE] = {"release", PARAM_COUNT, "The release to go back to.", .is_required = true}};

/* It was checked as a whole when it was made, so nothing that is stricter today stands in the way. */
static void restore(struct turn *turn, struct call *call) {
    struct catalogue *old = release_find(turn, call, call_integer(call, RELEASE));
    if (!old)
        return;
    struct changes changes = changes_between(turn, release_newest(turn), old);
    if (check_base(turn, call, &changes))
        emit_object_end(publish(turn, call, &changes));
}

static const struct operation try_restoring = {"Tells what restoring a release would change.", ACCESS_READ,
                                               restore, PARAM_LIST_OF(restore_params), .is_dry_run = true};

const struct operation restore_release_operation = {"Makes a new release with the definitions of an old one.",
                                                    ACCESS_WRITE_ALONE,
                                                    restore,
                                                    PARAM_LIST_OF(restore_params),
                                                    .dry_run = &try_restoring,
                                                    .audit = AUDIT_RESTORE};
