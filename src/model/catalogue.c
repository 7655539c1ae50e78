#include "model/catalogue.h"

#include "base/emit.h"
#include "base/limits.h"
#include "base/memory_limit.h"
#include "base/text.h"
#include "model/encoding.h"
#include "model/reading.h"

#define KIND_ELEMENTS "flow, activity, include, credential, event, rule, notification, calendar"

const struct choice definition_kinds[DEFINITION_KIND_COUNT + 1] = {
    [DEFINITION_FLOW] = {"flow"},
    [DEFINITION_ACTIVITY] = {"activity"},
    [DEFINITION_CREDENTIAL] = {"credential"},
    [DEFINITION_INCLUDE] = {"include"},
    [DEFINITION_EVENT] = {"event"},
    [DEFINITION_RULE] = {"rule"},
    [DEFINITION_NOTIFICATION] = {"notification"},
    [DEFINITION_CALENDAR] = {"calendar"},
};

static const struct kind {
    const char *name_attribute;
    void *(*read)(struct reading *r, const struct xml_element *element, const struct definition *definition);
    void (*check)(struct reading *r, const void *meaning);
} kinds[DEFINITION_KIND_COUNT] = {
    [DEFINITION_FLOW] = {"name", flow_read, flow_check},
    [DEFINITION_ACTIVITY] = {"type", activity_read},
    [DEFINITION_CREDENTIAL] = {"name", credential_read},
    [DEFINITION_INCLUDE] = {"name", include_read},
    [DEFINITION_EVENT] = {"name", event_read},
    [DEFINITION_RULE] = {"name", rule_read},
    [DEFINITION_NOTIFICATION] = {"name", notification_read},
    [DEFINITION_CALENDAR] = {"name", calendar_read},
};

const char *definition_kind_name(enum definition_kind kind) {
    return definition_kinds[kind].name;
}

void catalogue_init(struct catalogue *catalogue, const struct language *language) {
    *catalogue = (struct catalogue){.language = language};
    for (size_t kind = 0; kind < DEFINITION_KIND_COUNT; kind++)
        catalogue->definitions[kind].arena = &catalogue->arena;
}

static struct definition *add(struct catalogue *catalogue, struct definition definition) {
    struct definition *added = ARENA_NEW(&catalogue->arena, struct definition);
    *added = definition;
    added->arena = &catalogue->arena;
    added->name = arena_text(&catalogue->arena, definition.name);
    map_put(&catalogue->definitions[added->kind], added->name, added);
    return added;
}

void catalogue_write_manifest(const struct catalogue *catalogue, struct buffer *out) {
    emit_object(out, NULL);
    for (size_t kind = 0; kind < DEFINITION_KIND_COUNT; kind++) {
        const struct map *all = &catalogue->definitions[kind];
        if (all->count == 0)
            continue;
        emit_object(out, definition_kinds[kind].name);
        for (size_t i = 0; i < all->count; i++) {
            const struct definition *definition = all->entries[i].value;
            if (!definition)
                continue;
            emit_list(out, definition->name);
            emit_integer(out, NULL, definition->version);
            emit_integer(out, NULL, definition->number);
            emit_list_end(out);
        }
        emit_object_end(out);
    }
    emit_object_end(out);
}

void catalogue_read_manifest(struct catalogue *catalogue, int64_t release, const char *manifest,
                             struct arena *scratch,
                             struct definition *(*share)(struct catalogue *,
                                                         const struct definition *entry)) {
    json_t *all = value_try_parse(scratch, manifest, strlen(manifest)), *entry;
    if (!json_is_object(all))
        escape(ERROR_DAMAGED, "release %lld is damaged", (long long)release);
    const char *name;
    for (size_t kind = DEFINITION_KIND_COUNT; kind-- > 0;) {
        json_object_foreach(json_object_get(all, definition_kinds[kind].name), name, entry) {
            struct definition listed = {.kind = (enum definition_kind)kind,
                                        .name = name,
                                        .version = json_integer_value(json_array_get(entry, 0)),
                                        .number = json_integer_value(json_array_get(entry, 1))};
            struct definition *shared = share ? share(catalogue, &listed) : NULL;
            if (shared)
                map_put(&catalogue->definitions[kind], shared->name, shared);
            else
                add(catalogue, listed);
        }
    }
}

