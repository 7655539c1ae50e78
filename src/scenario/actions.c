/* The cues that do something. They go through the API's routes, and a refusal fails the scenario. */
#include "scenario/stage.h"

#include "base/text.h"
#include "base/timestamp.h"
#include "client/phrases.h"

static void request(struct stage *stage, const char *method, const char *target, const json_t *body) {
    client_send(stage->client, stage->arena, method, target, body);
}

static void set_setting(struct stage *stage, const struct cue *cue) {
    map_put(&stage->settings, cue_text(cue, "name"), arena_text(stage->arena, cue->text ? cue->text : ""));
}

static const struct param_spec setting_attributes[] = {
    {"name", PARAM_NAME, "As in setting(\"NAME\").", .is_required = true}};

const struct verb setting_verb = {"setting", "Gives a setting its text.", set_setting, CONTENT_TEXT,
                                  PARAM_LIST_OF(setting_attributes)};

static void advance(struct stage *stage, const struct cue *cue) {
    int64_t now_ms = stage_now_ms(stage);
    int64_t until_ms = cue_has(cue, "to") ? cue_integer(cue, "to") : now_ms + cue_integer(cue, "by");
    if (until_ms < now_ms)
        escape(ERROR_INVALID, "the clock cannot go back; it is at %s", timestamp_format(now_ms).text);
    stage_advance(stage, until_ms);
}

static const char *advance_problem(const struct cue *cue) {
    return cue_has(cue, "by") == cue_has(cue, "to") ? "needs either by=\"DURATION\" or to=\"TIME\"" : NULL;
}

static const struct param_spec advance_attributes[] = {{"by", PARAM_DURATION, "How far, such as 14d."},
                                                       {"to", PARAM_TIME, "Or until when."}};

const struct verb advance_verb = {"advance",
                                  "Moves the clock, from deadline to deadline.",
                                  advance,
                                  CONTENT_NONE,
                                  PARAM_LIST_OF(advance_attributes),
                                  advance_problem};

static void restart(struct stage *stage, const struct cue *cue) {
    stage_restart(stage, cue_integer(cue, "after"));
}

static const struct param_spec restart_attributes[] = {
    {"after", PARAM_DURATION, "How long the engine is down.", .fallback = "0s"}};

const struct verb restart_verb = {"restart", "Stops the engine, and starts a new one on the same store.",
                                  restart, CONTENT_NONE, PARAM_LIST_OF(restart_attributes)};

static void start(struct stage *stage, const struct cue *cue) {
    json_t *body = value_new_object(stage->arena);
    cue_pass_on(cue, "flow", body, "flow");
    cue_pass_on(cue, "traceparent", body, "traceparent");
    value_put(body, "input", props_add(stage, cue, cue->object));
    stage->run = value_text_or_empty(client_post(stage->client, "/v1/runs", body), "id");
}

static const struct param_spec start_attributes[] = {
    {"flow", PARAM_NAME, "The flow.", .is_required = true},
    {"traceparent", PARAM_TEXT, "The trace of its calls and work."},
    FILES_ATTRIBUTE};

const struct verb start_verb = {"start", "Starts a run. Its text is the input, a JSON object.", start,
                                CONTENT_OBJECT, PARAM_LIST_OF(start_attributes)};

static void send_signal(struct stage *stage, const struct cue *cue) {
    json_t *body = value_new_object(stage->arena);
    cue_pass_on(cue, "name", body, "name");
    cue_pass_on(cue, "key", body, "correlation");
    cue_pass_on(cue, "broadcast", body, "broadcast");
    value_put_text(body, "payload", cue->text);
    if (cue_has(cue, "ttl"))
        value_put_text(body, "ttl", arena_format(stage->arena, "%lldms", (long long)cue_integer(cue, "ttl")));
    request(stage, "POST", "/v1/signals", body);
}

static const struct param_spec signal_attributes[] = {
    {"name", PARAM_NAME, "The signal.", .is_required = true},
    {"key", PARAM_KEY, "Its correlation key.", .alias = "correlation"},
    {"broadcast", PARAM_BOOLEAN, "Wake every wait that matches now, and no later one."},
    {"ttl", PARAM_DURATION, "How long it is remembered.", .is_positive = true},
};

const struct verb signal_verb = {"signal", "Sends a signal. Its text is the payload.", send_signal,
                                 CONTENT_TEXT, PARAM_LIST_OF(signal_attributes)};

static void send_event(struct stage *stage, const struct cue *cue) {
    json_t *body = value_new_object(stage->arena);
    json_t *data = cue->text ? value_try_parse(stage->arena, cue->text, strlen(cue->text)) : NULL;
    cue_pass_on(cue, "name", body, "name");
    cue_pass_on(cue, "broadcast", body, "broadcast");
    if (data)
        value_put(body, "data", data);
    else
        value_put_text(body, "data", cue->text);
    request(stage, "POST", run_target(stage->arena, runs_choose(stage, cue), "/events"), body);
}

