/* Throttles and schedules. */
#include "fixture.h"

#include "store/ops/general.h"
#include "store/ops/owned.h"
#include "store/ops/schedules.h"
#include "store/ops/throttles.h"

static void join(int64_t run, const char *key) {
    DO(join_throttle, .address.run = run, .address.activation = 2, .address.part = 3, .address.task = "t",
       .key = key, .most = 4, .span_ms = 100);
}

TEST(a_throttle_gives_itself_and_then_those_who_have_waited_longest) {
    open_store();
    add_run(7, NULL, "f", NULL, 3);
    join(8, "other");
    for (int64_t run = 7; run > 4; run--)
        join(run, "k");
    struct lock_throttle_op *locked = DO(lock_throttle, .key = "k", .limit = 2);
    assert_rows(locked, "last_pass most span_ms", "0 0 0");
    assert_rows(locked, "waiters: run activation part task most span_ms run_status",
                "7 2 3 t 4 100 3, 6 2 3 t 4 100 0");
    assert_rows(DO(leave_throttle, .run = 7, .activation = 2), "key", "k");
    assert_rows(DO(leave_throttle, .run = 7, .activation = 2), "key", "-");
    join(7, "k");
    DO(strip_run, .run = 6);
    assert_rows(DO(lock_throttle, .key = "k", .limit = 9), "waiters: run", "5, 7");
}

TEST(a_throttle_keeps_as_many_passes_as_its_limit) {
    open_store();
    DO(lock_throttle, .key = "k", .limit = 9);
    AT(5, add_pass, .key = "other", .number = 1);
    for (int64_t number = 1; number <= 3; number++)
        AT(10 * number, add_pass, .key = "k", .number = number);
    DO(set_throttle, .key = "k", .throttle.last_pass = 3, .throttle.most = 2, .throttle.span_ms = 100,
       .due_ms = 120);
    assert_rows(DO(get_passes, .key = "k", .first = 1, .last = 1), "time_ms", "");
    assert_rows(DO(get_passes, .key = "k", .first = 2, .last = 2), "time_ms", "20");
    assert_rows(DO(lock_throttle, .key = "k", .limit = 9), "last_pass most span_ms", "3 2 100");
    DO(drop_throttle, .key = "k");
    assert_rows(DO(get_passes, .key = "k", .first = 3, .last = 3), "time_ms", "");
    assert_rows(DO(get_passes, .key = "other", .first = 1, .last = 1), "time_ms", "5");
    assert_rows(DO(lock_throttle, .key = "k", .limit = 9), "last_pass most span_ms", "0 0 0");
}

TEST(throttles_come_due_earliest_first) {
    static const struct set_throttle_in throttles[] = {
        {.key = "a", .due_ms = 30}, {.key = "b", .due_ms = 20}, {.key = "c", .due_ms = 31}};
    open_store();
    EACH_ROW(throttles) {
        DO(lock_throttle, .key = row->key);
        DO(set_throttle, .key = row->key, .due_ms = row->due_ms);
    }
    assert_rows(DO(next_deadlines), "chores: time_ms", "20");
    assert_rows(DO(due_throttles, .due_by_ms = 30, .limit = 9), "key", "b, a");
    assert_rows(DO(due_throttles, .due_by_ms = 30, .limit = 1), "key", "b");
}

TEST(a_schedule_is_known_by_its_flow_cron_and_zone) {
    open_store();
    DO(put_schedule, .schedule.flow = "f", .schedule.cron = "one", .schedule.zone = "UTC", .due_ms = 10);
    DO(put_schedule, .schedule.flow = "f", .schedule.cron = "one", .schedule.zone = "CET", .due_ms = 20);
    DO(put_schedule, .schedule.flow = "f", .schedule.cron = "two", .schedule.zone = "UTC", .due_ms = 30);
    DO(put_schedule, .schedule.flow = "g", .schedule.cron = "one", .schedule.zone = "UTC", .due_ms = 41);
    DO(put_schedule, .schedule.flow = "f", .schedule.cron = "one", .schedule.zone = "UTC", .due_ms = 40);
    assert_rows(DO(next_deadlines), "chores: time_ms", "20");
    assert_rows(DO(due_schedules, .due_by_ms = 40, .limit = 9), "flow cron zone due_ms",
                "f one CET 20, f two UTC 30, f one UTC 40");
    assert_rows(DO(due_schedules, .due_by_ms = 40, .limit = 1), "due_ms", "20");
    DO(drop_schedule, .schedule.flow = "f", .schedule.cron = "one", .schedule.zone = "UTC");
    assert_rows(DO(due_schedules, .due_by_ms = 99, .limit = 9), "due_ms", "20, 30, 41");
    assert_int_equal(DO(list_schedules)->schedules.count, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(a_throttle_gives_itself_and_then_those_who_have_waited_longest),
        UNIT(a_throttle_keeps_as_many_passes_as_its_limit),
        UNIT(throttles_come_due_earliest_first),
        UNIT(a_schedule_is_known_by_its_flow_cron_and_zone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
