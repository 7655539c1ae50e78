/* A help desk with tarry inside. Its own activity, `ticket`, files a ticket and waits until it is solved.
 *
 *     host DATA open T-1 "The printer is on fire"     starts the run, and leaves it waiting
 *     host DATA watch T-1                             waits for its end; kill this at any time
 *     host DATA solve T-1 "Put it out"                ends the wait
 *
 * Each use is a new process, so the wait survives restarts. To build it:
 *
 *     cc host.c -o host $(pkg-config --cflags --libs tarry)
 */
#include <tarry.h>

#include <stdio.h>
#include <string.h>

static const char flow[] =
    "<flow name='support'>"
    "  <task type='ticket' id='ticket'>"
    "    <config><subject>{{subject}}</subject><patience>3d</patience></config>"
    "    <on result='timeout'><task type='fail' id='forgotten'/></on>"
    "  </task>"
    "  <task type='script' id='sum_up'>"
    "    <config><source>vars.summary = vars.subject + ': ' + vars.solution;</source></config>"
    "  </task>"
    "</flow>";

/* Task handlers may be called again when a transaction is, so they touch nothing but the task. */
static void on_execute(tarry_task *task, void *context) {
    (void)context;
    tarry_task_request_work(task, tarry_task_param(task, "subject", TARRY_TEXT), TARRY_TEXT);
    tarry_task_register_event(task, "solved");
    tarry_task_set_timer(task, tarry_task_param_integer(task, "patience"));
}

/* This is the place to act. A real desk would pass the key on, so that a repetition files no second ticket.
 */
static void file_ticket(tarry_work *work, void *context) {
    FILE *desk = context;
    const char *subject = tarry_work_input(work, "", TARRY_TEXT);
    if (!subject || fprintf(desk, "filed %s: %s\n", tarry_work_key(work), subject) < 0 || fflush(desk) != 0)
        tarry_work_fail(work, "the desk has not taken the ticket");
}

static void on_event(tarry_task *task, const char *name, void *context) {
    (void)context;
    if (strcmp(name, "solved") != 0)
        return;
    tarry_task_set_variable(task, "solution", tarry_task_data(task, "", TARRY_JSON), TARRY_JSON);
    tarry_task_finish(task, "solved");
}

static void on_timer(tarry_task *task, void *context) {
    (void)context;
    tarry_task_finish(task, "timeout");
}

static tarry_status set_up(tarry_engine *engine, const char *folder, tarry_reply **reply) {
    static const tarry_param params[] = {
        {.name = "subject", .is_required = true, .description = "What the trouble is."},
        {.name = "patience", .type = "duration", .fallback = "1d", .description = "How long to wait."},
        {0}};
    static const char *const results[] = {"solved", "timeout", NULL};
    tarry_activity ticket = {.layout = TARRY_ACTIVITY_LAYOUT,
                             .type = "ticket",
                             .description = "Files a ticket, and waits until it is solved.",
                             .params = params,
                             .results = results,
                             .context = stdout,
                             .on_execute = on_execute,
                             .on_timer = on_timer,
                             .on_event = on_event,
                             .work = file_ticket};
    tarry_status status = tarry_register(engine, &ticket, reply);
    if (!status)
        status = tarry_open(engine, folder, reply);
    return status ? status : tarry_deploy(engine, flow, strlen(flow), reply);
}

enum { TEXT_MAX = 1000 };

/* In place of your JSON library. `json` has room for six times the text. */
static const char *to_json(char *json, const char *before, const char *text, const char *after) {
    char *end = json + sprintf(json, "%s\"", before);
    for (; *text; text++)
        end += sprintf(end, (unsigned char)*text < ' ' || strchr("\"\\", *text) ? "\\u%04x" : "%c", *text);
    sprintf(end, "\"%s", after);
    return json;
}

static tarry_status perform(tarry_engine *engine, const char *command, const char *id, const char *text,
                            tarry_reply **reply) {
    char json[6 * TEXT_MAX + 32];
    if (strcmp(command, "open") == 0)
        return tarry_start(engine, "support", to_json(json, "{\"subject\": ", text, "}"), id, reply);
    tarry_status status = strcmp(command, "solve") == 0
                              ? tarry_send_event(engine, id, "solved", to_json(json, "", text, ""), reply)
                              : tarry_get_run(engine, id, 0, reply);
    if (status)
        return status;
    fprintf(stderr, "waiting for %s\n", id);
    return tarry_get_run(engine, id, INT64_MAX, reply);
}

int main(int count, char **words) {
    bool has_text = count == 5 && (strcmp(words[2], "open") == 0 || strcmp(words[2], "solve") == 0);
    if (has_text ? strlen(words[4]) > TEXT_MAX : count != 4 || strcmp(words[2], "watch") != 0) {
        fputs("usage: host DATA open ID SUBJECT | watch ID | solve ID SOLUTION\n", stderr);
        return 2;
    }
    tarry_engine *engine = tarry_new();
    tarry_reply *reply = NULL;
    bool has_failed = set_up(engine, words[1], &reply) ||
                      perform(engine, words[2], words[3], has_text ? words[4] : "", &reply);
    tarry_free(engine);
    if (has_failed)
        fprintf(stderr, "host: %s\n", tarry_reply_message(reply));
    else
        printf("%s is %s: %s\n", words[3], tarry_reply_get(reply, "/status", TARRY_TEXT),
               tarry_reply_get(reply, "/variables", TARRY_JSON));
    tarry_reply_free(reply);
    return has_failed;
}
