/* The commands that start or follow a run. */
#include "cli/commands/commands.h"

#include "base/text.h"
#include "cli/definitions.h"
#include "cli/follow.h"
#include "cli/hints.h"
#include "cli/host.h"
#include "cli/input.h"
#include "cli/terminal.h"
#include "client/phrases.h"

#include <stdlib.h>
#include <unistd.h>

enum { OLDER_RUNS_SHOWN = 3 };

static const struct option id_option = {"id", "ID",
                                        "An id of your own; if that run exists, no other is started"};
static const struct option flow_option = {"flow", "NAME", "The flow to start, instead of the first"};

/* The request, but for its flow. */
static json_t *start_body(struct invocation *invocation, json_t *input) {
    static const struct param_spec id_spec = {"--id", PARAM_NAME, .is_required = true};
    json_t *body = value_new_object(invocation->arena), *id;
    struct error error;
    body_add(invocation->arena, body, "id", option_text(invocation, &id_option));
    if ((id = json_object_get(body, "id")) && !param_convert(invocation->arena, &id_spec, id, &id, &error))
        escape_with(&error);
    value_put(body, "input", input);
    return body;
}

static struct answer start(struct client *client, const char *flow, json_t *body) {
    struct arena *arena = client->arena;
    body_add(arena, body, "flow", flow);
    return client_send(client, arena, "POST", "/v1/runs", body);
}

/* An older run may take the very signal that the user sends to the new one. */
static void point_out_older_runs(struct invocation *invocation, struct client *client, const char *flow) {
    static const char *const statuses[] = {"waiting", "running", "paused"};
    struct arena *arena = client->arena;
    const char *own_id = option_text(invocation, &id_option);
    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        struct buffer target = {.arena = arena};
        buffer_format(&target, "/v1/runs?brief=true&status=%s", statuses[i]);
        query_add(&target, "flow", flow);
        json_t *page = client_list(client, buffer_text(&target), OLDER_RUNS_SHOWN), *run;
        size_t index;
        json_array_foreach(json_object_get(page, "items"), index, run) {
            if (!own_id || !text_equal(own_id, value_text_or_empty(run, "id")))
                print_line(stderr, STYLE_WAITING,
                           "An older run of %s is still %s; to end it: tarry cancel %s%s", flow, statuses[i],
                           shell_word(arena, value_text_or_empty(run, "id")), hint_options(invocation));
        }
        if (value_text_at(page, "next"))
            print_line(stderr, STYLE_WAITING, "There are more; see: tarry runs --status %s%s", statuses[i],
                       hint_options(invocation));
    }
}

/* A refusal if the files lack that flow, or with NULL any flow. NULL too if a deployment will refuse them. */
static const char *absence_of(const struct sources *sources, const char *flow) {
    struct diagnostics found = {.arena = sources->arena};
    const struct catalogue *own = sources_gather(sources, &found);
    const char *files = sources->count == 1 ? sources->files[0].name : "these files";
    if (found.error_count + sources->found.error_count > 0 ||
        (flow ? catalogue_find(own, DEFINITION_FLOW, flow) != NULL
              : own->definitions[DEFINITION_FLOW].count > 0))
        return NULL;
    if (!flow)
        return arena_format(sources->arena, "there is no flow in %s", files);
    return arena_format(sources->arena, "there is no flow \"%s\" in %s or among those deployed%s", flow,
                        files, catalogue_suggest(own, DEFINITION_FLOW, flow, sources->arena));
}

static bool is_deployed(struct client *client, const char *flow) {
    struct buffer target = {.arena = client->arena};
    buffer_add_text(&target, "/v1/flows/");
    text_add_percent_encoded(&target, flow);
    struct answer answer = client_try(client, target.arena, "GET", buffer_text(&target), NULL);
    if (answer.problem && answer.status != 404)
        escape(ERROR_INVALID, "%s", answer.problem);
    return !answer.problem;
}

