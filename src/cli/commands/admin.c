/* The commands for what an engine has beside its runs: flows and tokens. */
#include "cli/commands/commands.h"

#include "base/text.h"
#include "cli/connection.h"
#include "cli/terminal.h"
#include "client/phrases.h"

#include <stdlib.h>

/* `members` are the keys of each item that go under the headings. */
static int print_page(struct invocation *invocation, json_t *page, const char *headings,
                      const char *members) {
    json_t *item;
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
    if (option_text(invocation, &reason_option)) {
        buffer_add_text(&target, "?reason=");
        text_add_percent_encoded(&target, option_text(invocation, &reason_option));
    }
    struct answer answer = client_send(client_open(invocation, CLIENT_VISITS), invocation->arena, "DELETE",
                                       buffer_text(&target), NULL);
    if (option_flag(invocation, &json_option))
        print_json(invocation->arena, answer.body);
    return option_flag(invocation, &json_option) ? NULL : answer.body;
}

/* An optional input stands in brackets. */
static void add_usage(struct arena *arena, json_t *flow) {
    struct buffer usage = {.arena = arena};
    json_t *input;
    size_t i;
    json_array_foreach(json_object_get(flow, "inputs"), i, input) {
        const char *type = value_text_or_empty(input, "type");
        bool is_needed = value_flag_at(input, "required") && !json_object_get(input, "default");
        buffer_format(&usage, "%s%s%s%c%s%s", i ? " " : "", is_needed ? "" : "[",
                      value_text_or_empty(input, "name"), text_equal(type, "file") ? '@' : '=',
                      text_change_case(arena, type, true), is_needed ? "" : "]");
    }
    value_put_text(flow, "usage", buffer_text(&usage));
}

static int list_flows(struct invocation *invocation) {
    json_t *page = client_list(client_open(invocation, CLIENT_VISITS), "/v1/flows?order=asc", 0), *flow;
    bool has_inputs = false;
    size_t i;
    json_array_foreach(json_object_get(page, "items"), i, flow) {
        has_inputs |= json_object_get(flow, "inputs") != NULL;
        if (!option_flag(invocation, &json_option))
            add_usage(invocation->arena, flow);
    }
    return has_inputs
               ? print_page(invocation, page, "FLOW, VERSION, INPUTS, DESCRIPTION",
                            "name, version, usage, description")
               : print_page(invocation, page, "FLOW, VERSION, DESCRIPTION", "name, version, description");
}

const struct command_spec flows_command = {
    "flows", "", "List the deployed flows", list_flows, 0, 0, OPTIONS(&json_option, CLIENT_OPTIONS)};

static const struct option role_option = {"role", "ROLE",
                                          "admin, operator, viewer, worker, approver or deployer"};
static const struct option flows_option = {"flows", "NAMES",
                                           "Only for these flows, with commas; * stands for any text"};
static const struct option queues_option = {"queues", "NAMES", "For a worker: only these queues, likewise"};
static const struct option ttl_option = {"ttl", "DURATION", "It expires after this long"};
static const struct option expires_option = {"expires-at", "TIME", "Or at this time"};

/* A script's unset variable must not lift a limit. */
static void add_limit(struct invocation *invocation, json_t *body, const char *name,
                      const struct option *option) {
    const char *text = option_text(invocation, option);
    if (text && !*text)
        misuse(invocation, "--%s is empty; leave it out for no limit", option->name);
    body_add(invocation->arena, body, name, text);
}

static int create_token(struct invocation *invocation) {
    json_t *body = value_new_object(invocation->arena);
    if (!option_text(invocation, &role_option))
        misuse(invocation, "say what the token may do, with --role");
    body_add(invocation->arena, body, "name", invocation->operands[1]);
    body_add(invocation->arena, body, "role", option_text(invocation, &role_option));
    body_add(invocation->arena, body, "reason", option_text(invocation, &reason_option));
    add_limit(invocation, body, "flows", &flows_option);
    add_limit(invocation, body, "queues", &queues_option);
    add_limit(invocation, body, "ttl", &ttl_option);
    add_limit(invocation, body, "expires_at", &expires_option);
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

static void add_names(struct buffer *out, const char *before, const json_t *names) {
    for (size_t i = 0; i < json_array_size(names); i++)
        buffer_format(out, "%s%s", i ? ", " : before, value_as_text(out->arena, json_array_get(names, i)));
}

static const char *describe_rights(struct arena *arena, const json_t *token) {
    struct buffer text = {.arena = arena};
    const json_t *grants = json_object_get(token, "grants");
    for (size_t i = 0; i < json_array_size(grants); i++) {
        buffer_format(&text, "%s%s", i ? "; " : "", value_text_or_empty(json_array_get(grants, i), "role"));
        add_names(&text, " of ", json_object_get(json_array_get(grants, i), "flows"));
    }
    add_names(&text, " on ", json_object_get(token, "queues"));
    return text.length ? buffer_text(&text) : value_text_or_empty(token, "role");
}

static int list_tokens(struct invocation *invocation) {
    json_t *page = client_list(client_open(invocation, CLIENT_VISITS), "/v1/tokens?order=asc", 0), *token;
    size_t i;
    json_array_foreach(option_flag(invocation, &json_option) ? NULL : json_object_get(page, "items"), i,
                       token)
        value_put_text(token, "role", describe_rights(invocation->arena, token));
    return print_page(invocation, page, "ID, KIND, ROLE, CREATED (UTC), EXPIRES (UTC), NAME",
                      "id, kind, role, created_at, expires_at, name");
}

static int manage_tokens(struct invocation *invocation) {
    const char *verb = invocation->operand_count > 0 ? invocation->operands[0] : "list";
    if (text_equal(verb, "list") && invocation->operand_count < 2)
        return list_tokens(invocation);
    if (invocation->operand_count < 2 || (!text_equal(verb, "create") && !text_equal(verb, "revoke")))
        misuse(invocation, "usage: tarry token %s", invocation->command->operands);
    if (text_equal(verb, "create"))
        return create_token(invocation);
    const json_t *token = delete_named(invocation, "/v1/tokens/", invocation->operands[1]);
    if (token)
        print_line(stdout, STYLE_GOOD, "The %s %s of %s is revoked.", value_text_or_empty(token, "role"),
                   value_text_or_empty(token, "kind"), value_text_or_empty(token, "name"));
    return EXIT_SUCCESS;
}

const struct command_spec token_command = {
    "token",
    "list | create NAME | revoke ID",
    "List, make and revoke API tokens",
    manage_tokens,
    0,
    2,
    OPTIONS(&role_option, &flows_option, &queues_option, &ttl_option, &expires_option, &reason_option,
            &json_option, CLIENT_OPTIONS),
    "An operator may do all but deploy and manage tokens, a viewer reads, a worker takes work,\n"
    "an approver answers the requests to NAME, and a deployer deploys. The sessions of people\n"
    "who have signed on are listed and revoked here too.\n\n"
    "  tarry token create billing --role worker --queues invoices\n"
    "  tarry token create shop-ci --role deployer --flows 'shop_*' --ttl 90d"};
