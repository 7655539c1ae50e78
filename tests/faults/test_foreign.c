/* A store with runs of a host's task type, in the hands of an engine that lacks it. */
#include "order.h"

#include "activities/registry.h"
#include "base/timestamp.h"
#include "language/language.h"
#include "support/flows.h"

#define TRIGGER(type, config) "<trigger type='" type "'><config>" config "</config></trigger>"
#define OWN(id) TASK("own", id, "<word>{{word ?? 'none'}}</word>", "")
#define CALL(flow, mode) TASK("subflow", "sub", "<flow>" flow "</flow><mode>" mode "</mode>", "")

static void begin_job(struct activation *task) {
    task_perform(task, HOST_EFFECT, HOST_EFFECT " own", value_new_object(task_arena(task)));
}

static void end_job(struct activation *task, json_t *reply) {
    assert_string_equal(value_text_or_empty(reply, "body"), "fine");
    if (task_set(task, "said", task_value(task, 0)))
        task_finish(task, NULL);
}

static const struct param_spec params[] = {{"word", PARAM_TEXT}};
static const struct activity_type own_activity = {
    .name = "own",
    .params = PARAM_LIST_OF(params),
    .handlers = &(const struct handlers){begin_job, .on_reply = end_job},
};

static void reopen(bool has_the_type) {
    static const struct activity_type *types[64];
    static struct language host;
    host = built_in_language;
    for (size_t i = 0; i < host.activity_count; i++)
        types[i] = host.activities[i];
    types[host.activity_count++] = &own_activity;
    host.activities = types;
    rig_close();
    rig.language = has_the_type ? &host : NULL;
    rig.holds_effects = false;
    rig.host_job_count = 0;
    rig_open();
    rig_advance(has_the_type ? MINUTE_MS : 0);
}

static void post(const char *target, const char *body) {
    struct answer answer = ask("POST", target, body);
    if (answer.status >= 300)
        fail_msg("%s: %s", target, answer.text);
}

static void deploy_as_host(const char *flows) {
    rig_reset();
    reopen(true);
    rig.holds_effects = true;
    order_deploy();
    post("/v1/definitions", TEXT("<definitions>%s</definitions>", flows));
}

static void start(const char *flow, const char *id) {
    post("/v1/runs", TEXT("{\"flow\":\"%s\",\"id\":\"%s\",\"input\":{\"word\":\"%s\"}}", flow, id, id));
}

static void let_another_order_through(void) {
    order_start("bystander");
    order_finish("bystander");
    order_check("bystander");
    assert_int_equal(rig.host_job_count, 0);
    assert_null(strstr(buffer_text(&rig.log), "cannot write"));
}

static size_t count_runs(const char *query) {
    return json_array_size(json_object_get(ask("GET", TEXT("/v1/runs?%s", query), NULL).body, "items"));
}

TEST(timers_signals_work_and_jobs_are_kept_while_other_runs_go_on) {
    // clang-format off
    deploy_as_host(
        "<flow name='f'><parallel>"
            BRANCH(OWN("job"))
            BRANCH(SLEEP("nap", "10"))
            BRANCH("<foreach in='[1, 2]' as='n' parallel='2'>" WAIT("hold", "") "</foreach>")
            BRANCH(TASK("worker", "out", "<queue>q</queue>", ""))
            BRANCH(CALL("part", "child"))
        "</parallel></flow>"
        "<flow name='part' key='{{name ?? 0}}'>"
            SLEEP("rest", "10")
            SET("double", VAR("out", "{{(n ?? 0) * 2}}"))
        "</flow>");
    // clang-format on
    start("f", "a");
    reopen(false);
    post("/v1/signals", "{\"name\":\"s\",\"broadcast\":true}");
    json_t *work = first_item(ask("POST", "/v1/work/take", "{\"queue\":\"q\"}"));
    post(TEXT("/v1/work/%s/complete", value_text_or_empty(work, "id")), "{\"output\":7}");
    let_another_order_through();
    rig_advance(DAY_MS);
    assert_contains(buffer_text(&rig.log), "run a cannot go on, and what arrives for it is kept");
    assert_contains(ask("GET", "/v1/runs?flow=f", NULL).text, "there is no task type \\\"own\\\"");
    struct answer refused = ask("POST", "/v1/runs/a/cancel", NULL);
    assert_int_equal(refused.status, 503);
    assert_contains(refused.text, "there is no task type \\\"own\\\"");
    assert_int_equal(ask("POST", "/v1/runs", "{\"flow\":\"f\"}").status, 503);
    reopen(true);
    const char *run = ask("GET", "/v1/runs/a", NULL).text;
    assert_contains(run, "\"status\":\"completed\"");
    assert_contains(run, "\"said\":\"a\"");
    assert_contains(run, "\"out_output\":7");
    rig_close();
}

TEST(the_outcome_of_a_script_that_holds_its_run_is_kept) {
    deploy_as_host("<flow name='f'>" TASK("script", "think", "<source>1</source>", "") OWN("job") "</flow>");
    start("f", "a");
    reopen(false);
    reopen(true);
    assert_string_equal(status_of("a"), "completed");
    rig_close();
}

TEST(a_caller_waits_where_it_needs_a_foreign_flow) {
    deploy_as_host("<flow name='f'>" OWN("job") "</flow><flow name='late'>" SLEEP("nap", "10")
                       CALL("f", "inline") "</flow><flow name='early'>" CALL("f", "child") "</flow>");
    reopen(false);
    start("late", "a");
    start("early", "b");
    let_another_order_through();
    reopen(true);
    assert_string_equal(status_of("a"), "completed");
    assert_string_equal(status_of("b"), "completed");
    rig_close();
}

TEST(a_cancel_reaches_a_foreign_child_in_the_end) {
    deploy_as_host("<flow name='f'>" OWN("job") "</flow><flow name='parent'>" CALL("f", "child") "</flow>");
    start("parent", "a");
    reopen(false);
    post("/v1/runs/a/cancel", NULL);
    reopen(true);
    assert_int_equal(count_runs("status=cancelled"), 2);
    rig_close();
}

TEST(triggers_go_on_starting_and_cancelling_runs) {
    deploy_as_host("<flow name='f'>" TRIGGER("signal", "<signal>s</signal>")
                       TRIGGER("schedule", "<cron>0 12 * * *</cron>")
                           TRIGGER("record", "<table>t</table><cancel_when>record.is_void</cancel_when>")
                               OWN("job") "</flow>");
    reopen(false);
    post("/v1/signals", "{\"name\":\"s\"}");
    assert_int_equal(ask("PUT", "/v1/records/t/1", "{\"is_void\":false}").status, 201);
    assert_int_equal(ask("PUT", "/v1/records/t/1", "{\"is_void\":true}").status, 200);
    rig_advance(13 * HOUR_MS);
    let_another_order_through();
    assert_int_equal(ask("GET", "/v1/flows", NULL).status, 200);
    reopen(true);
    assert_int_equal(count_runs("flow=f&status=completed"), 2);
    assert_int_equal(count_runs("flow=f&status=cancelled"), 1);
    rig_close();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(timers_signals_work_and_jobs_are_kept_while_other_runs_go_on),
        UNIT(the_outcome_of_a_script_that_holds_its_run_is_kept),
        UNIT(a_caller_waits_where_it_needs_a_foreign_flow),
        UNIT(a_cancel_reaches_a_foreign_child_in_the_end),
        UNIT(triggers_go_on_starting_and_cancelling_runs),
    };
    rig_install();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
