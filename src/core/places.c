/* Finds the places of a run without loading its passes. The state has a tally of the steps that passes are
 * in. A pass is taken out of it when it is loaded, and a save adds those that are loaded. */
#include "core/places.h"

#include "base/emit.h"
#include "core/state.h"

enum { SEARCHED_VALUE_MAX_BYTES = 1024 };

static void add_place(struct map *places, const char *task, struct place more) {
    struct place *place = map_get(places, task);
    if (!place) {
        map_put(places, task, place = ARENA_NEW(places->arena, struct place));
        place->since_ms = TIME_NEVER;
    }
    place->since_ms = MIN_OF(place->since_ms, more.since_ms);
    place->is_retried |= more.is_retried;
    place->count += more.count;
}

/* A step without an id has nothing to be found by, and nor has the silent one that is a whole process. */
static bool is_findable(const struct step *step) {
    return step->id[0] != '#' && (!step->is_silent || step->list != &step->flow->body);
}

static void add_threads(struct map *places, const struct thread *thread, bool is_in_pass, bool only_passes) {
    const struct activation *own = thread->activation;
    if (!own)
        return;
    if (is_findable(own->step) && (is_in_pass || !only_passes))
        add_place(places, own->step->id, (struct place){own->began_ms, own->origin != own->number, 1});
    for (const struct thread *child = own->first_child; child; child = child->next)
        add_threads(places, child, is_in_pass || own->passes, only_passes);
}

static struct map gather(struct run *run, bool only_passes) {
    struct map places = {.arena = run->arena};
    for (size_t i = 0; i < run->unloaded_places.count; i++) {
        const struct map_entry *entry = &run->unloaded_places.entries[i];
        if (((const struct place *)entry->value)->count > 0)
            add_place(&places, entry->text, *(const struct place *)entry->value);
    }
    if (run->root)
        add_threads(&places, run->root, false, only_passes);
    return places;
}

struct map run_places(struct run *run) {
    struct map places = gather(run, false);
    if (run->failed_task)
        add_place(&places, run->failed_task, (struct place){run_breakdown(run).at_ms});
    return places;
}

struct map run_stored_places(const struct run *run) {
    return run->stored_places;
}

void places_load(struct run *run, json_t *stored) {
    const char *task;
    json_t *tally;
    run->unloaded_places.arena = run->arena;
    json_object_foreach(json_object_get(stored, "P"), task, tally) {
        int64_t count = json_integer_value(json_array_get(tally, 0));
        stored_expect(count > 0 && count < INT64_MAX / 4, "it has miscounted its passes");
        add_place(&run->unloaded_places, task,
                  (struct place){time_clamp(json_integer_value(json_array_get(tally, 1))), .count = count});
    }
    run->failed_ms = time_clamp(value_integer_at(stored, "F"));
    run->stored_places = run_places(run);
}

void places_take_pass(struct thread *pass) {
    struct map own = {.arena = pass->run->arena};
    add_threads(&own, pass, true, true);
    for (size_t i = 0; i < own.count; i++) {
        struct place *tallied = map_get(&pass->run->unloaded_places, own.entries[i].text);
        if (tallied)
            tallied->count -= ((const struct place *)own.entries[i].value)->count;
    }
}

void places_save(struct run *run, struct buffer *out) {
    struct map places = gather(run, true);
    emit_integer_if_set(out, "F", run->failed_task ? run->failed_ms : 0);
    if (places.count == 0)
        return;
    emit_object(out, "P");
    for (size_t i = 0; i < places.count; i++) {
        const struct place *place = places.entries[i].value;
        emit_list(out, places.entries[i].text);
        emit_integer(out, NULL, place->count);
        emit_integer(out, NULL, place->since_ms);
        emit_list_end(out);
    }
    emit_object_end(out);
}

struct breakdown run_breakdown(const struct run *run) {
    return (struct breakdown){run->failed_task, run->failure.code, run->failure.message,
                              run->failed_ms ? run->failed_ms : TIME_NEVER};
}

struct map run_searched_variables(struct run *run) {
    struct map texts = {.arena = run->arena};
    const struct flow *flow = run->root ? run->root->flow : catalogue_flow(run->catalogue, run->facts.flow);
    for (const char *const *name = flow ? flow->searched : NULL; name && *name; name++) {
        struct variable *variable = frame_find(&run->frame, *name);
        bool is_small = variable && !variable->part && variable->bytes <= SEARCHED_VALUE_MAX_BYTES;
        const json_t *value = is_small ? variable->value : NULL;
        if (json_is_string(value) || json_is_number(value) || json_is_boolean(value))
            map_put(&texts, *name, (void *)value_as_text(run->arena, value));
    }
    return texts;
}
