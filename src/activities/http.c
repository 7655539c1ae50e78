#include "activities/message.h"
#include "activities/registry.h"
#include "activities/shown_request.h"

#include "base/emit.h"
#include "base/limits.h"
#include "base/media.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "expr/template.h"
#include "model/credential.h"

enum {
    URL,
    METHOD,
    HEADER,
    BODY,
    XML,
    SENT_FILE,
    PART,
    RESPONSE,
    TIMEOUT,
    CREDENTIAL,
    ACCEPT,
    RETRY_ON,
    REDIRECTS,
    SESSION,
    CHARSET
};
enum { STATUS, HEADERS, TEXT, DATA, SET_COOKIES, RECEIVED_FILE };
enum { EXCERPT_MAX_BYTES = 200 };

#define URL_RULE "url must begin with https:// or http://"
#define METHOD_RULE "method must be one word, such as GET or PUT"
#define ACCEPT_RULE "accept must list statuses, such as 404, 409 or 4xx"
#define RETRY_ON_RULE "retry_on must list statuses, such as 429, 503 or 5xx, or be none"
#define SECRET_RULE "{{secret()}} needs a credential of type body"
#define STATUS_SEPARATORS ", []\"\t\n"

static const struct choice responses[] = {{"text"}, {"file"}, {0}};

static const struct param_spec params[] = {
    [URL] = {"url", PARAM_URL, "The address. Values are percent-encoded, except one at the very start.",
             .is_required = true},
    [METHOD] = {"method", PARAM_NAME, "By default GET, or POST if there is a body."},
    [HEADER] = HEADER_PARAM,
    [BODY] = {"body", PARAM_VALUE, BODY_DESCRIPTION, .takes_secret = true},
    [XML] = {"xml", PARAM_XML, XML_DESCRIPTION, .takes_secret = true},
    [SENT_FILE] = {"file", PARAM_VALUE, "A file to send as the body."},
    [PART] = {"part", PARAM_VALUE, "A file or text of a multipart form, with its name in the attribute.",
              .is_named = true, .keeps_empty = true},
    [RESPONSE] = {"response", PARAM_CHOICE, "Whether the reply's body is kept as text or as a file.",
                  .fallback = "text", .choices = responses},
    [TIMEOUT] = {"timeout", PARAM_DURATION, "For the whole call.", .fallback = "30s", .is_positive = true,
                 .maximum = DAY_MS},
    [CREDENTIAL] = {"credential", PARAM_NAME, "The credential that signs the call."},
    [ACCEPT] = {"accept", PARAM_TEXT, "Statuses of 400 and up that are no failure, such as 404, 409 or 4xx."},
    [RETRY_ON] = {"retry_on", PARAM_TEXT, "The statuses that are retried, such as 429, 503 or 5xx, or none."},
    [REDIRECTS] = {"redirects", PARAM_BOOLEAN, "Whether redirects are followed.", .fallback = "true"},
    [SESSION] = {"session", PARAM_NAME, "Calls of a run with the same session share their cookies."},
    [CHARSET] = CHARSET_PARAM,
};

static const struct output_spec outputs[] = {
    [STATUS] = {NULL, "_status", "The reply's status."},
    [HEADERS] = {NULL, "_headers", "Its headers, by their names in lower case."},
    [TEXT] = {NULL, "_body", "Its body as text."},
    [DATA] = {NULL, "_data", "The body's value, if it is JSON."},
    [SET_COOKIES] = {NULL, "_set_cookies", "Its Set-Cookie headers as a list, except in a session."},
    [RECEIVED_FILE] = {NULL, "_file", "Its body as a file, if response is file."},
};

/* 1 if the list has the status, 0 if not, and -1 if it is no such list. */
static int find_status(const char *list, int64_t status) {
    int found = 0;
    for (; list && *(list += strspn(list, STATUS_SEPARATORS)); list += 3) {
        if (strcspn(list, STATUS_SEPARATORS) != 3 || list[0] < '1' || list[0] > '5')
            return -1;
        if (keyword_starts_with(list + 1, "xx"))
            found |= status / 100 == list[0] - '0';
        else if (is_digit(list[1]) && is_digit(list[2]))
            found |= status == 100 * (list[0] - '0') + 10 * (list[1] - '0') + list[2] - '0';
        else
            return -1;
    }
    return found;
}

