/* The answer is scanned and not parsed: it is compact JSON that the engine has written, and can be large. */
#include "server/wordings.h"

#include "base/text.h"
#include "base/value.h"
#include "messages/reader.h"
#include "model/platform.h"

enum holding {
    HOLDS_MESSAGE,
    HOLDS_FAILURE,     /* its object's code and type tell who has written it */
    HOLDS_SAMPLE,      /* of a group of failures, whose cause begins with the code */
    HOLDS_ENTRY,       /* of a history */
    HOLDS_PARM,        /* of a platform event */
    HOLDS_DESCRIPTION, /* a user's is never made from a format */
};

/* A path goes through lists. Users' values hold members of any name, so no path may lead into one. */
static const struct place {
    const char *route; /* NULL for a refusal. With a slash at its end, all actions below that. */
    const char *path;
    enum holding holds;
} places[] = {
    {NULL, "detail"},
    {NULL, "diagnostics.message"},
    {NULL, "diagnostics.file"},
    {"/v1/definitions", "diagnostics.message"},
    {"/v1/runs", "error.message", HOLDS_FAILURE},
    {"/v1/runs", "items.error.message", HOLDS_FAILURE},
    {"/v1/runs", "summary"},
    {"/v1/runs/{id}", "error.message", HOLDS_FAILURE},
    {"/v1/runs/{id}/", "error.message", HOLDS_FAILURE},
    {"/v1/runs/{id}/history", "items.message", HOLDS_ENTRY},
    {"/v1/runs/{id}/explain", "summary"},
    {"/v1/runs/{id}/explain", "items.last_error", HOLDS_FAILURE},
    {"/v1/runs/{id}/explain", "items.calls"},
    {"/v1/runs/{id}/explain", "items.near_misses.summary"},
    {"/v1/failures", "items.message", HOLDS_SAMPLE},
    {"/v1/approvals", "items.objection"},
    {"/v1/approvals/{id}", "objection"},
    {"/v1/audit", "items.details.cause"},
    {"/v1/bulk", "refusals.detail"},
    {"/v1/bulk", "items.refusals.detail"},
    {"/v1/bulk/{id}", "refusals.detail"},
    {"/v1/events", "items.message"},
    {"/v1/events", "items.source"},
    {"/v1/events", "items.parm2", HOLDS_PARM},
    {"/v1/activities", "items.description", HOLDS_DESCRIPTION},
    {"/v1/activities", "items.params.description", HOLDS_DESCRIPTION},
    {"/v1/activities", "items.params.attributes.description", HOLDS_DESCRIPTION},
    {"/v1/activities", "items.outputs.description", HOLDS_DESCRIPTION},
    {"/v1/triggers", "items.description", HOLDS_DESCRIPTION},
    {"/v1/triggers", "items.params.description", HOLDS_DESCRIPTION},
    {"/v1/steps", "items.description", HOLDS_DESCRIPTION},
    {"/v1/steps", "items.attributes.description", HOLDS_DESCRIPTION},
    {"/v1/steps", "items.parts.description", HOLDS_DESCRIPTION},
    {"/v1/steps", "items.parts.attributes.description", HOLDS_DESCRIPTION},
};

struct pass {
    struct call *call;
    const struct route *route;
    const char *languages, *zone;
    struct reader reader;
    const struct place *place;
    enum author last_failure; /* which the entry run_failed repeats without its code */
    const char *copied;       /* the answer is in `out` up to here */
    struct buffer out;
    struct arena scratch; /* for one message */
};

static const char *after_text(const char *at) {
    for (at++; *at && *at != '"'; at++)
        at += *at == '\\' && at[1];
    return at + (*at == '"');
}

static const char *after_value(const char *at) {
    for (int depth = 0; *at && (depth > 0 || !strchr(",]}", *at));) {
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        at = *at == '"' ? after_text(at) : at + 1;
    }
    return at;
}

/* Where the value of an object's member begins, or NULL. */
static const char *member_of(const char *object, const char *name, size_t length) {
    for (const char *at = object; (at == object || *at == ',') && at[1] == '"'; at = after_value(at + 1))
        if (strncmp(at + 2, name, length) == 0 && at[2 + length] == '"')
            return at + length + strlen("{\"\":");
    return NULL;
}

/* Empty unless the member is a text. */
static const char *text_at(struct arena *arena, const char *object, const char *name) {
    const char *at = member_of(object, name, strlen(name));
    if (!at || *at != '"')
        return "";
    return json_string_value(
        allocated(value_parse_own(arena, at, (size_t)(after_text(at) - at), &(struct error){0})));
}

