/* Files that a scenario gives to runs, and expects of them. */
#include "scenario/stage.h"

#include "base/file.h"
#include "base/media.h"
#include "base/text.h"
#include "client/files.h"
#include "server/routes.h"

#define BOUNDARY "boundary-of-a-scenario"

/* Its text, or the file at its `path`, which counts from the scenario's folder. */
static struct buffer content_of(struct stage *stage, const struct cue *cue) {
    struct buffer content = {.arena = stage->arena};
    const char *path = cue_text(cue, "path"), *file = stage->suite->file, *slash = strrchr(file, '/');
    struct error error;
    if (path && *path != '/' && slash)
        path = arena_format(stage->arena, "%.*s%s", (int)(slash + 1 - file), file, path);
    if (path && !file_read(path, DOCUMENT_MAX_BYTES, &content, &error))
        escape_with(&error);
    buffer_add_text(&content, cue->text ? cue->text : "");
    return content;
}

static const char *content_problem(const struct cue *cue) {
    return cue_has(cue, "path") && cue->text ? "has a path or a text; remove one" : NULL;
}

static void define(struct stage *stage, const struct cue *cue) {
    struct prop *prop = ARENA_NEW(stage->arena, struct prop);
    const char *name = cue_text(cue, "name");
    *prop = (struct prop){name, file_clean_type(stage->arena, cue_text(cue, "type"), name),
                          content_of(stage, cue)};
    map_put(&stage->props, name, prop);
}

#define PATH_ATTRIBUTE                                                                                       \
    { "path", PARAM_TEXT, "A file with the bytes, in place of the text." }

static const struct param_spec file_attributes[] = {
    {"name", PARAM_NAME, "Its name, by which later steps give it.", .is_required = true},
    {"type", PARAM_NAME, "By default what the name suggests."},
    PATH_ATTRIBUTE,
};

const struct verb file_verb = {"file",
                               "Describes a file for later steps. Its text is the content.",
                               define,
                               CONTENT_TEXT,
                               PARAM_LIST_OF(file_attributes),
                               content_problem};

const struct prop *prop_named(struct stage *stage, const char *name) {
    const struct prop *prop = map_get(&stage->props, name);
    if (!prop)
        escape(ERROR_INVALID, "no <file name=\"%s\"> comes before this", name);
    return prop;
}

json_t *prop_upload(struct stage *stage, const struct prop *prop) {
    struct buffer content = prop->content;
    struct answer answer = client_call_engine(stage->client, stage->arena, "POST",
                                              upload_target(stage->arena, prop->name, prop->type), &content);
    if (answer.problem)
        escape(ERROR_INVALID, "%s", answer.problem);
    return answer.body;
}

/* Splits `variable=name`, and returns the prop. */
static const struct prop *read_pair(struct stage *stage, const char *pair, const char **variable) {
    const char *equals = strchr(pair, '=');
    if (!equals)
        escape(ERROR_INVALID, "files must be like \"list=prices.csv\", not \"%s\"", pair);
    *variable = text_trim(stage->arena, arena_copy(stage->arena, pair, (size_t)(equals - pair)));
    return prop_named(stage, text_trim(stage->arena, equals + 1));
}

json_t *props_add(struct stage *stage, const struct cue *cue, json_t *object) {
    if (!cue_has(cue, "files"))
        return object;
    if (!json_is_null(object) && !json_is_object(object))
        escape(ERROR_INVALID, "beside files, the text of <%s> must be a JSON object", cue->verb->name);
    json_t *all =
        json_is_object(object) ? value_keep(stage->arena, json_copy(object)) : value_new_object(stage->arena);
    for (const char **pair = text_split_list(stage->arena, cue_text(cue, "files")), *variable; *pair;
         pair++) {
        const struct prop *prop = read_pair(stage, *pair, &variable);
        value_put(all, variable, prop_upload(stage, prop));
    }
    return all;
}

static void begin_part(struct buffer *body, const char *name) {
    buffer_add_text(body, "--" BOUNDARY "\r\nContent-Disposition: form-data");
    media_add_parameter(body, "name", name);
}

static void write_form(struct stage *stage, const struct cue *cue, struct buffer *body) {
    json_t *fields = cue->text ? value_try_parse(stage->arena, cue->text, strlen(cue->text)) : NULL, *value;
    const char *name;
    if (cue->text && !json_is_object(fields))
        escape(ERROR_INVALID, "beside files, the text of <webhook> must be a JSON object of fields");
    json_object_foreach(fields, name, value) {
        begin_part(body, name);
        buffer_format(body, "\r\n\r\n%s\r\n", value_as_text(stage->arena, value));
    }
    for (const char **pair = text_split_list(stage->arena, cue_text(cue, "files")); *pair; pair++) {
        const struct prop *prop = read_pair(stage, *pair, &name);
        begin_part(body, name);
        buffer_format(body, "%s\r\nContent-Type: %s\r\n\r\n",
                      strchr(file_disposition(stage->arena, prop->name), ';'), prop->type);
        buffer_add(body, prop->content.data, prop->content.length);
        buffer_add_text(body, "\r\n");
    }
    buffer_add_text(body, "--" BOUNDARY "--\r\n");
}

