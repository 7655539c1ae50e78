#include "client/export.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "client/processes.h"
#include "client/sources.h"

#include <errno.h>
#include <libgen.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/stat.h>

enum { STEM_MAX_BYTES = 200, STEM_HASH_BYTES = 8 };

/* No two names give the same, and none gives a path, a hidden file or a file of scenarios. */
static const char *stem_of(struct arena *arena, const char *name) {
    struct buffer stem = {.arena = arena};
    bool keeps_dots = *name != '.' && !is_scenario_file(arena_format(arena, "%s.xml", name));
    for (const char *at = name; *at; at++) {
        if ((uint8_t)*at < ' ' || strchr("/\\:*?\"<>|%~", *at) || (*at == '.' && !keeps_dots))
            buffer_format(&stem, "%%%02X", (uint8_t)*at);
        else
            buffer_add_char(&stem, *at);
    }
    if (stem.length <= STEM_MAX_BYTES)
        return buffer_text(&stem);
    unsigned char hash[crypto_hash_sha256_BYTES];
    char hex[2 * STEM_HASH_BYTES + 1];
    crypto_hash_sha256(hash, (const unsigned char *)name, strlen(name));
    return arena_format(arena, "%.*s~%s", (int)utf8_valid_prefix(stem.data, STEM_MAX_BYTES), stem.data,
                        sodium_bin2hex(hex, sizeof hex, hash, STEM_HASH_BYTES));
}

/* The source of a process is its whole file. Any other is one element, so the line break after it does not
 * count when the file is deployed. */
struct export_file export_file_of(struct arena *arena, const char *folder, const json_t *definition) {
    const char *kind = value_text_or_empty(definition, "kind");
    const char *kinds =
        text_equal(kind, "activity") ? "activities" : arena_format(arena, "%ss", stem_of(arena, kind));
    const char *source = value_text_or_empty(definition, "source");
    bool is_process = process_document(arena, source) != NULL;
    return (struct export_file){arena_format(arena, "%s%s%s/%s%s", folder,
                                             text_ends_with(folder, "/") ? "" : "/", kinds,
                                             stem_of(arena, value_text_or_empty(definition, "name")),
                                             is_process ? PROCESS_SUFFIX : ".xml"),
                                is_process ? source : arena_format(arena, "%s\n", source), is_process};
}

bool export_would_replace(struct arena *arena, struct export_file file) {
    struct buffer present = {.arena = arena};
    struct error error;
    if (file_read(file.path, DOCUMENT_MAX_BYTES + 1, &present, &error))
        return !text_equal(buffer_text(&present), file.text);
    if (error.kind != ERROR_MISSING)
        escape_with(&error);
    return false;
}

/* Unlike a data folder, these are for all whom the umask lets read them. */
static void make_parents(struct arena *arena, const char *path) {
    const char *parent = dirname(arena_text(arena, path));
    struct stat status;
    if (stat(parent, &status) == 0 || errno != ENOENT || text_equal(parent, path))
        return;
    make_parents(arena, parent);
    if (mkdir(parent, 0777) != 0 && errno != EEXIST)
        escape(ERROR_INVALID, "cannot create %s: %s", parent, strerror(errno));
}

void export_write(struct arena *arena, struct export_file file) {
    make_parents(arena, file.path);
    FILE *stream = fopen(file.path, "we");
    bool is_written = stream && fputs(file.text, stream) >= 0;
    if (!stream || fclose(stream) != 0 || !is_written)
        escape(ERROR_INVALID, "cannot write %s: %s", file.path, strerror(errno));
}