struct definition *catalogue_find(const struct catalogue *catalogue, enum definition_kind kind,
                                  const char *name) {
    return map_get(&catalogue->definitions[kind], name);
}

const char *catalogue_source(struct catalogue *catalogue, struct definition *definition) {
    if (!definition->source)
        definition->source =
            arena_text(definition->arena, catalogue->load_source(catalogue->owner, definition->number));
    return definition->source;
}

struct stored_reading {
    struct reading reading;
    struct definition *definition;
    struct arena scratch;
    const void *meaning;
};

static void read_stored(void *context) {
    struct stored_reading *s = context;
    const char *source = catalogue_source(s->reading.catalogue, s->definition);
    const struct xml_element *element = xml_parse_stored(&s->scratch, source, s->reading.found);
    if (element)
        s->meaning = kinds[s->definition->kind].read(&s->reading, element, s->definition);
}

static const void *read_definition(struct catalogue *catalogue, struct definition *definition,
                                   struct diagnostics *found, bool is_deploying) {
    definition->needs = (struct map){.arena = definition->arena};
    struct stored_reading s = {
        {definition->arena, catalogue, found, .is_deploying = is_deploying, .needs = &definition->needs},
        definition};
    if (definition->element) {
        s.reading.is_new = true;
        s.reading.counted_bytes = catalogue->arena.total_bytes;
        return kinds[definition->kind].read(&s.reading, definition->element, definition);
    }
    struct error error;
    bool is_read = attempt(read_stored, &s, &error);
    arena_free(&s.scratch);
    if (!is_read)
        escape_with(&error);
    return s.meaning;
}

const void *catalogue_meaning(struct catalogue *catalogue, enum definition_kind kind, const char *name) {
    struct definition *definition = catalogue_find(catalogue, kind, name);
    if (!definition || definition->meaning)
        return definition ? definition->meaning : NULL;
    struct diagnostics found = {.arena = definition->arena, .drops_warnings = true};
    const void *meaning = read_definition(catalogue, definition, &found, false);
    /* That is no damage, and must not fail a run: the program that has deployed it knows the type. */
    for (size_t i = 0; i < found.count; i++)
        if (text_equal(found.items[i].code, "unknown-type"))
            escape(ERROR_MISSING, "the %s \"%s\" of release %lld needs the program that deployed it: %s",
                   definition_kinds[kind].name, name, (long long)catalogue->release, found.items[i].message);
    if (found.error_count > 0)
        escape(ERROR_DAMAGED, "the %s \"%s\" of release %lld cannot be read: %s", definition_kinds[kind].name,
               name, (long long)catalogue->release, found.items[0].message);
    return definition->meaning = meaning;
}

const struct flow *catalogue_flow(struct catalogue *catalogue, const char *name) {
    return catalogue_meaning(catalogue, DEFINITION_FLOW, name);
}

const struct activity_type *catalogue_activity(struct catalogue *catalogue, const char *name) {
    const struct language *language = catalogue->language;
    /* A user's own comes first, so that a task type added later cannot take its place in a stored flow. */
    for (size_t i = 0; i < language->activity_count && !catalogue_find(catalogue, DEFINITION_ACTIVITY, name);
         i++)
        if (keyword_equal(name, language->activities[i]->name))
            return language->activities[i];
    const struct map *own = &catalogue->definitions[DEFINITION_ACTIVITY];
    for (size_t i = 0; i < own->count && !map_get(own, name); i++)
        if (own->entries[i].value && keyword_equal(name, own->entries[i].text))
            name = own->entries[i].text;
    for (size_t i = 0; i < language->activity_count && !map_get(own, name); i++)
        if (language->activities[i]->alias && keyword_equal(name, language->activities[i]->alias))
            return language->activities[i];
    return catalogue_meaning(catalogue, DEFINITION_ACTIVITY, name);
}

