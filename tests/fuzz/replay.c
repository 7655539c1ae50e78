/* Stands in for libFuzzer: gives each file that is named to the target once. In a file whose name ends in
 * .lines, each line is an input. */
#include "fuzz.h"

#include "base/file.h"

#include <stdio.h>
#include <stdlib.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size) {
    (void)data, (void)size, (void)max_size;
    fuzz_fail(__FILE__, __LINE__, "a replay mutates nothing");
}

static void replay(const char *path) {
    struct arena arena = {0};
    struct buffer file = {.arena = &arena};
    struct error error;
    if (!file_read(path, DOCUMENT_MAX_BYTES, &file, &error))
        fuzz_fail(__FILE__, __LINE__, "%s", error.message);
    const char *at = buffer_text(&file), *end = at + file.length;
    for (int line = 1; at < end; line++) {
        size_t length = text_ends_with(path, ".lines") ? strcspn(at, "\n") : file.length;
        fprintf(stderr, "%s:%d\n", path, line);
        LLVMFuzzerTestOneInput((const uint8_t *)at, length);
        at += MIN_OF(length + 1, (size_t)(end - at));
    }
    arena_free(&arena);
}

int main(int count, char **paths) {
    LLVMFuzzerInitialize(&count, &paths);
    if (count < 2) {
        fprintf(stderr, "usage: %s FILE...\n", paths[0]);
        return EXIT_FAILURE;
    }
    for (int i = 1; i < count; i++)
        replay(paths[i]);
    return EXIT_SUCCESS;
}
