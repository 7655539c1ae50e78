#include "expr/calls.h"

#include "base/limits.h"
#include "base/text.h"
#include "base/xml_events.h"

enum { DEPTH_MAX = 60 }; /* an element can take two levels of a value: a list and an object */

struct open_element {
    json_t *object; /* once it has an attribute or a child */
    struct buffer text;
    bool has_children;
};

struct reader {
    struct invocation *call;
    struct arena *arena;
    XML_Parser expat;
    json_t *lists; /* an object with the names from the option */
    struct open_element open[DEPTH_MAX + 1];
    int depth;
    size_t skipped_lines; /* before the declaration, where Expat would refuse them */
    bool is_stopped;
};

static void report(struct reader *r, enum error_kind kind, const char *problem) {
    call_fail(r->call, kind, "line %zu, column %zu: %s",
              XML_GetCurrentLineNumber(r->expat) + r->skipped_lines, XML_GetCurrentColumnNumber(r->expat) + 1,
              problem);
}

static void stop(struct reader *r, enum error_kind kind, const char *problem) {
    report(r, kind, problem);
    r->is_stopped = true;
    XML_StopParser(r->expat, XML_FALSE);
}

static bool may_take(struct reader *r, size_t bytes) {
    if (!r->is_stopped && !evaluation_spend(r->call->evaluation, bytes))
        stop(r, ERROR_LIMIT, "the document is over the limit of 256 MiB of memory for one step");
    return !r->is_stopped;
}

static const char *without_prefix(const char *name) {
    const char *colon = strchr(name, ':');
    return colon && colon[1] ? colon + 1 : name;
}

static json_t *object_of(struct reader *r, struct open_element *element) {
    if (!element->object) {
        r->call->evaluation->work_bytes += value_own_memory(JSON_OBJECT);
        element->object = value_new_object(r->arena);
    }
    return element->object;
}

/* Attributes without a prefix come first. One with a prefix keeps it if its name is taken, as xsi:type does
 * beside type. */
static void read_attributes(struct reader *r, const char **pairs, bool with_prefix) {
    struct open_element *element = &r->open[r->depth];
    for (; *pairs; pairs += 2) {
        const char *name = without_prefix(pairs[0]);
        if ((name != pairs[0]) != with_prefix || text_equal(pairs[0], "xmlns") ||
            text_starts_with(pairs[0], "xmlns:"))
            continue;
        if (!may_take(r, 2 * value_own_memory(JSON_STRING) + strlen(pairs[0]) + strlen(pairs[1])))
            return;
        buffer_format(&element->text, "@%s", name);
        if (json_object_get(element->object, buffer_text(&element->text))) {
            element->text.length = 0;
            buffer_format(&element->text, "@%s", pairs[0]);
        }
        value_put_text(object_of(r, element), buffer_text(&element->text), pairs[1]);
        element->text.length = 0;
    }
}

static void on_start(void *context, const char *name, const char **attributes) {
    struct reader *r = context;
    if (!may_take(r, 2 * value_own_memory(JSON_STRING) + strlen(name)))
        return;
    if (r->depth == DEPTH_MAX) {
        stop(r, ERROR_LIMIT, "elements may nest at most 60 deep");
        return;
    }
    r->open[r->depth].has_children = true;
    struct open_element *element = &r->open[++r->depth];
    *element = (struct open_element){.text = element->text};
    element->text.arena = r->arena;
    element->text.length = 0;
    read_attributes(r, attributes, false);
    read_attributes(r, attributes, true);
}

static void add_child(struct reader *r, json_t *parent, const char *name, json_t *value) {
    json_t *earlier = json_object_get(parent, name);
    if (json_is_array(earlier)) {
        value_append(earlier, value);
    } else if (earlier || json_object_get(r->lists, name)) {
        json_t *list = value_new_list(r->arena);
        r->call->evaluation->work_bytes += value_own_memory(JSON_ARRAY);
        if (earlier)
            value_append(list, earlier);
        value_append(list, value);
        value_put(parent, name, list);
    } else {
        value_put(parent, name, value);
    }
}

static void on_end(void *context, const char *name) {
    struct reader *r = context;
    struct open_element *element = &r->open[r->depth];
    if (!may_take(r, element->text.length))
        return;
    const char *text = buffer_text(&element->text);
    if (element->object && text[element->has_children ? strspn(text, " \t\r\n") : 0])
        value_put_text(element->object, "#text", text);
    add_child(r, object_of(r, &r->open[--r->depth]), without_prefix(name),
              element->object ? element->object : value_from_text(r->arena, text));
}

static void on_text(void *context, const char *text, int length) {
    struct reader *r = context;
    buffer_add(&r->open[r->depth].text, text, (size_t)length);
}

static void on_doctype(void *context, const char *name) {
    stop(context, ERROR_INVALID,
         keyword_equal(name, "html") ? "this is a web page, not XML" : "a DOCTYPE is not allowed");
}

json_t *function_from_xml(struct invocation *call) {
    enum { PARSER_BYTES = 4096 };
    static const struct option_spec specs[] = {{"lists", OPTION_TEXTS}, {"charset", OPTION_TEXT}, {0}};
    struct evaluation *e = call->evaluation;
    json_t *options = options_argument(call, 1, specs), *name;
    const char *text = options ? document_argument(call, options) : NULL;
    size_t index;
    if (!text || !evaluation_spend(e, PARSER_BYTES))
        return NULL;
    struct reader r = {call, e->arena, .lists = value_new_object(e->arena), .open = {{.text = {e->arena}}}};
    json_array_foreach(json_object_get(options, "lists"), index, name)
        value_put(r.lists, without_prefix(json_string_value(name)), json_true());
    for (const char *end = text + text_leading_space(text); text < end; text++)
        r.skipped_lines += *text == '\n';
    r.expat = xml_events_open(e->arena);
    if (xml_events_parse(r.expat, text, &(struct xml_handlers){on_start, on_end, on_text, on_doctype}, &r))
        return evaluation_result(e, r.open[0].object);
    enum XML_Error code = XML_GetErrorCode(r.expat);
    if (!r.is_stopped)
        report(&r, ERROR_INVALID,
               *text != '<'                    ? "this is not XML, which begins with <"
               : code == XML_ERROR_NO_ELEMENTS ? "the document ends too early"
               : code == XML_ERROR_INVALID_TOKEN
                   ? "XML does not allow this character here; look for a bare & or <"
                   : XML_ErrorString(code));
    return NULL;
}