const char *catalogue_suggest(const struct catalogue *catalogue, enum definition_kind kind, const char *name,
                              struct arena *arena) {
    struct suggestion near = {.typed = name};
    const struct map *all = &catalogue->definitions[kind];
    for (size_t i = 0; i < all->count; i++) {
        const struct definition *definition = all->entries[i].value;
        if (definition && (definition->element || !catalogue->hides_names))
            suggest_consider(&near, all->entries[i].text);
    }
    for (size_t i = 0; kind == DEFINITION_ACTIVITY && i < catalogue->language->activity_count; i++) {
        suggest_consider(&near, catalogue->language->activities[i]->name);
        if (catalogue->language->activities[i]->alias)
            suggest_consider(&near, catalogue->language->activities[i]->alias);
    }
    return suggest_phrase(arena, &near);
}

static const char *name_of(struct reading *r, const struct xml_element *element, const char *attribute_name) {
    const struct xml_attribute *attribute = xml_attribute(element, attribute_name);
    const char *name = attribute ? text_trim(r->arena, attribute->value) : "";
    if (!*name && !xml_is(element, "task"))
        report_error(r->found, element->position, "missing-param", "<%s> needs the attribute %s=\"...\"",
                     element->name, attribute_name);
    return *name ? name
                 : arena_format(r->arena, "#%s:%d:%d", r->found->file ? r->found->file : "",
                                element->position.line, element->position.column);
}

static struct definition *add_fresh(struct reading *r, struct definition fresh, struct position at) {
    struct definition *old = catalogue_find(r->catalogue, fresh.kind, fresh.name);
    if (old && old->element) {
        report_error(r->found, at, "duplicate-id",
                     "the %s \"%s\" is already defined in line %d%s%s; rename one",
                     definition_kinds[fresh.kind].name, fresh.name, old->element->position.line,
                     old->file ? " of " : "", old->file ? old->file : "");
        return NULL;
    }
    if (old && text_equal(catalogue_source(r->catalogue, old), fresh.source)) {
        fresh.number = old->number;
        fresh.version = old->version;
    } else {
        fresh.version = old ? old->version + 1 : 1;
    }
    return add(r->catalogue, fresh);
}

static struct definition *add_element(struct reading *r, const char *text, const struct xml_element *element,
                                      bool is_root) {
    bool is_lone_task = is_root && xml_is(element, "task");
    size_t kind = 0;
    while (kind < DEFINITION_KIND_COUNT && !is_lone_task && !xml_is(element, definition_kinds[kind].name))
        kind++;
    if (kind == DEFINITION_KIND_COUNT) {
        report_unknown_element(r, element, is_root ? "a document" : "<definitions>",
                               is_root ? "definitions, task, " KIND_ELEMENTS : KIND_ELEMENTS);
        return NULL;
    }
    struct definition fresh = {
        .kind = (enum definition_kind)kind,
        .name = name_of(r, element, is_lone_task ? "id" : kinds[kind].name_attribute),
        .source = arena_copy(r->arena, text + element->begin, element->end - element->begin),
        .file = r->found->file,
        .element = element,
    };
    return add_fresh(r, fresh, element->position);
}

