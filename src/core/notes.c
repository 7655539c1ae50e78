/* Notes what happens in a run, for its history. */
#include "core/state.h"

#include "base/emit.h"
#include "base/limits.h"
#include "base/text.h"
#include "core/task.h"

enum {
    VALUE_SHOWN_MAX_BYTES = 1024,
    CHANGES_SHOWN_MAX_BYTES = 8192,
    CHUNK_BYTES = 800, /* a row of this size stays inside its page */
};

void note_change(struct run *run, const char *name, const json_t *value, size_t bytes) {
    struct history *history = &run->history;
    if (bytes <= VALUE_SHOWN_MAX_BYTES && history->variables.length < CHANGES_SHOWN_MAX_BYTES) {
        if (history->variables.length == 0)
            emit_object(&history->variables, NULL);
        emit_value(&history->variables, name, value);
    } else if (history->omitted.length < CHANGES_SHOWN_MAX_BYTES) {
        if (history->omitted.length == 0)
            emit_list(&history->omitted, NULL);
        emit_text(&history->omitted, NULL, name);
    }
}

void notes_forget_changes(struct run *run) {
    run->history.variables.length = run->history.omitted.length = 0;
}

static const char *close_and_copy(struct buffer *open, char bracket) {
    if (open->length == 0)
        return NULL;
    buffer_add_char(open, bracket);
    return arena_copy(open->arena, open->data, open->length);
}

static void add(struct run *run, struct history_entry entry) {
    struct history *history = &run->history;
    if (entry.message)
        entry.message = text_shorten(run->arena, entry.message, MESSAGE_MAX_BYTES);
    entry.by = history->actor;
    entry.request = history->request;
    history->request = NULL;
    entry.variables = close_and_copy(&history->variables, '}');
    entry.omitted = close_and_copy(&history->omitted, ']');
    notes_forget_changes(run);
    history->length++;
    struct history_entry *last = history->count ? &history->entries[history->count - 1] : NULL;
    entry.follows_start = last && last->event == HISTORY_STARTED && last->activation == entry.activation &&
                          !last->variables && !last->omitted;
    *(entry.follows_start ? last : ARENA_PUSH(run->arena, history->entries, history->count)) = entry;
}

void run_set_actor(struct run *run, const char *name) {
    run->history.actor = name;
}

void note_count(const struct activation *activation, enum history_event event) {
    const struct world *world = activation->thread->run->world;
    if (world->count_step && !activation->step->is_silent)
        world->count_step(world->owner, activation->step, event, activation->began_ms);
}

static const struct step *shown_for(const struct step *step) {
    const struct step *main = step->is_silent ? map_get(&step->flow->ids, step->id) : NULL;
    return main ? main : step;
}

/* A silent step has an entry only for a failure of its own, and for the variables that it has changed. */
void note_step(const struct activation *activation, struct history_entry entry) {
    struct run *run = activation->thread->run;
    bool is_told =
        entry.event == HISTORY_SKIPPED || (entry.event == HISTORY_FAILED && activation->spawned_count == 0);
    if (activation->step->is_silent && !is_told) {
        if (!run->history.variables.length && !run->history.omitted.length)
            return;
        entry = (struct history_entry){HISTORY_RUN_UPDATED};
    }
    note_count(activation, entry.event);
    entry.activation = activation->number;
    entry.task = activation->step->id;
    entry.type = step_type_name(shown_for(activation->step));
    entry.description = activation->description;
    entry.flow = thread_inner_flow(activation->thread);
    entry.passes = thread_passes(activation->thread);
    const struct activity_type *type = activation->step->type;
    if (type && type->handlers->child_run)
        entry.child = type->handlers->child_run(activation);
    if (entry.result)
        entry.result = text_shorten(run->arena, entry.result, NAME_MAX_BYTES);
    add(run, entry);
}

void note_run(struct run *run, enum history_event event, const char *message) {
    add(run, (struct history_entry){.event = event, .message = message});
}

static int64_t length_of(const struct history_entry *entry) {
    return entry->follows_start ? 2 : 1;
}

void notes_save(struct run *run) {
    struct history *history = &run->history;
    int64_t last = history->length;
    for (size_t i = 0; i < history->count; i++)
        last -= length_of(&history->entries[i]);
    for (size_t i = 0; i < history->count;) {
        struct buffer chunk = {.arena = run->arena};
        int64_t first = last + 1;
        emit_list(&chunk, NULL);
        do {
            history_entry_encode(&history->entries[i], &chunk);
            last += length_of(&history->entries[i++]);
        } while (i < history->count && chunk.length < CHUNK_BYTES &&
                 last - first + 3 <= HISTORY_CHUNK_MAX_ENTRIES);
        emit_list_end(&chunk);
        run_request(run, (struct request){REQUEST_ADD_HISTORY, .rows = {first, last, buffer_text(&chunk)}});
    }
    if (history->count > 0 && last > HISTORY_FIRST_KEPT + HISTORY_NEWEST_KEPT)
        run_request(run, (struct request){REQUEST_TRIM_HISTORY,
                                          .rows = {HISTORY_FIRST_KEPT + 1, last - HISTORY_NEWEST_KEPT}});
    history->count = 0;
}
