#include "core/history.h"

#include "base/emit.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "base/value.h"

static const char *const event_names[128] = {
    [HISTORY_STARTED] = "started",
    [HISTORY_WAITING] = "waiting",
    [HISTORY_FINISHED] = "finished",
    [HISTORY_FAILED] = "failed",
    [HISTORY_RETRYING] = "retrying",
    [HISTORY_CANCELLED] = "cancelled",
    [HISTORY_LOG] = "log",
    [HISTORY_UNDOING] = "undoing",
    [HISTORY_SKIPPED] = "skipped",
    [HISTORY_JUMPED] = "jumped",
    [HISTORY_RUN_STARTED] = "run_started",
    [HISTORY_RUN_COMPLETED] = "run_completed",
    [HISTORY_RUN_FAILED] = "run_failed",
    [HISTORY_RUN_CANCELLING] = "run_cancelling",
    [HISTORY_RUN_CANCELLED] = "run_cancelled",
    [HISTORY_RUN_PAUSED] = "run_paused",
    [HISTORY_RUN_RESUMED] = "run_resumed",
    [HISTORY_RUN_RETRIED] = "run_retried",
    [HISTORY_RUN_UPDATED] = "run_updated",
    [HISTORY_RUN_MIGRATED] = "run_migrated",
};

static void emit_json_if_set(struct buffer *out, const char *key, const char *json) {
    if (json)
        emit_json(out, key, json);
}

void history_entry_encode(const struct history_entry *entry, struct buffer *out) {
    char letter[] = {(char)(entry->follows_start ? entry->event - 'a' + 'A' : entry->event), '\0'};
    bool has_details = entry->description || entry->flow || entry->result || entry->message ||
                       entry->passes || entry->variables || entry->omitted || entry->request ||
                       entry->until_ms || entry->by || entry->child;
    emit_list(out, NULL);
    emit_text(out, NULL, letter);
    if (entry->task || has_details) {
        emit_text(out, NULL, entry->task);
        emit_text(out, NULL, entry->type);
    }
    if (has_details) {
        emit_object(out, NULL);
        emit_text_if_set(out, "d", entry->description);
        emit_text_if_set(out, "f", entry->flow);
        emit_text_if_set(out, "r", entry->result);
        emit_text_if_set(out, "m", entry->message);
        emit_text_if_set(out, "e", entry->code);
        emit_text_if_set(out, "b", entry->by);
        emit_text_if_set(out, "c", entry->child);
        emit_json_if_set(out, "p", entry->passes);
        emit_json_if_set(out, "v", entry->variables);
        emit_json_if_set(out, "o", entry->omitted);
        emit_json_if_set(out, "q", entry->request);
        emit_integer_if_set(out, "u", entry->until_ms);
        emit_object_end(out);
    }
    emit_list_end(out);
}

static json_t *or_else(json_t *value, json_t *otherwise) {
    return value ? value : otherwise;
}

static json_t *decode_entry(struct arena *arena, json_t *stored, int event, bool is_whole) {
    json_t *entry = value_new_object(arena), *details = json_array_get(stored, 3);
    json_t *own = is_whole ? details : NULL;
    value_put(entry, "task", or_else(json_array_get(stored, 1), json_null()));
    value_put(entry, "type", or_else(json_array_get(stored, 2), json_null()));
    value_put(entry, "description", or_else(json_object_get(details, "d"), value_from_text(arena, "")));
    value_put(entry, "event", value_from_text(arena, event_names[event]));
    value_put(entry, "result",
              or_else(json_object_get(own, "r"),
                      event == HISTORY_FINISHED ? value_from_text(arena, "done") : json_null()));
    value_put(entry, "message", or_else(json_object_get(own, "m"), json_null()));
    value_put(entry, "variables", or_else(json_object_get(own, "v"), value_new_object(arena)));
    if (json_object_get(own, "e"))
        value_put(entry, "code", json_object_get(own, "e"));
    if (json_object_get(own, "b"))
        value_put(entry, "by", json_object_get(own, "b"));
    if (json_object_get(own, "c"))
        value_put(entry, "child", json_object_get(own, "c"));
    if (json_object_get(own, "q"))
        value_put(entry, "request", json_object_get(own, "q"));
    if (json_object_get(own, "o"))
        value_put(entry, "omitted_variables", json_object_get(own, "o"));
    if (json_object_get(details, "f"))
        value_put(entry, "flow", json_object_get(details, "f"));
    if (json_object_get(details, "p"))
        value_put(entry, "pass", json_object_get(details, "p"));
    if (json_object_get(own, "u"))
        value_put(entry, "until", value_from_text(arena, timestamp_format(value_integer_at(own, "u")).text));
    return entry;
}

json_t *history_decode(struct arena *arena, const char *chunk) {
    struct error error;
    json_t *all = value_parse_own(arena, chunk, strlen(chunk), &error);
    json_t *entries = value_new_list(arena), *stored;
    size_t i;
    json_array_foreach(all, i, stored) {
        const char *letter = json_string_value(json_array_get(stored, 0));
        int event = letter ? (unsigned char)ascii_lower(*letter) : 0;
        if (!letter || event >= (int)COUNT_OF(event_names) || !event_names[event])
            escape(ERROR_DAMAGED, "a piece of the history is damaged");
        if (event != *letter)
            value_append(entries, decode_entry(arena, stored, HISTORY_STARTED, false));
        value_append(entries, decode_entry(arena, stored, event, true));
    }
    if (json_array_size(entries) == 0)
        escape(ERROR_DAMAGED, "a piece of the history is damaged");
    return entries;
}
