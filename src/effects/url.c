#include "effects/url.h"

#include "base/text.h"

#include <locale.h>

static void free_parser(void *parser) {
    curl_url_cleanup(parser);
}

CURLU *url_parser(struct arena *arena) {
    CURLU *parser = allocated(curl_url());
    arena_defer(arena, free_parser, parser);
    return parser;
}

const char *url_part(struct arena *arena, CURLU *parser, CURLUPart which, unsigned flags) {
    char *part = NULL;
    if (curl_url_get(parser, which, &part, flags) == CURLUE_OUT_OF_MEMORY)
        allocated(NULL);
    arena_defer(arena, curl_free, part);
    return part ? part : "";
}

/* libcurl reads a host's letters in the thread's locale, and does not check what it makes of them: a wide
 * slash becomes a real one. Setting the host again does. */
static CURLUcode spell_host_in_ascii(struct arena *arena, CURLU *parser) {
    const char *at = url_part(arena, parser, CURLUPART_HOST, 0);
    while (*at && (unsigned char)*at < 0x80)
        at++;
    if (!*at)
        return CURLUE_OK;
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    if (!utf8)
        return CURLUE_LACKS_IDN;
    char *host = NULL;
    locale_t before = uselocale(utf8);
    bool is_spelled = curl_url_get(parser, CURLUPART_HOST, &host, CURLU_PUNYCODE) == CURLUE_OK && *host &&
                      curl_url_set(parser, CURLUPART_HOST, host, 0) == CURLUE_OK;
    uselocale(before);
    freelocale(utf8);
    curl_free(host);
    return is_spelled ? CURLUE_OK : CURLUE_BAD_HOSTNAME;
}

bool url_parse(struct arena *arena, const char *text, const struct url *base, struct url *url,
               struct error *error) {
    CURLU *parser = url_parser(arena);
    CURLUcode result = base ? curl_url_set(parser, CURLUPART_URL, base->text, 0) : CURLUE_OK;
    if (result == CURLUE_OK)
        result = curl_url_set(parser, CURLUPART_URL, text_with_encoded_path(arena, text), 0);
    if (result == CURLUE_OK)
        result = spell_host_in_ascii(arena, parser);
    if (result != CURLUE_OK)
        return error_set(error, ERROR_INVALID, "the address is not valid (%s)", curl_url_strerror(result));
    *url =
        (struct url){url_part(arena, parser, CURLUPART_URL, 0), url_part(arena, parser, CURLUPART_SCHEME, 0),
                     text_change_case(arena, url_part(arena, parser, CURLUPART_HOST, 0), false),
                     url_part(arena, parser, CURLUPART_PORT, CURLU_DEFAULT_PORT),
                     url_part(arena, parser, CURLUPART_PATH, 0)};
    return text_equal(url->scheme, "http") || text_equal(url->scheme, "https") ||
           error_set(error, ERROR_INVALID,
                     "the address must begin with https:// or http://, not %s:", url->scheme);
}

bool url_has_same_origin(const struct url *a, const struct url *b) {
    return text_equal(a->scheme, b->scheme) && text_equal(a->host, b->host) && text_equal(a->port, b->port);
}

/* libcurl has resolved plain dot segments. A server may also resolve encoded ones, and so leave the root. */
static bool may_climb(const char *path) {
    for (int dots = 0; *path; path++) {
        bool is_divider =
            strchr("/\\;", *path) || keyword_starts_with(path, "%2f") || keyword_starts_with(path, "%5c");
        bool is_dot = *path == '.' || keyword_starts_with(path, "%2e");
        if (is_divider && dots == 2)
            return true;
        dots = is_divider ? 0 : is_dot ? dots + 1 : 3;
        path += *path == '%' && (is_divider || is_dot) ? 2 : 0;
        if (!path[1] && dots == 2)
            return true;
    }
    return false;
}

bool url_is_under(const struct url *url, const struct url *root) {
    size_t length = strlen(root->path) - text_ends_with(root->path, "/");
    return url_has_same_origin(url, root) && strncmp(url->path, root->path, length) == 0 &&
           (url->path[length] == '/' || url->path[length] == '\0') && (length == 0 || !may_climb(url->path));
}

static bool matches(const char *pattern, const char *name) {
    size_t length = strlen(name), ending = strlen(pattern) - 1;
    if (text_equal(pattern, "*") || text_starts_with(pattern, "*."))
        return length > ending && keyword_equal(name + length - ending, pattern + 1);
    return keyword_equal(pattern, name);
}

bool url_check_host(struct arena *arena, const struct url *url, const char *allowed_hosts,
                    struct error *error) {
    if (!allowed_hosts)
        return true;
    const char *with_port = arena_format(arena, "%s:%s", url->host, url->port);
    for (const char **pattern = text_split_list(arena, allowed_hosts); *pattern; pattern++)
        if (matches(*pattern, url->host) || matches(*pattern, with_port))
            return true;
    return error_set(error, ERROR_INVALID, "%s is not among the hosts of --allow-hosts", with_port);
}