static const struct param_spec event_attributes[] = {
    {"name", PARAM_NAME, "The workflow event.", .is_required = true},
    {"broadcast", PARAM_BOOLEAN, "To every executing task, not only those that have registered it."},
    RUN_ATTRIBUTES,
};

const struct verb event_verb = {"event", "Sends a workflow event to a run. Its text is the data.", send_event,
                                CONTENT_TEXT, PARAM_LIST_OF(event_attributes)};

const char *record_target(struct arena *arena, const struct cue *cue) {
    struct buffer target = {.arena = arena};
    buffer_add_text(&target, "/v1/records/");
    text_add_percent_encoded(&target, cue_text(cue, "table"));
    buffer_add_char(&target, '/');
    text_add_percent_encoded(&target, cue_text(cue, "id"));
    return buffer_text(&target);
}

static void write_record(struct stage *stage, const struct cue *cue) {
    size_t known = json_array_size(runs_list(stage, NULL, NULL));
    request(stage, cue->object ? "PATCH" : "DELETE", record_target(stage->arena, cue), cue->object);
    runs_adopt(stage, known);
}

static const struct param_spec record_attributes[] = {RECORD_ATTRIBUTES};

const struct verb record_verb = {"record", "Inserts a record, or merges its text, a JSON object, into it.",
                                 write_record, CONTENT_OBJECT, PARAM_LIST_OF(record_attributes)};
const struct verb delete_record_verb = {"delete-record", "Deletes a record.", write_record, CONTENT_NONE,
                                        PARAM_LIST_OF(record_attributes)};

const char *variables_target_of(struct stage *stage, const struct cue *cue) {
    struct buffer target = {.arena = stage->arena};
    buffer_add_text(&target, run_target(stage->arena, runs_choose(stage, cue), "/variables?"));
    query_add(&target, "task", cue_text(cue, "task"));
    query_add(&target, "pass", cue_text(cue, "pass"));
    return buffer_text(&target);
}

static void set_variables(struct stage *stage, const struct cue *cue) {
    request(stage, "PATCH", variables_target_of(stage, cue), cue->object);
}

static const struct param_spec set_attributes[] = {VARIABLES_ATTRIBUTES};

const struct verb set_verb = {"set", "Merges its text, a JSON object, into a run's variables.", set_variables,
                              CONTENT_OBJECT, PARAM_LIST_OF(set_attributes)};

/* The attributes that do not choose the run are the arguments of the route. */
static void steer(struct stage *stage, const struct cue *cue) {
    const char *action = arena_format(stage->arena, "/%s", cue->verb->name);
    json_t *body = value_keep(stage->arena, json_copy(cue->attributes));
    json_object_del(body, "flow");
    json_object_del(body, "key");
    request(stage, "POST", run_target(stage->arena, runs_choose(stage, cue), action), body);
}

static const struct param_spec run_attributes[] = {RUN_ATTRIBUTES};
static const struct param_spec cancel_attributes[] = {
    {"force", PARAM_BOOLEAN, "Wait for no shielded task, and give up a clean-up that is under way."},
    RUN_ATTRIBUTES};
static const struct param_spec skip_attributes[] = {
    {"task", PARAM_NAME, "The step; by default the one that has failed."},
    PASS_ATTRIBUTE,
    {"result", PARAM_NAME, "The result with which it ends."},
    RUN_ATTRIBUTES,
};
static const struct param_spec jump_attributes[] = {
    {"to", PARAM_NAME, "The step to go on with.", .is_required = true}, PASS_ATTRIBUTE, RUN_ATTRIBUTES};

const struct verb cancel_verb = {"cancel", "Cancels a run.", steer, CONTENT_NONE,
                                 PARAM_LIST_OF(cancel_attributes)};
const struct verb skip_verb = {"skip", "Ends a run's failed or waiting step.", steer, CONTENT_NONE,
                               PARAM_LIST_OF(skip_attributes)};
const struct verb jump_verb = {"jump", "Moves a run to another step.", steer, CONTENT_NONE,
                               PARAM_LIST_OF(jump_attributes)};
const struct verb pause_verb = {"pause", "Pauses a run.", steer, CONTENT_NONE, PARAM_LIST_OF(run_attributes)};
const struct verb resume_verb = {"resume", "Resumes a paused run.", steer, CONTENT_NONE,
                                 PARAM_LIST_OF(run_attributes)};
const struct verb retry_verb = {"retry", "Begins a failed run's task anew.", steer, CONTENT_NONE,
                                PARAM_LIST_OF(run_attributes)};
