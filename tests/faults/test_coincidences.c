/* What goes wrong only if two things fall together. */
#include "rig.h"

#include "base/timestamp.h"
#include "engine/state.h"

#include <sqlite3.h>

static void deploy_approval(const char *id) {
    const char *flow =
        TEXT("<flow name='f'><task type='approval' id='%s'><on result='rejected'/><config>"
             "<approvers>ann@example.org</approvers><remind>1h</remind></config></task></flow>",
             id);
    assert_int_equal(ask("POST", "/v1/definitions", flow).status, 200);
}

TEST(a_reminder_in_the_turn_of_a_migration_has_the_new_id_of_its_task) {
    rig_reset();
    rig_open();
    deploy_approval("old");
    assert_int_equal(ask("POST", "/v1/runs", "{\"flow\":\"f\",\"id\":\"a\"}").status, 201);
    deploy_approval("new");
    rig_settle();
    rig.holds_effects = true;
    engine_set_clock(rig.engine, rig.now_ms + HOUR_MS);
    assert_int_equal(ask("POST", "/v1/runs/a/migrate", "{\"map\":{\"old\":\"new\"}}").status, 200);
    rig_close();
    sqlite3 *database;
    sqlite3_stmt *mail;
    assert_int_equal(sqlite3_open(STORE_PATH, &database), SQLITE_OK);
    assert_int_equal(sqlite3_prepare_v2(database, "SELECT task FROM effects", -1, &mail, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_step(mail), SQLITE_ROW);
    assert_string_equal((const char *)sqlite3_column_text(mail, 0), "new");
    sqlite3_finalize(mail);
    sqlite3_close(database);
}

TEST(a_run_that_is_cancelled_with_one_far_below_it_fails_none_between) {
    rig_reset();
    rig_open();
    assert_int_equal(
        ask("POST", "/v1/definitions",
            "<flow name='f'><task type='decision' id='deep'><config><condition>left > 0</condition></config>"
            "<on result='yes'><task type='subflow' id='call'><config><flow>f</flow><mode>child</mode>"
            "<input>{\"left\": {{left - 1}}}</input></config></task></on></task>"
            "<task type='event_wait' id='idle'><config><event>go</event></config></task></flow>")
            .status,
        200);
    for (int round = 0; round < 8; round++) {
        const char *top = TEXT("top%d", round);
        ask("POST", "/v1/runs",
            TEXT("{\"flow\":\"f\",\"id\":\"%s\",\"input\":{\"left\":%d}}", top, 1 + round / 2));
        const char *ids[] = {
            top, value_text_at(first_item(ask("GET", "/v1/runs?order=desc&limit=1", NULL)), "id")};
        struct call *first = submit("POST", TEXT("/v1/runs/%s/cancel", ids[round % 2]), NULL),
                    *second = submit("POST", TEXT("/v1/runs/%s/cancel", ids[1 - round % 2]), NULL);
        assert_string_equal(value_text_at(await_answer(first).body, "status"), "cancelled");
        assert_string_equal(value_text_at(await_answer(second).body, "status"), "cancelled");
    }
    assert_null(first_item(ask("GET", "/v1/runs?status=waiting", NULL)));
    assert_null(first_item(ask("GET", "/v1/events?name=run.failed", NULL)));
}

TEST(a_wait_that_gets_more_time_after_the_clock_went_back_takes_the_signal_that_was_late) {
    rig_reset();
    rig_open();
    assert_int_equal(ask("POST", "/v1/definitions",
                         "<flow name='f'><task type='signal_wait' id='wait'><on result='timeout'/><config>"
                         "<signal>s</signal><timeout>1m</timeout></config></task></flow>")
                         .status,
                     200);
    assert_int_equal(ask("POST", "/v1/runs", "{\"flow\":\"f\",\"id\":\"a\"}").status, 201);
    assert_int_equal(ask("POST", "/v1/runs/a/pause", NULL).status, 200);
    int64_t began_ms = rig.now_ms;
    engine_set_clock(rig.engine, began_ms + MINUTE_MS);
    assert_int_equal(ask("POST", "/v1/signals", "{\"name\":\"s\",\"ttl\":\"1h\"}").status, 201);
    engine_set_clock(rig.engine, began_ms);
    const char *later = TEXT("{\"at\":\"%s\"}", timestamp_format(began_ms + HOUR_MS).text);
    assert_int_equal(ask("POST", "/v1/runs/a/wake", later).status, 200);
    assert_int_equal(ask("POST", "/v1/runs/a/resume", NULL).status, 200);
    rig_settle();
    assert_string_equal(status_of("a"), "completed");
    rig_close();
}

/* Commands send a request again that was refused because the engine is stopping. */
TEST(a_request_that_a_stop_meets_between_its_commits_is_not_said_to_be_without_effect) {
    rig_reset();
    rig.turn_bytes = 4096;
    rig_open();
    assert_int_equal(
        ask("POST", "/v1/definitions",
            "<flow name='f'><task type='worker' id='job'><config><queue>q</queue></config></task></flow>")
            .status,
        200);
    struct buffer done = {.arena = scratch};
    for (int i = 0; i < 8; i++) {
        ask("POST", "/v1/runs", "{\"flow\":\"f\"}");
        json_t *work = first_item(ask("POST", "/v1/work/take", "{\"queue\":\"q\"}"));
        buffer_format(&done, "%s{\"id\":\"%s\"}", i ? "," : "", value_text_at(work, "id"));
    }
    struct call *call =
        submit("POST", "/v1/work/take", TEXT("{\"queue\":\"q\",\"complete\":[%s]}", buffer_text(&done)));
    rig_step();
    engine_stop(rig.engine);
    assert_contains(await_answer(call).text, "a part of this has taken effect");
    rig_close();
}

static void fail_to_begin(struct store *store, bool will_write) {
    (void)store, (void)will_write;
    escape(ERROR_STORE, "a simulated fault");
}

/* The end of an outage has it looked at again, behind two turns of other reads. */
TEST(a_held_request_whose_run_ends_before_a_look_that_fails_is_answered) {
    enum { READS = 1024 };
    struct call *reads[READS];
    rig_reset();
    rig_open();
    ask("POST", "/v1/definitions",
        "<flow name='f'><task type='event_wait' id='idle'><config><event>go</event></config></task></flow>");
    assert_int_equal(ask("POST", "/v1/runs", "{\"flow\":\"f\",\"id\":\"a\"}").status, 201);
    struct call *held = submit("GET", "/v1/runs/a?wait=1h", NULL);
    rig_settle();
    struct store *store = rig.engine->store;
    const struct store_methods *sound = store->methods;
    struct store_methods failing = *sound;
    failing.begin = fail_to_begin;
    store->methods = &failing;
    assert_int_equal(ask("POST", "/v1/runs/a/pause", NULL).status, 503);
    store->methods = sound;
    for (size_t i = 0; i < READS; i++)
        reads[i] = submit("GET", "/v1/me", NULL);
    rig_step();
    struct call *cancel = submit("POST", "/v1/runs/a/cancel", NULL);
    rig_step();
    store->methods = &failing;
    rig_step();
    store->methods = sound;
    assert_false(*(bool *)held->owner);
    assert_string_equal(value_text_at(await_answer(held).body, "status"), "cancelled");
    assert_int_equal(await_answer(cancel).status, 200);
    for (size_t i = 0; i < READS; i++)
        await_answer(reads[i]);
    rig_close();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(a_held_request_whose_run_ends_before_a_look_that_fails_is_answered),
        UNIT(a_request_that_a_stop_meets_between_its_commits_is_not_said_to_be_without_effect),
        UNIT(a_wait_that_gets_more_time_after_the_clock_went_back_takes_the_signal_that_was_late),
        UNIT(a_reminder_in_the_turn_of_a_migration_has_the_new_id_of_its_task),
        UNIT(a_run_that_is_cancelled_with_one_far_below_it_fails_none_between),
    };
    rig_install();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
