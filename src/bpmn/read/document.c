/* A BPMN document: its namespaces, its processes, and the texts in it. */
#include "bpmn/bpmn.h"
#include "bpmn/read/reader.h"

#include "base/text.h"
#include "bpmn/run/passages.h"

#include <stdlib.h>

enum { QUANTITY_MAX = 1000000000 };

static enum vendor vendor_at(const char *address) {
    static const struct {
        const char *part;
        enum vendor vendor;
    } known[] = {{"omg.org/spec/BPMN/20100524/MODEL", VENDOR_BPMN},
                 {"camunda.org/schema/1.0/bpmn", VENDOR_CAMUNDA},
                 {"operaton.org/schema/1.0/bpmn", VENDOR_CAMUNDA},
                 {"activiti.org/bpmn", VENDOR_CAMUNDA},
                 {"camunda.org/schema/zeebe/1.0", VENDOR_ZEEBE}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (text_ends_with(address, known[i].part))
            return known[i].vendor;
    return VENDOR_OTHER;
}

static const char *declared_in(const struct xml_element *element, const char *name) {
    size_t length = strchr(name, ':') ? strcspn(name, ":") : 0;
    for (size_t i = 0; i < element->attribute_count; i++) {
        const char *declared = element->attributes[i].name;
        if (length == 0
                ? text_equal(declared, "xmlns")
                : text_starts_with(declared, "xmlns:") && strlen(declared) == strlen("xmlns:") + length &&
                      strncmp(declared + strlen("xmlns:"), name, length) == 0)
            return element->attributes[i].value;
    }
    return NULL;
}

/* Modellers declare a namespace at the root, or else where they use it. */
static enum vendor vendor_of_name(const struct xml_element *root, const struct xml_element *element,
                                  const char *name) {
    const char *address = declared_in(element, name) ? declared_in(element, name) : declared_in(root, name);
    return address ? vendor_at(address) : VENDOR_OTHER;
}

enum vendor vendor_of(const struct document *document, const struct xml_element *element) {
    return vendor_of_name(document->root, element, element->tag);
}

const struct xml_element *child_named(const struct xml_element *parent, const char *name) {
    EACH_CHILD(child, parent) {
        if (xml_is(child, name))
            return child;
    }
    return NULL;
}

const struct xml_element *extension_named(const struct reader *b, const struct xml_element *parent,
                                          enum vendor vendor, const char *name) {
    const struct xml_element *extensions = child_named(parent, "extensionElements");
    EACH_CHILD(child, extensions) {
        if (xml_is(child, name) && vendor_of(&b->document, child) == vendor)
            return child;
    }
    return NULL;
}

static const char *kept(const struct reader *b, const char *text) {
    return text && text[text_leading_space(text)] ? text_trim(b->r->arena, text) : NULL;
}

const char *own_text(const struct reader *b, const struct xml_element *element) {
    return element ? kept(b, element->text) : NULL;
}

const char *attribute_text(const struct reader *b, const struct xml_element *element, const char *name) {
    const struct xml_attribute *attribute = element ? xml_attribute(element, name) : NULL;
    return attribute ? kept(b, attribute->value) : NULL;
}

const char *camunda_text(const struct reader *b, const struct xml_element *element, const char *name) {
    for (size_t i = 0; element && i < element->attribute_count; i++) {
        const char *written = element->attributes[i].name, *colon = strchr(written, ':');
        if (colon && keyword_equal(colon + 1, name) &&
            vendor_of_name(b->document.root, element, written) == VENDOR_CAMUNDA)
            return kept(b, element->attributes[i].value);
    }
    return NULL;
}

bool attribute_flag(const struct reader *b, const struct xml_element *element, const char *name,
                    bool otherwise) {
    const char *text = attribute_text(b, element, name);
    return text ? keyword_equal(text, "true") || text_equal(text, "1") : otherwise;
}

int64_t attribute_count(struct reader *b, const struct xml_element *element, const char *name, int64_t least,
                        int64_t otherwise) {
    const char *text = attribute_text(b, element, name);
    char *end;
    int64_t count = text ? strtoll(text, &end, 10) : 0;
    if (text && !*end && count >= least && count <= QUANTITY_MAX)
        return count;
    if (text)
        find_fault(b, element, "%s must be a whole number from %lld to 1,000,000,000, not \"%.40s\"", name,
                   (long long)least, text);
    return otherwise;
}

void *referred_in(const struct map *by_id, const char *reference) {
    void *found = reference ? map_get(by_id, reference) : NULL;
    return found || !reference || !strchr(reference, ':') ? found
                                                          : map_get(by_id, strchr(reference, ':') + 1);
}

const struct xml_element *referred_global(struct reader *b, const struct xml_element *element,
                                          const char *name) {
    const char *reference = attribute_text(b, element, name);
    const struct xml_element *found = referred_in(&b->document.globals, reference);
    if (reference && !found)
        find_fault(b, element, "%s names \"%.200s\", which this document does not define", name, reference);
    return found;
}

static bool recognises(const struct xml_element *root) {
    return xml_is(root, "definitions") && vendor_of_name(root, root, root->tag) == VENDOR_BPMN;
}

static struct reader reader_for(struct reading *r, const struct xml_element *root) {
    struct reader b = {r, {root, {.arena = r->arena}, VENDOR_BPMN}, {.arena = r->arena}, {.arena = r->arena}};
    for (size_t i = 0; i < root->attribute_count; i++)
        if (text_starts_with(root->attributes[i].name, "xmlns:"))
            b.document.vendor = MAX_OF(b.document.vendor, vendor_at(root->attributes[i].value));
    EACH_CHILD(child, root) {
        if (attribute_text(&b, child, "id"))
            map_put(&b.document.globals, attribute_text(&b, child, "id"), (void *)child);
    }
    return b;
}

/* Where no process says that it is executable, those are that say nothing. */
static const struct xml_element **find_flows(struct reading *r, const struct xml_element *root) {
    struct reader b = reader_for(r, root);
    const struct xml_element **found = NULL, *first = child_named(root, "process");
    size_t count = 0;
    for (int unless_denied = 0; unless_denied < 2 && count == 0; unless_denied++) {
        EACH_CHILD(child, root) {
            if (xml_is(child, "process") && attribute_flag(&b, child, "isExecutable", unless_denied))
                *ARENA_PUSH(r->arena, found, count) = child;
        }
    }
    r->found->task = attribute_text(&b, first ? first : root, "id");
    if (count == 0 && first)
        refuse(&b, first,
               "no process of this document is executable; mark one so in your modeller, which sets "
               "isExecutable=\"true\"");
    else if (count == 0)
        refuse(&b, root, "this BPMN document has no process; draw one");
    r->found->task = NULL;
    *ARENA_PUSH(r->arena, found, count) = NULL;
    return found;
}

static void read_flow(struct reading *r, const struct xml_element *root) {
    struct reader b = reader_for(r, root);
    struct flow *flow = r->flow;
    const struct xml_element *xml = map_get(&b.document.globals, flow->name);
    if (!xml || !xml_is(xml, "process")) {
        find_fault(&b, root, "the process \"%.200s\" needs an id of its own", flow->name);
        return;
    }
    b.caught_signals = ARENA_NEW(r->arena, struct map);
    b.caught_signals->arena = r->arena;
    struct piece *process = elements_read(&b, xml);
    struct chain body = {&flow->body};
    flow->description = attribute_text(&b, xml, "name");
    flow->version_tag = camunda_text(&b, xml, "versionTag");
    flow->key = business_key(&b, xml);
    graph_make(&b, &body, process);
    /* A cancel compensates nothing: only a throw does. */
    flow->compensation = chain_add(&b, &(struct chain){&flow->body}, process, &event_kind, "cancelled");
    for (size_t i = 0; i < b.lead_count; i++)
        *b.leads[i].place = b.leads[i].to->entry;
    r->found->task = NULL;
}

const struct notation bpmn_notation = {recognises, find_flows, read_flow};
