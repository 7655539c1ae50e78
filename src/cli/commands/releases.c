/* The commands that read what is deployed, and what was. */
#include "cli/commands/commands.h"

#include "base/text.h"
#include "cli/definitions.h"
#include "cli/terminal.h"
#include "client/export.h"
#include "client/phrases.h"

#include <stdlib.h>

enum { CHANGES_NAMED_MAX = 4, RELEASES_LISTED = 100 };

static int print_list(const struct invocation *invocation, const json_t *page, const struct table *table) {
    if (option_flag(invocation, &json_option))
        print_json(invocation->arena, page);
    else if (table->cell_count > table->column_count)
        table_print(table);
    else
        print_line(stderr, STYLE_PLAIN, "There are none.");
    return EXIT_SUCCESS;
}

static const char *phrase_changes(struct arena *arena, const json_t *release) {
    const json_t *changes = json_object_get(release, "changes");
    struct buffer words = {.arena = arena};
    size_t count = json_array_size(changes), named = MIN_OF(count, CHANGES_NAMED_MAX);
    if (value_integer_at(release, "restores"))
        buffer_format(&words, "restores %lld: ", (long long)value_integer_at(release, "restores"));
    for (size_t i = 0; i < named; i++) {
        const json_t *change = json_array_get(changes, i);
        long long version = value_integer_at(change, "version");
        buffer_format(&words, "%s%s %s %s", i ? ", " : "", value_text_or_empty(change, "kind"),
                      value_text_or_empty(change, "name"),
                      version ? arena_format(arena, "v%lld", version) : "removed");
    }
    if (named < count)
        buffer_format(&words, " and %zu more", count - named);
    return buffer_text(&words);
}

static const struct option name_option = {"name", "NAME", "Only changes to definitions of this name"};
static const struct option since_option = {"since", "RELEASE",
                                           "Compare with this one, in place of the one before"};

static int show_release(struct invocation *invocation) {
    struct arena *arena = invocation->arena;
    struct buffer target = {.arena = arena};
    buffer_format(&target, "%s?", operand_target(invocation, "/v1/releases", invocation->operands[0]));
    query_add(&target, "name", option_text(invocation, &name_option));
    query_add(&target, "since", option_text(invocation, &since_option));
    const json_t *release = client_get(client_open(invocation, CLIENT_VISITS), buffer_text(&target));
    const char *by = value_text_at(release, "by"), *reason = value_text_at(release, "reason");
    if (option_flag(invocation, &json_option)) {
        print_json(arena, release);
        return EXIT_SUCCESS;
    }
    print_line(stdout, STYLE_PLAIN, "Release %lld, %s%s%s%s%s",
               (long long)value_integer_at(release, "release"),
               time_for_people(arena, value_text_at(release, "at")), by ? ", by " : "", by ? by : "",
               reason ? ": " : "", reason ? reason : "");
    print_changes(arena, json_object_get(release, "changes"), stdout);
    return EXIT_SUCCESS;
}

static int list_releases(struct invocation *invocation) {
    if (invocation->operand_count > 0)
        return show_release(invocation);
    if (option_is_given(invocation, &since_option))
        misuse(invocation, "--since needs the release to compare it with");
    struct table table = {invocation->arena, 5};
    struct buffer target = {.arena = table.arena};
    buffer_add_text(&target, "/v1/releases?order=desc");
    query_add(&target, "name", option_text(invocation, &name_option));
    json_t *page = client_list(client_open(invocation, CLIENT_VISITS), buffer_text(&target), RELEASES_LISTED),
           *release;
    size_t i;
    table_add_headings(&table, "RELEASE, AT, BY, CHANGES, REASON");
    json_array_foreach(json_object_get(page, "items"), i, release) {
        table_add(&table, STYLE_PLAIN, value_as_text(table.arena, json_object_get(release, "release")));
        table_add(&table, STYLE_PLAIN, time_for_people(table.arena, value_text_at(release, "at")));
        table_add(&table, STYLE_PLAIN, value_text_at(release, "by"));
        table_add(&table, STYLE_PLAIN, phrase_changes(table.arena, release));
        table_add(&table, STYLE_PLAIN, value_text_at(release, "reason"));
    }
    return print_list(invocation, page, &table);
}

const struct command_spec releases_command = {
    "releases",
    "[RELEASE]",
    "List who has deployed what, or show the diff of one release",
    list_releases,
    0,
    1,
    OPTIONS(&name_option, &since_option, &json_option, CLIENT_OPTIONS),
    "The list has the newest 100."};

static int show_definition(struct invocation *invocation) {
    struct buffer target = {.arena = invocation->arena};
    const char *kind = operand_target(invocation, "/v1/definitions", invocation->operands[0]);
    buffer_format(&target, "%s?", operand_target(invocation, kind, invocation->operands[1]));
    query_add(&target, "version", invocation->operand_count > 2 ? invocation->operands[2] : NULL);
    const json_t *definition = client_get(client_open(invocation, CLIENT_VISITS), buffer_text(&target));
    if (option_flag(invocation, &json_option))
        print_json(invocation->arena, definition);
    else
        print_source(stdout, STYLE_PLAIN,
                     arena_text(invocation->arena, value_text_or_empty(definition, "source")));
    return EXIT_SUCCESS;
}

static const char *phrase_missing(struct arena *arena, const json_t *definition) {
    struct buffer words = {.arena = arena};
    json_t *variable;
    size_t i;
    json_array_foreach(json_object_get(definition, "missing"), i, variable) {
        buffer_format(&words, "%s%s", i ? ", " : "", value_as_text(arena, variable));
    }
    return buffer_text(&words);
}

