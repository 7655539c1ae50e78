#include "disk.h"

#include <assert.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

enum { FILES_MAX = 4, PATH_MAX_BYTES = 64, SECTOR_BYTES = 512, REGIONS_MAX = 16, REGION_BYTES = 32768 };

/* The write-ahead log gets such a header before each page. The two count as one write, as either failing
 * leaves a frame that is not valid. */
enum { FRAME_HEADER_BYTES = 24 };

struct bytes {
    char *data;
    size_t length, capacity;
};

struct file {
    char path[PATH_MAX_BYTES];
    struct bytes seen, synced;
    size_t unsynced_from, unsynced_to; /* they differ nowhere else */
    int lock_count;
    int index_users;
    size_t region_count;
    _Alignas(8) char index[REGIONS_MAX][REGION_BYTES]; /* of the write-ahead log; never on disk */
};

struct handle {
    sqlite3_file base;
    struct file *file;
    int64_t number;
    bool is_locked, uses_index;
};

struct disk_faults disk_faults;
struct read_faults read_faults;
static struct file files[FILES_MAX];
static int64_t handle_count, spared_handle_count;

/* Tests make malloc and realloc fail, but not reallocarray. */
static void resize(struct bytes *bytes, size_t length) {
    if (length >= bytes->capacity) {
        bytes->capacity = 2 * length + 1;
        bytes->data = reallocarray(bytes->data, bytes->capacity, 1);
        assert(bytes->data);
    }
    if (length > bytes->length)
        memset(bytes->data + bytes->length, 0, length - bytes->length);
    bytes->length = length;
}

static void touch(struct file *file, size_t from, size_t to) {
    file->unsynced_from = file->unsynced_to ? MIN_OF(file->unsynced_from, from) : from;
    file->unsynced_to = MAX_OF(file->unsynced_to, to);
}

static void set_length(struct file *file, size_t length) {
    if (length != file->seen.length)
        touch(file, MIN_OF(length, file->seen.length), MAX_OF(length, file->seen.length));
    resize(&file->seen, length);
}

static void copy_range(struct bytes *to, const struct bytes *from, size_t begin, size_t end) {
    end = MIN_OF(end, MIN_OF(to->length, from->length));
    if (begin < end)
        memcpy(to->data + begin, from->data + begin, end - begin);
}

static void make_equal(struct file *file, struct bytes *to, const struct bytes *from) {
    resize(to, from->length);
    copy_range(to, from, file->unsynced_from, file->unsynced_to);
    file->unsynced_from = file->unsynced_to = 0;
}

static void empty(struct file *file) {
    file->seen.length = file->synced.length = file->unsynced_from = file->unsynced_to = 0;
}

static struct file *find(const char *path) {
    for (struct file *file = files; file < files + FILES_MAX; file++)
        if (strcmp(file->path, path) == 0)
            return file;
    return NULL;
}

static struct file *find_or_add(const char *path) {
    struct file *file = find(path) ? find(path) : find("");
    assert(file && strlen(path) < sizeof file->path);
    snprintf(file->path, sizeof file->path, "%s", path);
    return file;
}

static struct file *file_of(sqlite3_file *handle) {
    return ((struct handle *)handle)->file;
}

static bool strikes(bool is_sync) {
    if (disk_faults.countdown == 0 || (disk_faults.spares_writes && !is_sync) || --disk_faults.countdown > 0)
        return false;
    disk_faults.countdown = --disk_faults.length > 0;
    disk_faults.spares_writes = false;
    disk_faults.failed_count++;
    return true;
}

static bool strikes_reader(const sqlite3_file *handle) {
    if (((const struct handle *)handle)->number <= spared_handle_count || read_faults.countdown == 0 ||
        --read_faults.countdown > 0)
        return false;
    read_faults.countdown = --read_faults.length > 0;
    read_faults.failed_count++;
    return true;
}

void disk_spare_readers(void) {
    spared_handle_count = handle_count;
}

