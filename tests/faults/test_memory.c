/* Many large runs move at once, in each way that there is. With the limit of a turn scaled down, the values
 * in memory must stay near it. And a run for which memory is lacking holds up no other. */
#include "rig.h"

#include "base/limits.h"
#include "base/timestamp.h"

/* A run's list takes a third of the limit, so all of them are ten times as much. */
enum { RUNS = 30, LIST_ITEMS = 1500, LIMIT_BYTES = 1024 * 1024 };

#define TASK(type, config) "<task type='" type "' id='" type "'><config>" config "</config></task>"
#define SLEEP TASK("sleep", "<duration>1</duration><unit>hours</unit><description>x</description>")
#define WAIT TASK("signal_wait", "<signal>go</signal>")
#define COUNT TASK("set", "<var name='count'>{{size(list + [])}}</var>") /* size(list) would not read it */

static const char *listed(const char *item, int count) {
    struct buffer text = {.arena = scratch};
    for (int i = 0; i < count; i++)
        buffer_format(&text, "%s%s", i ? "," : "", item);
    return buffer_text(&text);
}

static void deploy(const char *name, const char *steps) {
    struct answer answer = ask("POST", "/v1/definitions", TEXT("<flow name='%s'>%s</flow>", name, steps));
    if (answer.status != 200)
        fail_msg("%s", answer.text);
}

/* Leaves out the answer's values, which would count as the engine's. */
static int status_of_call(struct call *call) {
    while (!*(bool *)call->owner)
        rig_step();
    int status = call->status;
    call_free(call);
    return status;
}

static void start(const char *flow, const char *id, const char *variables) {
    const char *body = TEXT("{\"flow\":\"%s\",\"id\":\"%s\",\"input\":{%s}}", flow, id, variables);
    assert_int_equal(status_of_call(submit("POST", "/v1/runs", body)), 201);
}

static const char *large_list(void) {
    return TEXT("\"list\":[%s]", listed("{}", LIST_ITEMS));
}

/* Short variables are stored in the run's row, as large parameters are in format 1. */
static const char *large_row(void) {
    const char *half = listed("{}", LIST_ITEMS / 2);
    return TEXT("\"list\":[%s],\"more\":[%s]", half, half);
}

static size_t bytes_before;

static void begin(const char *steps) {
    rig_reset();
    rig.turn_bytes = LIMIT_BYTES;
    rig_open();
    deploy("f", steps);
}

static void watch_memory(void) {
    heap_value_peak_bytes = bytes_before = heap_value_bytes;
}

static void start_all(const char *steps, const char *variables) {
    begin(steps);
    for (int i = 0; i < RUNS; i++)
        start("f", TEXT("r%d", i), variables);
    rig_close(); /* so that it has to find out what fits */
    rig_open();
    rig_settle();
    watch_memory();
}

static size_t count_runs(const char *status) {
    size_t count = 0;
    for (const char *cursor = ""; cursor;) {
        json_t *page = ask("GET", TEXT("/v1/runs?brief=true&status=%s%s", status, cursor), NULL).body;
        count += json_array_size(json_object_get(page, "items"));
        cursor = value_text_at(page, "next") ? TEXT("&cursor=%s", value_text_at(page, "next")) : NULL;
    }
    return count;
}

static void check_all(const char *status, size_t count) {
    rig_settle();
    assert_int_equal(count_runs(status), count);
    assert_in_range(heap_value_peak_bytes - bytes_before, LIMIT_BYTES / 8, LIMIT_BYTES * 3 / 2);
    assert_string_equal(buffer_text(&rig.log), "");
}

TEST(timers) {
    const char *variables[] = {large_list(), large_row()};
    EACH_ROW(variables) {
        start_all(SLEEP COUNT, *row);
        rig_advance(HOUR_MS);
        check_all("completed", RUNS);
    }
}

TEST(a_broadcast) {
    start_all(WAIT COUNT, large_row());
    json_t *sent = ask("POST", "/v1/signals", "{\"name\":\"go\",\"broadcast\":true}").body;
    assert_int_equal(value_integer_at(sent, "woken"), RUNS);
    check_all("completed", RUNS);
}

