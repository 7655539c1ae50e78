#include "engine/operations.h"

#include "activities/schemes.h"
#include "activities/triggers.h"
#include "base/emit.h"
#include "base/limits.h"
#include "base/media.h"
#include "base/text.h"
#include "core/plain.h"
#include "effects/effect.h"
#include "engine/batch.h"
#include "engine/files.h"
#include "engine/ids.h"
#include "engine/live.h"
#include "engine/releases.h"
#include "engine/turn.h"
#include "engine/uploads.h"
#include "engine/watch.h"

#include <sodium.h>

enum { FLOW };

static const struct param_spec params[] = {[FLOW] = {"flow", PARAM_NAME, "The flow.", .is_required = true}};

struct hook {
    struct call *call;
    const char *flow;
    const struct trigger *trigger;
    json_t *headers;
    json_t *input;
    json_t *data;       /* the body's value, or NULL */
    const char *remark; /* for the history, or NULL */
    const char *label;
    struct request_files files;
};

static bool check_method(struct turn *turn, const struct hook *hook) {
    const char *methods = trigger_text(hook->trigger, WEBHOOK_METHODS);
    for (const char **method = text_split_list(turn->arena, methods); *method; method++)
        if (keyword_equal(*method, value_text_at(hook->call->request, "method")))
            return true;
    hook->call->note = text_change_case(&hook->call->arena, methods, true);
    return call_refuse(hook->call, 405, "this webhook takes %s", hook->call->note);
}

static bool check_signature(struct turn *turn, const struct hook *hook) {
    struct call *call = hook->call;
    const char *name = trigger_text(hook->trigger, WEBHOOK_SECRET),
               *second = trigger_text(hook->trigger, WEBHOOK_SECOND_SECRET);
    const char *secrets[SCHEME_SECRETS_MAX] = {secret_read(turn->arena, name),
                                               second ? secret_read(turn->arena, second) : NULL};
    if (!secrets[0] && !secrets[1])
        return call_refuse(
            call, 401, "no signature can be checked until the engine has the variable TARRY_SECRET_%s", name);
    struct upload *upload = call->upload;
    struct delivery delivery = {hook->headers, call->document,      call->document_length,
                                call->packed,  call->packed_length, upload ? &upload->hashes : NULL};
    const char *refusal = upload && upload->is_to_come
                              ? scheme_begin_hashes(turn->arena, hook->trigger, hook->headers, secrets,
                                                    turn->now_ms, &upload->hashes)
                              : scheme_refusal(turn->arena, hook->trigger, &delivery, secrets,
                                               upload ? upload->began_ms : turn->now_ms);
    return !refusal || call_refuse(call, 401, "%s", refusal);
}

static bool check_caller(struct turn *turn, const struct hook *hook) {
    const char *auth = trigger_text(hook->trigger, WEBHOOK_AUTH);
    if (text_equal(auth, "token") && hook->call->caller.kind == CALLER_STRANGER)
        return call_refuse(
            hook->call, 401,
            "this webhook needs the header \"Authorization: Bearer TOKEN\" with a valid token");
    if (text_equal(auth, "token") && !caller_may(&hook->call->caller, OPERATORS, call_text(hook->call, 0)))
        return call_refuse(hook->call, 403,
                           "this webhook needs the token of an operator or admin of its flow");
    return !text_equal(auth, "hmac") || check_signature(turn, hook);
}

static bool is_credential(const char *header) {
    static const char *const marks[] = {"authorization", "cookie", "api-key",   "apikey",
                                        "token",         "secret", "signature", "password"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strstr(header, marks[i]))
            return true;
    return false;
}

static bool read_form(struct turn *turn, struct hook *hook, const char *type, const char *charset) {
    struct call *call = hook->call;
    struct error error;
    if (!media_form_fits(type, call->document, call->document_length, &error))
        return call_refuse(call, 422, "the body cannot be read: %s", error.message);
    if (type && charset) /* the first one counts, so that of the sender does */
        type = arena_format(turn->arena, "%s; charset=%s", type, charset);
    hook->data = media_read_form(turn->arena, type, call->document, call->document_length);
    return true;
}

/* Senders label JSON in all sorts of ways, so a body that is JSON counts as such. If it is not UTF-8 and
 * nobody says what it is, a refusal loses less than a guess: the sender tries again once the trigger has a
 * charset. */
static bool add_body(struct turn *turn, struct hook *hook, json_t *request) {
    struct call *call = hook->call;
    const char *type = media_header(hook->headers, "content-type"),
               *charset = trigger_text(hook->trigger, WEBHOOK_CHARSET);
    struct media_text body =
        media_read_text(turn->arena, type, charset, call->document, call->document_length);
    bool is_json = media_is(type, "application/json");
    char first = body.text[text_leading_space(body.text)];
    struct error error;
    if (first && (is_json || first == '{' || first == '['))
        hook->data = value_parse(turn->arena, body.text, strlen(body.text), VALUE_NESTING_MAX - 1, &error);
    if (!hook->data && is_json && first)
        return call_refuse(call, error.kind == ERROR_LIMIT ? 422 : 400, "the body cannot be read: %s",
                           error.message);
    if (hook->data && body.replaced_bytes > 0 && !charset && !media_parameter(turn->arena, type, "charset"))
        return call_refuse(call, 400,
                           "the body cannot be read: it is not UTF-8; send it in that encoding, or name its "
                           "charset in the Content-Type or in the trigger");
    if (!hook->data && !read_form(turn, hook, type, charset))
        return false;
    hook->remark = body.remark;
    value_put_text(request, "body", body.text);
    if (hook->data)
        value_put(request, "data", hook->data);
    return true;
}

