/* Deployed definitions as files, from which a deployment makes the same again. */
#pragma once

#include "base/value.h"

struct export_file {
    const char *path, *text;
    bool is_process; /* then the other processes of its document have the same text */
};

/* The file for an item of GET /v1/definitions: FOLDER/flows/NAME.xml or NAME.bpmn, and so on for each kind.
 */
struct export_file export_file_of(struct arena *arena, const char *folder, const json_t *definition);

/* Whether there is such a file, with other contents. */
bool export_would_replace(struct arena *arena, struct export_file file);

void export_write(struct arena *arena, struct export_file file); /* escapes on failure */
