/* The page behind a mailed link. Mail scanners follow links, so only a POST decides. */
#include "engine/operations.h"

#include "base/markup.h"
#include "base/media.h"
#include "base/people.h"
#include "base/text.h"
#include "engine/approval_mail.h"
#include "engine/approvals.h"
#include "engine/ids.h"
#include "engine/turn.h"

#include <sodium.h>

#define FIELD_PREFIX "field."

enum { ID, SIGNATURE };

/* Neither is required, as a link may have been cut off. */
static const struct param_spec params[] = {
    [ID] = {"id", PARAM_TEXT, "The request."},
    [SIGNATURE] = {"signature", PARAM_TEXT, "From the link."},
};

struct page_view {
    struct turn *turn;
    struct call *call;
    struct reader reader;
    const struct approval_row *approval;
    struct approver who;
    json_t *posted;    /* the form, or NULL */
    const char *alert; /* in English, or NULL */
    struct buffer *out;
};

// clang-format off
static const char style[] =
    ":root{color-scheme:light dark}"
    "body{font:1rem/1.5 system-ui,sans-serif;max-width:34rem;margin:0 auto;padding:2rem 1.25rem;overflow-wrap:anywhere}"
    "h1{font-size:1.5rem;line-height:1.25;margin:.25rem 0 1rem}p,dd{white-space:pre-wrap}small,dt{opacity:.75}"
    "label{display:block;margin-bottom:1rem}dd{margin:0 0 .5rem}"
    "textarea,input,select{font:inherit;display:block;box-sizing:border-box;width:100%;margin-top:.25rem;"
    "padding:.5rem;border:1px solid #8889;border-radius:.5rem}"
    "div{display:flex;gap:.75rem}"
    "div button{flex:1;font:inherit;font-weight:600;padding:.8rem;border:0;border-radius:.5rem;color:#fff;"
    "background:#15803d;cursor:pointer}div button+button{background:#b91c1c}"
    "[role]{padding:1rem;border-radius:.5rem;background:#8882;font-weight:600}"
    "[role=alert]{background:#b91c1c22;border:2px solid #b91c1c}";
// clang-format on

#define WORDS(v, ...) reader_text((v)->turn->arena, (v)->reader, arena_format((v)->turn->arena, __VA_ARGS__))

static void add_element(struct page_view *v, const char *opening, const char *text) {
    buffer_format(v->out, "<%s>%s</%.*s>\n", opening, markup_escape(v->turn->arena, text),
                  (int)strcspn(opening, " "), opening);
}

static const char *when(const struct page_view *v, int64_t time_ms) {
    return reader_time(v->turn->arena, v->reader, time_clamp(time_ms));
}

static void begin_page(struct page_view *v, int status, const char *title) {
    json_t *headers = value_new_object(&v->call->arena);
    v->out = call_reply(v->call, status);
    v->call->reply_headers = headers;
    value_put_text(headers, "Content-Type", "text/html; charset=utf-8");
    value_put_text(
        headers, "Content-Security-Policy",
        "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'");
    value_put_text(headers, "Referrer-Policy", "no-referrer");
    value_put_text(headers, "Cache-Control", "no-store");
    buffer_format(
        v->out,
        "<!doctype html>\n<html lang=\"%s\"><meta charset=\"utf-8\"><meta name=\"robots\" "
        "content=\"noindex\">"
        "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\"><style>%s</style>\n",
        v->reader.is_german ? "de" : "en", style);
    add_element(v, "title", title);
}

static void refuse(struct page_view *v, const char *english) {
    begin_page(v, 404, WORDS(v, "Approval"));
    add_element(v, "p role=\"alert\"", WORDS(v, "%s", english));
}

static json_t *terms_member(const struct page_view *v, const char *name) {
    return json_object_get(approval_terms(v->turn, v->approval), name);
}

/* Yes and no are choices like any others. NULL for a field that is typed in. */
static json_t *choices_of(const struct page_view *v, const json_t *field) {
    json_t *choices = json_object_get(field, "choices");
    if (choices || !text_equal(value_text_or_empty(field, "type"), "boolean"))
        return choices;
    choices = value_new_list(v->turn->arena);
    for (int is_true = 1; is_true >= 0; is_true--) {
        json_t *choice = value_new_object(v->turn->arena);
        value_put(choice, "value", json_boolean(is_true));
        value_put_text(choice, "label", is_true ? WORDS(v, "Yes") : WORDS(v, "No"));
        value_append(choices, choice);
    }
    return choices;
}

