#include "cli/input.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "cli/connection.h"
#include "client/files.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

const struct option input_option = {"input", "JSON",
                                    "Variables of any type, as an object; @FILE reads a file, and @- stdin"};

const struct option seen_by_option = {"task", "TASK",
                                      "The variables as this step sees them, in its pass or inline subflow"};

static const char *advice_on(const char *given) {
    if (!given || *given == '@')
        return "";
    if (text_equal(given, "-") || access(given, F_OK) == 0)
        return "; to read a file, put @ before its name";
    return strchr(given, ':') && !strchr(given, '"') ? "; if the shell has removed the quotes, use @FILE"
                                                     : "";
}

json_t *input_read(struct invocation *invocation) {
    const char *given = option_text(invocation, &input_option);
    struct buffer text = {.arena = invocation->arena};
    struct error error;
    if (!given || *given != '@')
        buffer_add_text(&text, given ? given : "{}");
    else if (text_equal(given, "@-")
                 ? !file_read_open(STDIN_FILENO, "stdin", DOCUMENT_MAX_BYTES, &text, &error)
                 : !file_read(given + 1, DOCUMENT_MAX_BYTES, &text, &error))
        escape_with(&error);
    json_t *input = value_parse(text.arena, buffer_text(&text), text.length, VALUE_NESTING_MAX, &error);
    if (!input)
        escape(ERROR_INVALID, "--input: %s%s", error.message, advice_on(given));
    if (!json_is_object(input))
        escape(ERROR_INVALID, "--input must be a JSON object, not %s", value_describe(text.arena, input));
    return input;
}

static void close_file(void *stream) {
    fclose(stream);
}

struct local_file local_file_open(struct arena *arena, const char *path) {
    if (text_equal(path, "-"))
        return (struct local_file){stdin, "file"};
    FILE *stream = fopen(path, "re");
    struct stat facts;
    if (stream)
        arena_defer(arena, close_file, stream);
    if (!stream || fstat(fileno(stream), &facts) != 0)
        escape(ERROR_INVALID, "cannot read %s: %s", path, strerror(errno));
    if (S_ISDIR(facts.st_mode) || facts.st_size > FILE_MAX_BYTES)
        escape(ERROR_INVALID, "%s: %s", path, S_ISDIR(facts.st_mode) ? "it is a folder" : FILE_IS_TOO_LARGE);
    return (struct local_file){stream, path};
}

json_t *local_file_upload(struct client *client, const struct local_file *file) {
    const char *target = upload_target(client->arena, file->name, file->type);
    struct answer answer = client->engine
                               ? client_upload(client, target, file->stream)
                               : remote_carry((struct connection *)client, target, file->stream, NULL);
    if (answer.problem)
        escape(ERROR_INVALID, "%s", answer.problem);
    return answer.body;
}

void input_upload(struct client *client, json_t *input, const struct local_files *files) {
    for (size_t i = 0; i < files->count; i++)
        value_put(input, files->items[i].variable, local_file_upload(client, &files->items[i]));
}

void input_add(struct invocation *invocation, json_t *input, struct local_files *files, const char *word) {
    const char *equals = strchr(word, '='), *at = strchr(word, '@');
    if (!equals && at && at != word) {
        struct local_file file = local_file_open(invocation->arena, at + 1);
        file.variable = utf8_repair(invocation->arena, word, (size_t)(at - word));
        *ARENA_PUSH(invocation->arena, files->items, files->count) = file;
        return;
    }
    if (!equals || equals == word)
        misuse(invocation, "\"%s\" is not of the form name=value", word);
    body_add(invocation->arena, input, arena_copy(invocation->arena, word, (size_t)(equals - word)),
             equals + 1);
}

const char *variables_target(struct invocation *invocation) {
    struct buffer target = {.arena = invocation->arena};
    buffer_add_text(&target, run_target(target.arena, invocation->operands[0], "/variables?"));
    query_add(&target, "task", option_text(invocation, &seen_by_option));
    query_add(&target, "pass", option_text(invocation, &pass_option));
    query_add(&target, "reason", option_text(invocation, &reason_option));
    return buffer_text(&target);
}
