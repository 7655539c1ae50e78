/* The cookies of one call. libcurl decides which are taken and sent; they are carried here from one hop's
 * transfer to the next, and in a session from the order to the outcome.
 *
 * A *jar* is an object. Its keys are a cookie's domain, path and name, and its values the lines of libcurl's
 * cookie file. Both are percent-encoded, since a cookie need not be text. */
#pragma once

#include "base/hiding.h"
#include "base/value.h"

#include <curl/curl.h>

#define COOKIES_RULE "the session's cookies are over the limit of 150, or of 64 KiB"

struct cookies {
    struct arena *arena;
    json_t *given; /* the session's jar; NULL outside a session */
    json_t *jar;
};

struct cookies cookies_begin(struct arena *arena, json_t *given);
void cookies_offer(const struct cookies *cookies, CURL *transfer);

/* After the transfer. False, with nothing changed, if that would break COOKIES_RULE. */
bool cookies_collect(struct cookies *cookies, CURL *transfer);

/* Both do nothing outside a session. The outcome's `hidden` gets two jars: cookies_set with the new and
 * changed ones, and cookies_gone with those that were given and are no more. */
void cookies_hide(const struct cookies *cookies, struct hiding *hiding);
void cookies_report(const struct cookies *cookies, json_t *outcome);