static int list_definitions(struct invocation *invocation) {
    if (invocation->operand_count >= 2)
        return show_definition(invocation);
    struct table table = {invocation->arena, 5};
    struct buffer target = {.arena = table.arena};
    buffer_add_text(&target, "/v1/definitions?order=asc");
    query_add(&target, "kind", invocation->operand_count > 0 ? invocation->operands[0] : NULL);
    json_t *page = client_list(client_open(invocation, CLIENT_VISITS), buffer_text(&target), 0), *definition;
    size_t i;
    table_add_headings(&table, "KIND, NAME, VERSION, UNSET, DESCRIPTION");
    json_array_foreach(json_object_get(page, "items"), i, definition) {
        table_add(&table, STYLE_PLAIN, value_text_at(definition, "kind"));
        table_add(&table, STYLE_PLAIN, value_text_at(definition, "name"));
        table_add(&table, STYLE_PLAIN, value_as_text(table.arena, json_object_get(definition, "version")));
        table_add(&table, STYLE_WAITING, phrase_missing(table.arena, definition));
        table_add(&table, STYLE_PLAIN, value_text_at(definition, "description"));
    }
    return print_list(invocation, page, &table);
}

const struct command_spec definitions_command = {
    "definitions",
    "[KIND [NAME [VERSION]]]",
    "List the deployed definitions, or print one",
    list_definitions,
    0,
    3,
    OPTIONS(&json_option, CLIENT_OPTIONS),
    "The kinds are flow, activity, credential, include, event, rule, notification and calendar."};

static const struct option release_option = {"release", "RELEASE",
                                             "Write this release, in place of the newest"};
static const struct option force_option = {"force", NULL, "Replace files that differ"};

/* All of one release, even if another is deployed between two pages. */
static json_t *fetch_definitions(struct invocation *invocation) {
    struct client *client = client_open(invocation, CLIENT_VISITS);
    struct buffer target = {.arena = invocation->arena};
    const char *release = option_text(invocation, &release_option);
    if (!release) {
        const json_t *page = client_get(client, "/v1/definitions?limit=1");
        const json_t *first = json_array_get(json_object_get(page, "items"), 0);
        release = first ? value_as_text(invocation->arena, json_object_get(first, "release")) : NULL;
    }
    buffer_add_text(&target, "/v1/definitions?order=asc");
    query_add(&target, "release", release);
    return json_object_get(client_list(client, buffer_text(&target), 0), "items");
}

static void warn_of_other_files(struct arena *arena, const char *folder, const struct map *written) {
    struct sources all = {arena};
    sources_add(&all, folder);
    for (size_t i = 0; i < all.count; i++)
        if (!map_get(written, all.files[i].name))
            print_line(stderr, STYLE_WAITING,
                       "%s is not part of this release, but would be deployed with the folder.",
                       all.files[i].name);
}

/* A document stays in a release for as long as one of its processes does. */
static void warn_of_other_processes(struct arena *arena, struct export_file file, const struct map *sources) {
    struct sources alone = {arena, &(struct source){file.path, file.text}, 1};
    const struct catalogue *own = sources_gather(&alone, &(struct diagnostics){.arena = arena});
    for (size_t i = 0; i < own->definitions[DEFINITION_FLOW].count; i++) {
        const char *name = own->definitions[DEFINITION_FLOW].entries[i].text,
                   *source = map_get(sources, name);
        if (!source || !text_equal(source, file.text))
            print_line(stderr, STYLE_WAITING,
                       "%s also has the process %s, which this release %s; take it out before you deploy the "
                       "folder.",
                       file.path, name, source ? "has from another file" : "lacks");
    }
}

static int export(struct invocation *invocation) {
    struct arena *arena = invocation->arena;
    const char *folder = invocation->operands[0];
    if (!*folder)
        misuse(invocation, "the folder's name is empty");
    json_t *definitions = fetch_definitions(invocation);
    size_t count = json_array_size(definitions);
    if (count == 0)
        escape(ERROR_INVALID, "there is no definition to export");
    struct map by_text = {.arena = arena}, flow_texts = {.arena = arena}, written = {.arena = arena};
    for (size_t i = 0; i < count; i++) {
        const json_t *definition = json_array_get(definitions, i);
        struct export_file *file = ARENA_NEW(arena, struct export_file);
        *file = export_file_of(arena, folder, definition);
        if (text_equal(value_text_or_empty(definition, "kind"), "flow"))
            map_put(&flow_texts, value_text_or_empty(definition, "name"), (void *)file->text);
        if (map_get(&by_text, file->text))
            continue;
        map_put(&by_text, file->text, file);
        if (!option_flag(invocation, &force_option) && export_would_replace(arena, *file))
            escape(ERROR_INVALID, "nothing was written, because %s is there and differs; --force replaces it",
                   file->path);
    }
    for (size_t i = 0; i < by_text.count; i++) {
        struct export_file *file = by_text.entries[i].value;
        export_write(arena, *file);
        map_put(&written, file->path, file);
        if (file->is_process)
            warn_of_other_processes(arena, *file, &flow_texts);
    }
    print_line(stdout, STYLE_GOOD, "Wrote %zu definition%s of release %lld to %s.", count, PLURAL(count),
               (long long)value_integer_at(json_array_get(definitions, 0), "release"), folder);
    warn_of_other_files(arena, folder, &written);
    return EXIT_SUCCESS;
}

const struct command_spec export_command = {
    "export",
    "DIR",
    "Write the deployed definitions to a folder",
    export,
    1,
    1,
    OPTIONS(&release_option, &force_option, CLIENT_OPTIONS),
    "Each gets a file, such as DIR/flows/order.xml or order.bpmn. Deploying the folder changes nothing."};
