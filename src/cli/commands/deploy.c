/* The commands that check definitions, or make a release. */
#include "cli/commands/commands.h"

#include "base/text.h"
#include "cli/definitions.h"
#include "cli/terminal.h"
#include "client/phrases.h"

#include <stdlib.h>

static int validate(struct invocation *invocation) {
    struct sources sources = sources_of_operands(invocation);
    json_t *report = sources_check(&sources);
    size_t errors = sources.found.error_count,
           warnings = sources.found.count - MIN_OF(errors, sources.found.count);
    if (option_flag(invocation, &json_option)) {
        print_json(invocation->arena, report);
    } else {
        sources_print_diagnostics(&sources, report, stdout);
        print_line(stdout, errors ? STYLE_BAD : STYLE_GOOD, "%zu error%s and %zu warning%s in %zu file%s.",
                   errors, PLURAL(errors), warnings, PLURAL(warnings), sources.count, PLURAL(sources.count));
    }
    return errors ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command_spec validate_command = {
    "validate",
    "FILE or DIR...",
    "Check definitions, without any store",
    validate,
    1,
    ANY_NUMBER,
    OPTIONS(&json_option),
    "The files are checked together, as one catalogue. Warnings alone give exit status 0."};

static const struct option dry_run_option = {"dry-run", NULL, "Show what would change, and change nothing"};
static const struct option base_option = {"base", "RELEASE",
                                          "Refuse to replace what has changed since this release"};
static const struct option prune_option = {"prune", NULL,
                                           "Remove the definitions that the files do not have"};

static const char *query_of(const struct invocation *invocation) {
    struct buffer query = {.arena = invocation->arena};
    query_add(&query, "dry_run", option_flag(invocation, &dry_run_option) ? "true" : NULL);
    query_add(&query, "prune", option_flag(invocation, &prune_option) ? "true" : NULL);
    query_add(&query, "base", option_text(invocation, &base_option));
    query_add(&query, "reason", option_text(invocation, &reason_option));
    return query.length ? arena_format(invocation->arena, "?%s", buffer_text(&query) + 1) : "";
}

static void print_deployed(const json_t *answer) {
    json_t *each;
    size_t i;
    json_array_foreach(json_object_get(answer, "definitions"), i, each) {
        bool is_changed = value_flag_at(each, "changed");
        print_line(stdout, is_changed ? STYLE_PLAIN : STYLE_FAINT, "%s %s, version %lld%s",
                   value_text_or_empty(each, "kind"), value_text_or_empty(each, "name"),
                   (long long)value_integer_at(each, "version"), is_changed ? "" : " (unchanged)");
    }
    json_array_foreach(json_object_get(answer, "changes"), i, each) {
        if (!value_integer_at(each, "version"))
            print_line(stdout, STYLE_WAITING, "%s %s, removed", value_text_or_empty(each, "kind"),
                       value_text_or_empty(each, "name"));
    }
}

static void print_outcome(const json_t *answer, bool is_dry_run) {
    print_line(stdout, STYLE_GOOD,
               json_array_size(json_object_get(answer, "changes")) == 0
                   ? "Nothing has changed; this is still release %lld."
               : is_dry_run ? "This could be deployed. As a dry run, it leaves release %lld in place."
                            : "Deployed as release %lld.",
               (long long)value_integer_at(answer, "release"));
}

static int deploy(struct invocation *invocation) {
    struct sources sources = sources_of_operands(invocation);
    bool is_dry_run = option_flag(invocation, &dry_run_option),
         as_json = option_flag(invocation, &json_option);
    sources.prunes = option_flag(invocation, &prune_option);
    sources_check_before_creating(&sources, invocation);
    struct client *client = client_open(invocation, is_dry_run ? CLIENT_VISITS : CLIENT_CREATES);
    json_t *answer = sources_deploy(&sources, client, query_of(invocation), as_json);
    if (as_json) {
        print_json(invocation->arena, answer);
        return EXIT_SUCCESS;
    }
    if (is_dry_run)
        print_dry_run(invocation->arena, answer);
    else
        print_deployed(answer);
    print_outcome(answer, is_dry_run);
    return EXIT_SUCCESS;
}

const struct command_spec deploy_command = {
    "deploy",
    "FILE or DIR...",
    "Deploy definitions as the next release",
    deploy,
    1,
    ANY_NUMBER,
    OPTIONS(&dry_run_option, &prune_option, &base_option, &reason_option, &json_option, CLIENT_OPTIONS),
    "Either all of them are deployed, or none. Runs that have begun stay on their own release."};

static const char *release_before_newest(struct client *client) {
    const json_t *page = client_get(client, "/v1/releases?order=desc&limit=1");
    int64_t newest = value_integer_at(json_array_get(json_object_get(page, "items"), 0), "release");
    if (newest < 2)
        escape(ERROR_INVALID, "there is no earlier release to go back to");
    return arena_format(client->arena, "%lld", (long long)newest - 1);
}

static int rollback(struct invocation *invocation) {
    struct client *client = client_open(invocation, CLIENT_VISITS);
    bool is_dry_run = option_flag(invocation, &dry_run_option);
    const char *release =
        invocation->operand_count > 0 ? invocation->operands[0] : release_before_newest(client);
    const char *target =
        arena_format(invocation->arena, "%s/restore%s", operand_target(invocation, "/v1/releases", release),
                     query_of(invocation));
    json_t *answer = client_post(client, target, NULL);
    if (option_flag(invocation, &json_option)) {
        print_json(invocation->arena, answer);
        return EXIT_SUCCESS;
    }
    if (is_dry_run)
        print_dry_run(invocation->arena, answer);
    else
        print_changes(invocation->arena, json_object_get(answer, "changes"), stdout);
    print_outcome(answer, is_dry_run);
    return EXIT_SUCCESS;
}

const struct command_spec rollback_command = {
    "rollback",
    "[RELEASE]",
    "Make a new release of an earlier one",
    rollback,
    0,
    1,
    OPTIONS(&dry_run_option, &base_option, &reason_option, &json_option, CLIENT_OPTIONS),
    "Without a number it is the one before the newest. What has been added since is removed. Runs that have "
    "begun stay on their own release."};

static const struct option kind_option = {"kind", "KIND",
                                          "Its kind, such as credential, rule or notification", "flow"};

static int remove_definition(struct invocation *invocation) {
    const char *kind = option_text(invocation, &kind_option), *name = invocation->operands[0];
    const char *path = operand_target(invocation, operand_target(invocation, "/v1/definitions", kind), name);
    struct answer answer =
        client_send(client_open(invocation, CLIENT_VISITS), invocation->arena, "DELETE",
                    arena_format(invocation->arena, "%s%s", path, query_of(invocation)), NULL);
    if (option_flag(invocation, &json_option))
        print_json(invocation->arena, answer.body);
    else
        print_line(stdout, STYLE_GOOD, "Release %lld is without %s.%s",
                   (long long)value_integer_at(answer.body, "release"), name,
                   keyword_equal(kind, "flow") ? " Its runs go on." : "");
    return EXIT_SUCCESS;
}

const struct command_spec remove_command = {
    "remove",
    "NAME",
    "Remove a flow, or another definition",
    remove_definition,
    1,
    1,
    OPTIONS(&kind_option, &reason_option, &json_option, CLIENT_OPTIONS),
    "A flow's triggers stop, and its runs go on. A definition that another one needs is not removed."};