/* What is wrong with a parameter's text, or NULL. */
static const char *problem_with(struct arena *arena, size_t param, const char *text) {
    if (param == CHARSET)
        return message_charset_problem(arena, text);
    if (text && param == URL && !keyword_starts_with(text, "http://") &&
        !keyword_starts_with(text, "https://"))
        return URL_RULE;
    if (text && param == METHOD && !media_is_token(text))
        return METHOD_RULE;
    if (text && param == RETRY_ON && !keyword_equal(text, "none") && find_status(text, 0) < 0)
        return RETRY_ON_RULE;
    return param == ACCEPT && find_status(text, 0) < 0 ? ACCEPT_RULE : NULL;
}

/* The body or the xml, if it has {{secret()}}. */
static const struct argument *argument_with_secret(const struct step *step) {
    const struct argument *content = step->config.arguments[step->config.arguments[XML] ? XML : BODY];
    return content && template_has_secret(content->template) ? content : NULL;
}

static void check(const struct step *step, struct diagnostics *found) {
    struct catalogue *catalogue = step->flow->checked_in;
    const char *credential = json_string_value(config_constant(&step->config, CREDENTIAL));
    for (size_t i = 0; i < COUNT_OF(params); i++) {
        const char *problem =
            problem_with(found->arena, i, json_string_value(config_constant(&step->config, i)));
        if (problem)
            report_error(found, step->config.arguments[i]->position, "bad-value", "%s", problem);
    }
    if (credential && !catalogue_find(catalogue, DEFINITION_CREDENTIAL, credential))
        report_error(found, step->config.arguments[CREDENTIAL]->position, "bad-value",
                     "there is no credential \"%s\"%s", credential,
                     catalogue_suggest(catalogue, DEFINITION_CREDENTIAL, credential, found->arena));
    if (step->config.arguments[RETRY_ON] && step->retry.attempts == 0 &&
        !problem_with(found->arena, RETRY_ON, json_string_value(config_constant(&step->config, RETRY_ON))))
        report_warning(found, step->config.arguments[RETRY_ON]->position, "ignored-retry-on",
                       "retry_on has no effect without a <retry> in the task");
    if (argument_with_secret(step) && !step->config.arguments[CREDENTIAL])
        report_error(found, argument_with_secret(step)->position, "missing-param", SECRET_RULE);
    message_check(step->config.arguments[HEADER], found);
    message_check_content(step, BODY, PART, found);
}

static const char *method_of(const struct activation *task) {
    if (task_value(task, METHOD))
        return text_change_case(task_arena(task), task_text(task, METHOD), true);
    for (size_t content = BODY; content <= PART; content++)
        if (task_value(task, content))
            return "POST";
    return "GET";
}

static bool add_credential(struct activation *task, json_t *order) {
    const char *name = task_text(task, CREDENTIAL);
    if (!name)
        return true;
    const struct config *definition = catalogue_meaning(task_catalogue(task), DEFINITION_CREDENTIAL, name);
    struct evaluation *evaluation = task_evaluation_without_variables(task);
    json_t *credential = definition ? credential_evaluate(definition, evaluation) : NULL;
    if (!credential) {
        if (definition)
            task_fail(task, "the credential \"%s\": %s", name, evaluation->error.message);
        else
            task_fail(task, "there is no credential \"%s\"", name);
        task_set_code(task, "bad_value");
        return false;
    }
    value_put(order, "credential", credential);
    return true;
}

static bool add_file(struct activation *task, json_t *order) {
    json_t *headers = json_object_get(order, "headers");
    struct stored_file file;
    if (!task_step(task)->config.arguments[SENT_FILE])
        return true;
    if (!task_check_file(task, "file", task_value(task, SENT_FILE), &file))
        return false;
    if (!media_header(headers, "Content-Type"))
        value_put_text(headers, "Content-Type", file.type);
    value_put(order, "file", file_to_value(task_arena(task), &file));
    return true;
}

