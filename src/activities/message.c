#include "activities/message.h"

#include "activities/form.h"
#include "base/charset.h"
#include "base/limits.h"
#include "base/media.h"
#include "base/text.h"
#include "expr/template.h"

#define HEADERS_MAX_BYTES (24 * KIB)

enum { KEY_MIN_LENGTH = 16, PATH_SHOWN_MAX_BYTES = 200 };

const char *message_charset_problem(struct arena *arena, const char *charset) {
    return !charset || charset_is_known(arena, charset)
               ? NULL
               : arena_format(arena, "charset must name a character set, such as windows-1252, not \"%s\"",
                              charset);
}

void message_check(const struct argument *header, struct diagnostics *found) {
    for (; header; header = header->next) {
        if (!media_is_token(header->name))
            report_error(found, header->position, "bad-value", "\"%s\" cannot be the name of a header",
                         header->name);
        else if (keyword_equal(header->name, "Content-Length") ||
                 keyword_equal(header->name, "Transfer-Encoding"))
            report_error(found, header->position, "bad-value", "%s follows from the body; remove this header",
                         header->name);
    }
}

void message_check_content(const struct step *step, size_t body, size_t last, struct diagnostics *found) {
    struct argument *const *given = step->config.arguments;
    const struct param_spec *specs = step->type->params.specs;
    const char *first = NULL;
    for (size_t i = body; i <= last; i++) {
        if (given[i] && first)
            report_error(found, given[i]->position, "bad-value", "%s and %s both give the body; remove one",
                         first, specs[i].name);
        else if (given[i])
            first = specs[i].name;
    }
    if (given[body] && template_resembles_xml(given[body]->template))
        report_warning(found, given[body]->position, "unescaped-xml",
                       "body looks like XML, but its values are not escaped, so an & or < in one breaks it; "
                       "write <xml> instead of <body>");
}

static bool has_control_character(const char *text) {
    while ((unsigned char)*text >= 0x20 || *text == '\t')
        text++;
    return *text != '\0';
}

static bool check_value(struct activation *task, const char *name, const json_t *value, size_t *bytes) {
    if (!json_is_string(value) || has_control_character(json_string_value(value))) {
        task_fail(task, "the header %s holds a line break or another control character", name);
        task_set_code(task, "bad_value");
        return false;
    }
    *bytes += strlen(name) + json_string_length(value);
    return *bytes <= HEADERS_MAX_BYTES ||
           task_fail_with(task, &(struct error){ERROR_LIMIT, "the headers are over the limit of 24 KiB"});
}

static bool copy_headers(struct activation *task, json_t *from, json_t *to) {
    const char *name;
    json_t *value;
    size_t bytes = 0;
    json_object_foreach(from, name, value) {
        if (!check_value(task, name, value, &bytes))
            return false;
        value_put(to, name, value);
    }
    return true;
}

bool message_keep_cookies_apart(struct activation *task, size_t param, json_t *message) {
    json_t *headers = json_object_get(message, "headers"), *value;
    struct buffer lines = {.arena = task_arena(task)};
    size_t bytes = 0;
    for (const struct argument *header = task_step(task)->config.arguments[param]; header;
         header = header->next) {
        if (!keyword_equal(header->name, "Set-Cookie"))
            continue;
        if (!task_evaluate(task, param, header, &value) ||
            (value && !check_value(task, header->name, value, &bytes)))
            return false;
        json_object_del(headers, header->name);
        if (value)
            buffer_format(&lines, "%s%s", lines.length ? "\n" : "", json_string_value(value));
    }
    value_put_text(headers, "Set-Cookie", lines.length ? buffer_text(&lines) : NULL);
    return true;
}

json_t *message_compose(struct activation *task, json_t *headers, json_t *body) {
    struct arena *arena = task_arena(task);
    json_t *message = value_new_object(arena), *all = value_new_object(arena);
    value_put(message, "headers", all);
    if (!copy_headers(task, headers, all))
        return NULL;
    if (!body)
        return message;
    const char *text = json_is_object(body) ? form_write(arena, all, body) : NULL;
    text = text ? text : value_as_text(arena, body);
    if (strlen(text) > DOCUMENT_MAX_BYTES) {
        task_fail_with(task, &(struct error){ERROR_LIMIT, "the body is over the limit of 8 MiB"});
        return NULL;
    }
    bool is_json = !json_is_string(body) ||
                   ((*text == '{' || *text == '[') && value_try_parse(arena, text, strlen(text)));
    if (!media_header(all, "Content-Type"))
        value_put_text(all, "Content-Type", is_json ? "application/json" : "text/plain; charset=utf-8");
    value_put_text(message, "body", text);
    return message;
}

