#include "cli/commands/commands.h"

#include "cli/connection.h"
#include "cli/terminal.h"
#include "client/phrases.h"

#include <stdlib.h>

static const struct option key_option = {"key", "KEY", "The correlation key: which case it is about"};
static const struct option payload_option = {"payload", "TEXT", "What the waiting task gets: text, or JSON"};
static const struct option broadcast_option = {"broadcast", NULL,
                                               "Wake every wait that matches now, and no later one"};
static const struct option ttl_option = {"ttl", "DURATION", "How long it is remembered", "30d"};
static const struct option id_option = {"id", "ID", "An id of your own; sending it again has no effect"};
static const struct option run_option = {"run", "RUN", "Wake one wait of this run, and no other"};
static const struct option task_option = {"task", "TASK", "The task of that run, if several wait"};

static int fire(struct invocation *invocation) {
    struct arena *arena = invocation->arena;
    json_t *body = value_new_object(arena);
    body_add(arena, body, "name", invocation->operands[0]);
    body_add(arena, body, "correlation", option_text(invocation, &key_option));
    body_add(arena, body, "payload", option_text(invocation, &payload_option));
    body_add(arena, body, "ttl", option_text(invocation, &ttl_option));
    body_add(arena, body, "id", option_text(invocation, &id_option));
    body_add(arena, body, "run", option_text(invocation, &run_option));
    body_add(arena, body, "task", option_text(invocation, &task_option));
    body_add(arena, body, "pass", option_text(invocation, &pass_option));
    value_put(body, "broadcast", json_boolean(option_flag(invocation, &broadcast_option)));
    struct answer answer =
        client_send(client_open(invocation, CLIENT_VISITS), arena, "POST", "/v1/signals", body);
    long long woken = value_integer_at(answer.body, "woken");
    if (option_flag(invocation, &json_option))
        print_json(arena, answer.body);
    else if (json_array_size(json_object_get(answer.body, "started")) > 0)
        print_line(stdout, STYLE_GOOD, "The signal woke %lld wait%s, and started %s.", woken, PLURAL(woken),
                   value_as_text(arena, json_array_size(json_object_get(answer.body, "started")) > 1
                                            ? json_object_get(answer.body, "started")
                                            : json_array_get(json_object_get(answer.body, "started"), 0)));
    else if (answer.status == 200)
        print_line(stdout, STYLE_PLAIN, "The signal %s was sent before, so it woke 0 waits now.",
                   value_text_or_empty(answer.body, "id"));
    else
        print_line(stdout, woken ? STYLE_GOOD : STYLE_WAITING, "The signal woke %lld wait%s.%s", woken,
                   PLURAL(woken),
                   woken || option_flag(invocation, &broadcast_option)
                       ? ""
                       : " It is stored for a later wait that looks back (ab_start).");
    return EXIT_SUCCESS;
}

const struct command_spec signal_command = {"signal",
                                            "NAME",
                                            "Send a signal, and say how many waits it woke",
                                            fire,
                                            1,
                                            1,
                                            OPTIONS(&key_option, &payload_option, &broadcast_option,
                                                    &ttl_option, &id_option, &run_option, &task_option,
                                                    &pass_option, &json_option, CLIENT_OPTIONS),
                                            "  tarry signal paid --key A-17 --payload '{\"amount\": 250}'"};
