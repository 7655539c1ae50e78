#include "base/xml_events.h"

#include "base/error.h"

#include <string.h>

struct event {
    enum { EVENT_START, EVENT_END, EVENT_TEXT, EVENT_DOCTYPE, EVENT_COMMENT, EVENT_CDATA_EDGE } kind;
    const char *text;
    int length;
    const char **attributes;
};

struct relay {
    XML_Parser expat;
    const struct xml_handlers *handlers;
    void *context;
    struct event event;
    bool has_escaped;
    struct error error;
};

static void handle(void *context) {
    const struct relay *relay = context;
    const struct xml_handlers *handlers = relay->handlers;
    const struct event *event = &relay->event;
    if (event->kind == EVENT_START)
        handlers->on_start(relay->context, event->text, event->attributes);
    else if (event->kind == EVENT_END)
        handlers->on_end(relay->context, event->text);
    else if (event->kind == EVENT_TEXT)
        handlers->on_text(relay->context, event->text, event->length);
    else if (event->kind == EVENT_DOCTYPE)
        handlers->on_doctype(relay->context, event->text);
    else if (event->kind == EVENT_COMMENT && handlers->on_comment)
        handlers->on_comment(relay->context);
    else if (event->kind == EVENT_CDATA_EDGE && handlers->on_cdata_edge)
        handlers->on_cdata_edge(relay->context);
}

/* A parser that has been stopped can still have a few events to give. */
static void pass_on(struct relay *relay, struct event event) {
    relay->event = event;
    if (relay->has_escaped || attempt(handle, relay, &relay->error))
        return;
    relay->has_escaped = true;
    XML_StopParser(relay->expat, XML_FALSE);
}

static void on_start(void *relay, const char *name, const char **attributes) {
    pass_on(relay, (struct event){EVENT_START, name, .attributes = attributes});
}

static void on_end(void *relay, const char *name) {
    pass_on(relay, (struct event){EVENT_END, name});
}

static void on_text(void *relay, const char *text, int length) {
    pass_on(relay, (struct event){EVENT_TEXT, text, length});
}

static void on_doctype(void *relay, const char *name, const char *system, const char *public, int subset) {
    (void)system, (void)public, (void)subset;
    pass_on(relay, (struct event){EVENT_DOCTYPE, name});
}

static void on_comment(void *relay, const char *text) {
    pass_on(relay, (struct event){EVENT_COMMENT, text});
}

static void on_cdata_edge(void *relay) {
    pass_on(relay, (struct event){EVENT_CDATA_EDGE});
}

static void free_expat(void *expat) {
    XML_ParserFree(expat);
}

XML_Parser xml_events_open(struct arena *arena) {
    XML_Parser expat = allocated(XML_ParserCreate("UTF-8"));
    arena_defer(arena, free_expat, expat);
    return expat;
}

bool xml_events_parse(XML_Parser expat, const char *text, const struct xml_handlers *handlers,
                      void *context) {
    struct relay relay = {expat, handlers, context};
    XML_SetUserData(expat, &relay);
    XML_SetElementHandler(expat, on_start, on_end);
    XML_SetCharacterDataHandler(expat, on_text);
    XML_SetStartDoctypeDeclHandler(expat, on_doctype);
    XML_SetCommentHandler(expat, on_comment);
    XML_SetCdataSectionHandler(expat, on_cdata_edge, on_cdata_edge);
    bool is_read = XML_Parse(expat, text, (int)strlen(text), XML_TRUE) == XML_STATUS_OK;
    if (relay.has_escaped)
        escape_with(&relay.error);
    if (XML_GetErrorCode(expat) == XML_ERROR_NO_MEMORY)
        allocated(NULL);
    return is_read;
}