static bool is_ascii(const char *text) {
    while (*text && (unsigned char)*text < 0x80)
        text++;
    return !*text;
}

bool message_add_xml(struct activation *task, json_t *message, const char *xml) {
    if (!xml)
        return true;
    json_t *headers = json_object_get(message, "headers");
    const char *declared = charset_declared_in_xml(task_arena(task), xml, strlen(xml));
    if (declared && !keyword_equal(declared, "UTF-8") && !is_ascii(xml)) {
        task_fail(task, "xml is sent in UTF-8, but declares the encoding %.40s; declare UTF-8", declared);
        task_set_code(task, "bad_value");
        return false;
    }
    if (!media_header(headers, "Content-Type"))
        value_put_text(headers, "Content-Type", "application/xml; charset=utf-8");
    value_put_text(message, "body", xml);
    return true;
}

/* The part with the store's own word on each file. NULL if it has failed the task. */
static json_t *checked_part(struct activation *task, const char *name, json_t *part) {
    struct arena *arena = task_arena(task);
    const char *what = arena_format(arena, "the part %s", name);
    json_t *files = value_new_list(arena), *each;
    struct stored_file file;
    size_t i;
    if (value_is_file(part))
        return task_check_file(task, what, part, &file) ? file_to_value(arena, &file) : NULL;
    if (!value_is_file(json_array_get(part, 0)))
        return part;
    json_array_foreach(part, i, each) {
        if (!task_check_file(task, what, each, &file))
            return NULL;
        value_append(files, file_to_value(arena, &file));
    }
    return files;
}

bool message_add_parts(struct activation *task, json_t *message, json_t *parts) {
    if (!parts)
        return true;
    struct arena *arena = task_arena(task);
    json_t *headers = json_object_get(message, "headers"), *checked = value_new_object(arena), *value;
    const char *name, *header = "Content-Type", *type = "multipart/form-data";
    json_object_foreach(parts, name, value) {
        if (json_is_null(value))
            continue;
        if (!(value = checked_part(task, name, value)))
            return false;
        value_put(checked, name, value);
    }
    if (strlen(value_to_json(arena, checked)) > DOCUMENT_MAX_BYTES)
        return task_fail_with(
            task, &(struct error){ERROR_LIMIT, "the texts of the parts are over the limit of 8 MiB"});
    json_object_foreach(headers, name, value) {
        const char *given = json_string_value(value);
        if (!keyword_equal(name, "Content-Type"))
            continue;
        header = name;
        if (keyword_starts_with(given, "multipart/") && !media_parameter(arena, given, "boundary"))
            type = given;
    }
    value_put_text(headers, header,
                   arena_format(arena, "%s; boundary=%s", type, form_boundary(arena, checked)));
    value_put(message, "parts", checked);
    return true;
}

/* Chat services and bots put their key in the path. Words, even in camel case, have fewer capitals and
 * digits. */
bool message_may_be_key(const char *segment, size_t length) {
    size_t run = 0, marked = 0;
    for (size_t i = 0; i <= length; i++) {
        if (i < length && (is_ascii_letter(segment[i]) || is_digit(segment[i]))) {
            run++;
            marked += segment[i] < 'a';
        } else if (run >= KEY_MIN_LENGTH && 4 * marked > run) {
            return true;
        } else {
            run = marked = 0;
        }
    }
    return false;
}

const char *message_address(struct arena *arena, const char *url) {
    const char *slashes = strstr(url, "://"), *at = slashes ? slashes + 3 : url;
    struct buffer path = {.arena = arena};
    for (at += strcspn(at, "/?#"); *at == '/'; at += strcspn(at, "/?#")) {
        size_t length = strcspn(++at, "/?#;"); /* a session's id can follow a semicolon */
        buffer_add_char(&path, '/');
        if (message_may_be_key(at, length))
            buffer_add_text(&path, "…");
        else
            buffer_add(&path, at, length);
    }
    return arena_format(arena, "%s%s", media_origin(arena, url),
                        text_shorten(arena, buffer_text(&path), PATH_SHOWN_MAX_BYTES));
}
