#include "activities/registry.h"

#include "base/emit.h"
#include "base/text.h"
#include "model/catalogue.h"
#include "steps/inline_subflow.h"

enum { FLOW, INPUT, MODE };
enum { OUTPUT, RUN };

static const struct choice modes[] = {{"inline"}, {"child"}, {"detached"}, {0}};

static const struct param_spec params[] = {
    [FLOW] = {"flow", PARAM_NAME, "The flow to run.", .is_required = true},
    [INPUT] = {"input", PARAM_OBJECT, "Its variables. It sees no others."},
    [MODE] = {"mode", PARAM_CHOICE,
              "inline: in this run, never parking. child: a run that this one waits for. detached: a run on "
              "its own.",
              .fallback = "inline", .choices = modes},
};

static const struct output_spec outputs[] = {
    [OUTPUT] = {NULL, "_output", "The variables with which the flow ended, unless it is detached."},
    [RUN] = {NULL, "_run", "The id of a detached run."},
};

static bool has_mode(const struct step *step, const char *mode) {
    const char *own = json_string_value(config_constant(&step->config, MODE));
    return own && text_equal(own, mode);
}

static const char *inline_flow(const struct step *step) {
    return has_mode(step, "inline") ? json_string_value(config_constant(&step->config, FLOW)) : NULL;
}

static bool is_child(const struct step *step) {
    return has_mode(step, "child");
}

static bool is_detached(const struct step *step) {
    return has_mode(step, "detached");
}

static void check(const struct step *step, struct diagnostics *found) {
    const char *name = json_string_value(config_constant(&step->config, FLOW));
    if (name && !catalogue_find(step->flow->checked_in, DEFINITION_FLOW, name)) {
        const char *advice = catalogue_suggest(step->flow->checked_in, DEFINITION_FLOW, name, found->arena);
        report_error(found, step->config.arguments[FLOW]->position, "unknown-flow",
                     "there is no flow \"%s\"%s", name,
                     *advice ? advice : "; deploy it first, or together with this one");
    }
}

static void on_execute(struct activation *task) {
    struct catalogue *catalogue = task_catalogue(task);
    const char *name = task_text(task, FLOW), *mode = task_text(task, MODE);
    const struct flow *flow = catalogue_flow(catalogue, name);
    if (!flow) {
        task_fail(task, "this run's release has no flow \"%s\"%s", name,
                  catalogue_suggest(catalogue, DEFINITION_FLOW, name, task_arena(task)));
        task_set_code(task, "bad_value");
        return;
    }
    if (text_equal(mode, "inline"))
        inline_subflow_enter(task, flow, task_value(task, INPUT));
    else if (text_equal(mode, "detached") || task_park(task))
        task_start_run(task, flow, task_value(task, INPUT), text_equal(mode, "child"));
}

/* The news of a child's failure can wait in the queue while the child is retried, so it is checked first.
 * Other news, such as an escalation from a process, changes nothing. */
static void on_reply(struct activation *task, json_t *reply) {
    json_t *run = json_object_get(reply, "run"), *output = json_object_get(reply, "output");
    if (value_flag_at(reply, "can_retry") && !value_flag_at(reply, "is_checked")) {
        task_request(task, (struct request){REQUEST_CHECK_RUN, .wants_answer = true,
                                            .other_run = json_integer_value(task_recall(task, "number"))});
    } else if (value_text_at(reply, "error")) {
        task_fail(task, "%s", value_text_at(reply, "error"));
        task_set_code(task, value_text_at(reply, "code"));
        if (value_flag_at(reply, "can_retry"))
            task_fail_in_place(task);
    } else if (run && text_equal(task_text(task, MODE), "child")) {
        value_put(task_memory(task), "run", run);
        value_put_integer(task_memory(task), "number", value_integer_at(reply, "number"));
    } else if (run) {
        value_put(task_memory(task), "run", run);
        if (task_output(task, RUN, run))
            task_finish(task, NULL);
    } else if (output && task_output(task, OUTPUT, output)) {
        task_finish(task, NULL);
    }
}

static void steer_child(struct activation *task, enum request_kind kind) {
    if (task_recall(task, "number"))
        task_request(task,
                     (struct request){kind, .other_run = json_integer_value(task_recall(task, "number"))});
}

/* A shield does not keep the child from being cancelled. It only waits to see whether that came too late. */
static void on_cancel(struct activation *task) {
    steer_child(task, REQUEST_CANCEL_RUN);
}

static void on_retry(struct activation *task) {
    steer_child(task, REQUEST_RETRY_RUN);
}

static const char *child_run(const struct activation *task) {
    return json_string_value(task_recall(task, "run"));
}

static void describe(const struct activation *task, struct buffer *out) {
    emit_text(out, "subflow", task_text(task, FLOW));
    emit_text_if_set(out, "child", child_run(task));
}

const struct activity_type subflow_activity = {
    .name = "subflow",
    .description = "Runs another flow.",
    .params = PARAM_LIST_OF(params),
    .outputs = outputs,
    .output_count = COUNT_OF(outputs),
    .handlers = &(const struct handlers){on_execute, .on_reply = on_reply, on_cancel, describe,
                                         .on_retry = on_retry, .on_shield = on_cancel, .child_run = child_run,
                                         .block = &inline_subflow_methods},
    .check = check,
    .parks = is_child,
    .invites_reply = is_detached,
    .inline_flow = inline_flow,
};