TEST(a_large_payload) {
    start_all(TASK("signal_wait", "<signal>go</signal><payload_var>got</payload_var>"), "");
    const char *signal =
        TEXT("{\"name\":\"go\",\"broadcast\":true,\"payload\":\"[%s]\"}", listed("{}", LIST_ITEMS));
    assert_int_equal(status_of_call(submit("POST", "/v1/signals", signal)) / 100, 2);
    check_all("completed", RUNS);
}

TEST(replies) {
    begin(TASK("http", "<url>http://peer.test/</url>") WAIT);
    rig.holds_effects = true;
    rig.outcome =
        TEXT("{\"status\":200,\"headers\":{\"content-type\":\"application/json\"},\"body\":\"[%s]\"}",
             listed("{}", LIST_ITEMS));
    for (int i = 0; i < RUNS; i++)
        start("f", TEXT("r%d", i), "");
    watch_memory();
    rig.holds_effects = false;
    check_all("waiting", RUNS);
}

TEST(a_throttle_that_opens) {
    start_all(SLEEP TASK("throttle", "<key>k</key><limit>15</limit><per>1h</per>"), large_row());
    rig_advance(HOUR_MS);
    check_all("completed", RUNS / 2);
    rig_advance(HOUR_MS);
    check_all("completed", RUNS);
}

TEST(work_that_is_taken_and_handed_back_in_one_request_each) {
    start_all(TASK("worker", "<queue>q</queue><input>{{list}}</input>"), large_row());
    struct call *take = submit("POST", "/v1/work/take", "{\"queue\":\"q\",\"max\":1000}");
    check_all("waiting", RUNS);
    json_t *items = json_object_get(await_answer(take).body, "items");
    struct buffer done = {.arena = scratch};
    for (size_t i = 0; i < json_array_size(items); i++)
        buffer_format(&done, "{\"id\":\"%s\"},", value_text_at(json_array_get(items, i), "id"));
    const char *lapsed = TEXT("%s9", value_text_at(json_array_get(items, 0), "id"));
    watch_memory();
    const char *body =
        TEXT("{\"queue\":\"q\",\"complete\":[{\"id\":\"%s\"},%s{\"id\":\"z\"}]}", lapsed, buffer_text(&done));
    json_t *refused = json_object_get(ask("POST", "/v1/work/take", body).body, "refused");
    assert_string_equal(value_to_json(scratch, refused), TEXT("[\"%s\",\"z\"]", lapsed));
    check_all("completed", RUNS);
}

TEST(calls_that_arrive_together_keep_their_order) {
    struct call *reads[RUNS], *pauses[RUNS], *resumes[RUNS];
    start_all(WAIT, large_list());
    for (int i = 0; i < RUNS; i++) {
        reads[i] = submit("GET", TEXT("/v1/runs/r%d", i), NULL);
        pauses[i] = submit("POST", TEXT("/v1/runs/r%d/pause", i), NULL);
        resumes[i] = submit("POST", TEXT("/v1/runs/r%d/resume", i), NULL);
    }
    for (int i = 0; i < RUNS; i++) {
        assert_int_equal(status_of_call(reads[i]), 200);
        assert_int_equal(status_of_call(pauses[i]), 200);
        assert_int_equal(status_of_call(resumes[i]), 200);
    }
    check_all("waiting", RUNS);
}

TEST(held_calls) {
    struct call *held[RUNS];
    start_all(SLEEP, large_list());
    for (int i = 0; i < RUNS; i++)
        held[i] = submit("GET", TEXT("/v1/runs/r%d?wait=1h", i), NULL);
    rig_settle();
    rig_advance(HOUR_MS);
    for (int i = 0; i < RUNS; i++) {
        assert_contains(buffer_text(&held[i]->reply), "\"completed\"");
        assert_int_equal(status_of_call(held[i]), 200);
    }
    check_all("completed", RUNS);
}

