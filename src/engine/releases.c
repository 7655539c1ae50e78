#include "engine/releases.h"

#include "base/emit.h"
#include "base/text.h"
#include "core/plain.h"
#include "effects/script.h"
#include "engine/batch.h"
#include "engine/callers.h"
#include "engine/foreign.h"
#include "engine/state.h"
#include "engine/turn.h"
#include "language/language.h"
#include "model/credential.h"
#include "store/ops/releases.h"

#include <stdlib.h>

struct releases {
    struct release *first; /* the one used last */
    int64_t newest;        /* -1 if it is not known */
};

struct shared_definition {
    struct definition definition;
    struct arena arena;
    size_t release_count;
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

static void init(struct turn *turn, struct catalogue *catalogue) {
    catalogue_init(catalogue, &turn->engine->language);
    catalogue->load_source = load_source;
    catalogue->owner = turn->engine;
}

static void let_go(void *definition) {
    struct shared_definition *shared = definition;
    if (--shared->release_count > 0)
        return;
    arena_free(&shared->arena);
    free(shared);
}

static const char *activities_of(struct release *release) {
    const struct map *all = &release->catalogue.definitions[DEFINITION_ACTIVITY];
    struct buffer numbers = {.arena = &release->catalogue.arena};
    for (size_t i = 0; i < all->count && !release->activities; i++)
        buffer_format(&numbers, "%lld,", (long long)((struct definition *)all->entries[i].value)->number);
    return release->activities ? release->activities : (release->activities = buffer_text(&numbers));
}

static struct definition *find_shared(struct release *release, const struct definition *entry) {
    for (struct release *other = release->next; other; other = other->next) {
        struct definition *known = catalogue_find(&other->catalogue, entry->kind, entry->name);
        if (known && known->number == entry->number && known->version == entry->version &&
            (entry->kind != DEFINITION_FLOW || text_equal(activities_of(release), activities_of(other))))
            return known;
    }
    return NULL;
}

static void hold(struct catalogue *catalogue, struct definition *shared) {
    ((struct shared_definition *)shared)->release_count++;
    arena_defer(&catalogue->arena, let_go, shared);
}

/* The catalogue is that of the first release in the list. */
static struct definition *share(struct catalogue *catalogue, const struct definition *entry) {
    struct definition *known = find_shared((struct release *)catalogue, entry);
    struct shared_definition *shared = known ? (void *)known : allocated(calloc(1, sizeof *shared));
    hold(catalogue, &shared->definition);
    if (!known) {
        shared->definition = *entry;
        shared->definition.arena = &shared->arena;
        shared->definition.name = arena_text(&shared->arena, entry->name);
    }
    return &shared->definition;
}

static void fill(struct turn *turn, struct catalogue *catalogue, int64_t number) {
    if (number > 0) {
        const char *manifest = TURN_QUERY(turn, get_release, .number = number)->manifest;
        if (!manifest)
            escape(ERROR_DAMAGED, "the store is damaged: release %lld is missing", (long long)number);
        catalogue_read_manifest(catalogue, number, manifest, turn->arena, share);
    }
    catalogue->release = number;
}

static struct catalogue *put_first(struct turn *turn, struct release *release) {
    release->next = turn->engine->releases->first;
    turn->engine->releases->first = release;
    return &release->catalogue;
}

static struct catalogue *add_empty(struct turn *turn) {
    struct release *release = allocated(calloc(1, sizeof *release));
    init(turn, &release->catalogue);
    release->catalogue.release = -1; /* so it is never found, should filling it escape */
    return put_first(turn, release);
}

struct catalogue *release_get(struct turn *turn, int64_t number) {
    struct release **link = &turn->engine->releases->first;
    number = MAX_OF(number, 0);
    while (*link && (*link)->catalogue.release != number)
        link = &(*link)->next;
    struct release *known = *link;
    if (known) {
        *link = known->next;
        return put_first(turn, known);
    }
    struct catalogue *catalogue = add_empty(turn);
    fill(turn, catalogue, number);
    return catalogue;
}

void release_derive(struct turn *turn, const struct catalogue *before, const struct catalogue *after,
                    int64_t number) {
    turn->has_derived_release = true;
    struct catalogue *catalogue = add_empty(turn);
    /* Flows come last, since sharing one depends on the activities. */
    for (enum definition_kind kind = DEFINITION_KIND_COUNT; kind-- > 0;) {
        const struct map *olds = &before->definitions[kind];
        struct map *news = &catalogue->definitions[kind];
        *news = map_copy(&catalogue->arena, &after->definitions[kind]);
        for (size_t i = 0; i < news->count; i++) {
            struct definition *new = news->entries[i].value;
            if (i < olds->count && olds->entries[i].value == new) {
                hold(catalogue, new);
                continue;
            }
            new = share(catalogue,
                        &(struct definition){
                            .kind = kind, .name = new->name, .version = new->version, .number = new->number});
            news->entries[i].text = new->name;
            news->entries[i].value = new;
        }
    }
    catalogue->release = number;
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

struct catalogue *release_find(struct turn *turn, struct call *call, int64_t number) {
    if (number <= newest_number(turn))
        return release_get(turn, number);
    call_refuse(call, 404, "there is no release %lld; the newest is %lld", (long long)number,
                (long long)newest_number(turn));
    return NULL;
}

bool call_reaches_definition(const struct call *call, enum definition_kind kind, const char *name) {
    return kind == DEFINITION_FLOW ? call_reaches(call, name) : !call_is_limited(call);
}

bool call_check_definition(struct call *call, enum definition_kind kind, const char *name) {
    if (kind == DEFINITION_FLOW)
        return call_check_flow(call, name);
    return !call_is_limited(call) ||
           call_refuse(call, 403, "all flows share the %s \"%s\", and the token is limited to some",
                       definition_kind_name(kind), name);
}

struct definition *release_find_definition(struct turn *turn, struct call *call, enum definition_kind kind,
                                           const char *name) {
    if (!call_check_definition(call, kind, name))
        return NULL;
    struct catalogue *catalogue = release_newest(turn);
    struct definition *definition = catalogue_find(catalogue, kind, name);
    if (!definition)
        call_refuse(call, 404, "there is no %s \"%s\"%s", definition_kind_name(kind), name,
                    call_is_limited(call) ? "" : catalogue_suggest(catalogue, kind, name, turn->arena));
    return definition;
}

struct definition *release_find_flow(struct turn *turn, struct call *call, const char *name) {
    return release_find_definition(turn, call, DEFINITION_FLOW, name);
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

void release_load_sources(struct turn *turn, struct catalogue *catalogue, enum definition_kind kind) {
    struct map wanted = {.arena = turn->arena};
    struct buffer numbers = {.arena = turn->arena};
    emit_list(&numbers, NULL);
    for (size_t i = 0; i < catalogue->definitions[kind].count; i++) {
        struct definition *definition = catalogue->definitions[kind].entries[i].value;
        if (definition && !definition->source) {
            map_put_number(&wanted, definition->number, definition);
            emit_integer(&numbers, NULL, definition->number);
        }
    }
    emit_list_end(&numbers);
    if (wanted.count == 0)
        return;
    const struct get_definitions_op *op = TURN_QUERY(turn, get_definitions, .numbers = buffer_text(&numbers));
    for (size_t i = 0; i < op->sources.count; i++) {
        struct definition *definition = map_get_number(&wanted, op->sources.items[i].number);
        definition->source = arena_text(definition->arena, op->sources.items[i].source);
    }
}

struct catalogue *release_draft(struct turn *turn) {
    struct catalogue *newest = release_newest(turn),
                     *draft = &ARENA_NEW(turn->arena, struct release)->catalogue;
    init(turn, draft);
    arena_defer(turn->arena, free_draft, draft);
    draft->release = newest->release;
    for (enum definition_kind kind = 0; kind < DEFINITION_KIND_COUNT; kind++) {
        release_load_sources(turn, newest, kind);
        draft->definitions[kind] = map_copy(&draft->arena, &newest->definitions[kind]);
    }
    return draft;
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

const void *release_read(struct catalogue *catalogue, struct definition *definition) {
    struct meaning_reading reading = {catalogue, definition->kind, definition->name, definition->meaning};
    struct error error;
    if (!reading.meaning && !attempt(read_meaning, &reading, &error) && error.kind != ERROR_DAMAGED)
        escape_with(&error);
    return reading.meaning;
}

const void *release_next(struct catalogue *catalogue, enum definition_kind kind, size_t *index) {
    const struct engine *engine = catalogue->owner;
    const struct map *all = &catalogue->definitions[kind];
    const void *meaning = NULL;
    while (!meaning && *index < all->count) {
        struct definition *definition = all->entries[(*index)++].value;
        if (definition && !definition->source)
            release_load_sources(engine->turn, catalogue, kind);
        meaning = definition ? release_read(catalogue, definition) : NULL;
    }
    return meaning;
}

const char **release_missing(struct turn *turn, struct catalogue *catalogue, struct definition *definition) {
    const struct world *world = &turn->world;
    const char **missing = NULL;
    size_t count = 0;
    release_read(catalogue, definition);
    for (size_t i = 0; i < definition->needs.count; i++) {
        const char *variable = definition->needs.entries[i].text;
        if (text_starts_with(variable, SECRET_PREFIX)
                ? !world->secret(world->owner, variable + strlen(SECRET_PREFIX))
                : !world->setting(world->owner, variable + strlen(SETTING_PREFIX)))
            *ARENA_PUSH(turn->arena, missing, count) = variable;
    }
    *ARENA_PUSH(turn->arena, missing, count) = NULL;
    return missing;
}
