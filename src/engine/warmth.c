#include "engine/warmth.h"

#include "base/limits.h"
#include "engine/state.h"
#include "engine/turn.h"

enum { VALUES_MAX = 512, KEPT_MS = 1000 };

#define WARMTH_MAX_BYTES (128 * MIB)

struct warm_value {
    int64_t run, part;
    json_t *value;
    size_t memory_bytes;
    int64_t used_ms; /* by the steady clock */
};

/* When it is full, nothing makes way: runs that take turns would each push out the next one's value. */
struct warmth {
    struct warm_value values[VALUES_MAX];
    size_t count, memory_bytes;
    int64_t cooling_ms;
};

/* What a turn has read. A part that it has written itself is lost with it, and its number used again. */
struct read_values {
    struct warm_value *items;
    size_t count;
};

void warmth_open(struct engine *engine) {
    engine->warmth = ARENA_NEW(&engine->lasting, struct warmth);
}

json_t *warmth_recall(void *owner, int64_t run, int64_t part) {
    struct turn *turn = owner;
    struct warmth *warmth = turn->engine->warmth;
    for (struct warm_value *each = warmth->values; each < warmth->values + warmth->count; each++) {
        if (each->run == run && each->part == part) {
            each->used_ms = steady_clock_ms();
            return value_keep(turn->arena, json_incref(each->value));
        }
    }
    return NULL;
}

void warmth_remember(void *owner, int64_t run, int64_t part, json_t *value, size_t memory_bytes) {
    struct turn *turn = owner;
    if (!turn->will_write || turn->phase >= PHASE_SAVE) /* it is only being shown */
        return;
    struct read_values *read = TURN_ROOM(turn, read_values, 0);
    *ARENA_PUSH(turn->arena, read->items, read->count) = (struct warm_value){run, part, value, memory_bytes};
}

static void drop(struct warmth *warmth, size_t index) {
    json_decref(warmth->values[index].value);
    warmth->memory_bytes -= warmth->values[index].memory_bytes;
    warmth->values[index] = warmth->values[--warmth->count];
}

static bool is_among(const struct warm_value *value, int64_t run, int64_t first_part, int64_t last_part) {
    return value->run == run && value->part >= first_part && value->part <= last_part;
}

void warmth_forget(struct turn *turn, int64_t run, int64_t first_part, int64_t last_part) {
    struct warmth *warmth = turn->engine->warmth;
    struct read_values *read = turn->read_values;
    for (size_t i = warmth->count; i-- > 0;)
        if (is_among(&warmth->values[i], run, first_part, last_part))
            drop(warmth, i);
    for (size_t i = read ? read->count : 0; i-- > 0;)
        if (is_among(&read->items[i], run, first_part, last_part))
            read->items[i] = read->items[--read->count];
}

void warmth_commit(struct turn *turn) {
    struct warmth *warmth = turn->engine->warmth;
    for (size_t i = 0; turn->read_values && i < turn->read_values->count; i++) {
        struct warm_value read = turn->read_values->items[i];
        if (warmth->count == VALUES_MAX || warmth->memory_bytes + read.memory_bytes > WARMTH_MAX_BYTES)
            continue;
        json_incref(read.value);
        read.used_ms = steady_clock_ms();
        warmth->memory_bytes += read.memory_bytes;
        warmth->values[warmth->count++] = read;
    }
}

void warmth_forget_all(struct engine *engine) {
    while (engine->warmth->count > 0)
        drop(engine->warmth, 0);
}

int64_t warmth_cool(struct engine *engine) {
    struct warmth *warmth = engine->warmth;
    int64_t now_ms = steady_clock_ms();
    if (now_ms >= warmth->cooling_ms) {
        warmth->cooling_ms = now_ms + KEPT_MS;
        for (size_t i = warmth->count; i-- > 0;)
            if (now_ms - warmth->values[i].used_ms >= KEPT_MS)
                drop(warmth, i);
    }
    return warmth->count > 0 ? warmth->cooling_ms - now_ms : DAY_MS;
}
