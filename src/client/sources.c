#include "client/sources.h"

#include "base/emit.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "client/processes.h"
#include "model/encoding.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { FOLDER_DEPTH_MAX = 16 };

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

/* The packages of a worker beside the definitions come with models of their own. */
static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.' && !text_equal(entry->d_name, "node_modules");
}

bool is_scenario_file(const char *name) {
    size_t length = strlen(name), suffix_length = strlen(SCENARIO_SUFFIX);
    return length >= suffix_length && keyword_equal(name + length - suffix_length, SCENARIO_SUFFIX);
}

static bool is_drawing(struct arena *arena, struct source *file) {
    if (!file->text || !process_document(arena, file->text))
        return false;
    struct sources alone = {arena, file, 1};
    return sources_gather(&alone, &(struct diagnostics){.arena = arena})
               ->definitions[DEFINITION_FLOW]
               .count == 0;
}

/* Returns whether the file counts. */
static bool add_found_file(struct sources *sources, const char *path, bool may_be_drawing) {
    size_t count = sources->count;
    add_file(sources, path);
    if (!may_be_drawing || sources->count == count || !is_drawing(sources->arena, &sources->files[count]))
        return true;
    *ARENA_PUSH(sources->arena, sources->drawings, sources->drawing_count) =
        sources->files[--sources->count].name;
    return false;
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
        } else if (extension &&
                   (keyword_equal(extension, ".xml") || keyword_equal(extension, PROCESS_SUFFIX)) &&
                   is_scenario_file(name) == sources->wants_scenarios) {
            has_files |= add_found_file(sources, inner, keyword_equal(extension, PROCESS_SUFFIX));
        }
    }
    return has_files;
}

void sources_add(struct sources *sources, const char *path) {
    size_t drawing_count = sources->drawing_count;
    if (!is_folder(path))
        add_file(sources, path);
    else if (add_folder(sources, path, 0))
        return;
    else if (sources->drawing_count > drawing_count) /* so that it is told what is wrong with it */
        add_file(sources, sources->drawings[--sources->drawing_count]);
    else
        escape(ERROR_MISSING, "there is no %s file in %s",
               sources->wants_scenarios ? SCENARIO_SUFFIX : ".xml or " PROCESS_SUFFIX, path);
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
