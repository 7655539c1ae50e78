#include "support/testing.h"

#include "base/emit.h"
#include "base/limits.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

static struct arena scratch_arena;
struct arena *const scratch = &scratch_arena;

int scratch_teardown(void **state) {
    (void)state;
    arena_free(scratch);
    return 0;
}

void check_contains(const char *text, const char *part, const char *file, int line) {
    if (text && strstr(text, part))
        return;
    print_error("expected to find: %s\n              in: %s\n", part, text ? text : "(NULL)");
    _fail(file, line);
}

json_t *parsed_json(const char *json) {
    struct error error;
    json_t *value = value_parse(scratch, json, strlen(json), 2 * VALUE_NESTING_MAX, &error);
    if (!value)
        fail_msg("%s: %s", json, error.message);
    return value;
}

const char *written_json(const json_t *value) {
    struct buffer out = {.arena = scratch};
    assert_non_null(value);
    emit_bare_value(&out, value);
    return buffer_text(&out);
}

const char *repeated(const char *text, size_t count) {
    struct buffer out = {.arena = scratch};
    while (count-- > 0)
        buffer_add_text(&out, text);
    return buffer_text(&out);
}

const char *nested(const char *opening, const char *middle, const char *closing, size_t depth) {
    return arena_format(scratch, "%s%s%s", repeated(opening, depth), middle, repeated(closing, depth));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void remove_folder(void *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void be_a_small_machine(void) {
    assert_int_equal(setrlimit(RLIMIT_RSS, &(struct rlimit){512 << 20, 512 << 20}), 0);
}

const char *scratch_folder(void) {
    const char *parent = getenv("TMPDIR");
    char *path = arena_format(scratch, "%s/tarry-test-XXXXXX", parent ? parent : "/tmp");
    assert_non_null(mkdtemp(path));
    arena_defer(scratch, remove_folder, path);
    return path;
}

uint64_t seeded_next(uint64_t *seed) { /* SplitMix64 */
    uint64_t mixed = *seed += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
}

size_t seeded_below(uint64_t *seed, size_t limit) {
    return seeded_next(seed) % limit;
}

const char *seeded_text(uint64_t *seed) {
    static const char *const pieces[] = {"a",  "Z",  "0", " ", "\"", "\\", "'", "\n", "\t", "\x01", "\x7f",
                                         "{{", "}}", "[", ",", "%",  "+",  "/", "&",  "ä",  "€",    "😀"};
    struct buffer out = {.arena = scratch};
    for (size_t count = seeded_below(seed, 12); count > 0; count--)
        buffer_add_text(&out, pieces[seeded_below(seed, COUNT_OF(pieces))]);
    return buffer_text(&out);
}