/* As text, binary data grows up to threefold, and a form has it twice. The files are what counts then. */
static bool add_files(struct turn *turn, struct hook *hook, json_t *request) {
    const char *name;
    json_t *value;
    size_t bytes;
    struct error error;
    if (!upload_take_files(turn, hook->call, &hook->files))
        return false;
    if (!hook->files.body && !hook->files.parts)
        return true;
    value_put(request, hook->files.body ? "file" : "files",
              hook->files.body ? hook->files.body : hook->files.parts);
    if (value_measure(hook->input, &bytes, &error) && bytes < VARIABLES_MAX_BYTES - KIB)
        return true;
    value_put_text(request, "body", "");
    json_object_foreach(hook->files.parts, name, value)
        json_object_del(hook->data, name);
    return true;
}

static bool make_input(struct turn *turn, struct hook *hook) {
    json_t *request = value_new_object(turn->arena), *headers = value_new_object(turn->arena), *value;
    const char *name;
    json_object_foreach(hook->headers, name, value) {
        if (!is_credential(name) && !scheme_is_signature_header(hook->trigger, name))
            value_put(headers, name, value);
    }
    value_put(request, "method", json_object_get(hook->call->request, "method"));
    value_put(request, "headers", headers);
    value_put(request, "query", json_object_get(hook->call->request, "query"));
    value_put(hook->input = value_new_object(turn->arena), "request", request);
    return add_body(turn, hook, request) && add_files(turn, hook, request);
}

/* The run's id is made from the value, so a caller can neither choose it nor reach another flow's runs. */
static bool find_label(struct turn *turn, struct hook *hook) {
    const char *header = trigger_text(hook->trigger, WEBHOOK_DEDUPE),
               *text = header ? media_header(hook->headers, header) : NULL;
    struct evaluation *evaluation = plain_evaluation(&turn->world, release_newest(turn), hook->input);
    json_t *value = NULL;
    if (!header && !argument_evaluate(hook->trigger->config.arguments[WEBHOOK_DEDUPE],
                                      &webhook_trigger.params.specs[WEBHOOK_DEDUPE], evaluation, &value))
        return call_refuse(hook->call, 422, "%s", evaluation->error.message);
    text = value ? json_string_value(value) : text;
    if (trigger_text(hook->trigger, WEBHOOK_SCHEME) && !hook->trigger->config.arguments[WEBHOOK_DEDUPE])
        text = scheme_delivery_id(hook->trigger, hook->headers, hook->data);
    if (!text || !*text)
        return true;
    const char *identity = arena_format(turn->arena, "%s\n%s", hook->flow, text);
    unsigned char hash[16];
    char hex[2 * sizeof hash + 1];
    crypto_generichash(hash, sizeof hash, (const unsigned char *)identity, strlen(identity), NULL, 0);
    hook->label = arena_format(turn->arena, "hook-%s", sodium_bin2hex(hex, sizeof hex, hash, sizeof hash));
    return true;
}

static void acknowledge(struct call *call, const char *id) {
    struct buffer *out = call_reply(call, 202);
    emit_object(out, NULL);
    emit_text(out, "id", id);
    emit_object_end(out);
}

static void answer_empty(struct call *call, int status) {
    call_reply(call, status);
    call->reply_headers = value_new_object(&call->arena);
}

static void confirm_receipt(const struct hook *hook, const char *id) {
    if (scheme_wants_empty_answer(hook->trigger))
        answer_empty(hook->call, 200);
    else
        acknowledge(hook->call, id);
}

static bool answer_challenge(const struct hook *hook) {
    const char *challenge = scheme_challenge(hook->trigger, hook->data);
    if (!challenge)
        return false;
    struct buffer *out = call_reply(hook->call, 200);
    emit_object(out, NULL);
    emit_text(out, "challenge", challenge);
    emit_object_end(out);
    return true;
}

static void answer_with_file(struct turn *turn, const struct live *live, struct call *call,
                             const json_t *answer) {
    struct stored_file file;
    struct error error;
    if (file_check(turn->arena, &(struct file_access){&files_of_runs, turn, live->number},
                   json_object_get(answer, "file"), &file, &error))
        files_answer(turn, call, (int)value_integer_at(answer, "status"), json_object_get(answer, "headers"),
                     &file);
    else
        call_refuse(call, 500, "the run's answer is damaged");
}