/* See secret_places_fill. */
static const char *secret_style(const struct activation *task, const json_t *order) {
    const char *type = media_header(json_object_get(order, "headers"), "Content-Type");
    const json_t *body = task_value(task, BODY);
    if (!body || template_resembles_xml(task_step(task)->config.arguments[BODY]->template))
        return "xml";
    if (media_is(type, "application/x-www-form-urlencoded") && !json_is_array(body))
        return json_is_object(body) ? "fields" : "form";
    if (json_is_object(body) && media_is(type, "multipart/form-data"))
        return "text";
    if (!json_is_string(body) || media_is(type, "application/json"))
        return "json";
    return type && strstr(type, "xml") ? "xml" : "text";
}

static bool place_secret(struct activation *task, json_t *order) {
    if (!argument_with_secret(task_step(task)))
        return true;
    if (!text_equal(value_text_or_empty(json_object_get(order, "credential"), "type"), "body")) {
        task_fail(task, SECRET_RULE);
        task_set_code(task, "bad_value");
        return false;
    }
    value_put_text(order, "secret_style", secret_style(task, order));
    return true;
}

static bool wants_file(const struct activation *task) {
    return task_value(task, RESPONSE) && text_equal(task_text(task, RESPONSE), "file");
}

static const char *jar_name(const struct activation *task) {
    return arena_format(task_arena(task), "cookies %s", task_text(task, SESSION));
}

/* A copy, which may be changed. */
static json_t *session_cookies(struct activation *task) {
    const json_t *jar = task_shared(task, jar_name(task));
    return json_is_object(jar) ? value_keep(task_arena(task), json_copy((json_t *)jar))
                               : value_new_object(task_arena(task));
}

/* A flow that sets the header itself has the last word. */
static void add_trace(const struct activation *task, json_t *headers) {
    struct trace_context trace = task_trace(task);
    if (!trace.parent || media_header(headers, "traceparent"))
        return;
    value_put_text(headers, "traceparent", trace.parent);
    if (!media_header(headers, "tracestate"))
        value_put_text(headers, "tracestate", trace.state);
}

static void on_execute(struct activation *task) {
    for (size_t i = 0; i < COUNT_OF(params); i++) {
        const char *problem = problem_with(task_arena(task), i, task_text(task, i));
        if (problem) {
            task_fail(task, "%s", problem);
            task_set_code(task, "bad_value");
            return;
        }
    }
    json_t *order = message_compose(task, task_value(task, HEADER), task_value(task, BODY));
    if (!order || !message_add_xml(task, order, task_text(task, XML)) || !add_file(task, order) ||
        !message_add_parts(task, order, task_value(task, PART)) || !add_credential(task, order) ||
        !place_secret(task, order))
        return;
    if (wants_file(task))
        value_put_text(order, "response", "file");
    value_put_text(order, "method", method_of(task));
    value_put(order, "url", task_value(task, URL));
    value_put(order, "timeout_ms", task_value(task, TIMEOUT));
    value_put_text(order, "charset", task_text(task, CHARSET));
    if (!task_flag(task, REDIRECTS))
        value_put(order, "stops_at_redirect", json_true());
    if (task_value(task, SESSION))
        value_put(order, "cookies", session_cookies(task));
    add_trace(task, json_object_get(order, "headers"));
    if (task_settings(task))
        task_show_request(task, request_as_shown(task_arena(task), order, task_settings(task)));
    task_perform(task, "http", media_origin(task_arena(task), task_text(task, URL)), order);
}

/* Other branches may have used the session meanwhile, so only what this call has changed is changed. */
static bool keep_cookies(struct activation *task, json_t *changes) {
    json_t *set = json_object_get(changes, "cookies_set"), *gone = json_object_get(changes, "cookies_gone"),
           *cookie;
    const char *key;
    if (!task_value(task, SESSION) || json_object_size(set) + json_object_size(gone) == 0)
        return true;
    json_t *jar = session_cookies(task);
    json_object_foreach(gone, key, cookie) {
        if (json_equal(cookie, json_object_get(jar, key)))
            json_object_del(jar, key);
    }
    json_object_foreach(set, key, cookie)
        value_put(jar, key, cookie);
    if (!task_share(task, jar_name(task), jar))
        return false;
    task_keep_changes(task);
    return true;
}

