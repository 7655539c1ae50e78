#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Appends the rest of a file to `contents`. Fails with ERROR_MISSING if there is no such file, and with
 * ERROR_LIMIT past `max_bytes`. */
bool file_read(const char *path, size_t max_bytes, struct buffer *contents, struct error *error);
bool file_read_open(int file, const char *name, size_t max_bytes, struct buffer *contents,
                    struct error *error);

/* Replaces a file, readable by its owner alone, so that after a crash it is either old or new. */
bool file_write_private(struct arena *arena, const char *path, const char *text, struct error *error);

/* Creates a folder for its owner alone, and any missing parents, durably. */
bool folder_create(struct arena *arena, const char *path, struct error *error);

/* Has the descriptor closed when the arena is emptied, and returns it. A negative one is passed on. */
int file_keep(struct arena *arena, int file);
