#include "cli/sources.h"

#include "base/emit.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "cli/terminal.h"
#include "model/encoding.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { FOLDER_DEPTH_MAX = 16, EXCERPT_BEFORE = 60, EXCERPT_COLUMNS = 120 };

static void add_file(struct sources *sources, const char *path) {
    struct arena *arena = sources->arena;
    struct buffer bytes = {.arena = arena};
    struct error error;
    const char *name = utf8_repair(arena, path, strlen(path));
    for (size_t i = 0; i < sources->count; i++)
        if (text_equal(sources->files[i].name, name))
            return;
    if (!file_read(path, DOCUMENT_MAX_BYTES, &bytes, &error))
        escape_with(&error);
    sources->found.arena = arena;
    sources->found.file = name;
    const char *text = encoding_decode(arena, buffer_text(&bytes), bytes.length, &sources->found);
    *ARENA_PUSH(arena, sources->files, sources->count) = (struct source){
        name, text, text ? (struct diagnostic){0} : sources->found.items[sources->found.count - 1]};
}

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

bool is_scenario_file(const char *name) {
    size_t length = strlen(name), suffix_length = strlen(SCENARIO_SUFFIX);
    return length >= suffix_length && keyword_equal(name + length - suffix_length, SCENARIO_SUFFIX);
}

/* Returns whether it holds any such files. */
static bool add_folder(struct sources *sources, const char *path, int depth) {
    struct dirent **entries;
    int count = scandir(path, &entries, is_visible, alphasort);
    if (count < 0)
        escape(ERROR_INVALID, "cannot read %s: %s", path, strerror(errno));
    arena_defer(sources->arena, free, entries);
    for (int i = 0; i < count; i++)
        arena_defer(sources->arena, free, entries[i]);
    bool has_files = false;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name, *extension = strrchr(name, '.');
        const char *inner =
            arena_format(sources->arena, "%s%s%s", path, text_ends_with(path, "/") ? "" : "/", name);
        if (is_folder(inner) && depth < FOLDER_DEPTH_MAX) {
            has_files |= add_folder(sources, inner, depth + 1);
        } else if (extension && keyword_equal(extension, ".xml") &&
                   is_scenario_file(name) == sources->wants_scenarios) {
            add_file(sources, inner);
            has_files = true;
        }
    }
    return has_files;
}

void sources_add(struct sources *sources, const char *path) {
    if (!is_folder(path))
        add_file(sources, path);
    else if (!add_folder(sources, path, 0))
        escape(ERROR_MISSING, "there is no %s file in %s",
               sources->wants_scenarios ? SCENARIO_SUFFIX : ".xml", path);
}

struct sources sources_of_operands(const struct invocation *invocation) {
    struct sources sources = {invocation->arena};
    for (size_t i = 0; i < invocation->operand_count; i++)
        if (!is_scenario_file(invocation->operands[i])) /* which *.xml takes along */
            sources_add(&sources, invocation->operands[i]);
    if (sources.count == 0 && invocation->operand_count > 0)
        escape(ERROR_INVALID, "%s has scenarios, not definitions; run them with \"tarry test\"",
               invocation->operands[0]);
    return sources;
}

json_t *sources_report(struct sources *sources) {
    struct buffer report = {.arena = sources->arena};
    emit_object(&report, NULL);
    diagnostics_emit(&sources->found, &report);
    emit_object_end(&report);
    return allocated(value_try_parse(sources->arena, report.data, report.length));
}

static void free_catalogue(void *catalogue) {
    arena_free(&((struct catalogue *)catalogue)->arena);
}

struct catalogue *sources_gather(const struct sources *sources, struct diagnostics *found) {
    struct catalogue *catalogue = ARENA_NEW(sources->arena, struct catalogue);
    struct language *language = ARENA_NEW(sources->arena, struct language);
    *language = engine_language();
    catalogue_init(catalogue, language);
    arena_defer(sources->arena, free_catalogue, catalogue);
    for (const struct source *file = sources->files; file < sources->files + sources->count; file++)
        if (file->text)
            catalogue_add_document(catalogue, file->name, file->text, strlen(file->text), found);
    return catalogue;
}

json_t *sources_check(struct sources *sources) {
    sources->found.arena = sources->arena;
    sources->catalogue = sources_gather(sources, &sources->found);
    catalogue_validate(sources->catalogue, &sources->found);
    return sources_report(sources);
}

