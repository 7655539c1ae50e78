#include "client/processes.h"

#include "base/text.h"
#include "bpmn/bpmn.h"

const struct xml_element *process_document(struct arena *arena, const char *text) {
    const struct xml_element *root = xml_parse_stored(arena, text, &(struct diagnostics){.arena = arena});
    return root && bpmn_notation.recognises(root) ? root : NULL;
}

/* A name has the line breaks with which it is drawn. */
static const char *on_one_line(struct arena *arena, const char *name) {
    struct buffer line = {.arena = arena};
    for (name = text_trim(arena, name); *name;) {
        size_t space = text_leading_space(name);
        buffer_add_char(&line, space ? ' ' : *name);
        name += MAX_OF(space, 1);
    }
    return buffer_text(&line);
}

static void add_labels(struct map *labels, const struct xml_element *element) {
    const struct xml_attribute *id = xml_attribute(element, "id"), *name = xml_attribute(element, "name");
    const char *words = name ? on_one_line(labels->arena, name->value) : "";
    if (id && !map_get(labels, id->value))
        map_put(labels, id->value,
                *words ? arena_format(labels->arena, "%s \"%s\" (%s)", element->name, words, id->value)
                       : arena_format(labels->arena, "%s %s", element->name, id->value));
    for (const struct xml_element *child = element->children; child; child = child->next)
        if (!xml_is(child, "extensionElements"))
            add_labels(labels, child);
}

struct map process_labels(struct arena *arena, const struct xml_element *root) {
    struct map labels = {.arena = arena};
    if (root)
        add_labels(&labels, root);
    return labels;
}