static int run(struct invocation *invocation) {
    struct sources sources = {invocation->arena};
    struct local_files files = {0};
    json_t *input = input_read(invocation);
    for (size_t i = 0; i < invocation->operand_count; i++) {
        const char *word = invocation->operands[i];
        if (strpbrk(word, "=@") && access(word, F_OK) != 0)
            input_add(invocation, input, &files, word);
        else
            sources_add(&sources, word);
    }
    if (sources.count == 0)
        misuse(invocation, "name a file with a flow");
    sources_tell_of_drawings(&sources);
    json_t *body = start_body(invocation, input);
    sources_check_before_creating(&sources, invocation);
    const char *flow = option_text(invocation, &flow_option), *absence = absence_of(&sources, flow);
    if (absence && (!flow || !*flow || !client_has_store(invocation)))
        escape(ERROR_INVALID, "%s", absence);
    host_catch_interrupts();
    struct client *client = client_open(invocation, CLIENT_CREATES | CLIENT_HOSTS);
    if (absence && !is_deployed(client, flow))
        escape(ERROR_INVALID, "%s", absence);
    json_t *deployed = sources_deploy(&sources, client, "", false);
    flow = flow ? flow : value_text_or_empty(deployed, "first_flow");
    point_out_older_runs(invocation, client, flow);
    input_upload(client, input, &files);
    struct answer started = start(client, flow, body);
    print_line(stderr, STYLE_BOLD, "Run %s of %s%s", value_text_or_empty(started.body, "id"),
               value_text_or_empty(started.body, "flow"), started.status == 201 ? "" : " exists already");
    return follow_run(invocation, client, value_text_or_empty(started.body, "id"));
}

const struct command_spec run_command = {
    "run",
    "FILE... [name=value...]",
    "Deploy files, start the first flow and follow it to its end",
    run,
    1,
    ANY_NUMBER,
    OPTIONS(&input_option, &id_option, &flow_option, CLIENT_OPTIONS, ENGINE_OPTIONS),
    "Progress goes to stderr, with times in UTC, and the final variables to stdout as JSON.\n"
    "Each name=value is a variable, and name@PATH a file. A value is text, unless the flow declares\nanother "
    "type. Ctrl-C leaves the run stored.\n\n"
    "  tarry run order.xml order=A-17"};

static int follow(struct invocation *invocation) {
    host_catch_interrupts();
    return follow_run(invocation, client_open(invocation, CLIENT_HOSTS), invocation->operands[0]);
}

const struct command_spec follow_command = {
    "follow",
    "RUN",
    "Follow a stored run to its end",
    follow,
    1,
    1,
    OPTIONS(CLIENT_OPTIONS, ENGINE_OPTIONS),
    "Like \"tarry run\", it is the engine itself while no other holds the data folder."};

static int start_deployed(struct invocation *invocation) {
    json_t *input = input_read(invocation);
    struct local_files files = {0};
    for (size_t i = 1; i < invocation->operand_count; i++)
        input_add(invocation, input, &files, invocation->operands[i]);
    json_t *body = start_body(invocation, input);
    struct client *client = client_open(invocation, CLIENT_VISITS);
    input_upload(client, input, &files);
    struct answer answer = start(client, invocation->operands[0], body);
    const char *status = value_text_or_empty(answer.body, "status");
    if (option_flag(invocation, &json_option)) {
        print_json(invocation->arena, answer.body);
    } else {
        const char *phrase = phrase_run(invocation->arena, answer.body, client_now_ms(client));
        print_line(stdout, STYLE_PLAIN, "%s", value_text_or_empty(answer.body, "id"));
        print_line(stderr, style_of_status(status), "The run %s %s%s%s",
                   answer.status == 201 ? "is" : "exists already, and is", phrase_status(answer.body),
                   *phrase ? " at " : ".", phrase);
        if (text_equal(status, "waiting") || text_equal(status, "running"))
            client_note_idleness(client);
    }
    return text_equal(status, "failed") ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command_spec start_command = {
    "start",
    "FLOW [name=value...]",
    "Start a deployed flow, and print the run's id",
    start_deployed,
    1,
    ANY_NUMBER,
    OPTIONS(&input_option, &id_option, &json_option, CLIENT_OPTIONS),
    "It returns once the run has got to its first wait. Each "
    "name=value is a variable,\nand name@PATH a file. A value is text, unless the flow declares another "
    "type; see \"tarry flows\".\n\n"
    "  tarry start order order=A-17"};