static _Noreturn void refuse(const struct sources *sources, const json_t *report, bool as_json) {
    size_t errors = 0, i;
    json_t *each;
    json_array_foreach(json_object_get(report, "diagnostics"), i, each) {
        const char *severity = value_text_at(each, "severity");
        errors += severity && text_equal(severity, "error");
    }
    if (as_json)
        print_json(sources->arena, report);
    else
        sources_print_diagnostics(sources, report, stderr);
    escape(ERROR_INVALID, "nothing was deployed, because of %zu error%s", errors, PLURAL(errors));
}

void sources_check_before_creating(struct sources *sources, const struct invocation *invocation) {
    if (sources->count == 0 || client_has_store(invocation))
        return;
    json_t *report = sources_check(sources);
    if (sources->found.error_count > 0)
        refuse(sources, report, option_flag(invocation, &json_option));
}

json_t *sources_request(const struct sources *sources, struct arena *arena) {
    json_t *body = value_new_object(arena), *files = value_new_list(arena);
    value_put(body, "files", files);
    for (size_t i = 0; i < sources->count; i++) {
        json_t *file = value_new_object(arena);
        body_add(arena, file, "name", sources->files[i].name);
        body_add(arena, file, "source", sources->files[i].text);
        value_append(files, file);
    }
    return body;
}

json_t *sources_deploy(struct sources *sources, struct client *client, bool is_dry_run, bool as_json) {
    struct arena *arena = sources->arena;
    if (sources->found.error_count > 0)
        refuse(sources, sources_report(sources), as_json);
    json_t *body = sources_request(sources, arena);
    struct answer answer = client_try(client, arena, "POST",
                                      is_dry_run ? "/v1/definitions?dry_run=true" : "/v1/definitions", body);
    if (answer.problem && json_object_get(answer.body, "diagnostics"))
        refuse(sources, answer.body, as_json);
    if (answer.problem)
        escape(ERROR_INVALID, "%s", answer.problem);
    if (!as_json)
        sources_print_diagnostics(sources, answer.body, stderr);
    return answer.body;
}

static const char *line_of(const struct sources *sources, const char *file, int64_t number) {
    const char *line = NULL;
    for (size_t i = 0; i < sources->count; i++)
        if (text_equal(sources->files[i].name, file))
            line = sources->files[i].text;
    for (; line && number > 1; number--)
        line = strchr(line, '\n') ? strchr(line, '\n') + 1 : NULL;
    return line;
}

static void print_excerpt(struct arena *arena, const char *line, int64_t column, FILE *stream) {
    for (; column > EXCERPT_BEFORE + EXCERPT_COLUMNS / 3 && *line && *line != '\n'; column--)
        utf8_next(&line);
    size_t length = strcspn(line, "\n");
    char *excerpt = utf8_repair(arena, line, MIN_OF(length, 5 * EXCERPT_COLUMNS));
    for (char *tab = excerpt; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    const char *place = excerpt;
    for (; column > 1 && *place; column--)
        utf8_next(&place);
    size_t width =
        print_text(NULL, STYLE_PLAIN, arena_copy(arena, excerpt, (size_t)(place - excerpt)), SIZE_MAX);
    fputs("    ", stream);
    print_text(stream, STYLE_PLAIN, excerpt, EXCERPT_COLUMNS);
    fprintf(stream, "\n    %*s", (int)width, "");
    print_line(stream, STYLE_GOOD, "^");
}

static const char *text_or(const json_t *object, const char *key, const char *otherwise) {
    return value_text_at(object, key) ? value_text_at(object, key) : otherwise;
}

void sources_print_diagnostics(const struct sources *sources, const json_t *report, FILE *stream) {
    json_t *each;
    size_t i;
    json_array_foreach(json_object_get(report, "diagnostics"), i, each) {
        const char *file = text_or(each, "file", "-"), *severity = text_or(each, "severity", "error");
        long long line = value_integer_at(each, "line"), column = value_integer_at(each, "column");
        print_text(stream, STYLE_BOLD, arena_format(sources->arena, "%s:%lld:%lld: ", file, line, column),
                   SIZE_MAX);
        print_text(stream, text_equal(severity, "error") ? STYLE_BAD : STYLE_WAITING, severity, SIZE_MAX);
        print_line(stream, STYLE_PLAIN, ": %s [%s]", text_or(each, "message", ""), text_or(each, "code", ""));
        const char *text = line_of(sources, file, line);
        if (text)
            print_excerpt(sources->arena, text, column, stream);
    }
}
