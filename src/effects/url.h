/* Addresses, read by the same parser that will send to them. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <curl/curl.h>

struct url {
    const char *text; /* whole and normalised */
    const char *scheme, *host, *port, *path;
};

/* For addresses of any scheme. The arena owns the results, and a part that is absent is empty. */
CURLU *url_parser(struct arena *arena);
const char *url_part(struct arena *arena, CURLU *parser, CURLUPart which, unsigned flags);

/* `base` may be NULL; with one, `text` may be relative. Only http and https are taken. */
bool url_parse(struct arena *arena, const char *text, const struct url *base, struct url *url,
               struct error *error);

bool url_has_same_origin(const struct url *a, const struct url *b);

/* Same origin, and a path at or below that of `root`. */
bool url_is_under(const struct url *url, const struct url *root);

/* With a NULL list any host is allowed. */
bool url_check_host(struct arena *arena, const struct url *url, const char *allowed_hosts,
                    struct error *error);
