/* Compiling is the dearest part of most scripts, so their bytecode is kept, outside the heap. It is taken
 * before the code has run, and so carries no state. */
#include "effects/script/inside.h"

#include "base/limits.h"
#include "base/map.h"
#include "base/text.h"

#define KEPT_MAX_BYTES (8 * MIB)

struct bytecode {
    void *bytes;
    size_t length;
};

static struct arena arena;
static struct map kept = {.arena = &arena};

static void keep(duk_context *js, const char *key) {
    if (arena.total_bytes > KEPT_MAX_BYTES) {
        arena_free(&arena);
        kept = (struct map){.arena = &arena};
    }
    duk_dup_top(js);
    duk_dump_function(js);
    struct bytecode *code = ARENA_NEW(&arena, struct bytecode);
    const void *dump = duk_get_buffer(js, -1, &code->length);
    code->bytes = memcpy(arena_allocate_raw(&arena, code->length), dump, code->length);
    map_put(&kept, arena_text(&arena, key), code);
    duk_pop(js);
}

void compiled_push(struct converter *c, const char *source, const char *name, bool is_body,
                   const char *parameters) {
    const char *key = arena_format(c->arena, "%s\n%s\n%s", name, is_body ? parameters : "-", source);
    const struct bytecode *code = map_get(&kept, key);
    if (code) {
        duk_push_external_buffer(c->js);
        duk_config_buffer(c->js, -1, code->bytes, code->length);
        duk_load_function(c->js);
    } else if (script_compile(c->js, source, name, is_body, parameters)) {
        keep(c->js, key);
    } else {
        (void)duk_throw(c->js);
    }
}
