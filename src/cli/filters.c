#include "cli/filters.h"

#include "base/duration.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "cli/connection.h"

const struct option filter_options[] = {
    {"flow", "NAME", "Runs of this flow"},
    {"status", "STATUS,...", "Runs that are running, waiting, paused, completed, failed or cancelled"},
    {"task", "TASK", "Runs that are executing this step, or have failed there"},
    {"key", "KEY", "Runs with this business key"},
    {"key-prefix", "TEXT", "Runs whose key begins so, in any letter case"},
    {"cause", "CAUSE", "Runs that have failed with this cause, as `tarry failures` shows it"},
    {"waiting-for", "DURATION", "Runs that have been at a step for this long or longer"},
    {"variable", "NAME", "With --value: a variable that the flow names in search=\"...\""},
    {"value", "TEXT", "Runs whose --variable has this value"},
    {"parent", "RUN", "Runs that this run has started"},
    {"flow-version", "N", "Runs on this version of their flow"},
    {"started-after", "TIME", "Runs that started since this time, or within this duration"},
    {"started-before", "TIME", "Runs that started before this time, or over this duration ago"},
    {"ended-after", "TIME", "Runs that ended since this time, or within this duration"},
    {"ended-before", "TIME", "Runs that ended before this time, or over this duration ago"},
    {0}};

size_t filters_given(const struct invocation *invocation) {
    size_t count = 0;
    for (const struct option *option = filter_options; option->name; option++)
        count += option_text(invocation, option) != NULL;
    return count;
}

/* --version is the program's own. */
static const char *parameter_of(struct arena *arena, const struct option *option) {
    char *name = arena_text(arena, text_equal(option->name, "flow-version") ? "version" : option->name);
    for (char *dash; (dash = strchr(name, '-'));)
        *dash = '_';
    return name;
}

const char *option_past_time(struct invocation *invocation, struct client *client,
                             const struct option *option) {
    static const char *const completions[] = {"Z", "T00:00:00Z"};
    struct arena *arena = invocation->arena;
    const char *text = option_text(invocation, option);
    int64_t ms;
    if (!text)
        return NULL;
    if (duration_parse(text, &ms, &(struct error){0}))
        return arena_text(arena, timestamp_format(time_clamp(client_now_ms(client) - ms)).text);
    for (size_t i = 0; i < COUNT_OF(completions); i++)
        if (timestamp_parse(arena_format(arena, "%s%s", text, completions[i]), &ms, &(struct error){0}))
            return arena_text(arena, timestamp_format(ms).text);
    return text;
}

/* An empty one is refused: it comes from a variable that is not set, and would choose all runs. */
json_t *filters_read(struct invocation *invocation, struct client *client) {
    struct arena *arena = invocation->arena;
    json_t *arguments = value_new_object(arena);
    for (const struct option *option = filter_options; option->name; option++) {
        const char *text = option_text(invocation, option);
        if (text && !*text_trim(arena, text))
            escape(ERROR_INVALID, "the %s is empty", option->name);
        if (text_equal(option->value_name, "TIME"))
            text = option_past_time(invocation, client, option);
        body_add(arena, arguments, parameter_of(arena, option), text);
    }
    return arguments;
}

void query_add_all(struct buffer *target, json_t *arguments) {
    const char *name;
    json_t *value;
    json_object_foreach(arguments, name, value)
        query_add(target, name, json_string_value(value));
}
