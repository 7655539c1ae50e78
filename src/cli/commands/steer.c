/* The commands that change a run's course. Each has the name of its route. */
#include "cli/commands/commands.h"

#include "base/text.h"
#include "cli/client.h"
#include "cli/phrases.h"
#include "cli/terminal.h"

#include <stdlib.h>

/* One refusal does not keep the other runs from their turn. */
static int steer(struct invocation *invocation) {
    struct arena *arena = invocation->arena;
    struct client *client = client_open(invocation, CLIENT_VISITS);
    const char *verb = arena_format(arena, "/%s", invocation->command->name);
    int exit_status = EXIT_SUCCESS;
    bool goes_on = false;
    for (size_t i = 0; i < invocation->operand_count; i++) {
        struct answer answer =
            client_try(client, arena, "POST", run_target(arena, invocation->operands[i], verb), NULL);
        const char *status = answer.problem ? "" : member(answer.body, "status");
        bool has_failed = text_equal(status, "failed");
        goes_on |= text_equal(status, "waiting") || text_equal(status, "running");
        if (answer.problem || has_failed)
            exit_status = EXIT_FAILURE;
        if (answer.problem)
            print_line(stderr, STYLE_PLAIN, "tarry: %s", answer.problem);
        else if (option_flag(invocation, &json_option))
            print_json(arena, answer.body);
        else
            print_line(stdout, style_of_status(status), "Run %s is %s%s%s", member(answer.body, "id"), status,
                       has_failed ? " at " : ".", has_failed ? phrase_run(arena, answer.body, 0) : "");
    }
    if (goes_on)
        client_note_idleness(client);
    return exit_status;
}

static const struct option *const options[] = {&json_option, CLIENT_OPTIONS, NULL};

const struct command_spec cancel_command = {
    "cancel", "RUN...",   "Cancel runs", steer,
    1,        ANY_NUMBER, options,       "Their waits and timers go, and the flow's <on-cancel> steps run."};
const struct command_spec pause_command = {
    "pause",
    "RUN...",
    "Pause runs",
    steer,
    1,
    ANY_NUMBER,
    options,
    "A paused run still takes signals. They and its timers are kept until it is resumed."};
const struct command_spec resume_command = {"resume",   "RUN...", "Let paused runs go on", steer, 1,
                                            ANY_NUMBER, options};
const struct command_spec retry_command = {
    "retry", "RUN...", "Begin the failed task of failed runs anew", steer, 1, ANY_NUMBER, options};
