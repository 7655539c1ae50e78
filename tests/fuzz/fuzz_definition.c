/* A document's diagnostics point into it. If it has no errors, its definitions can be read again from how
 * they are stored, and its first flow runs to the same result however often it is saved and loaded. */
#include "fuzz.h"
#include "player.h"

#include "base/emit.h"
#include "engine/engine.h"
#include "model/encoding.h"

#define MOVES ".g.0.t.1.e.0.x.f.r.g.t.0.m.k.j.0.c.0.g.F."

static void free_arena(void *arena) {
    arena_free(arena);
}

static struct catalogue *new_catalogue(struct arena *arena) {
    struct catalogue *catalogue = ARENA_NEW(arena, struct catalogue);
    struct language *language = ARENA_NEW(arena, struct language);
    *language = engine_language();
    language->check_script = NULL; /* its helper would be this program */
    catalogue_init(catalogue, language);
    arena_defer(arena, free_arena, &catalogue->arena);
    return catalogue;
}

static bool is_within(const char *text, struct position position) {
    for (int line = 1; text && line < position.line; line++)
        text = strchr(text, '\n') ? strchr(text, '\n') + 1 : NULL;
    return text && (size_t)position.column <= utf8_count(text, strcspn(text, "\n")) + 1;
}

static void check_diagnostics(struct diagnostics *found, const char *text) {
    struct buffer out = {.arena = found->arena};
    for (size_t i = 0; i < found->count; i++) {
        const struct diagnostic *each = &found->items[i];
        REQUIRE(is_message(each->message) && each->position.line >= 1 && each->position.column >= 1);
        REQUIRE(!text || is_within(text, each->position));
    }
    emit_object(&out, NULL);
    diagnostics_emit(found, &out);
    emit_object_end(&out);
    json_of(found->arena, buffer_text(&out));
}

static const char *load_source(void *sources, int64_t number) {
    return map_get_number(sources, number);
}

static struct catalogue *store_and_load(struct arena *arena, struct catalogue *deployed) {
    struct catalogue *loaded = new_catalogue(arena);
    struct map *sources = loaded->owner = ARENA_NEW(arena, struct map);
    struct buffer manifest = {.arena = arena};
    sources->arena = arena;
    loaded->load_source = load_source;
    for (size_t kind = 0; kind < DEFINITION_KIND_COUNT; kind++) {
        for (size_t i = 0; i < deployed->definitions[kind].count; i++) {
            struct definition *definition = deployed->definitions[kind].entries[i].value;
            definition->number = (int64_t)sources->count + 1;
            map_put_number(sources, definition->number, arena_text(arena, definition->source));
        }
    }
    catalogue_write_manifest(deployed, &manifest);
    catalogue_read_manifest(loaded, 0, buffer_text(&manifest), &loaded->arena, NULL);
    for (size_t kind = 0; kind < DEFINITION_KIND_COUNT; kind++)
        for (size_t i = 0; i < deployed->definitions[kind].count; i++)
            REQUIRE(catalogue_meaning(loaded, kind, deployed->definitions[kind].entries[i].text));
    return loaded;
}

static void compare_runs(struct arena *arena, struct player *whole, struct player *sliced) {
    sliced->slice_steps = 1;
    if (!player_start(whole))
        return;
    REQUIRE(player_start(sliced));
    for (const char *move = MOVES; *move && !run_status_is_final(whole->facts.status); move++) {
        player_move(whole, *move);
        player_move(sliced, *move);
        if (player_is_spent(whole) || player_is_spent(sliced))
            return;
        json_t *expected = *move == '.' ? player_view(whole) : NULL;
        if (expected && !json_equal(expected, player_view(sliced)))
            REQUIRE_SAME(value_to_json(arena, expected), value_to_json(arena, player_view(sliced)));
    }
}

void fuzz(struct arena *arena, const char *bytes, size_t length) {
    struct catalogue *catalogue = new_catalogue(arena);
    struct diagnostics found = {arena};
    const char *flow = catalogue_add_document(catalogue, NULL, bytes, length, &found);
    catalogue_validate(catalogue, &found);
    check_diagnostics(&found, encoding_decode(arena, bytes, length, &(struct diagnostics){arena}));
    if (found.error_count > 0)
        return;
    struct catalogue *loaded = store_and_load(arena, catalogue);
    if (flow)
        compare_runs(arena, player_new(arena, catalogue, flow), player_new(arena, loaded, flow));
}