static void give_files(struct turn *turn, const struct hook *hook, struct holder run) {
    files_give(turn, hook->files.body, run);
    files_give(turn, hook->files.parts, run);
    if (text_equal(trigger_text(hook->trigger, WEBHOOK_AUTH), "token"))
        files_pass(turn, hook->files.body || hook->files.parts ? NULL : hook->data,
                   (struct giver){.caller = hook->call}, run);
}

static bool try_to_answer(struct turn *turn, struct live *live, struct call *call) {
    const char *id = id_text(turn, live->number, live->row.label);
    json_t *answer = live_run(turn, live) ? run_webhook_answer(live->run) : NULL;
    int64_t status = value_integer_at(answer, "status");
    bool is_sound = status >= 200 && status <= 599 && json_is_object(json_object_get(answer, "headers"));
    if (is_sound && json_object_get(answer, "file") && status != 204 && status != 304) {
        answer_with_file(turn, live, call, answer);
    } else if (is_sound) {
        struct buffer *out = call_reply(call, (int)status);
        if (value_text_at(answer, "body") && status != 204 && status != 304)
            buffer_add_text(out, value_text_at(answer, "body"));
        call->reply_headers = value_keep(&call->arena, json_incref(json_object_get(answer, "headers")));
    } else if (live->row.status == RUN_COMPLETED) {
        answer_empty(call, 204);
    } else if (live->row.status == RUN_FAILED || live->row.status == RUN_CANCELLED) {
        /* The cause is not for a caller who may be a stranger. */
        struct buffer *out = call_begin_problem(
            call, 500, live->row.status == RUN_FAILED ? "the run has failed" : "the run was cancelled");
        emit_text(out, "id", id);
        emit_object_end(out);
    } else if (call->watch.condition == WATCH_NOTHING) {
        acknowledge(call, id);
    } else {
        return false;
    }
    return true;
}

/* Where a name is in several parts of the request, a file beats the body, and that the query. */
static json_t *members_of(struct turn *turn, const json_t *request) {
    static const char *const parts[] = {"query", "data", "files"};
    json_t *members = value_new_object(turn->arena), *value;
    const char *name;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        json_object_foreach(json_object_get(request, parts[i]), name, value)
            value_put(members, name, value);
    if (json_object_get(request, "file"))
        value_put(members, "file", json_object_get(request, "file"));
    return members;
}

static void start(struct turn *turn, const struct hook *hook) {
    bool is_synchronous = webhook_trigger.awaits_answer(hook->trigger);
    struct error error;
    struct live *live = live_start(
        turn, release_newest(turn), hook->label,
        (struct beginning){
            hook->flow, hook->input, .owes_answer = is_synchronous, .remark = hook->remark,
            .data = hook->trigger->flow->inputs ? members_of(turn, json_object_get(hook->input, "request"))
                                                : NULL,
            .trace = trace_context_read(turn->arena, value_text_at(hook->headers, "traceparent"),
                                        value_text_at(hook->headers, "tracestate"))},
        &error);
    if (live)
        give_files(turn, hook, (struct holder){live->number});
    if (!live)
        call_refuse(hook->call, 422, "%s", error.message);
    else if (!is_synchronous)
        confirm_receipt(hook, id_text(turn, live->number, hook->label));
    else
        watch_run(turn, hook->call,
                  (struct watch){live->number, try_to_answer, WATCH_CHANGED,
                                 .timeout_ms = json_integer_value(
                                     config_constant(&hook->trigger->config, WEBHOOK_TIMEOUT))});
}

static void on_looked_up(struct turn *turn, struct find_run_op *op, void *context) {
    const struct hook *hook = context;
    if (op->run)
        confirm_receipt(hook, hook->label);
    else
        start(turn, hook);
}

static void receive(struct turn *turn, struct call *call) {
    const struct flow *flow = catalogue_flow(release_newest(turn), call_text(call, FLOW));
    struct hook *hook = ARENA_NEW(turn->arena, struct hook);
    *hook = (struct hook){call, call_text(call, FLOW), flow ? flow_trigger(flow, &webhook_trigger) : NULL,
                          json_object_get(call->request, "headers")};
    if (!hook->trigger) {
        call_refuse(call, 404, "there is no flow \"%s\" with a webhook trigger", hook->flow);
        return;
    }
    if (!check_method(turn, hook) || !check_caller(turn, hook))
        return;
    if (call->upload && call->upload->is_to_come) {
        call->upload->began_ms = turn->now_ms;
        call_reply(call, UPLOAD_IS_WANTED);
        return;
    }
    if (!make_input(turn, hook) || answer_challenge(hook) || !find_label(turn, hook))
        return;
    if (!hook->label)
        start(turn, hook);
    else if (turn_claim(turn, call, "run", hook->label))
        TURN_QUEUE_THEN(turn, find_run, on_looked_up, hook, .label = hook->label);
}

const struct operation webhook_operation = {"Starts a flow that has a webhook trigger.",
                                            ACCESS_WRITE,
                                            receive,
                                            PARAM_LIST_OF(params),
                                            .takes_document = true,
                                            .takes_request = true,
                                            .takes_files = true};
