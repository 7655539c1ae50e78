/* Throttles and schedules. */
#include "fixture.h"

static void join(int64_t run, const char *key) {
    DO(OP_JOIN_THROTTLE, .run = run, .activation = 2, .part = 3, .task = "t", .key = key, .amount = 4,
       .span = 100);
}

TEST(a_throttle_gives_itself_and_then_those_who_have_waited_longest) {
    open_store();
    add_run(7, NULL, "f", NULL, 3);
    join(8, "other");
    for (int64_t run = 7; run > 4; run--)
        join(run, "k");
    assert_rows(DO(OP_LOCK_THROTTLE, .key = "k", .amount = 2),
                "last run activation part task amount span status",
                "0 0 0 0 - 0 0 0, 0 7 2 3 t 4 100 3, 0 6 2 3 t 4 100 0");
    assert_rows(DO(OP_LEAVE_THROTTLE, .run = 7, .activation = 2), "key", "k");
    assert_rows(DO(OP_LEAVE_THROTTLE, .run = 7, .activation = 2), "key", "");
    join(7, "k");
    DO(OP_STRIP_RUN, .number = 6);
    assert_rows(DO(OP_LOCK_THROTTLE, .key = "k", .amount = 9), "run", "0, 5, 7");
}

TEST(a_throttle_keeps_as_many_passes_as_its_limit) {
    open_store();
    DO(OP_LOCK_THROTTLE, .key = "k", .amount = 9);
    DO(OP_ADD_PASS, .key = "other", .number = 1, .now = 5);
    for (int64_t number = 1; number <= 3; number++)
        DO(OP_ADD_PASS, .key = "k", .number = number, .now = 10 * number);
    DO(OP_SET_THROTTLE, .key = "k", .last = 3, .amount = 2, .span = 100, .due = 120);
    assert_rows(DO(OP_GET_PASS, .key = "k", .number = 1), "at", "");
    assert_rows(DO(OP_GET_PASS, .key = "k", .number = 2), "at", "20");
    assert_rows(DO(OP_LOCK_THROTTLE, .key = "k", .amount = 9), "last amount span", "3 2 100");
    DO(OP_DROP_THROTTLE, .key = "k");
    assert_rows(DO(OP_GET_PASS, .key = "k", .number = 3), "at", "");
    assert_rows(DO(OP_GET_PASS, .key = "other", .number = 1), "at", "5");
    assert_rows(DO(OP_LOCK_THROTTLE, .key = "k", .amount = 9), "last amount span", "0 0 0");
}

TEST(throttles_come_due_earliest_first) {
    static const struct record throttles[] = {
        {.key = "a", .due = 30}, {.key = "b", .due = 20}, {.key = "c", .due = 31}};
    open_store();
    EACH_ROW(throttles) {
        do_op(OP_LOCK_THROTTLE, *row);
        do_op(OP_SET_THROTTLE, *row);
    }
    assert_rows(DO(OP_NEXT_DEADLINES, 0), "mode due", "1 20");
    assert_rows(DO(OP_DUE_THROTTLES, .due = 30, .amount = 9), "key", "b, a");
    assert_rows(DO(OP_DUE_THROTTLES, .due = 30, .amount = 1), "key", "b");
}

TEST(a_schedule_is_known_by_its_flow_cron_and_zone) {
    open_store();
    DO(OP_PUT_SCHEDULE, .flow = "f", .body = "one", .name = "UTC", .due = 10);
    DO(OP_PUT_SCHEDULE, .flow = "f", .body = "one", .name = "CET", .due = 20);
    DO(OP_PUT_SCHEDULE, .flow = "f", .body = "two", .name = "UTC", .due = 30);
    DO(OP_PUT_SCHEDULE, .flow = "g", .body = "one", .name = "UTC", .due = 41);
    DO(OP_PUT_SCHEDULE, .flow = "f", .body = "one", .name = "UTC", .due = 40);
    assert_rows(DO(OP_NEXT_DEADLINES, 0), "mode due", "1 20");
    assert_rows(DO(OP_GET_SCHEDULES, .due = 40, .amount = 9), "flow body name due",
                "f one CET 20, f two UTC 30, f one UTC 40");
    assert_rows(DO(OP_GET_SCHEDULES, .due = 40, .amount = 1), "due", "20");
    DO(OP_DROP_SCHEDULE, .flow = "f", .body = "one", .name = "UTC");
    assert_rows(DO(OP_GET_SCHEDULES, .due = 99, .amount = 9), "due", "20, 30, 41");
    assert_int_equal(DO(OP_GET_SCHEDULES, 0)->row_count, 3);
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