static const char *input_name(const struct page_view *v, const json_t *field) {
    return arena_format(v->turn->arena, FIELD_PREFIX "%s", value_text_or_empty(field, "name"));
}

static const char *text_of(const struct page_view *v, const json_t *value) {
    return value ? value_as_text(v->turn->arena, value) : "";
}

static void add_input(struct page_view *v, const json_t *field) {
    struct arena *arena = v->turn->arena;
    json_t *choices = choices_of(v, field), *choice;
    const char *type = value_text_or_empty(field, "type"), *name = input_name(v, field);
    const char *value =
        text_of(v, v->posted ? json_object_get(v->posted, name) : json_object_get(field, "default"));
    bool is_required = value_flag_at(field, "required");
    size_t i;
    buffer_format(v->out, "<label>%s%s<%s name=\"%s\"%s",
                  markup_escape(arena, value_text_or_empty(field, "label")), is_required ? " *" : "",
                  choices ? "select" : "input", markup_escape(arena, name), is_required ? " required" : "");
    if (choices)
        buffer_add_text(v->out, "><option></option>");
    else
        buffer_format(v->out, " type=\"%s\"%s value=\"%s\">", markup_escape(arena, type),
                      text_equal(type, "number") ? " step=\"any\"" : "", markup_escape(arena, value));
    json_array_foreach(choices, i, choice) {
        const char *own = text_of(v, json_object_get(choice, "value"));
        add_element(v,
                    arena_format(arena, "option value=\"%s\"%s", markup_escape(arena, own),
                                 text_equal(own, value) ? " selected" : ""),
                    value_text_or_empty(choice, "label"));
    }
    buffer_add_text(v->out, choices ? "</select>" : "");
    if (value_text_at(field, "description"))
        add_element(v, "small", value_text_at(field, "description"));
    buffer_add_text(v->out, "</label>\n");
}

/* Enter in a field presses a form's first button, so that one is disabled. */
static void add_form(struct page_view *v) {
    json_t *form = terms_member(v, "form"), *field;
    size_t i;
    buffer_add_text(v->out, "<form method=\"post\"><button disabled hidden></button>\n");
    json_array_foreach(form, i, field)
        add_input(v, field);
    buffer_format(v->out, "<label>%s", WORDS(v, "Comment (optional)"));
    add_element(v, "textarea name=\"comment\" rows=\"3\" maxlength=\"2000\"",
                value_text_or_empty(v->posted, "comment"));
    bool is_task = approval_is_task(v->turn, v->approval);
    buffer_format(v->out, "</label><div><button name=\"decision\" value=\"approved\">%s</button>",
                  is_task ? WORDS(v, "Complete the task") : WORDS(v, "Approve"));
    if (!is_task)
        add_element(v, "button name=\"decision\" value=\"rejected\" formnovalidate", WORDS(v, "Reject"));
    buffer_add_text(v->out, "</div></form>\n");
    if (v->approval->request.deadline_ms != TIME_NEVER)
        add_element(v, "p", WORDS(v, "It is open until %s.", when(v, v->approval->request.deadline_ms)));
}

static bool is_own_decision(const struct page_view *v) {
    const char *by = v->approval->answer.decided_by;
    return text_equal(by ? by : v->approval->request.identity, v->who.identity);
}

static const char *outcome(const struct page_view *v) {
    const struct approval_row *approval = v->approval;
    const char *by = approval->answer.decided_by, *state = approval_state_name(approval->status);
    if (approval->status == APPROVAL_REQUESTED)
        return WORDS(v, "The time for this request is over.");
    if (approval->status == APPROVAL_NOT_REQUIRED)
        return WORDS(v, "This request has been decided, so your answer is no longer needed.");
    if (approval->status == APPROVAL_CANCELLED)
        return WORDS(v, "This request has been withdrawn, or its time is over.");
    if (is_own_decision(v))
        return WORDS(v, "You have %s this request.", state);
    return by && !text_equal(by, approval->request.identity)
               ? WORDS(v, "%s has %s this request for %s.", by, state, approval->request.approver)
               : WORDS(v, "%s has %s this request.", approval->request.approver, state);
}

