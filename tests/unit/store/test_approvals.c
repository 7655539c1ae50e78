/* Approval requests. */
#include "fixture.h"

static void ask(int64_t number, int64_t run, int64_t activation, const char *approver) {
    DO(OP_ADD_APPROVAL, .number = number, .run = run, .activation = activation, .part = 3, .task = "t",
       .name = approver, .now = 10, .due = 50, .label = "title", .body = "details");
}

static struct op *approve(int64_t number, int64_t now_ms) {
    return DO(OP_DECIDE_APPROVAL, .number = number, .status = APPROVAL_APPROVED, .message = "why",
              .now = now_ms);
}

TEST(a_request_takes_one_decision_before_its_deadline) {
    open_store();
    add_run(5, "own", "f", NULL, 2);
    ask(1, 5, 2, "ann");
    assert_rows(approve(1, 50), "number", "");
    assert_rows(approve(1, 49), "number", "1");
    assert_rows(DO(OP_DECIDE_APPROVAL, .number = 1, .status = APPROVAL_REJECTED, .message = "no", .now = 49),
                "number", "");
    assert_rows(DO(OP_LIST_APPROVALS, .amount = 9),
                "run run_label activation part task name status at due ended_at label body message",
                "5 own 2 3 t ann 2 10 50 49 title details why");
}

TEST(closing_leaves_decisions_and_other_tasks_alone) {
    open_store();
    ask(1, 5, 2, "ann");
    ask(2, 5, 2, "bob");
    ask(3, 5, 4, "ann");
    ask(4, 6, 2, "ann");
    approve(1, 20);
    DO(OP_CLOSE_APPROVALS, .run = 5, .activation = 2, .status = APPROVAL_NOT_REQUIRED, .now = 30);
    assert_rows(approve(2, 30), "number", "");
    assert_rows(DO(OP_LIST_APPROVALS, .amount = 9), "status ended_at", "2 20, 4 30, 1 0, 1 0");
    DO(OP_STRIP_RUN, .number = 5, .now = 40);
    assert_rows(DO(OP_LIST_APPROVALS, .amount = 9), "status ended_at", "2 20, 4 30, 5 40, 1 0");
    DO(OP_ERASE_RUN, .number = 5);
    assert_rows(DO(OP_LIST_APPROVALS, .amount = 9), "number", "4");
}

TEST(requests_are_listed_by_any_filters_in_pages) {
    static const struct {
        struct record query;
        const char *numbers;
    } rows[] = {
        {{.amount = 2, .first = 1}, "2, 3"},
        {{.amount = 2, .last = 4, .descending = true}, "3, 2"},
        {{.amount = 9, .name = "ann"}, "1, 3, 4"},
        {{.amount = 9, .name = "ann", .status = APPROVAL_REQUESTED}, "3, 4"},
        {{.amount = 9, .status = APPROVAL_APPROVED}, "1"},
        {{.amount = 9, .run = 5}, "1, 2, 3"},
        {{.amount = 9, .run = 5, .name = "ann"}, "1, 3"},
        {{.amount = 9, .run = 5, .activation = 2, .status = APPROVAL_REQUESTED}, "2"},
    };
    open_store();
    ask(1, 5, 2, "ann");
    ask(2, 5, 2, "bob");
    ask(3, 5, 4, "ann");
    ask(4, 6, 2, "ann");
    approve(1, 20);
    EACH_ROW(rows)
        assert_rows(do_op(OP_LIST_APPROVALS, row->query), "number", row->numbers);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(a_request_takes_one_decision_before_its_deadline),
        UNIT(closing_leaves_decisions_and_other_tasks_alone),
        UNIT(requests_are_listed_by_any_filters_in_pages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
