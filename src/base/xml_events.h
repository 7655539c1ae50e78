/* Expat, with handlers that may escape. Newer versions of it do not free a parser that they take to be inside
 * a handler, so an escape waits until Expat has returned. */
#pragma once

#include "base/arena.h"

#include <expat.h>
#include <stdbool.h>

/* The last two are optional. */
struct xml_handlers {
    void (*on_start)(void *context, const char *name, const char **attributes);
    void (*on_end)(void *context, const char *name);
    void (*on_text)(void *context, const char *text, int length);
    void (*on_doctype)(void *context, const char *name);
    void (*on_comment)(void *context);
    void (*on_cdata_edge)(void *context);
};

XML_Parser xml_events_open(struct arena *arena); /* for UTF-8, whatever the document declares */

/* False if the text is not well-formed, or a handler has stopped the parser. */
bool xml_events_parse(XML_Parser expat, const char *text, const struct xml_handlers *handlers, void *context);