static void add_fact(struct page_view *v, const char *label, const char *text) {
    if (!text || !*text)
        return;
    add_element(v, "dt", label);
    add_element(v, "dd", text);
}

/* A number or a date as its reader writes it. */
static const char *value_in_words(const struct page_view *v, const json_t *field, const json_t *value) {
    char *text = arena_text(v->turn->arena, text_of(v, value)), *point = strchr(text, '.');
    if (!v->reader.is_german)
        return text;
    if (json_is_real(value) && point)
        *point = ',';
    if (text_equal(value_text_or_empty(field, "type"), "date") && strlen(text) == strlen("2027-12-31"))
        return arena_format(v->turn->arena, "%.2s.%.2s.%.4s", text + 8, text + 5, text);
    return text;
}

static void add_answer(struct page_view *v) {
    const struct approval_answer *answer = &v->approval->answer;
    json_t *form = terms_member(v, "form"), *values = approval_fields(v->turn, v->approval), *field, *choice;
    size_t i, j;
    add_element(v, "p role=\"status\"", outcome(v));
    buffer_add_text(v->out, "<dl>");
    if (answer->channel)
        add_fact(v, WORDS(v, "Decided"),
                 WORDS(v, "on %s via %s", when(v, v->approval->closed_ms), answer->channel));
    json_array_foreach(form, i, field) {
        json_t *value = json_object_get(values, value_text_or_empty(field, "name")),
               *choices = choices_of(v, field);
        const char *text = value_in_words(v, field, value);
        json_array_foreach(choices, j, choice)
            if (json_equal(json_object_get(choice, "value"), value))
                text = value_text_at(choice, "label");
        add_fact(v, value_text_or_empty(field, "label"), text);
    }
    add_fact(v, WORDS(v, "Comment"), answer->comment);
    buffer_add_text(v->out, "</dl>\n");
}

static void show(struct page_view *v, int status) {
    const struct approval_request *request = &v->approval->request;
    json_t *files = terms_member(v, "files"), *file;
    bool is_open = approval_is_open(v->turn, v->approval);
    const char *objection = is_open ? approver_objection(v->turn, &v->who, v->approval) : NULL;
    size_t i;
    begin_page(v, status, request->title);
    add_element(v, "small",
                WORDS(v, approval_is_task(v->turn, v->approval) ? "Task · For %s" : "Approval · For %s",
                      request->approver));
    add_element(v, "h1", request->title);
    if (v->alert)
        add_element(v, "p role=\"alert\"", WORDS(v, "%s", v->alert));
    add_element(v, "p", request->details);
    json_array_foreach(files, i, file) {
        buffer_add_text(v->out, "<p>");
        add_element(v,
                    arena_format(v->turn->arena, "a href=\"?file=%s\"",
                                 markup_escape(v->turn->arena, value_text_or_empty(file, "id"))),
                    value_text_or_empty(file, "name"));
        buffer_add_text(v->out, "</p>");
    }
    if (objection)
        add_element(v, "p role=\"status\"", WORDS(v, "%s", objection));
    else if (is_open)
        add_form(v);
    else
        add_answer(v);
}

static const char *field_alert(struct arena *arena, const struct field_problem *problem) {
    const char *label = value_text_or_empty(problem->field, "label");
    return problem->fault == FIELD_IS_MISSING ? arena_format(arena, "Please fill in \"%s\".", label)
           : problem->fault == FIELD_IS_TOO_LONG
               ? arena_format(arena, "What you have entered as \"%s\" is too long.", label)
               : arena_format(arena, "Please check what you have entered as \"%s\".", label);
}

static bool read_decision(struct page_view *v, struct decision *decision) {
    struct arena *arena = v->turn->arena;
    const char *word = value_text_or_empty(v->posted, "decision");
    json_t *form = terms_member(v, "form"), *given = value_new_object(arena), *field;
    struct field_problem problem;
    size_t i;
    if (approval_is_task(v->turn, v->approval) && text_equal(word, "rejected"))
        word = "";
    *decision = (struct decision){text_equal(word, "approved"), value_text_or_empty(v->posted, "comment"),
                                  .channel = "link"};
    json_array_foreach(form, i, field)
        if (json_object_get(v->posted, input_name(v, field)))
            value_put(given, value_text_or_empty(field, "name"),
                      json_object_get(v->posted, input_name(v, field)));
    if (!decision->approves && !text_equal(word, "rejected"))
        v->alert = "Please choose Approve or Reject.";
    else if (!decision_check_fields(v->turn, decision, v->approval, given, &problem))
        v->alert = field_alert(arena, &problem);
    return !v->alert;
}

