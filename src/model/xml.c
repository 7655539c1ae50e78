#include "model/xml.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/memory_limit.h"
#include "base/text.h"
#include "base/xml_events.h"

/* Each level of steps is two elements deep, and the validator has the better message for too many. */
enum { XML_DEPTH_MAX = 2 * STEP_NESTING_MAX + 16 };

enum { XML_ELEMENTS_MAX = 250000 };

struct open_element {
    struct xml_element *element;
    struct xml_element **link; /* where its next child goes */
    struct buffer text;
    const char *tag; /* in the document, after its < */
};

struct parser {
    XML_Parser expat;
    struct arena *arena;
    struct diagnostics *found;
    const struct xml_advice *advice;
    const char *text;
    size_t skipped; /* white space before the XML declaration, which Expat would refuse */
    size_t offset;  /* the byte that `position` belongs to */
    struct position position;
    struct open_element open[XML_DEPTH_MAX + 1];
    int depth;
    size_t room;                         /* for more elements */
    size_t comments_begin, comments_end; /* the latest comments with only white space between them */
    bool is_in_cdata, is_stopped;
};

static struct position position_of(struct parser *p, size_t offset) {
    if (offset < p->offset) {
        p->offset = 0;
        p->position = (struct position){1, 1};
    }
    p->position = position_within(p->position, p->text + p->offset, offset - p->offset);
    p->offset = offset;
    return p->position;
}

static size_t current_offset(const struct parser *p) {
    XML_Index index = XML_GetCurrentByteIndex(p->expat);
    return p->skipped + (size_t)MAX_OF(index, 0);
}

static void stop(struct parser *p, const char *code, const char *message) {
    report_error(p->found, position_of(p, current_offset(p)), code, "%s", message);
    p->is_stopped = true;
    XML_StopParser(p->expat, XML_FALSE);
}

/* Where the comments just before `offset` begin, or else `offset`. */
static size_t with_comments(const struct parser *p, size_t offset) {
    bool is_adjacent =
        p->comments_end > 0 && p->comments_end + strspn(p->text + p->comments_end, " \t\n") == offset;
    return is_adjacent ? p->comments_begin : offset;
}

/* With its colon. Namespaces tell nothing here, and a stored definition lacks those declared around it. */
static size_t prefix_length(const char *name) {
    const char *colon = strchr(name, ':');
    return colon && colon[1] ? (size_t)(colon + 1 - name) : 0;
}

/* Expat does not say where attributes stand, but it has checked the tag, so a plain scan finds them. */
static void read_attributes(struct parser *p, struct xml_element *element, const char *tag,
                            const char **pairs, size_t offset) {
    size_t prefix = prefix_length(tag);
    offset += 1 + strlen(tag);
    for (; *pairs; pairs += 2) {
        const char *name = pairs[0] + (strncmp(pairs[0], tag, prefix) == 0 ? prefix : 0);
        offset += strspn(p->text + offset, " \t\n");
        *ARENA_PUSH(p->arena, element->attributes, element->attribute_count) = (struct xml_attribute){
            arena_text(p->arena, name), arena_text(p->arena, pairs[1]), position_of(p, offset)};
        offset += strcspn(p->text + offset, "\"'");
        offset = (size_t)(strchr(p->text + offset + 1, p->text[offset]) - p->text) + 1;
    }
}

static void on_start(void *context, const char *name, const char **attributes) {
    struct parser *p = context;
    if (p->depth == XML_DEPTH_MAX) {
        stop(p, "limit", "elements nest too deep here: the limit is 64 levels of steps");
        return;
    }
    if (p->room-- == 0) {
        stop(p, "limit",
             arena_format(p->arena, "the document is over the limit of %zu elements",
                          memory_limit(XML_ELEMENTS_MAX)));
        return;
    }
    struct open_element *parent = &p->open[p->depth];
    struct xml_element *element = ARENA_NEW(p->arena, struct xml_element);
    size_t offset = current_offset(p);
    element->tag = arena_text(p->arena, name);
    element->name = element->tag + prefix_length(name);
    element->text_source = p->text + offset;
    element->position = element->text_position = position_of(p, offset);
    element->begin = with_comments(p, offset);
    element->end = offset + (size_t)XML_GetCurrentByteCount(p->expat);
    read_attributes(p, element, name, attributes, offset);
    p->comments_end = 0;
    *parent->link = element;
    parent->link = &element->next;
    p->open[++p->depth] =
        (struct open_element){element, &element->children, {.arena = p->arena}, p->text + offset + 1};
}

static void on_end(void *context, const char *name) {
    (void)name;
    struct parser *p = context;
    if (p->is_stopped)
        return;
    struct open_element *open = &p->open[p->depth--];
    open->element->text = open->text.length ? buffer_text(&open->text) : "";
    if (XML_GetCurrentByteCount(p->expat) > 0)
        open->element->end = current_offset(p) + (size_t)XML_GetCurrentByteCount(p->expat);
}

static void on_text(void *context, const char *text, int length) {
    struct parser *p = context;
    struct open_element *open = &p->open[p->depth];
    int space = 0;
    if (open->text.length == 0) {
        while (space < length && strchr(" \t\n", text[space]))
            space++;
        if (space == length)
            return;
        open->element->text_position = position_of(p, current_offset(p) + (size_t)space);
        open->element->text_source = p->text + p->offset;
        open->element->text_begins_in_cdata = p->is_in_cdata;
    }
    buffer_add(&open->text, text + space, (size_t)(length - space));
}

static void on_comment(void *context) {
    struct parser *p = context;
    p->comments_begin = with_comments(p, current_offset(p));
    p->comments_end = current_offset(p) + (size_t)XML_GetCurrentByteCount(p->expat);
}

