/* Records, and the log of platform events. */
#include "fixture.h"

TEST(a_record_is_inserted_replaced_and_dropped) {
    open_store();
    assert_rows(DO(OP_LOCK_RECORD, .key = "t\na"), "body", "");
    assert_rows(DO(OP_GET_RECORD, .key = "t\na"), "body", "");
    DO(OP_PUT_RECORD, .key = "t\na", .body = "one");
    DO(OP_PUT_RECORD, .key = "t\nA", .body = "other");
    DO(OP_PUT_RECORD, .key = "t\na", .body = "two");
    assert_rows(DO(OP_LOCK_RECORD, .key = "t\na"), "body", "two");
    DO(OP_DROP_RECORD, .key = "t\na");
    assert_rows(DO(OP_GET_RECORD, .key = "t\na"), "body", "");
    assert_rows(DO(OP_GET_RECORD, .key = "t\nA"), "body", "other");
}

TEST(a_records_runs_are_those_that_it_has_started_and_that_have_not_ended) {
    static const char *const keys[] = {"t\na", "t\nb", NULL, "t\na", "t\na"};
    open_store();
    EACH_ROW(keys)
        DO(OP_ADD_RUN, .number = 9 - (row - keys), .flow = "f", .status = 2, .reader = *row, .body = "{}");
    DO(OP_UPDATE_RUN, .number = 6, .revision = 1, .status = 4, .flag = true, .ended_at = 7, .body = "{}");
    assert_rows(DO(OP_RUNS_OF_RECORD, .key = "t\na"), "number", "5, 9");
}

TEST(an_event_is_processed_once_all_its_notifications_have_gone_out) {
    /* For each notification in turn: + it went out, ~ it will be tried again, - it has failed for good. */
    static const struct {
        const char *first_error, *news, *state;
    } rows[] = {
        {NULL, "+", "1 -"},   {NULL, "++", "2 -"},  {NULL, "~", "3 no"},  {NULL, "~+", "3 no"},
        {NULL, "~++", "2 -"}, {NULL, "-+", "3 no"}, {NULL, "+-", "3 no"}, {"bad", "++", "3 bad"},
    };
    open_store();
    EACH_ROW(rows) {
        int64_t number = 1 + (row - rows);
        DO(OP_ADD_EVENT, .number = number, .name = "e",
           .status = row->first_error ? EVENT_ERROR : EVENT_READY, .amount = 2, .label = "",
           .message = row->first_error);
        for (const char *news = row->news; *news; news++)
            DO(OP_UPDATE_EVENT, .number = number, .flag = *news != '~',
               .message = *news == '+' ? NULL : "no");
        assert_rows(DO(OP_LIST_EVENTS, .first = number - 1, .amount = 1), "status message", row->state);
    }
}

TEST(events_are_listed_by_name_and_state_in_pages) {
    open_store();
    DO(OP_ADD_EVENT, .number = 1, .name = "a", .status = EVENT_ERROR, .label = "rule", .message = "no",
       .now = 5);
    DO(OP_ADD_EVENT, .number = 2, .name = "b", .status = EVENT_READY, .label = "run", .parm1 = "x",
       .parm2 = "");
    DO(OP_ADD_EVENT, .number = 3, .name = "a", .status = EVENT_READY, .label = "run");
    assert_rows(DO(OP_LIST_EVENTS, .amount = 2), "name at label message parm1 parm2",
                "a 5 rule no - -, b 0 run - x ");
    assert_rows(DO(OP_LIST_EVENTS, .amount = 9, .name = "a", .descending = true), "number", "3, 1");
    assert_rows(DO(OP_LIST_EVENTS, .amount = 9, .name = "a", .status = EVENT_READY), "number", "3");
    assert_rows(DO(OP_LIST_EVENTS, .amount = 9, .status = EVENT_READY, .last = 3), "number", "2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(a_record_is_inserted_replaced_and_dropped),
        UNIT(a_records_runs_are_those_that_it_has_started_and_that_have_not_ended),
        UNIT(an_event_is_processed_once_all_its_notifications_have_gone_out),
        UNIT(events_are_listed_by_name_and_state_in_pages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
