#include "cli/log.h"

#include "base/emit.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "cli/terminal.h"
#include "store/open.h"

struct entry {
    struct arena arena;
    bool as_json;
    const char *level, *event, *message;
    const json_t *facts;
};

static bool is_bare_word(const char *text) {
    while (is_ascii_letter(*text) || is_digit(*text) || (*text && strchr("-_.:/@", *text)))
        text++;
    return *text == '\0';
}

static void print_entry(void *context) {
    struct entry *entry = context;
    struct buffer line = {.arena = &entry->arena};
    json_t *all = value_new_object(&entry->arena), *value;
    const char *key;
    value_put_text(all, "time", timestamp_format(wall_clock_ms()).text);
    value_put_text(all, "level", entry->level);
    value_put_text(all, "event", entry->event);
    value_put_text(all, "message", entry->message);
    json_object_foreach((json_t *)entry->facts, key, value)
        value_put(all, key, value);
    json_object_foreach(entry->as_json ? NULL : all, key, value) {
        buffer_format(&line, "%s%s=", line.length ? " " : "", key);
        if (json_string_length(value) > 0 && is_bare_word(json_string_value(value)))
            buffer_add_text(&line, json_string_value(value));
        else
            emit_bare_value(&line, value);
    }
    print_line(stderr, STYLE_PLAIN, "%s",
               entry->as_json ? value_to_json(&entry->arena, all) : buffer_text(&line));
}

static void write_entry(struct entry entry) {
    struct error error;
    if (!attempt(print_entry, &entry, &error))
        print_line(stderr, STYLE_PLAIN, "%s", entry.message ? entry.message : entry.event);
    arena_free(&entry.arena);
}

static void on_trouble(void *as_json, const char *message) {
    write_entry((struct entry){.as_json = as_json, "warning", "trouble", message});
}

static void on_notice(void *as_json, const char *event, const json_t *facts) {
    write_entry((struct entry){
        .as_json = as_json, text_ends_with(event, "_failed") ? "warning" : "info", event, .facts = facts});
}

static bool wants_json(const struct invocation *invocation) {
    const char *format = option_text(invocation, &log_format_option);
    if (!keyword_equal(format, "json") && !keyword_equal(format, "text"))
        escape(ERROR_INVALID, "--log-format must be text or json, not \"%s\"", format);
    return keyword_equal(format, "json");
}

void log_attach(struct engine_options *options, const struct invocation *invocation, bool with_notices) {
    options->owner = wants_json(invocation) ? (void *)invocation : NULL;
    options->log = on_trouble;
    options->notice = with_notices ? on_notice : NULL;
}

static void on_upgrade(void *as_json, const char *progress) {
    write_entry((struct entry){.as_json = as_json, "info", "upgrading", progress});
}

void log_upgrades(const struct invocation *invocation) {
    store_watch_upgrades(on_upgrade, wants_json(invocation) ? (void *)invocation : NULL);
}

void log_warning(const struct invocation *invocation, const char *message) {
    write_entry((struct entry){.as_json = wants_json(invocation), "warning", "setup", message});
}