static int read_file(sqlite3_file *handle, void *out, int amount, sqlite3_int64 offset) {
    if (strikes_reader(handle))
        return SQLITE_IOERR_READ;
    const struct bytes *seen = &file_of(handle)->seen;
    size_t length = (size_t)offset < seen->length ? MIN_OF((size_t)amount, seen->length - (size_t)offset) : 0;
    if (length > 0)
        memcpy(out, seen->data + offset, length);
    memset((char *)out + length, 0, (size_t)amount - length);
    return length == (size_t)amount ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int write_file(sqlite3_file *handle, const void *data, int amount, sqlite3_int64 offset) {
    struct file *file = file_of(handle);
    bool fails = amount != FRAME_HEADER_BYTES && strikes(false);
    if (fails && !disk_faults.is_full)
        return SQLITE_IOERR_WRITE;
    size_t length = (size_t)(fails ? amount / 2 : amount), end = (size_t)offset + length;
    set_length(file, MAX_OF(file->seen.length, end));
    memcpy(file->seen.data + offset, data, length);
    touch(file, (size_t)offset, end);
    return fails ? SQLITE_FULL : SQLITE_OK;
}

static int truncate_file(sqlite3_file *handle, sqlite3_int64 length) {
    if (strikes(false))
        return SQLITE_IOERR_TRUNCATE;
    set_length(file_of(handle), (size_t)length);
    return SQLITE_OK;
}

static int sync_file(sqlite3_file *handle, int flags) {
    struct file *file = file_of(handle);
    (void)flags;
    if (strikes(true))
        return SQLITE_IOERR_FSYNC;
    make_equal(file, &file->synced, &file->seen);
    return SQLITE_OK;
}

static int measure_file(sqlite3_file *handle, sqlite3_int64 *length) {
    if (strikes_reader(handle))
        return SQLITE_IOERR_FSTAT;
    *length = (sqlite3_int64)file_of(handle)->seen.length;
    return SQLITE_OK;
}

/* Locks only tell a connection whether it is the last. */
static int set_lock(sqlite3_file *base, int level) {
    struct handle *handle = (struct handle *)base;
    bool is_locked = level != SQLITE_LOCK_NONE;
    if (level == SQLITE_LOCK_EXCLUSIVE && handle->file->lock_count > handle->is_locked)
        return SQLITE_BUSY;
    handle->file->lock_count += is_locked - handle->is_locked;
    handle->is_locked = is_locked;
    return SQLITE_OK;
}

static int close_file(sqlite3_file *handle) {
    return set_lock(handle, SQLITE_LOCK_NONE);
}

static int is_reserved(sqlite3_file *handle, int *answer) {
    (void)handle;
    *answer = 0;
    return SQLITE_OK;
}

static int control_file(sqlite3_file *handle, int request, void *argument) {
    (void)handle, (void)request, (void)argument;
    return SQLITE_NOTFOUND;
}

static int sector_bytes(sqlite3_file *handle) {
    (void)handle;
    return SECTOR_BYTES;
}

static int describe_device(sqlite3_file *handle) {
    (void)handle;
    return SQLITE_IOCAP_POWERSAFE_OVERWRITE; /* as SQLite assumes of real ones */
}

static int map_index(sqlite3_file *base, int region, int bytes, int may_extend, void volatile **memory) {
    struct handle *handle = (struct handle *)base;
    struct file *file = handle->file;
    assert(region < REGIONS_MAX && bytes == REGION_BYTES);
    file->index_users += !handle->uses_index;
    handle->uses_index = true;
    while (may_extend && file->region_count <= (size_t)region)
        memset(file->index[file->region_count++], 0, REGION_BYTES);
    *memory = (size_t)region < file->region_count ? file->index[region] : NULL;
    return SQLITE_OK;
}

static int lock_index(sqlite3_file *handle, int offset, int count, int flags) {
    (void)handle, (void)offset, (void)count, (void)flags;
    return SQLITE_OK;
}

static void order_accesses(sqlite3_file *handle) {
    (void)handle;
}

static int unmap_index(sqlite3_file *base, int deletes) {
    struct handle *handle = (struct handle *)base;
    (void)deletes;
    if (handle->uses_index && --handle->file->index_users == 0)
        handle->file->region_count = 0;
    handle->uses_index = false;
    return SQLITE_OK;
}

static int open_file(sqlite3_vfs *vfs, const char *path, sqlite3_file *handle, int flags, int *granted) {
    static const sqlite3_io_methods methods = {
        2,          close_file,     read_file,   write_file,   truncate_file, sync_file,       measure_file,
        set_lock,   set_lock,       is_reserved, control_file, sector_bytes,  describe_device, map_index,
        lock_index, order_accesses, unmap_index};
    (void)vfs;
    handle->pMethods = NULL;
    if (!path || (!find(path) && !(flags & SQLITE_OPEN_CREATE)))
        return SQLITE_CANTOPEN;
    *(struct handle *)handle = (struct handle){{&methods}, find_or_add(path), ++handle_count};
    if (granted)
        *granted = flags;
    return SQLITE_OK;
}

static int delete_file(sqlite3_vfs *vfs, const char *path, int syncs_folder) {
    (void)vfs, (void)syncs_folder;
    if (strikes(false))
        return SQLITE_IOERR_DELETE;
    if (find(path))
        empty(find(path));
    return SQLITE_OK;
}

/* To SQLite, an empty file does not exist. */
static int find_file(sqlite3_vfs *vfs, const char *path, int flags, int *answer) {
    (void)vfs, (void)flags;
    *answer = find(path) && find(path)->seen.length > 0;
    return SQLITE_OK;
}

static int name_file(sqlite3_vfs *vfs, const char *path, int room, char *out) {
    (void)vfs;
    snprintf(out, (size_t)room, "%s", path);
    return SQLITE_OK;
}

void disk_install(void) {
    static sqlite3_vfs vfs;
    vfs = *sqlite3_vfs_find(NULL);
    vfs.szOsFile = sizeof(struct handle);
    vfs.zName = "simulated";
    vfs.xOpen = open_file;
    vfs.xDelete = delete_file;
    vfs.xAccess = find_file;
    vfs.xFullPathname = name_file;
    sqlite3_vfs_register(&vfs, true);
}

static uint64_t draw(uint64_t *chance) {
    return (*chance = *chance * 6364136223846793005 + 1442695040888963407) >> 33;
}

/* Most sectors arrive in some crashes, so that a whole commit can. */
static void tear(struct file *file, uint64_t *chance) {
    uint64_t one_lost_in = UINT64_C(2) << draw(chance) % 10;
    if (draw(chance) % 4 > 0)
        resize(&file->synced, file->seen.length);
    for (size_t at = file->unsynced_from / SECTOR_BYTES * SECTOR_BYTES; at < file->unsynced_to;
         at += SECTOR_BYTES)
        if (draw(chance) % one_lost_in > 0)
            copy_range(&file->synced, &file->seen, at, at + SECTOR_BYTES);
}

size_t disk_crash(enum crash crash, uint64_t chance) {
    size_t unsynced_bytes = 0;
    for (struct file *file = files; file < files + FILES_MAX; file++) {
        unsynced_bytes += file->unsynced_to - file->unsynced_from;
        memset(file->index, 0, file->region_count * REGION_BYTES);
        if (crash == CRASH_TEARS && file->unsynced_to)
            tear(file, &chance);
        if (crash != CRASH_OF_PROCESS)
            make_equal(file, &file->seen, &file->synced);
    }
    return unsynced_bytes;
}

void disk_clear(void) {
    for (struct file *file = files; file < files + FILES_MAX; file++)
        empty(file);
    disk_crash(CRASH_DROPS, 0);
    disk_faults = (struct disk_faults){0};
    read_faults = (struct read_faults){0};
}

struct buffer disk_get(struct arena *arena, const char *path) {
    struct buffer contents = {.arena = arena};
    if (find(path))
        buffer_add(&contents, find(path)->seen.data, find(path)->seen.length);
    return contents;
}

void disk_put(const char *path, const struct buffer *contents) {
    struct file *file = find_or_add(path);
    empty(file);
    set_length(file, contents->length);
    if (contents->length > 0)
        memcpy(file->seen.data, contents->data, contents->length);
    make_equal(file, &file->synced, &file->seen);
}
