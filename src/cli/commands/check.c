#include "cli/commands/commands.h"

#include "base/limits.h"
#include "cli/host.h"
#include "cli/terminal.h"
#include "engine/checking.h"
#include "folder/folder.h"
#include "store/open.h"

#include <stdlib.h>

static void free_call(void *call) {
    call_free(call);
}

static json_t *check_some(struct engine *engine, struct arena *arena, const char *kind, const char *cursor) {
    struct call *call = allocated(call_new());
    struct error error;
    arena_defer(arena, free_call, call);
    json_t *arguments = value_new_object(&call->arena);
    value_put_text(arguments, "kind", kind);
    value_put_text(arguments, "cursor", cursor);
    if (call_prepare(call, &check_operation, arguments))
        engine_call(engine, call);
    json_t *answer = value_parse_own(arena, call->reply.data, call->reply.length, &error);
    if (call->status != 200)
        escape(ERROR_STORE, "the check cannot go on: %s", value_text_or_empty(answer, "detail"));
    return answer;
}

/* Returns how many there are of that kind. */
static int64_t check_all(struct engine *engine, struct arena *arena, const char *kind,
                         int64_t *damage_count) {
    struct arena *scratch = arena_nested(arena);
    int64_t count = 0;
    const char *cursor = NULL;
    do {
        json_t *answer = check_some(engine, scratch, kind, cursor), *damage;
        size_t i;
        json_array_foreach(json_object_get(answer, "damage"), i, damage) {
            print_line(stdout, STYLE_BAD, "%s: %s", value_text_at(damage, "what"),
                       value_text_at(damage, "problem"));
            ++*damage_count;
        }
        count += value_integer_at(answer, "count");
        cursor = arena_text(arena, value_text_at(answer, "next"));
        arena_reset(scratch);
    } while (cursor);
    return count;
}

/* What is built on damaged pages is not read, and least of all upgraded. */
static bool has_sound_pages(struct arena *arena, const char *folder) {
    if (folder_enter(arena, folder, false).url)
        escape(ERROR_INVALID, "an engine is using %s; stop it, or check a copy made by \"tarry backup\"",
               folder);
    const char **faults = store_check_pages(arena, folder_store_path(arena, folder));
    for (const char **fault = faults; *fault; fault++)
        print_line(stdout, STYLE_BAD, "the file: %s", *fault);
    if (*faults)
        print_line(stdout, STYLE_PLAIN, "SQLite finds the file damaged. Restore a backup.");
    return !*faults;
}

static int check(struct invocation *invocation) {
    struct arena *arena = invocation->arena;
    if (!option_text(invocation, &database_option) &&
        !has_sound_pages(arena, option_text(invocation, &data_option)))
        return EXIT_FAILURE;
    struct engine *engine = host_open(arena, invocation, false, NULL);
    struct buffer counts = {.arena = arena};
    int64_t damage_count = 0;
    for (const struct choice *kind = check_kinds; kind->name; kind++) {
        int64_t count = check_all(engine, arena, kind->name, &damage_count);
        if (count > 0)
            buffer_format(&counts, "%s%lld %s%s", counts.length ? ", " : "", (long long)count, kind->name,
                          PLURAL(count));
    }
    const char *read = counts.length ? buffer_text(&counts) : "an empty store";
    if (damage_count == 0)
        print_line(stdout, STYLE_GOOD, "Read %s, and found no damage.", read);
    else
        print_line(stdout, STYLE_PLAIN,
                   "Read %s, and found %lld fault%s. A damaged run can be cancelled and erased.", read,
                   (long long)damage_count, PLURAL(damage_count));
    return damage_count ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command_spec check_command = {
    "check",
    "",
    "Read a whole store, and name what is damaged",
    check,
    0,
    0,
    OPTIONS(&data_option, &database_option),
    "It mends nothing, and exits with 1 if it finds damage. A data folder must not be in use."};
