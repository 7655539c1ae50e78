/* replace and resolve_url. */
#include "expr/calls.h"

#include "base/limits.h"
#include "base/text.h"

#include <curl/curl.h>

json_t *function_replace(struct invocation *call) {
    const char *text, *old, *new;
    if (!(text = text_argument(call, 0)) || !(old = text_argument(call, 1)) ||
        !(new = text_argument(call, 2)))
        return NULL;
    if (!*old)
        return wrong_argument(call, 1, "something to look for");
    const char *end = text + strlen(text), *found;
    size_t old_length = strlen(old), new_length = strlen(new), length = (size_t)(end - text);
    for (const char *at = text; (found = memmem(at, (size_t)(end - at), old, old_length));
         at = found + old_length)
        length = length - old_length + new_length;
    if (!text_fits(call, length))
        return NULL;
    struct buffer out = {.arena = call->evaluation->arena};
    buffer_reserve(&out, length);
    for (; (found = memmem(text, (size_t)(end - text), old, old_length)); text = found + old_length) {
        buffer_add(&out, text, (size_t)(found - text));
        buffer_add(&out, new, new_length);
    }
    buffer_add_text(&out, text);
    return text_result(call, buffer_text(&out));
}

static void release_parser(void *parser) {
    curl_url_cleanup(parser);
}

static bool was_read(struct invocation *call, size_t index, CURLUcode code) {
    if (code == CURLUE_OUT_OF_MEMORY)
        allocated(NULL);
    return code == CURLUE_OK ||
           call_fail(call, ERROR_INVALID, "%s is no valid %s (%s)",
                     value_describe(call->evaluation->arena, call->arguments[index]),
                     index == 0 ? "address that begins like https://" : "link", curl_url_strerror(code));
}

/* libcurl would take a link that is empty or only a fragment for a path, so fragments are kept from it. */
json_t *function_resolve_url(struct invocation *call) {
    struct arena *arena = call->evaluation->arena;
    const char *base, *link;
    if (!(base = text_argument(call, 0)) || !(link = text_argument(call, 1)))
        return NULL;
    base = text_with_encoded_path(arena, text_trim(arena, base));
    link = text_with_encoded_path(arena, text_trim(arena, link));
    size_t fragment = strcspn(link, "#");
    CURLU *parser = allocated(curl_url());
    arena_defer(arena, release_parser, parser);
    char *resolved = NULL;
    if (!was_read(call, 0,
                  curl_url_set(parser, CURLUPART_URL, arena_copy(arena, base, strcspn(base, "#")), 0)))
        return NULL;
    if (!was_read(call, 0, curl_url_get(parser, CURLUPART_URL, &resolved, 0)))
        return NULL;
    arena_defer(arena, curl_free, resolved);
    if (fragment > 0) {
        if (!was_read(call, 1, curl_url_set(parser, CURLUPART_URL, arena_copy(arena, link, fragment), 0)) ||
            !was_read(call, 1, curl_url_get(parser, CURLUPART_URL, &resolved, 0)))
            return NULL;
        arena_defer(arena, curl_free, resolved);
    }
    return text_result(
        call, arena_format(arena, "%s%s", utf8_repair(arena, resolved, strlen(resolved)), link + fragment));
}
