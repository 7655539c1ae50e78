/* The commands that tell one run something: an event, or new values. */
#include "cli/commands/commands.h"

#include "base/text.h"
#include "cli/connection.h"
#include "cli/input.h"
#include "cli/terminal.h"
#include "client/phrases.h"

#include <stdlib.h>

int command_conclude(struct invocation *invocation, const json_t *answer, const char *words) {
    if (option_flag(invocation, &json_option))
        print_json(invocation->arena, answer);
    else
        print_line(stdout, STYLE_GOOD, "%s", words);
    return EXIT_SUCCESS;
}

static const struct option payload_option = {"payload", "JSON",
                                             "The event's data; anything that is not JSON is text"};
static const struct option broadcast_option = {"broadcast", NULL,
                                               "To every executing task, not only those that registered it"};

static int send_event(struct invocation *invocation) {
    struct arena *arena = invocation->arena;
    const char *payload = option_text(invocation, &payload_option);
    json_t *body = value_new_object(arena),
           *data = payload ? value_try_parse(arena, payload, strlen(payload)) : NULL;
    body_add(arena, body, "name", invocation->operands[1]);
    body_add(arena, body, "reason", option_text(invocation, &reason_option));
    if (data)
        value_put(body, "data", data);
    else
        body_add(arena, body, "data", payload);
    value_put(body, "broadcast", json_boolean(option_flag(invocation, &broadcast_option)));
    json_t *answer = client_post(client_open(invocation, CLIENT_VISITS),
                                 run_target(arena, invocation->operands[0], "/events"), body);
    return command_conclude(
        invocation, answer,
        arena_format(arena, "Sent \"%s\" to run %s.", invocation->operands[1], invocation->operands[0]));
}

const struct command_spec event_command = {
    "event",
    "RUN NAME",
    "Send a workflow event to a run",
    send_event,
    2,
    2,
    OPTIONS(&payload_option, &broadcast_option, &reason_option, &json_option, CLIENT_OPTIONS),
    "It goes to the tasks that are executing when its turn comes, and is not kept for later ones.\n\n"
    "  tarry event order-17 solved --payload '{\"by\": \"ann\"}'"};

static int set_variables(struct invocation *invocation) {
    struct arena *arena = invocation->arena;
    json_t *patch = input_read(invocation);
    struct local_files files = {0};
    for (size_t i = 1; i < invocation->operand_count; i++)
        input_add(invocation, patch, &files, invocation->operands[i]);
    if (json_object_size(patch) + files.count == 0)
        misuse(invocation, "name a variable to change: name=value, or --input");
    struct client *client = client_open(invocation, CLIENT_VISITS);
    input_upload(client, patch, &files);
    struct answer answer = client_send(client, arena, "PATCH", variables_target(invocation), patch);
    return command_conclude(invocation, answer.body,
                            arena_format(arena, "Changed. Run %s is %s.",
                                         value_text_or_empty(answer.body, "id"), phrase_status(answer.body)));
}

const struct command_spec set_command = {
    "set",
    "RUN [name=value...]",
    "Change a run's variables",
    set_variables,
    1,
    ANY_NUMBER,
    OPTIONS(&input_option, &seen_by_option, &pass_option, &reason_option, &json_option, CLIENT_OPTIONS),
    "Each name=value is text. --input is merged in, and a null there removes a variable or field.\n\n"
    "  tarry set import-3 --task price --pass 1 --input '{\"item\": 5}'"};
