/* An XML document as a tree that remembers where everything stood. */
#pragma once

#include "model/diagnostics.h"

struct xml_attribute {
    const char *name;
    const char *value;
    struct position position;
};

struct xml_element {
    const char *name;
    struct position position;
    struct xml_attribute *attributes;
    size_t attribute_count;
    const char *text;              /* all of its own character data, from the first that is not space */
    struct position text_position; /* of that first character */
    struct xml_element *children;
    struct xml_element *next;
    size_t begin, end; /* its bytes in the document, with the comments just before it */
};

/* `text` is UTF-8 from encoding_decode. Reports the cause and returns NULL unless it is well-formed. */
const struct xml_element *xml_parse(struct arena *arena, const char *text, struct diagnostics *found);

/* Names are matched in any letter case. */
bool xml_is(const struct xml_element *element, const char *name);
const struct xml_attribute *xml_attribute(const struct xml_element *element, const char *name);
