#include "cli/definitions.h"

#include "base/text.h"
#include "cli/terminal.h"
#include "client/processes.h"

enum { EXCERPT_BEFORE = 60, EXCERPT_COLUMNS = 120 };

void sources_tell_of_drawings(const struct sources *sources) {
    for (size_t i = 0; i < sources->drawing_count; i++)
        print_line(stderr, STYLE_WAITING, "%s has no executable process, and is left out.",
                   sources->drawings[i]);
}

struct sources sources_of_operands(const struct invocation *invocation) {
    struct sources sources = {invocation->arena};
    for (size_t i = 0; i < invocation->operand_count; i++)
        if (!is_scenario_file(invocation->operands[i])) /* which *.xml takes along */
            sources_add(&sources, invocation->operands[i]);
    if (sources.count == 0 && invocation->operand_count > 0)
        escape(ERROR_INVALID, "%s has scenarios, not definitions; run them with \"tarry test\"",
               invocation->operands[0]);
    sources_tell_of_drawings(&sources);
    return sources;
}

static _Noreturn void refuse(const struct sources *sources, const json_t *report, bool as_json) {
    size_t errors = 0, i;
    json_t *each;
    json_array_foreach(json_object_get(report, "diagnostics"), i, each) {
        const char *severity = value_text_at(each, "severity");
        errors += severity && text_equal(severity, "error");
    }
    if (as_json)
        print_json(sources->arena, report);
    else
        sources_print_diagnostics(sources, report, stderr);
    escape(ERROR_INVALID, "nothing was deployed, because of %zu error%s%s", errors, PLURAL(errors),
           sources->prunes ? "; with --prune, the files must hold all that they use" : "");
}

void sources_check_before_creating(struct sources *sources, const struct invocation *invocation) {
    if (sources->count == 0 || client_has_store(invocation))
        return;
    json_t *report = sources_check(sources);
    if (sources->found.error_count > 0)
        refuse(sources, report, option_flag(invocation, &json_option));
}

const char *operand_target(struct invocation *invocation, const char *path, const char *name) {
    struct buffer target = {.arena = invocation->arena};
    if (!*name)
        misuse(invocation, "the name is empty");
    buffer_format(&target, "%s/", path);
    text_add_percent_encoded(&target, name);
    return buffer_text(&target);
}

static void print_diff(struct arena *arena, const char *diff, FILE *stream) {
    for (size_t length; *diff; diff += length + (diff[length] != '\0')) {
        enum style style = *diff == '+'   ? STYLE_GOOD
                           : *diff == '-' ? STYLE_BAD
                           : *diff == '@' ? STYLE_FAINT
                                          : STYLE_PLAIN;
        length = strcspn(diff, "\n");
        print_source(stream, style, arena_copy(arena, diff, length));
    }
}

/* The processes of one document have the same diff. */
void print_changes(struct arena *arena, const json_t *changes, FILE *stream) {
    struct map printed = {.arena = arena};
    json_t *each;
    size_t i;
    json_array_foreach(changes, i, each) {
        long long before = value_integer_at(each, "previous_version"),
                  after = value_integer_at(each, "version");
        print_line(stream, STYLE_BOLD, "%s %s: %s", value_text_or_empty(each, "kind"),
                   value_text_or_empty(each, "name"),
                   !before  ? arena_format(arena, "added as version %lld", after)
                   : !after ? arena_format(arena, "version %lld removed", before)
                            : arena_format(arena, "version %lld replaced by %lld", before, after));
        const char *diff = value_text_or_empty(each, "diff");
        const json_t *alike = *diff ? map_get(&printed, diff) : NULL;
        if (alike) {
            print_line(stream, STYLE_FAINT, "The difference is that of %s.",
                       value_text_or_empty(alike, "name"));
            continue;
        }
        map_put(&printed, diff, each);
        print_diff(arena, diff, stream);
    }
}