/* As after a double click, or a reload. */
static bool repeats_answer(const struct page_view *v, const struct decision *decision) {
    const char *comment = v->approval->answer.comment;
    return v->approval->status == decision_status(v->turn, decision, v->approval) && is_own_decision(v) &&
           comment && text_equal(comment, decision->comment) &&
           (!decision->fields || json_equal(decision->fields, approval_fields(v->turn, v->approval)));
}

/* Returns the page's status, or 0 if the call has been put off. */
static int decide(struct page_view *v, json_t *headers) {
    const char *type = media_header(headers, "content-type");
    struct decision decision;
    int status = 409;
    v->posted = media_read_form(v->turn->arena, type ? type : "application/x-www-form-urlencoded",
                                v->call->document, v->call->document_length);
    bool is_sound = read_decision(v, &decision);
    if (!approval_is_open(v->turn, v->approval))
        status = is_sound && repeats_answer(v, &decision) ? 200 : 409;
    else if (!is_sound)
        return 422;
    else if (!approver_objection(v->turn, &v->who, v->approval))
        status = approval_decide(v->turn, v->call, v->approval, &v->who, decision);
    v->alert = status == 409 ? "The answer that you have just given was not recorded." : NULL;
    v->approval = approval_find(v->turn, v->approval->request.number);
    return status;
}

static bool is_signed(const struct page_view *v, int64_t handovers, const char *deputy) {
    const char *expected = approval_signature(v->turn, v->approval->request.number, handovers, deputy),
               *given = call_text(v->call, SIGNATURE);
    return given && strlen(given) == strlen(expected) &&
           sodium_memcmp(given, expected, strlen(expected)) == 0;
}

/* Whose link it is, or NULL if it has refused the call. */
static const char *find_holder(struct page_view *v) {
    const struct approval_row *approval = v->approval;
    if (approval) {
        if (is_signed(v, approval->handovers, NULL))
            return approval->request.approver;
        struct person_row person = person_find(v->turn, approval->request.identity);
        const char *deputy = approval_deputy(v->turn, approval, &person);
        if (person.deputy && is_signed(v, approval->handovers, person.deputy)) {
            if (!deputy)
                refuse(v, "You are no longer the deputy for this request, so this link has ended.");
            return deputy;
        }
    }
    for (int64_t earlier = 0; approval && earlier < MIN_OF(approval->handovers, HANDOVERS_MAX); earlier++) {
        if (is_signed(v, earlier, NULL)) {
            refuse(v, "This request has been handed on, so this link has ended and records no answer.");
            return NULL;
        }
    }
    refuse(v,
           "This link is not valid. It may have been cut off in the mail, or the request has been removed.");
    return NULL;
}

static void serve(struct turn *turn, struct call *call) {
    json_t *headers = json_object_get(call->request, "headers");
    const char *languages = media_header(headers, "accept-language"), *id = call_text(call, ID);
    struct page_view v = {turn, call, reader_of(turn->arena, languages, NULL),
                          id ? approval_find(turn, id_number(turn->engine, id)) : NULL};
    const char *holder = find_holder(&v);
    if (!holder)
        return;
    v.who = approver_of_link(turn, name_identity(turn->arena, holder));
    struct person_row person = person_find(turn, v.who.identity);
    v.reader = approval_reader(turn, v.approval, &person, languages);
    const char *file = value_text_at(json_object_get(call->request, "query"), "file");
    if (!turn->will_write && file && approval_answer_file(turn, call, v.approval, file))
        return;
    int status = turn->will_write ? decide(&v, headers) : file ? 404 : 200;
    if (status)
        show(&v, status);
}

const struct operation show_approval_page_operation = {"The page of a mailed approval link.",
                                                       ACCESS_READ,
                                                       serve,
                                                       PARAM_LIST_OF(params),
                                                       .takes_document = true,
                                                       .takes_request = true};
const struct operation submit_approval_page_operation = {
    "Decides by a mailed link: a form with decision, comment, and field.NAME for each field.",
    ACCESS_WRITE,
    serve,
    PARAM_LIST_OF(params),
    .takes_document = true,
    .takes_request = true};
