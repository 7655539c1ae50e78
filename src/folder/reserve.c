/* On a full disk an engine could not even open its store, and so nobody could erase runs to make room. An
 * empty file keeps some back for that. */
#include "folder/folder.h"

#include "base/limits.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define RESERVE_MAX_BYTES (16 * MIB)
#define NEEDED_BYTES (256 * KIB)

static const char *path_of(struct arena *arena, const char *folder) {
    return arena_format(arena, "%s/reserve", folder);
}

static size_t free_bytes(const char *folder) {
    struct statvfs disk;
    return statvfs(folder, &disk) == 0 && disk.f_blocks > 0 ? disk.f_bavail * disk.f_frsize : SIZE_MAX;
}

bool folder_release_reserve(struct arena *arena, const char *folder) {
    return free_bytes(folder) < NEEDED_BYTES && unlink(path_of(arena, folder)) == 0;
}

/* The engine works without it, so a failure is none of its. */
void folder_keep_reserve(struct arena *arena, const char *folder) {
    size_t bytes = MIN_OF(free_bytes(folder) / 8, RESERVE_MAX_BYTES);
    int file = bytes < NEEDED_BYTES ? -1 : open(path_of(arena, folder), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0)
        return;
    fallocate(file, 0, 0, (off_t)bytes);
    close(file);
}