TEST(children_that_end_or_are_cancelled) {
    for (int cancels = 0; cancels < 2; cancels++) {
        begin(SLEEP);
        deploy("parent", "<foreach in='items' parallel='100'>" TASK(
                             "subflow", "<flow>f</flow><mode>child</mode><input>{\"list\": {{list}}, "
                                        "\"more\": {{more}}}</input>") "</foreach>");
        start("parent", "p", TEXT("\"items\":[%s],%s", listed("0", RUNS), large_row()));
        rig_settle();
        watch_memory();
        if (cancels)
            assert_int_equal(status_of_call(submit("POST", "/v1/runs/p/cancel", NULL)), 200);
        rig_advance(HOUR_MS);
        check_all(cancels ? "cancelled" : "completed", RUNS + 1);
    }
}

static const char *large_text(void) {
    return TEXT("\"text\":\"%s\"", listed("x", 100 * (int)KIB));
}

TEST(a_run_whose_step_lacks_memory_rests_and_others_go_on) {
    begin(SLEEP TASK("set", "<var name='twice'>{{text}}{{text}}{{text}}{{text}}</var>"));
    start("f", "before", "\"text\":1");
    start("f", "large", large_text());
    start("f", "after", "\"text\":1");
    heap_faults.largest_bytes = 512 * KIB;
    rig_advance(HOUR_MS);
    assert_int_equal(count_runs("completed"), 2);
    assert_contains(buffer_text(&rig.log), "and will try again in a minute: out of memory\n");
    assert_null(strstr(buffer_text(&rig.log), "store"));
    assert_null(strstr(buffer_text(&rig.log), "working again"));
    assert_int_equal(ask("GET", "/healthz", NULL).status, 200);
    rig_mend();
    rig_advance(MINUTE_MS);
    assert_string_equal(status_of("large"), "completed");
}

TEST(so_does_a_run_that_a_schedule_has_just_started) {
    begin(TEXT("<trigger type='schedule'><config><cron>0 1 * * *</cron></config></trigger>"
               "<task type='set' id='seed'><config><var name='text'>%s</var></config></task>" TASK(
                   "set", "<var name='twice'>{{text}}{{text}}{{text}}{{text}}</var>"),
               listed("x", 100 * (int)KIB)));
    rig_settle();
    heap_faults.largest_bytes = 768 * KIB;
    rig_advance(HOUR_MS);
    assert_contains(buffer_text(&rig.log), "and will try again in a minute: out of memory\n");
    rig_mend();
    rig_advance(MINUTE_MS);
    assert_int_equal(count_runs("completed"), 1);
}

TEST(a_run_that_cannot_even_be_loaded_is_left_out_and_others_go_on) {
    struct buffer many = {.arena = scratch};
    for (int i = 0; i < 200; i++)
        buffer_format(&many, "%s\"v%d\":\"%s\"", i ? "," : "", i, listed("x", 2000));
    begin(SLEEP);
    start("f", "large", buffer_text(&many));
    start("f", "after", "");
    heap_faults.largest_bytes = 512 * KIB;
    engine_set_clock(rig.engine, rig.now_ms += HOUR_MS);
    for (int i = 0; i < 10; i++)
        rig_step();
    assert_string_equal(status_of("after"), "completed");
    start("f", "later", "");
    assert_contains(ask("GET", "/healthz", NULL).text, "lack of memory");
    assert_contains(ask("POST", "/v1/runs/large/pause", NULL).text, "the engine has run out of memory");
    assert_contains(buffer_text(&rig.log), "cannot load run ");
    assert_string_equal(strchr(buffer_text(&rig.log), ':'), ": out of memory; will keep trying\n");
    rig_mend();
    rig_settle();
    assert_string_equal(status_of("large"), "completed");
    assert_string_equal(strchr(buffer_text(&rig.log), '\n'), "\nthe engine is working again\n");
    assert_int_equal(ask("GET", "/healthz", NULL).status, 200);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(timers),
        UNIT(a_broadcast),
        UNIT(a_large_payload),
        UNIT(replies),
        UNIT(a_throttle_that_opens),
        UNIT(work_that_is_taken_and_handed_back_in_one_request_each),
        UNIT(calls_that_arrive_together_keep_their_order),
        UNIT(held_calls),
        UNIT(children_that_end_or_are_cancelled),
        UNIT(a_run_whose_step_lacks_memory_rests_and_others_go_on),
        UNIT(so_does_a_run_that_a_schedule_has_just_started),
        UNIT(a_run_that_cannot_even_be_loaded_is_left_out_and_others_go_on),
    };
    rig_install();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
