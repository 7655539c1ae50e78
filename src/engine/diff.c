#include "engine/diff.h"

#include "base/error.h"
#include "base/text.h"

#include <git2.h>
#include <pthread.h>

static void start_library(void) {
    git_libgit2_init();
}

static void free_patch(void *patch) {
    git_patch_free(patch);
}

static void free_text(void *text) {
    git_buf_dispose(text);
}

static const char *whole_lines(struct arena *arena, const char *text) {
    return !text ? "" : text_ends_with(text, "\n") ? text : arena_format(arena, "%s\n", text);
}

const char *diff_texts(struct arena *arena, const char *before, const char *after) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
    before = whole_lines(arena, before);
    after = whole_lines(arena, after);
    git_diff_options options = GIT_DIFF_OPTIONS_INIT;
    options.flags = GIT_DIFF_FORCE_TEXT;
    git_buf *text = ARENA_NEW(arena, git_buf);
    git_patch *patch = NULL;
    arena_defer(arena, free_text, text);
    if (git_patch_from_buffers(&patch, before, strlen(before), NULL, after, strlen(after), NULL, &options) <
        0)
        escape(ERROR_MEMORY, "out of memory");
    arena_defer(arena, free_patch, patch);
    if (git_patch_to_buf(text, patch) < 0)
        escape(ERROR_MEMORY, "out of memory");
    const char *hunks = strstr(text->ptr, "\n@@");
    return hunks ? hunks + 1 : "";
}