void print_dry_run(struct arena *arena, const json_t *answer) {
    json_t *each;
    size_t i;
    print_changes(arena, json_object_get(answer, "changes"), stdout);
    json_array_foreach(json_object_get(answer, "missing"), i, each) {
        print_line(stdout, STYLE_WAITING, "The engine lacks %s, which the %s %s needs.",
                   value_text_or_empty(each, "variable"), value_text_or_empty(each, "kind"),
                   value_text_or_empty(each, "name"));
    }
}

json_t *sources_deploy(struct sources *sources, struct client *client, const char *query, bool as_json) {
    struct arena *arena = sources->arena;
    if (sources->found.error_count > 0)
        refuse(sources, sources_report(sources), as_json);
    json_t *body = sources_request(sources, arena);
    struct answer answer =
        client_try(client, arena, "POST", arena_format(arena, "/v1/definitions%s", query), body);
    if (answer.problem && json_object_get(answer.body, "diagnostics"))
        refuse(sources, answer.body, as_json);
    if (as_json && json_object_get(answer.body, "conflicts"))
        print_json(arena, answer.body);
    else
        print_changes(arena, json_object_get(answer.body, "conflicts"), stderr);
    if (answer.problem)
        escape(ERROR_INVALID, "%s", answer.problem);
    if (!as_json)
        sources_print_diagnostics(sources, answer.body, stderr);
    return answer.body;
}

static const char *text_of(const struct sources *sources, const char *file) {
    for (size_t i = 0; i < sources->count; i++)
        if (text_equal(sources->files[i].name, file))
            return sources->files[i].text;
    return NULL;
}

static const char *line_of(const char *line, int64_t number) {
    for (; line && number > 1; number--)
        line = strchr(line, '\n') ? strchr(line, '\n') + 1 : NULL;
    return line;
}

static void print_excerpt(struct arena *arena, const char *line, int64_t column, FILE *stream) {
    for (; column > EXCERPT_BEFORE + EXCERPT_COLUMNS / 3 && *line && *line != '\n'; column--)
        utf8_next(&line);
    size_t length = strcspn(line, "\n");
    char *excerpt = utf8_repair(arena, line, MIN_OF(length, 5 * EXCERPT_COLUMNS));
    for (char *tab = excerpt; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    const char *place = excerpt;
    for (; column > 1 && *place; column--)
        utf8_next(&place);
    size_t width =
        print_text(NULL, STYLE_PLAIN, arena_copy(arena, excerpt, (size_t)(place - excerpt)), SIZE_MAX);
    fputs("    ", stream);
    print_text(stream, STYLE_PLAIN, excerpt, EXCERPT_COLUMNS);
    fprintf(stream, "\n    %*s", (int)width, "");
    print_line(stream, STYLE_GOOD, "^");
}

static const char *text_or(const json_t *object, const char *key, const char *otherwise) {
    return value_text_at(object, key) ? value_text_at(object, key) : otherwise;
}

void sources_print_diagnostics(const struct sources *sources, const json_t *report, FILE *stream) {
    struct arena *arena = sources->arena;
    struct map labels = {.arena = arena};
    const char *source = NULL;
    json_t *each;
    size_t i;
    json_array_foreach(json_object_get(report, "diagnostics"), i, each) {
        const char *file = text_or(each, "file", "-"), *severity = text_or(each, "severity", "error");
        long long line = value_integer_at(each, "line"), column = value_integer_at(each, "column");
        print_text(stream, STYLE_BOLD, arena_format(arena, "%s:%lld:%lld: ", file, line, column), SIZE_MAX);
        print_text(stream, text_equal(severity, "error") ? STYLE_BAD : STYLE_WAITING, severity, SIZE_MAX);
        print_line(stream, STYLE_PLAIN, ": %s [%s]", text_or(each, "message", ""), text_or(each, "code", ""));
        if (source != text_of(sources, file)) {
            source = text_of(sources, file);
            labels = process_labels(arena, source ? process_document(arena, source) : NULL);
        }
        /* Who has drawn a process knows its elements, and not its lines. */
        const char *label = map_get(&labels, text_or(each, "task", "")), *text = line_of(source, line);
        if (label)
            print_line(stream, STYLE_PLAIN, "    in the %s", label);
        if (text)
            print_excerpt(arena, text, column, stream);
    }
}