struct buffer props_write_body(struct stage *stage, const struct cue *cue, json_t *headers) {
    struct buffer body = {.arena = stage->arena};
    if (cue_has(cue, "file")) {
        const struct prop *prop = prop_named(stage, cue_text(cue, "file"));
        value_put_text(headers, "content-type", prop->type);
        value_put_text(headers, "content-disposition", file_disposition(stage->arena, prop->name));
        return prop->content;
    }
    if (cue_has(cue, "files")) {
        value_put_text(headers, "content-type", "multipart/form-data; boundary=" BOUNDARY);
        write_form(stage, cue, &body);
    } else {
        buffer_add_text(&body, cue->text ? cue->text : "");
    }
    return body;
}

static void free_call(void *call) {
    call_free(call);
}

static struct buffer download(struct stage *stage, const json_t *file) {
    struct call *call = allocated(call_new());
    arena_defer(stage->arena, free_call, call);
    const char *target = download_target(stage->arena, value_text_at(file, "id")), *allowed;
    const struct route *route = route_find(call, "GET", target, &allowed);
    if (route && route_prepare(route, call, target, "", 0))
        engine_call(stage->client->engine, call);
    if (call->status != 200)
        escape(ERROR_INVALID, "%s",
               answer_read(stage->arena, call->status, call->reply.data, call->reply.length).problem);
    return call->reply;
}

/* A cue's text is trimmed, and XML has made its line breaks plain. */
static const char *as_written(struct arena *arena, const json_t *file, struct buffer bytes) {
    struct buffer text = {.arena = arena};
    for (const char *at = media_decode(arena, value_text_at(file, "type"), buffer_text(&bytes), bytes.length);
         *at; at++)
        if (at[0] != '\r' || at[1] != '\n')
            buffer_add_char(&text, *at);
    return text_trim(arena, buffer_text(&text));
}

static void expect_file(struct stage *stage, const struct cue *cue) {
    struct arena *arena = stage->arena;
    const char *variable = cue_text(cue, "variable"), *why = NULL;
    const char *summary = arena_format(arena, "the file %s is not as expected", variable);
    json_t *run = client_get(stage->client, run_target(arena, runs_choose(stage, cue), ""));
    const json_t *file = run_look_up(stage, run, variable, &why);
    if (!value_is_file(file))
        stage_mismatch(stage, summary, "a file", file ? value_to_json(arena, file) : why);
    for (const char *const *member = (const char *const[]){"name", "type", NULL}; *member; member++)
        if (!text_matches(cue_text(cue, *member), value_text_at(file, *member)))
            stage_mismatch(stage, summary, arena_format(arena, "the %s %s", *member, cue_text(cue, *member)),
                           value_to_json(arena, file));
    struct buffer actual = download(stage, file), expected = content_of(stage, cue);
    if (cue->text && !text_matches(cue->text, as_written(arena, file, actual)))
        stage_mismatch(stage, summary, cue->text,
                       text_shorten(arena, as_written(arena, file, actual), MESSAGE_MAX_BYTES));
    if (cue_has(cue, "path") && (actual.length != expected.length ||
                                 memcmp(buffer_text(&actual), buffer_text(&expected), actual.length) != 0))
        stage_mismatch(stage, summary,
                       arena_format(arena, "the %zu bytes of %s", expected.length, cue_text(cue, "path")),
                       arena_format(arena, "%zu other bytes", actual.length));
}

static const struct param_spec expect_attributes[] = {
    {"variable", PARAM_TEXT, "The variable with the file, or an expression.", .is_required = true},
    {"name", PARAM_NAME, "Its name."},
    {"type", PARAM_NAME, "Its type."},
    PATH_ATTRIBUTE,
    RUN_ATTRIBUTES,
};

const struct verb expect_file_verb = {"expect-file",
                                      "Checks a file of a run. Its text is the content.",
                                      expect_file,
                                      CONTENT_TEXT,
                                      PARAM_LIST_OF(expect_attributes),
                                      content_problem};

const struct prop *prop_of_reply(struct stage *stage, const struct cue *mock, const char *url) {
    if (cue_has(mock, "file"))
        return prop_named(stage, cue_text(mock, "file"));
    struct prop *prop = ARENA_NEW(stage->arena, struct prop);
    const char *name =
        file_name_in_disposition(stage->arena, media_header(mock->headers, "content-disposition"));
    *prop = (struct prop){name ? name : arena_copy(stage->arena, url, strcspn(url, "?#")),
                          media_header(mock->headers, "content-type"), content_of(stage, mock)};
    return prop;
}