/* Each of them is read from the whole document, and answers with it. */
static const char *add_flows_of(struct reading *r, const struct notation *notation, const char *text,
                                const struct xml_element *root) {
    const char *first = NULL;
    const struct xml_element **flows = notation->find_flows(r, root);
    size_t count = 0;
    while (flows[count])
        count++;
    if (count * strlen(text) > 4 * (size_t)DOCUMENT_MAX_BYTES) {
        report_error(r->found, root->position, "limit",
                     "the document's size times its %zu processes is over the limit of 32 MiB; divide it",
                     count);
        return NULL;
    }
    text = encoding_relabel(r->arena, text);
    for (const struct xml_element **each = flows; *each; each++) {
        struct definition fresh = {DEFINITION_FLOW, name_of(r, *each, "id"), .source = text,
                                   .file = r->found->file, .element = root};
        if (add_fresh(r, fresh, (*each)->position) && !first)
            first = fresh.name;
    }
    return first;
}

const char *catalogue_add_document(struct catalogue *catalogue, const char *file, const char *bytes,
                                   size_t length, struct diagnostics *found) {
    struct reading r = {&catalogue->arena, catalogue, found};
    found->file = arena_text(found->arena, file);
    if (length > DOCUMENT_MAX_BYTES) {
        report_error(found, (struct position){1, 1}, "limit", "the document is over the limit of 8 MiB");
        return NULL;
    }
    const char *text = encoding_decode(r.arena, bytes, length, found), *first_flow = NULL;
    const struct xml_element *root = text ? xml_parse(r.arena, text, found) : NULL;
    const struct notation *notation = catalogue->language->notation;
    if (root && notation && notation->recognises(root))
        return add_flows_of(&r, notation, text, root);
    bool is_bundle = root && xml_is(root, "definitions");
    if (is_bundle) {
        read_attributes(&r, root, (struct param_list){0}, NULL);
        report_stray_text(&r, root);
    }
    for (const struct xml_element *each = is_bundle ? root->children : root; each; each = each->next) {
        const struct definition *added = add_element(&r, text, each, !is_bundle);
        if (added && added->kind == DEFINITION_FLOW && !first_flow)
            first_flow = added->name;
    }
    return first_flow;
}

/* Visits those that are the catalogue's own, and so not shared with a release. */
static void for_each_definition(struct catalogue *catalogue, struct diagnostics *found,
                                void (*visit)(struct reading *r, struct definition *definition)) {
    /* Flows come last, as they use the other kinds. */
    for (size_t kind = DEFINITION_KIND_COUNT; kind-- > 0;) {
        for (size_t i = 0; i < catalogue->definitions[kind].count; i++) {
            struct definition *definition = catalogue->definitions[kind].entries[i].value;
            if (!definition || definition->arena != &catalogue->arena)
                continue;
            found->drops_warnings = !definition->element;
            found->file = definition->element ? definition->file
                                              : arena_format(found->arena, "deployed %s %s",
                                                             definition_kinds[kind].name, definition->name);
            visit(&(struct reading){&catalogue->arena, catalogue, found}, definition);
        }
    }
}

static void read_one(struct reading *r, struct definition *definition) {
    definition->meaning = read_definition(r->catalogue, definition, r->found, true);
}

static void check_one(struct reading *r, struct definition *definition) {
    if (definition->meaning && kinds[definition->kind].check)
        kinds[definition->kind].check(r, definition->meaning);
}

void catalogue_validate_documents(struct catalogue *catalogue, struct diagnostics *found) {
    for_each_definition(catalogue, found, read_one);
    /* What has been read only in part cannot be checked as a whole. */
    if (!is_over_memory_limit(catalogue->new_bytes, VALUE_MEMORY_MAX_BYTES))
        for_each_definition(catalogue, found, check_one);
}

void catalogue_validate(struct catalogue *catalogue, struct diagnostics *found) {
    for (size_t kind = 0; kind < DEFINITION_KIND_COUNT; kind++) {
        for (size_t i = 0; i < catalogue->definitions[kind].count; i++) {
            const struct definition *shared = catalogue->definitions[kind].entries[i].value;
            if (shared && shared->arena != &catalogue->arena)
                add(catalogue, *shared)->meaning = NULL;
        }
    }
    catalogue_validate_documents(catalogue, found);
}
