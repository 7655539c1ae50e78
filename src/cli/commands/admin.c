/* The commands for what an engine has beside its runs: flows and tokens. */
#include "cli/commands/commands.h"

#include "base/text.h"
#include "cli/connection.h"
#include "cli/terminal.h"
#include "client/phrases.h"

#include <stdlib.h>

/* `members` are the keys of each item that go under the headings. */
static int print_items(struct invocation *invocation, const char *target, const char *headings,
                       const char *members) {
    json_t *page = client_list(client_open(invocation, CLIENT_VISITS), target, 0), *item;
    struct table table = {invocation->arena};
    size_t i;
    table_add_headings(&table, headings);
    table.column_count = table.cell_count;
    json_array_foreach(json_object_get(page, "items"), i, item) {
        for (const char **key = text_split_list(table.arena, members); *key; key++)
            table_add(&table, STYLE_PLAIN,
                      text_ends_with(*key, "_at")
                          ? time_for_people(table.arena, value_text_or_empty(item, *key))
                      : json_object_get(item, *key) ? value_as_text(table.arena, json_object_get(item, *key))
                                                    : "");
    }
    if (option_flag(invocation, &json_option))
        print_json(table.arena, page);
    else if (table.cell_count > table.column_count)
        table_print(&table);
    else
        print_line(stderr, STYLE_PLAIN, "There are none.");
    return EXIT_SUCCESS;
}

static json_t *delete_named(struct invocation *invocation, const char *path, const char *name) {
    struct buffer target = {.arena = invocation->arena};
    if (!*name)
        misuse(invocation, "the name is empty");
    buffer_add_text(&target, path);
    text_add_percent_encoded(&target, name);
    struct answer answer = client_send(client_open(invocation, CLIENT_VISITS), invocation->arena, "DELETE",
                                       buffer_text(&target), NULL);
    if (option_flag(invocation, &json_option))
        print_json(invocation->arena, answer.body);
    return option_flag(invocation, &json_option) ? NULL : answer.body;
}

static int list_flows(struct invocation *invocation) {
    return print_items(invocation, "/v1/flows?order=asc", "FLOW, VERSION, DESCRIPTION",
                       "name, version, description");
}

const struct command_spec flows_command = {
    "flows", "", "List the deployed flows", list_flows, 0, 0, OPTIONS(&json_option, CLIENT_OPTIONS)};

static int remove_flow(struct invocation *invocation) {
    const json_t *answer = delete_named(invocation, "/v1/flows/", invocation->operands[0]);
    if (answer)
        print_line(stdout, STYLE_GOOD, "Release %lld is without %s. Its runs go on.",
                   (long long)value_integer_at(answer, "release"), invocation->operands[0]);
    return EXIT_SUCCESS;
}

const struct command_spec remove_command = {"remove",
                                            "FLOW",
                                            "Remove a flow: its triggers stop, and its runs go on",
                                            remove_flow,
                                            1,
                                            1,
                                            OPTIONS(&json_option, CLIENT_OPTIONS)};

static const struct option
    role_option = {"role", "ROLE", "admin, operator, viewer, worker, approver or deployer"},
    flows_option = {"flows", "NAMES", "Only for these flows, separated by commas; * stands for any text"},
    queues_option = {"queues", "NAMES", "For a worker: only these queues, likewise"},
    ttl_option = {"ttl", "DURATION", "It expires after this long"},
    expires_option = {"expires-at", "TIME", "Or at this time"};

static int create_token(struct invocation *invocation) {
    json_t *body = value_new_object(invocation->arena);
    if (!option_text(invocation, &role_option))
        misuse(invocation, "say what the token may do, with --role");
    body_add(invocation->arena, body, "name", invocation->operands[1]);
    body_add(invocation->arena, body, "role", option_text(invocation, &role_option));
    json_t *token = client_post(client_open(invocation, CLIENT_VISITS), "/v1/tokens", body);
    if (option_flag(invocation, &json_option)) {
        print_json(invocation->arena, token);
    } else {
        print_line(stdout, STYLE_PLAIN, "%s", value_text_or_empty(token, "token"));
        print_line(stderr, STYLE_FAINT, "It is shown only now. To revoke it: tarry token revoke %s",
                   value_text_or_empty(token, "id"));
    }
    return EXIT_SUCCESS;
}

static int manage_tokens(struct invocation *invocation) {
    const char *verb = invocation->operand_count > 0 ? invocation->operands[0] : "list";
    if (text_equal(verb, "list") && invocation->operand_count < 2)
        return print_items(invocation, "/v1/tokens?order=asc", "ID, ROLE, CREATED (UTC), NAME",
                           "id, role, created_at, name");
    if (invocation->operand_count < 2 || (!text_equal(verb, "create") && !text_equal(verb, "revoke")))
        misuse(invocation, "usage: tarry token %s", invocation->command->operands);
    if (text_equal(verb, "create"))
        return create_token(invocation);
    const json_t *token = delete_named(invocation, "/v1/tokens/", invocation->operands[1]);
    if (token)
        print_line(stdout, STYLE_GOOD, "The %s token of %s is revoked.", value_text_or_empty(token, "role"),
                   value_text_or_empty(token, "name"));
    return EXIT_SUCCESS;
}

const struct command_spec token_command = {
    "token",
    "list | create NAME | revoke ID",
    "List, make and revoke API tokens",
    manage_tokens,
    0,
    2,
    OPTIONS(&role_option, &json_option, CLIENT_OPTIONS),
    "An operator may do all but deploy and manage tokens, a viewer reads, a worker takes work,\n"
    "and an approver answers the requests to NAME.\n\n  tarry token create billing --role worker"};
