/* An XML document as a tree that remembers where everything stood. */
#pragma once

#include "model/diagnostics.h"

struct xml_attribute {
    const char *name;
    const char *value;
    struct position position;
};

struct xml_element {
    const char *name; /* without a namespace prefix, like those of its attributes that have the same */
    const char *tag;  /* with it */
    struct position position;
    struct xml_attribute *attributes;
    size_t attribute_count;
    const char *text;              /* all of its own character data, from the first that is not space */
    struct position text_position; /* of that first character */
    const char *text_source;       /* that character in the document */
    bool text_begins_in_cdata;
    struct xml_element *children;
    struct xml_element *next;
    size_t begin, end; /* its bytes in the document, with the comments just before it */
};

/* `text` is UTF-8 from encoding_decode. Reports the cause and returns NULL unless it is well-formed. */
const struct xml_element *xml_parse(struct arena *arena, const char *text, struct diagnostics *found);

/* The same for a definition that has been deployed, on whose size there is no limit. */
const struct xml_element *xml_parse_stored(struct arena *arena, const char *text, struct diagnostics *found);

/* The same for a document that holds no definitions, with the endings of the messages that say what it
 * should. */
struct xml_advice {
    const char *content;   /* "the document is empty; it needs ..." */
    const char *beginning; /* "this is not XML; ..." */
    const char *grouping;  /* "a document has one outermost element; put ..." */
};
const struct xml_element *xml_parse_advising(struct arena *arena, const char *text,
                                             const struct xml_advice *advice, struct diagnostics *found);

/* Where the byte `offset` of its text was written. Only for an element without children. */
struct position xml_text_position(const struct xml_element *element, size_t offset);

/* Names are matched in any letter case. */
bool xml_is(const struct xml_element *element, const char *name);
const struct xml_attribute *xml_attribute(const struct xml_element *element, const char *name);
