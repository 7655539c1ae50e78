/* A run whose flow needs a task type that this program lacks. Its threads cannot be read, so they are kept as
 * they were stored, and what arrives is queued for a program that can. */
#include "core/state.h"

#include "base/emit.h"

static const char *const sealed_keys[] = {"t", "c", "g", "l", "m", "o"};

struct run *run_load_sealed(const struct world *world, struct run_facts facts, const char *state,
                            const char *reason) {
    json_t *stored = run_parse_stored(run_new(world, NULL, facts), state);
    json_t *sealed = value_new_object(world->arena);
    for (size_t i = 0; i < COUNT_OF(sealed_keys); i++) {
        if (json_object_get(stored, sealed_keys[i]))
            value_put(sealed, sealed_keys[i], json_object_get(stored, sealed_keys[i]));
        json_object_del(stored, sealed_keys[i]);
    }
    struct run *run = run_load(world, NULL, facts, value_to_json(world->arena, stored));
    run->sealed = sealed;
    run->seal_reason = reason;
    return run;
}

bool sealed_take_reply(struct run *run, const struct command *command) {
    json_t *held = json_object_get(run->sealed, "g");
    if (command->kind != COMMAND_REPLY || !command->data || !json_is_object(held) ||
        value_integer_at(held, "a") != command->to.activation)
        return false;
    value_put(held, "d", command->data);
    return true;
}

void sealed_save(struct run *run, struct buffer *out) {
    const char *key;
    json_t *value;
    json_object_foreach(run->sealed, key, value)
        emit_value(out, key, value);
}
