#include "client/phrases.h"

#include "base/emit.h"
#include "base/text.h"
#include "engine/wording.h"

const char *time_for_people(struct arena *arena, const char *time) {
    return time && strlen(time) >= 19 ? arena_format(arena, "%.10s %.8s", time, time + 11) : "";
}

static void add_piece(struct buffer *phrase, const char *label, const char *text) {
    if (*text)
        buffer_format(phrase, "%s%s%s", phrase->length ? ", " : "", label, text);
}

const char *phrase_task(struct arena *arena, const json_t *task) {
    struct buffer phrase = {.arena = arena};
    if (*value_text_or_empty(task, "flow"))
        buffer_format(&phrase, "%s/", value_text_or_empty(task, "flow"));
    buffer_add_text(&phrase, value_text_or_empty(task, "task"));
    if (json_object_get(task, "pass"))
        emit_bare_value(&phrase, json_object_get(task, "pass"));
    return buffer_text(&phrase);
}

static void add_code(struct buffer *phrase, const json_t *failure) {
    if (value_text_at(failure, "code"))
        buffer_format(phrase, " [%s]", value_text_at(failure, "code"));
}

static void add_variables(struct buffer *phrase, const json_t *entry) {
    const char *name;
    json_t *value;
    size_t i;
    json_object_foreach(json_object_get(entry, "variables"), name, value) {
        add_piece(phrase, name, " = ");
        emit_bare_value(phrase, value);
    }
    json_array_foreach(json_object_get(entry, "omitted_variables"), i, value)
        add_piece(phrase, value_as_text(phrase->arena, value), " = …");
}

static void add_request(struct buffer *phrase, const json_t *request, bool with_body) {
    if (!request)
        return;
    add_piece(phrase, "", value_text_or_empty(request, "method"));
    buffer_format(phrase, " %s", value_text_or_empty(request, "url"));
    add_piece(phrase, "body ", with_body ? value_text_or_empty(request, "body") : "");
}

const char *phrase_entry(struct arena *arena, const json_t *entry, bool with_variables) {
    struct buffer phrase = {.arena = arena};
    const char *event = value_text_or_empty(entry, "event"), *result = value_text_or_empty(entry, "result");
    add_piece(&phrase, "", text_equal(result, "done") ? "" : result);
    add_piece(&phrase, "", text_equal(event, "skipped") ? "by an operator" : "");
    add_piece(&phrase, "", text_equal(event, "jumped") ? "an operator has sent the run here" : "");
    add_piece(&phrase, "", value_text_or_empty(entry, "message"));
    add_code(&phrase, entry);
    add_request(&phrase, json_object_get(entry, "request"), with_variables);
    add_piece(&phrase, text_equal(event, "retrying") ? "next try at " : "until ",
              time_for_people(arena, value_text_at(entry, "until")));
    if (with_variables)
        add_variables(&phrase, entry);
    if (*value_text_or_empty(entry, "description") &&
        (with_variables ? text_equal(event, "started") : !text_equal(event, "log")))
        buffer_format(&phrase, phrase.length ? " (%s)" : "%s", value_text_or_empty(entry, "description"));
    return buffer_text(&phrase);
}

const char *phrase_status(const json_t *run) {
    const char *status = value_text_or_empty(run, "status");
    bool goes_on = text_equal(status, "running") || text_equal(status, "waiting");
    return goes_on && value_flag_at(run, "cancelling") ? "being cancelled" : status;
}

const char *phrase_wait(struct arena *arena, const json_t *task, int64_t now_ms, bool with_description) {
    struct buffer phrase = {.arena = arena};
    buffer_add_text(&phrase, wait_in_brief(arena, task, now_ms));
    add_piece(&phrase, "to undo ", value_text_or_empty(task, "undoes"));
    add_piece(&phrase, "", value_flag_at(task, "watches") ? "as a watch" : "");
    add_piece(&phrase, "", value_flag_at(task, "shielded") ? "shielded from being cut short" : "");
    if (with_description && *value_text_or_empty(task, "description"))
        buffer_format(&phrase, " (%s)", value_text_or_empty(task, "description"));
    return buffer_text(&phrase);
}

static int prominence(const json_t *task) {
    return value_flag_at(task, "shielded") ? 2 : !value_flag_at(task, "watches");
}

const json_t *foremost_task(const json_t *run) {
    const json_t *foremost = NULL, *task;
    size_t i;
    json_array_foreach(json_object_get(run, "executing"), i, task) {
        if (!foremost || prominence(task) > prominence(foremost))
            foremost = task;
    }
    return foremost;
}

static const char *phrase_error(struct arena *arena, const json_t *error) {
    struct buffer phrase = {.arena = arena};
    if (*value_text_or_empty(error, "task"))
        buffer_format(&phrase, "%s: ", phrase_task(arena, error));
    buffer_add_text(&phrase, value_text_or_empty(error, "message"));
    add_code(&phrase, error);
    return buffer_text(&phrase);
}

const char *phrase_run(struct arena *arena, const json_t *run, int64_t now_ms) {
    const json_t *error = json_object_get(run, "error"), *foremost = foremost_task(run);
    if (json_is_object(error))
        return phrase_error(arena, error);
    if (!foremost)
        return "";
    return arena_format(arena, "%s: %s%s", phrase_task(arena, foremost),
                        phrase_wait(arena, foremost, now_ms, false),
                        json_array_size(json_object_get(run, "executing")) > 1 ? ", and more" : "");
}
