#include "support/testing.h"

#include "base/file.h"
#include "base/limits.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *inside(const char *folder, const char *name) {
    return arena_format(scratch, "%s/%s", folder, name);
}

static unsigned permissions(const char *path) {
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return status.st_mode & 0777;
}

TEST(a_private_file_is_replaced_whole) {
    const char *folder = scratch_folder(), *path = inside(folder, "token");
    struct error error;
    struct buffer contents = {.arena = scratch};
    assert_true(file_write_private(scratch, inside(folder, "token.new"), "left by a crash", &error));
    assert_true(file_write_private(scratch, path, "a longer, older text", &error));
    assert_true(file_write_private(scratch, path, "new", &error));
    buffer_add_text(&contents, "read: ");
    assert_true(file_read(path, KIB, &contents, &error));
    assert_string_equal(buffer_text(&contents), "read: new");
    assert_int_equal(permissions(path), 0600);
}

TEST(a_failed_write_leaves_no_draft) {
    const char *folder = scratch_folder(), *path = inside(folder, "taken");
    struct error error;
    assert_true(folder_create(scratch, path, &error));
    assert_false(file_write_private(scratch, path, "secret", &error));
    assert_contains(error.message, "Is a directory");
    assert_int_equal(access(inside(folder, "taken.new"), F_OK), -1);
}

TEST(reading_stops_past_the_limit) {
    static const struct {
        size_t max_bytes;
        const char *message;
    } rows[] = {
        {100, "limit of 100 bytes"},
        {8 * KIB, "limit of 8192 bytes"},
        {MIB, "limit of 1 MiB"},
    };
    const char *path = inside(scratch_folder(), "large");
    struct error error;
    EACH_ROW(rows) {
        assert_true(file_write_private(scratch, path, repeated("x", row->max_bytes + 1), &error));
        assert_true(file_read(path, row->max_bytes + 1, &(struct buffer){.arena = scratch}, &error));
        assert_false(file_read(path, row->max_bytes, &(struct buffer){.arena = scratch}, &error));
        assert_int_equal(error.kind, ERROR_LIMIT);
        assert_contains(error.message, row->message);
    }
}

TEST(a_missing_file_is_told_from_an_unreadable_one) {
    const char *folder = scratch_folder();
    struct error error;
    struct buffer contents = {.arena = scratch};
    assert_false(file_read(inside(folder, "absent"), KIB, &contents, &error));
    assert_int_equal(error.kind, ERROR_MISSING);
    assert_contains(error.message, "absent: No such file");
    assert_false(file_read(folder, KIB, &contents, &error));
    assert_int_equal(error.kind, ERROR_INVALID);
}

TEST(folders_are_created_with_their_parents) {
    const char *folder = scratch_folder();
    struct error error;
    assert_true(folder_create(scratch, inside(folder, "a/b/c/"), &error));
    assert_true(folder_create(scratch, inside(folder, "a/b"), &error));
    assert_int_equal(permissions(inside(folder, "a/b/c")), 0700);
    assert_true(file_write_private(scratch, inside(folder, "file"), "", &error));
    assert_false(folder_create(scratch, inside(folder, "file"), &error));
    assert_contains(error.message, "is not a folder");
    assert_false(folder_create(scratch, inside(folder, "file/below"), &error));
    assert_false(folder_create(scratch, "", &error));
}

TEST(a_kept_descriptor_closes_with_its_arena) {
    int ends[2];
    struct arena writer = {0};
    struct error error;
    struct buffer contents = {.arena = scratch};
    assert_int_equal(pipe2(ends, O_NONBLOCK), 0);
    assert_int_equal(write(file_keep(&writer, ends[1]), "piped", 5), 5);
    assert_int_equal(file_keep(&writer, -1), -1);
    arena_free(&writer);
    assert_true(file_read_open(file_keep(scratch, ends[0]), "the pipe", KIB, &contents, &error));
    assert_string_equal(buffer_text(&contents), "piped");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(a_private_file_is_replaced_whole),       UNIT(a_failed_write_leaves_no_draft),
        UNIT(reading_stops_past_the_limit),           UNIT(a_missing_file_is_told_from_an_unreadable_one),
        UNIT(folders_are_created_with_their_parents), UNIT(a_kept_descriptor_closes_with_its_arena),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