static void on_cdata_edge(void *context) {
    struct parser *p = context;
    p->is_in_cdata = !p->is_in_cdata;
}

static void on_doctype(void *context, const char *name) {
    (void)name;
    stop(context, "xml", "a DOCTYPE is not allowed; remove it");
}

static const char *explain(struct parser *p, enum XML_Error code, size_t offset) {
    const struct xml_element *open = p->open[p->depth].element;
    const char *tag = p->open[p->depth].tag, *lookalike = text_lookalike(p->arena, p->text + offset);
    if (lookalike)
        return lookalike;
    if (code == XML_ERROR_NO_ELEMENTS && !open)
        return arena_format(p->arena, "the document is empty; it needs %s", p->advice->content);
    if ((code == XML_ERROR_NO_ELEMENTS || code == XML_ERROR_TAG_MISMATCH) && open)
        return arena_format(p->arena, "<%s> of line %d is still open; close it with </%.*s>", open->name,
                            open->position.line, (int)strcspn(tag, " \t\n>"), tag);
    if (code == XML_ERROR_JUNK_AFTER_DOC_ELEMENT)
        return arena_format(p->arena, "a document has one outermost element; put %s", p->advice->grouping);
    if (code == XML_ERROR_MISPLACED_XML_PI)
        return "the <?xml ...?> declaration must come first in the file; move or remove it";
    if (code == XML_ERROR_UNDEFINED_ENTITY)
        return "XML knows only the entities &amp; &lt; &gt; &quot; and &apos;; write the character itself";
    if (!open && (code == XML_ERROR_SYNTAX || code == XML_ERROR_INVALID_TOKEN) && p->text[p->skipped] != '<')
        return arena_format(p->arena, "this is not XML; %s", p->advice->beginning);
    if (code != XML_ERROR_INVALID_TOKEN)
        return arena_format(p->arena, "this is not well-formed XML: %s", XML_ErrorString(code));
    return "this is not well-formed XML; put attribute values in quotes, and in text write & as &amp; and "
           "< as &lt;";
}

static const struct xml_element *parse(struct arena *arena, const char *text, const struct xml_advice *advice,
                                       size_t room, struct diagnostics *found) {
    static const struct xml_handlers handlers = {on_start,   on_end,     on_text,
                                                 on_doctype, on_comment, on_cdata_edge};
    struct parser *p = ARENA_NEW(arena, struct parser);
    struct xml_element **root = ARENA_NEW(arena, struct xml_element *);
    *p = (struct parser){.expat = xml_events_open(arena),
                         .arena = arena,
                         .found = found,
                         .advice = advice,
                         .room = room,
                         .text = text,
                         .skipped = strspn(text, " \t\n"),
                         .position = {1, 1},
                         .open = {{.link = root}}};
    if (xml_events_parse(p->expat, text + p->skipped, &handlers, p))
        return *root;
    size_t offset = MIN_OF(current_offset(p), strlen(text));
    if (!p->is_stopped)
        report_error(found, position_of(p, offset), "xml", "%s",
                     explain(p, XML_GetErrorCode(p->expat), offset));
    return NULL;
}

static const struct xml_advice for_definitions = {"a <flow>", "a flow begins with <flow name=\"...\">",
                                                  "several definitions inside <definitions>"};

const struct xml_element *xml_parse(struct arena *arena, const char *text, struct diagnostics *found) {
    return parse(arena, text, &for_definitions, memory_limit(XML_ELEMENTS_MAX), found);
}

const struct xml_element *xml_parse_stored(struct arena *arena, const char *text, struct diagnostics *found) {
    return parse(arena, text, &for_definitions, SIZE_MAX, found);
}

const struct xml_element *xml_parse_advising(struct arena *arena, const char *text,
                                             const struct xml_advice *advice, struct diagnostics *found) {
    return parse(arena, text, advice, memory_limit(XML_ELEMENTS_MAX), found);
}

/* The length of what stands at `source` and adds nothing to the text, or 0. Expat has checked that it ends.
 */
static size_t markup_length(const char *source, bool *is_in_cdata) {
    const char *edge = *is_in_cdata ? "]]>" : "<![CDATA[";
    if (text_starts_with(source, edge)) {
        *is_in_cdata = !*is_in_cdata;
        return strlen(edge);
    }
    if (!*is_in_cdata && text_starts_with(source, "<!--"))
        return (size_t)(strstr(source + strlen("<!--"), "-->") - source) + strlen("-->");
    if (!*is_in_cdata && text_starts_with(source, "<?"))
        return (size_t)(strstr(source, "?>") - source) + strlen("?>");
    return 0;
}

struct position xml_text_position(const struct xml_element *element, size_t offset) {
    const char *source = element->text_source;
    bool is_in_cdata = element->text_begins_in_cdata;
    for (const char *text = element->text; *text;) {
        size_t skipped = markup_length(source, &is_in_cdata);
        if (skipped > 0) {
            source += skipped;
        } else if (text >= element->text + offset) {
            break;
        } else if (*source == '&' && !is_in_cdata) {
            source = strchr(source, ';') + 1;
            utf8_next(&text);
        } else {
            source++, text++;
        }
    }
    return position_within(element->text_position, element->text_source,
                           (size_t)(source - element->text_source));
}

bool xml_is(const struct xml_element *element, const char *name) {
    return keyword_equal(element->name, name);
}

const struct xml_attribute *xml_attribute(const struct xml_element *element, const char *name) {
    for (size_t i = 0; i < element->attribute_count; i++)
        if (keyword_equal(element->attributes[i].name, name))
            return &element->attributes[i];
    return NULL;
}
