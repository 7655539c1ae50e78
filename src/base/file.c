#include "base/file.h"

#include "base/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool failed(const char *action, const char *path, struct error *error) {
    return error_set(error, errno == ENOENT ? ERROR_MISSING : ERROR_INVALID, "cannot %s %s: %m", action,
                     path);
}

static void close_file(void *file) {
    close((int)(intptr_t)file);
}

int file_keep(struct arena *arena, int file) {
    if (file >= 0)
        arena_defer(arena, close_file, (void *)(intptr_t)file); // NOLINT(performance-no-int-to-ptr)
    return file;
}

bool file_read_open(int file, const char *name, size_t max_bytes, struct buffer *contents,
                    struct error *error) {
    const size_t piece_bytes = 4 * KIB;
    while (contents->length <= max_bytes) {
        ssize_t count = read(file, buffer_reserve(contents, piece_bytes), piece_bytes);
        if (count == 0)
            return true;
        if (count > 0)
            contents->length += (size_t)count;
        else if (errno != EINTR)
            return failed("read", name, error);
    }
    bool is_in_mib = max_bytes > 0 && max_bytes % MIB == 0;
    return error_set(error, ERROR_LIMIT, "%s is over the limit of %zu %s", name,
                     is_in_mib ? max_bytes / MIB : max_bytes, is_in_mib ? "MiB" : "bytes");
}

struct reading {
    int file;
    const char *path;
    size_t max_bytes;
    struct buffer *contents;
    struct error *error;
    bool succeeded;
};

static void read_all(void *context) {
    struct reading *r = context;
    r->succeeded = file_read_open(r->file, r->path, r->max_bytes, r->contents, r->error);
}

bool file_read(const char *path, size_t max_bytes, struct buffer *contents, struct error *error) {
    struct reading reading = {open(path, O_RDONLY | O_CLOEXEC), path, max_bytes, contents, error, false};
    if (reading.file < 0)
        return failed("read", path, error);
    bool returned = attempt(read_all, &reading, error);
    close(reading.file);
    if (!returned)
        escape_with(error);
    return reading.succeeded;
}

static bool sync_parent(struct arena *arena, const char *path, struct error *error) {
    const char *parent = dirname(arena_text(arena, path));
    int folder = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return errno == EACCES || failed("open", parent, error); /* a folder that may only be entered */
    bool synced = fsync(folder) == 0 || errno == EINVAL || failed("sync", parent, error);
    close(folder);
    return synced;
}

bool file_write_private(struct arena *arena, const char *path, const char *text, struct error *error) {
    const char *draft = arena_format(arena, "%s.new", path);
    unlink(draft);
    int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return failed("write", path, error);
    errno = ENOSPC; /* the cause of a short write */
    bool written = (write(file, text, strlen(text)) == (ssize_t)strlen(text) && fsync(file) == 0 &&
                    rename(draft, path) == 0) ||
                   failed("write", path, error);
    close(file);
    if (!written)
        unlink(draft);
    return written && sync_parent(arena, path, error);
}

bool folder_create(struct arena *arena, const char *path, struct error *error) {
    struct stat status;
    if (stat(path, &status) == 0)
        return S_ISDIR(status.st_mode) || error_set(error, ERROR_INVALID, "%s is not a folder", path);
    if (errno != ENOENT || !*path)
        return failed("create", path, error);
    if (!folder_create(arena, dirname(arena_text(arena, path)), error))
        return false;
    if (mkdir(path, 0700) != 0 && errno != EEXIST)
        return failed("create", path, error);
    return sync_parent(arena, path, error);
}
