/* A form with files becomes the document of a deployment, and its answer Camunda's. */
#include "server/engine_rest/inside.h"

#include "base/emit.h"
#include "base/limits.h"
#include "base/multipart.h"
#include "base/stored_file.h"
#include "base/text.h"
#include "engine/named_work.h"
#include "engine/operations.h"
#include "model/encoding.h"

/* Camunda Modeler knows a fault in the model by these words. */
#define PARSE_ERROR "ENGINE-09005 Could not parse BPMN process. Errors:"

static bool add_file(struct call *call, const char *written, const char *bytes, size_t length,
                     json_t *files) {
    struct arena *arena = &call->arena;
    const char *name = file_clean_name(arena, written), *ending = strrchr(name, '.');
    struct diagnostics found = {.arena = arena};
    if (ending && !keyword_equal(ending, ".bpmn") && !keyword_equal(ending, ".xml"))
        return call_refuse(call, 400, "%s cannot run here, as it is no BPMN model; deploy without it", name);
    const char *source = encoding_decode(arena, bytes, length, &found);
    if (!source)
        return call_refuse(call, 400, "%s: %s", name, found.items[0].message);
    json_t *file = value_new_object(arena);
    value_put_text(file, "name", name);
    value_put_text(file, "source", source);
    value_append(files, file);
    return true;
}

static bool read_form(struct call *call, struct multipart *form, const char *at, const char *end,
                      json_t *files) {
    const char *content = at;
    size_t length = 0;
    for (enum part_event event; (event = multipart_read(form, &at, end)) != PART_NEEDS_MORE;) {
        if (event == PART_HEAD_IS_TOO_LONG)
            break;
        if (event == PART_BEGINS)
            content = at, length = 0;
        else if (event == PART_HAS_BYTES)
            length += form->length;
        else if (form->file_name && !add_file(call, form->file_name, content, length, files))
            return false;
        else if (!form->file_name && form->name && length > 0)
            value_put_text(call->request, form->name,
                           utf8_repair(&call->arena, content, MIN_OF(length, KIB)));
    }
    return form->place == AFTER_PARTS || call_refuse(call, 400, "the form is cut short or damaged");
}

/* The call's `request` keeps the other fields of the form for the answer. */
bool deployment_prepare(struct call *call, const char *content_type, const char *body, size_t length) {
    struct arena *arena = &call->arena;
    json_t *files = value_new_list(arena), *document = value_new_object(arena),
           *arguments = value_new_object(arena);
    struct multipart form;
    call->request = value_new_object(arena);
    if (!multipart_open(&form, arena, content_type))
        return call_refuse(call, 400, "the body must be multipart/form-data");
    if (!read_form(call, &form, body, body + length, files))
        return false;
    if (value_text_at(call->request, "tenant-id"))
        return call_refuse(call, 400, NO_TENANTS);
    if (value_text_at(call->request, "deployment-activation-time"))
        return call_refuse(call, 400,
                           "a deployment takes effect at once; leave deployment-activation-time out");
    if (json_array_size(files) == 0)
        return call_refuse(call, 400, "the form has no file to deploy");
    value_put(document, "files", files);
    call->document = value_to_json(arena, document);
    call->document_length = strlen(call->document);
    value_put_text(arguments, "reason", value_text_at(call->request, "deployment-name"));
    return call_prepare(call, &deploy_operation, arguments);
}

/* Camunda Modeler starts the first. */
static void emit_definitions(struct arena *arena, const json_t *answer, bool are_first, struct buffer *out) {
    json_t *definitions = json_object_get(answer, "definitions"), *each;
    size_t i;
    json_array_foreach(definitions, i, each) {
        const char *name = value_text_or_empty(each, "name");
        int64_t version = value_integer_at(each, "version");
        if (!text_equal(value_text_or_empty(each, "kind"), "flow") ||
            text_equal(name, value_text_or_empty(answer, "first_flow")) != are_first)
            continue;
        emit_object(out, definition_id(arena, name, version));
        emit_text(out, "id", definition_id(arena, name, version));
        emit_text(out, "key", name);
        emit_text(out, "name", name);
        emit_integer(out, "version", version);
        emit_text(out, "deploymentId", value_as_text(arena, json_object_get(answer, "release")));
        emit_flag(out, "suspended", false);
        emit_text(out, "tenantId", NULL);
        emit_object_end(out);
    }
}

void deployment_emit(struct call *call, json_t *answer, struct buffer *out) {
    emit_object(out, NULL);
    emit_json(out, "links", "[]");
    emit_text(out, "id", value_as_text(&call->arena, json_object_get(answer, "release")));
    emit_text(out, "name", value_text_at(call->request, "deployment-name"));
    emit_text(out, "source", value_text_at(call->request, "deployment-source"));
    emit_java_time(out, "deploymentTime", wall_clock_ms());
    emit_text(out, "tenantId", NULL);
    emit_object(out, "deployedProcessDefinitions");
    emit_definitions(&call->arena, answer, true, out);
    emit_definitions(&call->arena, answer, false, out);
    emit_object_end(out);
    emit_value(out, "diagnostics", json_object_get(answer, "diagnostics"));
    emit_object_end(out);
}

static json_t *member_or(json_t *object, const char *name, json_t *fallback) {
    if (!json_object_get(object, name))
        value_put(object, name, fallback);
    return json_object_get(object, name);
}

void deployment_emit_refusal(struct call *call, json_t *problem, struct buffer *out) {
    struct arena *arena = &call->arena;
    struct buffer message = {.arena = arena};
    json_t *diagnostics = json_object_get(problem, "diagnostics"), *details = value_new_object(arena), *each;
    size_t i;
    buffer_add_text(&message, PARSE_ERROR);
    json_array_foreach(diagnostics, i, each) {
        const char *file = value_text_or_empty(each, "file"), *task = value_text_at(each, "task");
        json_t *report = member_or(details, file, value_new_object(arena)), *item = value_new_object(arena),
               *errors = member_or(report, "errors", value_new_list(arena)),
               *warnings = member_or(report, "warnings", value_new_list(arena));
        bool is_error = text_equal(value_text_or_empty(each, "severity"), "error");
        value_put_text(item, "message", value_text_at(each, "message"));
        value_put_integer(item, "line", value_integer_at(each, "line"));
        value_put_integer(item, "column", value_integer_at(each, "column"));
        value_put_text(item, "mainElementId", task);
        value_append(is_error ? errors : warnings, item);
        if (is_error)
            buffer_format(&message, "\n* %s%s%s | resource %s | line %lld | column %lld", task ? task : "",
                          task ? ": " : "", value_text_or_empty(each, "message"), file,
                          (long long)value_integer_at(each, "line"),
                          (long long)value_integer_at(each, "column"));
    }
    emit_text(out, "message", buffer_text(&message));
    emit_value(out, "details", details);
}