/* The task goes on without it, since a flow may read only the text. */
static json_t *data_of(struct activation *task, json_t *reply) {
    struct arena *arena = task_arena(task);
    const char *body = value_text_or_empty(reply, "body");
    const char *type = value_text_at(json_object_get(reply, "headers"), "content-type");
    struct error error;
    if (!body[text_leading_space(body)])
        return NULL;
    json_t *data = value_parse(arena, body, strlen(body), VALUE_NESTING_MAX, &error);
    if (!data && (media_is(type, "application/json") || error.kind == ERROR_LIMIT))
        task_log(task, arena_format(arena, "%s_data is not set, because the reply cannot be read: %s",
                                    task_step(task)->id, error.message));
    return data;
}

static bool set_outputs(struct activation *task, json_t *reply) {
    if (value_text_at(reply, "remark"))
        task_log(task, value_text_at(reply, "remark"));
    json_t *body = json_object_get(reply, "body"), *data = data_of(task, reply);
    return task_output(task, STATUS, json_object_get(reply, "status")) &&
           task_output(task, HEADERS, json_object_get(reply, "headers")) && task_output(task, TEXT, body) &&
           task_output(task, DATA, data) &&
           (!wants_file(task) || task_output(task, RECEIVED_FILE, json_object_get(reply, "file"))) &&
           task_output(task, SET_COOKIES, json_object_get(reply, "set_cookies"));
}

static const char *name_of_call(const struct activation *task) {
    return arena_format(task_arena(task), "%s %s (task %s)", method_of(task),
                        message_address(task_arena(task), task_text(task, URL)), task_step(task)->id);
}

/* The beginning of the body, or what precedes the query if it quotes that. */
static const char *excerpt_of(const struct activation *task, const json_t *reply) {
    struct arena *arena = task_arena(task);
    const char *body = value_text_or_empty(reply, "body"), *query = strchr(task_text(task, URL), '?');
    const char *quoted =
        query && query[1] ? strstr(body, arena_copy(arena, query, strcspn(query, "=&#"))) : NULL;
    if (quoted && quoted - body < EXCERPT_MAX_BYTES)
        return arena_format(arena, "%.*s…", (int)(quoted - body), body);
    return text_trim(arena, text_shorten(arena, body, EXCERPT_MAX_BYTES));
}

static void on_reply(struct activation *task, json_t *reply) {
    int64_t status = value_integer_at(reply, "status");
    bool is_passing = value_flag_at(reply, "is_passing");
    if (!keep_cookies(task, json_object_get(reply, "hidden")))
        return;
    if (value_text_at(reply, "error")) {
        task_fail(task, "%s: %s", name_of_call(task), value_text_at(reply, "error"));
        task_set_code(task, is_passing ? "http_unreachable" : NULL);
        task_set_code(task, value_text_at(reply, "code"));
    } else if (!set_outputs(task, reply)) {
        return;
    } else if (status < 400 || find_status(task_text(task, ACCEPT), status) > 0) {
        task_finish(task, NULL);
        return;
    } else {
        task_keep_changes(task);
        const char *excerpt = excerpt_of(task, reply);
        task_fail(task, "%s answered %lld%s%s", name_of_call(task), (long long)status, *excerpt ? ": " : "",
                  excerpt);
        task_set_code(task, arena_format(task_arena(task), "http_%lld", (long long)status));
        if (task_value(task, RETRY_ON))
            is_passing = find_status(task_text(task, RETRY_ON), status) > 0;
    }
    if (is_passing)
        task_allow_retry(task, value_integer_at(reply, "retry_after_ms"));
}

static void on_cancel(struct activation *task) {
    task_request(task, (struct request){REQUEST_DROP_EFFECT});
}

static void describe(const struct activation *task, struct buffer *out) {
    emit_text(
        out, "calls",
        arena_format(out->arena, "%s %s", method_of(task), media_origin(out->arena, task_text(task, URL))));
}

const struct activity_type http_activity = {
    .name = "http",
    .description = "Calls an HTTP address, at least once.",
    .params = PARAM_LIST_OF(params),
    .outputs = outputs,
    .output_count = COUNT_OF(outputs),
    .handlers = &(const struct handlers){on_execute, .on_reply = on_reply, on_cancel, describe,
                                         .on_shield = task_await_outcome, .chooses_retries = true},
    .check = check,
    .invites_reply = step_always,
};
