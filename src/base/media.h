/* The bodies and headers of HTTP messages, in either direction. */
#pragma once

#include "base/value.h"

/* Stands in a body where the secret of the call's credential belongs. It is U+FDD0, which Unicode sets aside
 * for such use, and a template that writes it refuses any value that holds it. */
#define SECRET_MARK "\xEF\xB7\x90"

/* Whether a Content-Type, which may be NULL, names this type or, for JSON, one that ends in +json. */
bool media_is(const char *content_type, const char *type);

/* The value of a parameter like `charset` in a header's value. NULL if there is none. */
const char *media_parameter(struct arena *arena, const char *header, const char *name);
/* For the head of a form's part. As browsers write it, which is what servers expect: in UTF-8, and without
 * `filename*`. */
void media_add_parameter(struct buffer *out, const char *name, const char *value);

struct media_text {
    const char *text;
    size_t replaced_bytes;
    const char *remark; /* says so for the history; NULL if none were replaced */
};

/* A body as text. Its byte-order mark, its Content-Type or its XML declaration tells the character set. If
 * none names a known one, it is `usual_charset`, or UTF-8 for NULL. What is not text in that set becomes
 * U+FFFD. */
struct media_text media_read_text(struct arena *arena, const char *content_type, const char *usual_charset,
                                  const char *bytes, size_t length);
const char *media_decode(struct arena *arena, const char *content_type, const char *bytes,
                         size_t length); /* its text */

/* The fields of `a=1&b=2`. A name that repeats gives a list. */
json_t *media_read_query(struct arena *arena, const char *text);

/* The fields of a form, URL-encoded or multipart. NULL for any other type, and for one that does not fit. */
json_t *media_read_form(struct arena *arena, const char *content_type, const char *bytes, size_t length);
bool media_form_fits(const char *content_type, const char *bytes, size_t length, struct error *error);

/* Adds a header under its name in lower case. Values that repeat are joined by commas. */
void media_add_header(struct arena *arena, json_t *headers, const char *name, const char *value);

/* The value of a header in any letter case, or NULL. */
const char *media_header(json_t *headers, const char *name);

bool media_is_token(const char *text); /* as methods and the names of headers must be */

/* The scheme, host and port of an address, in lower case and without any user or password. */
const char *media_origin(struct arena *arena, const char *url);
