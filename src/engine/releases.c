#include "engine/releases.h"

#include "activities/registry.h"
#include "core/plain.h"
#include "effects/script.h"
#include "engine/batch.h"
#include "engine/callers.h"
#include "engine/foreign.h"
#include "engine/notices.h"
#include "engine/schedules.h"
#include "engine/state.h"
#include "engine/turn.h"
#include "model/credential.h"
#include "store/ops/releases.h"

#include <stdlib.h>

struct releases {
    struct release *first; /* the one used last */
    int64_t newest;        /* -1 if it is not known */
};

void releases_open(struct engine *engine) {
    engine->releases = ARENA_NEW(&engine->lasting, struct releases);
    releases_forget_newest(engine);
}

void releases_forget_newest(struct engine *engine) {
    engine->releases->newest = -1;
}

struct language engine_language(void) {
    struct language language = built_in_language;
    language.check_script = script_check;
    return language;
}

static const char *load_source(void *owner, int64_t number) {
    struct engine *engine = owner;
    const char *source = TURN_QUERY(engine->turn, get_definition, .number = number)->source;
    if (!source)
        escape(ERROR_DAMAGED, "the store is damaged: definition %lld is missing", (long long)number);
    return source;
}

static void fill(struct turn *turn, struct catalogue *catalogue, int64_t number) {
    catalogue->load_source = load_source;
    catalogue->owner = turn->engine;
    if (number > 0) {
        const char *manifest = TURN_QUERY(turn, get_release, .number = number)->manifest;
        if (!manifest)
            escape(ERROR_DAMAGED, "the store is damaged: release %lld is missing", (long long)number);
        catalogue_read_manifest(catalogue, number, manifest);
    }
    catalogue->release = number;
}

struct catalogue *release_get(struct turn *turn, int64_t number) {
    struct release **first = &turn->engine->releases->first, **link = first;
    number = MAX_OF(number, 0);
    while (*link && (*link)->catalogue.release != number)
        link = &(*link)->next;
    struct release *release = *link;
    bool is_new = !release;
    if (is_new) {
        release = allocated(calloc(1, sizeof *release));
        catalogue_init(&release->catalogue, &turn->engine->language);
        release->catalogue.release = -1; /* so it is never found, should loading escape */
    } else {
        *link = release->next;
    }
    release->next = *first;
    *first = release;
    if (is_new)
        fill(turn, &release->catalogue, number);
    return &release->catalogue;
}

static int64_t newest_number(struct turn *turn) {
    struct engine *engine = turn->engine;
    if (engine->releases->newest < 0) {
        engine->releases->newest = TURN_QUERY(turn, newest_release)->number;
    }
    return engine->releases->newest;
}

struct catalogue *release_newest(struct turn *turn) {
    return release_get(turn, newest_number(turn));
}

struct definition *release_find_flow(struct turn *turn, struct call *call, const char *name) {
    if (!call_check_flow(call, name))
        return NULL;
    struct catalogue *catalogue = release_newest(turn);
    struct definition *definition = catalogue_find(catalogue, DEFINITION_FLOW, name);
    if (!definition)
        call_refuse(call, 404, "there is no flow \"%s\"%s", name,
                    call_is_limited(call) ? ""
                                          : catalogue_suggest(catalogue, DEFINITION_FLOW, name, turn->arena));
    return definition;
}

json_t *release_credential(struct turn *turn, const char *name, struct error *error) {
    const struct config *definition = catalogue_meaning(release_newest(turn), DEFINITION_CREDENTIAL, name);
    if (!definition)
        return error_null(error, ERROR_MISSING, "there is no credential \"%s\"", name);
    struct evaluation *bare = plain_evaluation(&turn->world, release_newest(turn), NULL);
    json_t *credential = credential_evaluate(definition, bare);
    return credential
               ? credential
               : error_null(error, ERROR_INVALID, "the credential \"%s\": %s", name, bare->error.message);
}

static void free_draft(void *draft) {
    arena_free(&((struct catalogue *)draft)->arena);
}

struct catalogue *release_draft(struct turn *turn) {
    struct catalogue *draft = &ARENA_NEW(turn->arena, struct release)->catalogue;
    catalogue_init(draft, &turn->engine->language);
    arena_defer(turn->arena, free_draft, draft);
    fill(turn, draft, newest_number(turn));
    return draft;
}

void release_publish(struct turn *turn, struct catalogue *draft) {
    for (enum definition_kind kind = 0; kind < DEFINITION_KIND_COUNT; kind++) {
        for (size_t i = 0; i < draft->definitions[kind].count; i++) {
            struct definition *definition = draft->definitions[kind].entries[i].value;
            if (!definition || definition->number)
                continue;
            const struct add_definition_op *added =
                TURN_QUERY(turn, add_definition, .kind = definition_kind_name(kind), .name = definition->name,
                           .source = definition->source);
            definition->number = added->number;
            definition->version = added->version;
        }
    }
    struct buffer manifest = {.arena = turn->arena};
    catalogue_write_manifest(draft, &manifest);
    TURN_QUERY(turn, add_release, .number = ++draft->release, .manifest = buffer_text(&manifest));
    schedules_update(turn, draft);
    value_put_integer(turn_notice(turn, "release_published"), "release", draft->release);
    releases_forget_newest(turn->engine);
}

void releases_trim(struct engine *engine, size_t kept) {
    struct release **link = &engine->releases->first;
    for (; *link && kept > 0; kept--)
        link = &(*link)->next;
    while (*link) {
        struct release *release = *link;
        *link = release->next;
        arena_free(&release->catalogue.arena);
        free(release);
    }
}

struct meaning_reading {
    struct catalogue *catalogue;
    enum definition_kind kind;
    const char *name;
    const void *meaning;
};

static void read_meaning(void *context) {
    struct meaning_reading *reading = context;
    const struct engine *engine = reading->catalogue->owner;
    reading->meaning = reading->kind == DEFINITION_FLOW
                           ? flow_or_outline(engine->turn, reading->catalogue, reading->name)
                           : catalogue_meaning(reading->catalogue, reading->kind, reading->name);
}

const void *release_next(struct catalogue *catalogue, enum definition_kind kind, size_t *index) {
    const struct map *all = &catalogue->definitions[kind];
    struct meaning_reading reading = {catalogue, kind};
    struct error error;
    while (!reading.meaning && *index < all->count) {
        const struct definition *definition = all->entries[(*index)++].value;
        if (!definition || (reading.meaning = definition->meaning))
            continue;
        reading.name = definition->name;
        if (!attempt(read_meaning, &reading, &error) && error.kind != ERROR_DAMAGED)
            escape_with(&error);
    }
    return reading.meaning;
}
