/* The cues that look at what has gone out since the scenario began: calls, mails, work and platform events.
 */
#include "scenario/stage.h"

#include "base/mailbox.h"
#include "base/media.h"
#include "base/text.h"
#include "client/phrases.h"
#include "effects/secret_places.h"

enum { ITEMS_SHOWN_MAX = 10, BODY_SHOWN_MAX_BYTES = 300 };

struct outbox {
    const char *plural;
    bool (*matches)(struct arena *arena, const struct cue *cue, const json_t *item);
    void (*describe)(struct buffer *out, const struct cue *cue, const json_t *item);
};

void message_describe(struct buffer *out, json_t *headers, const char *body) {
    const char *name;
    json_t *value;
    json_object_foreach(headers, name, value)
        buffer_format(out, "\n  %s: %s", name, value_as_text(out->arena, value));
    if (!body || !*body)
        return;
    char *line = text_trim(out->arena, text_shorten(out->arena, body, BODY_SHOWN_MAX_BYTES));
    for (char *at = line; (at = strpbrk(at, "\r\n"));)
        *at = ' ';
    buffer_format(out, "\n  %s", line);
}

static const char *describe_wish(struct arena *arena, const struct cue *cue) {
    struct buffer out = {.arena = arena};
    const char *name, *joint = " with";
    json_t *value;
    if (cue_has(cue, "times"))
        buffer_add_integer(&out, cue_integer(cue, "times"));
    else
        buffer_add_text(&out, "at least 1");
    json_object_foreach(cue->attributes, name, value) {
        if (text_equal(name, "times"))
            continue;
        buffer_format(&out, "%s %s=\"%s\"", joint, name, value_as_text(arena, value));
        joint = "";
    }
    message_describe(&out, cue->headers, cue->text);
    return buffer_text(&out);
}

static void expect_sent(struct stage *stage, const struct cue *cue, const json_t *items, struct outbox box) {
    struct buffer actual = {.arena = stage->arena};
    size_t total = json_array_size(items), first = total - MIN_OF(total, (size_t)ITEMS_SHOWN_MAX);
    int64_t count = 0;
    for (size_t i = 0; i < total; i++)
        count += box.matches(stage->arena, cue, json_array_get(items, i));
    if (cue_has(cue, "times") ? count == cue_integer(cue, "times") : count > 0)
        return;
    buffer_format(&actual, "%lld of %zu in all%s", (long long)count, total,
                  first   ? ", of which the last are:"
                  : total ? ":"
                          : "");
    for (size_t i = first; i < total; i++) {
        buffer_add_char(&actual, '\n');
        box.describe(&actual, cue, json_array_get(items, i));
    }
    stage_mismatch(stage, arena_format(stage->arena, "the %s are not as expected", box.plural),
                   describe_wish(stage->arena, cue), buffer_text(&actual));
}

#define TIMES_ATTRIBUTE                                                                                      \
    { "times", PARAM_NUMBER, "Exactly how many there have been; by default at least one." }

/* Of a call with a file or parts, those. Otherwise its text, which shows where a secret would stand. */
static const json_t *content_of(struct arena *arena, const json_t *call) {
    const json_t *upload = json_object_get(call, json_object_get(call, "file") ? "file" : "parts");
    const char *style = value_text_at(call, "secret_style");
    if (upload || !style)
        return upload ? upload : json_object_get(call, "body");
    return value_from_text(arena,
                           secret_places_fill(arena, value_text_or_empty(call, "body"), style, "SECRET"));
}

static bool body_matches(struct arena *arena, const char *written, const json_t *call) {
    const json_t *content = content_of(arena, call);
    const char *type = media_header(json_object_get(call, "headers"), "Content-Type"),
               *body = json_is_string(content) ? json_string_value(content) : "";
    const json_t *fields = media_read_form(arena, type, body, strlen(body));
    return value_matches(arena, written, content) || (fields && value_matches(arena, written, fields));
}

static bool call_matches(struct arena *arena, const struct cue *cue, const json_t *call) {
    return text_matches(cue_text(cue, "url"), value_text_or_empty(call, "url")) &&
           (!cue_has(cue, "method") ||
            keyword_equal(cue_text(cue, "method"), value_text_or_empty(call, "method"))) &&
           headers_match(cue->headers, json_object_get(call, "headers")) &&
           body_matches(arena, cue->text, call);
}

static void describe_call(struct buffer *out, const struct cue *cue, const json_t *call) {
    const json_t *content = content_of(out->arena, call);
    buffer_format(out, "%s %s", value_text_or_empty(call, "method"), value_text_or_empty(call, "url"));
    message_describe(out, json_object_size(cue->headers) ? json_object_get(call, "headers") : NULL,
                     content ? value_as_text(out->arena, content) : "");
}

static void expect_call(struct stage *stage, const struct cue *cue) {
    expect_sent(stage, cue, stage->calls, (struct outbox){"calls", call_matches, describe_call});
}

static const struct param_spec call_attributes[] = {
    {"method", PARAM_NAME, "By default any."},
    {"url", PARAM_TEXT, "The address, in which * stands for any text."},
    TIMES_ATTRIBUTE,
};

const struct verb expect_call_verb = {"expect-call", "Checks the HTTP calls so far. Its text is the body.",
                                      expect_call, CONTENT_MESSAGE, PARAM_LIST_OF(call_attributes)};