static bool is_among(const char *name, const char *const *names) {
    while (*names && !text_equal(*names, name))
        names++;
    return *names != NULL;
}

static enum author author_of(struct pass *pass, const char *object) {
    static const char *const failing_alone[] = {"http", "email", "subflow", "script", "record", NULL};
    static const char *const logging_alone[] = {"",          "approval", "http", "signal_wait",
                                                "user_task", "worker",   NULL};
    struct arena *arena = &pass->scratch;
    enum holding holds = pass->place->holds;
    if (holds == HOLDS_MESSAGE || holds == HOLDS_DESCRIPTION)
        return AUTHOR_ENGINE;
    if (holds == HOLDS_SAMPLE) {
        const char *cause = text_at(arena, object, "cause");
        return author_of_failure(arena_copy(arena, cause, strcspn(cause, ":")));
    }
    if (holds == HOLDS_PARM)
        return event_tells_a_message(text_at(arena, object, "name")) ? AUTHOR_ENGINE : AUTHOR_USER;
    const char *code = text_at(arena, object, "code"), *type = text_at(arena, object, "type"),
               *event = text_at(arena, object, "event");
    if (*code)
        return pass->last_failure = author_of_failure(code);
    if (text_equal(event, "run_failed"))
        return pass->last_failure;
    if (holds == HOLDS_FAILURE && !*text_at(arena, object, "task")) /* such as a damaged run */
        return AUTHOR_ENGINE;
    if (text_equal(event, "log"))
        return is_among(type, logging_alone) ? AUTHOR_ENGINE : AUTHOR_USER;
    if (holds == HOLDS_FAILURE || text_ends_with(event, "failed") || text_equal(event, "retrying"))
        return is_among(type, failing_alone) ? AUTHOR_ENGINE : AUTHOR_USER;
    return AUTHOR_ENGINE;
}

static void add_wording(struct pass *pass, const char *object, const char *name, const char *value) {
    struct arena *arena = &pass->scratch;
    arena_reset(arena);
    const struct match *match = match_message(arena, text_at(arena, object, name), author_of(pass, object));
    if (!match || (pass->place->holds == HOLDS_DESCRIPTION && match->row->placeholder_count > 0))
        return;
    struct buffer member = {.arena = arena};
    match_emit(match, pass->languages ? &pass->reader : NULL, &member, NULL);
    const char *end = after_text(value);
    buffer_add(&pass->out, pass->copied, (size_t)(end - pass->copied));
    buffer_format(&pass->out, ",\"%s_wording\":%s", name, buffer_text(&member));
    pass->copied = end;
}

static void follow(struct pass *pass, const char *at, const char *path) {
    if (*at == '[') {
        do
            follow(pass, ++at, path);
        while (*(at = after_value(at)) == ',');
        return;
    }
    size_t length = strcspn(path, ".");
    const char *value = *at == '{' ? member_of(at, path, length) : NULL;
    if (value && path[length])
        follow(pass, value, path + length + 1);
    else if (value && *value == '"')
        add_wording(pass, at, path, value);
}

static bool is_in_answer(const struct place *place, const struct call *call, const struct route *route) {
    if (call->status >= 400 || !place->route)
        return call->status >= 400 && !place->route;
    return text_ends_with(place->route, "/")
               ? text_starts_with(route->path, place->route) && !text_equal(route->method, "GET")
               : text_equal(place->route, route->path);
}

static void add_all(void *context) {
    struct pass *pass = context;
    struct call *call = pass->call;
    bool has_reader = false;
    for (pass->place = places; pass->place < places + COUNT_OF(places); pass->place++) {
        if (!is_in_answer(pass->place, call, pass->route))
            continue;
        if (!has_reader)
            pass->reader = reader_of(&call->arena, pass->languages, pass->zone);
        has_reader = true;
        pass->out = (struct buffer){.arena = &call->arena};
        pass->copied = buffer_text(&call->reply);
        follow(pass, pass->copied, pass->place->path);
        if (pass->out.length == 0)
            continue;
        buffer_add_text(&pass->out, pass->copied);
        call->reply = pass->out;
    }
}

void wordings_add(struct call *call, const struct route *route, const char *languages, const char *zone) {
    if (languages && text_equal(languages, "*")) /* what fetch sends unasked */
        languages = NULL;
    if ((call->status < 400 && !(languages && route)) || call->reply_headers || call->reply.length == 0)
        return;
    struct pass pass = {call, route, languages, zone};
    attempt(add_all, &pass, &(struct error){0});
    arena_free(&pass.scratch);
}