/* The attributes of expect-mail that look for one item in the mail's list of that name. */
static const char *const mail_lists[] = {"to", "cc", "bcc", "reply_to", "attach"};

static bool list_has(struct arena *arena, const char *pattern, const json_t *list) {
    json_t *each;
    size_t i;
    json_array_foreach(list, i, each) {
        if (text_matches(pattern, json_is_string(each) ? mailbox_address(arena, json_string_value(each))
                                                       : value_text_at(each, "name")))
            return true;
    }
    return !pattern;
}

static bool has_part(struct arena *arena, const char *part, const char *text) {
    return !part || text_matches(arena_format(arena, "*%s*", part), text);
}

static bool mail_matches(struct arena *arena, const struct cue *cue, const json_t *mail) {
    for (size_t i = 0; i < COUNT_OF(mail_lists); i++)
        if (!list_has(arena, cue_text(cue, mail_lists[i]), json_object_get(mail, mail_lists[i])))
            return false;
    return text_matches(cue_text(cue, "subject"), value_text_or_empty(mail, "subject")) &&
           has_part(arena, cue_text(cue, "html"), value_text_at(mail, "html")) &&
           has_part(arena, cue->text, value_text_or_empty(mail, "body"));
}

static void describe_mail(struct buffer *out, const struct cue *cue, const json_t *mail) {
    for (size_t list = 0; list < COUNT_OF(mail_lists); list++) {
        json_t *each;
        size_t i;
        json_array_foreach(json_object_get(mail, mail_lists[list]), i, each) {
            buffer_format(out, "%s%s %s",
                          i      ? ","
                          : list ? "; "
                                 : "",
                          i ? "" : mail_lists[list],
                          json_is_string(each) ? json_string_value(each) : value_text_or_empty(each, "name"));
        }
    }
    buffer_format(out, ": %s", value_text_or_empty(mail, "subject"));
    message_describe(out, NULL, cue->text ? value_text_or_empty(mail, "body") : NULL);
    message_describe(out, NULL, cue_has(cue, "html") ? value_text_at(mail, "html") : NULL);
}

static void expect_mail(struct stage *stage, const struct cue *cue) {
    expect_sent(stage, cue, stage->mails, (struct outbox){"mails", mail_matches, describe_mail});
}

static const struct param_spec mail_attributes[] = {
    {"to", PARAM_TEXT, "The address of one of its recipients."},
    {"cc", PARAM_TEXT, "An address that gets a copy."},
    {"bcc", PARAM_TEXT, "An address that gets a blind copy."},
    {"reply_to", PARAM_TEXT, "An address for answers."},
    {"html", PARAM_TEXT, "A part of its HTML."},
    {"attach", PARAM_TEXT, "The name of one of its files."},
    {"subject", PARAM_TEXT, "Its subject, in which * stands for any text."},
    TIMES_ATTRIBUTE,
};

const struct verb expect_mail_verb = {"expect-mail",
                                      "Checks the mails so far. Its text is a part of the body.", expect_mail,
                                      CONTENT_TEXT, PARAM_LIST_OF(mail_attributes)};

static bool work_matches(struct arena *arena, const struct cue *cue, const json_t *work) {
    return text_matches(cue_text(cue, "queue"), value_text_or_empty(work, "queue")) &&
           value_matches(arena, cue->text, json_object_get(work, "input"));
}

static void describe_work(struct buffer *out, const struct cue *cue, const json_t *work) {
    (void)cue;
    buffer_format(out, "%s on the queue %s", value_text_or_empty(work, "task"),
                  value_text_or_empty(work, "queue"));
    message_describe(out, NULL, value_to_json(out->arena, json_object_get(work, "input")));
}

static void expect_work(struct stage *stage, const struct cue *cue) {
    expect_sent(stage, cue, stage->work,
                (struct outbox){"items that mocked workers have taken", work_matches, describe_work});
}

static const struct param_spec work_attributes[] = {{"queue", PARAM_NAME, "The queue."}, TIMES_ATTRIBUTE};

const struct verb expect_work_verb = {"expect-work",
                                      "Checks what mocked workers have taken. Its text is the input.",
                                      expect_work, CONTENT_TEXT, PARAM_LIST_OF(work_attributes)};

static bool event_matches(struct arena *arena, const struct cue *cue, const json_t *event) {
    return text_matches(cue_text(cue, "name"), value_text_or_empty(event, "name")) &&
           (!cue->text || strstr(value_text_or_empty(event, "parm2"), text_trim(arena, cue->text)));
}

static void describe_event(struct buffer *out, const struct cue *cue, const json_t *event) {
    (void)cue;
    buffer_add_text(out, value_text_or_empty(event, "name"));
    message_describe(out, NULL, value_text_at(event, "parm2"));
}

static void expect_event(struct stage *stage, const struct cue *cue) {
    expect_sent(stage, cue, json_object_get(client_list(stage->client, "/v1/events?order=asc", 0), "items"),
                (struct outbox){"platform events", event_matches, describe_event});
}

static const struct param_spec event_attributes[] = {{"name", PARAM_NAME, "The platform event."},
                                                     TIMES_ATTRIBUTE};

const struct verb expect_event_verb = {"expect-event",
                                       "Checks the platform events so far. Its text is a part of parm2.",
                                       expect_event, CONTENT_TEXT, PARAM_LIST_OF(event_attributes)};
