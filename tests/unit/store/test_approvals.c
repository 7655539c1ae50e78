/* Approval requests. */
#include "fixture.h"

#include "store/ops/approvals.h"
#include "store/ops/owned.h"

static void ask(int64_t number, int64_t run, int64_t activation, const char *approver) {
    AT(10, add_approval, .request.number = number, .request.address.run = run,
       .request.address.activation = activation, .request.address.part = 3, .request.address.task = "t",
       .request.approver = approver, .request.identity = approver, .request.deadline_ms = 50,
       .request.title = "title", .request.details = "details");
}

static bool approve(int64_t number, int64_t now_ms) {
    return AT(now_ms, decide_approval, .number = number, .status = APPROVAL_APPROVED, .answer.comment = "why")
        ->is_decided;
}

TEST(a_request_takes_one_decision_before_its_deadline) {
    open_store();
    add_run(5, "own", "f", NULL, 2);
    ask(1, 5, 2, "ann");
    assert_false(approve(1, 50));
    assert_true(approve(1, 49));
    assert_false(AT(49, decide_approval, .number = 1, .status = APPROVAL_REJECTED, .answer.comment = "no")
                     ->is_decided);
    assert_rows(DO(list_approvals, .page.limit = 9),
                "run run_label activation part task approver status requested_ms deadline_ms closed_ms title "
                "details comment",
                "5 own 2 3 t ann 2 10 50 49 title details why");
}

TEST(a_decision_for_the_old_approver_loses_to_a_handover) {
    open_store();
    ask(1, 5, 2, "ann");
    assert_true(AT(20, hand_approval_on, .number = 1, .approver = "Bob", .identity = "bob")->is_handed_on);
    assert_false(approve(1, 20));
    assert_true(AT(20, hand_approval_on, .number = 1, .handovers = 1, .approver = "cy", .identity = "cy")
                    ->is_handed_on);
    assert_rows(DO(list_approvals, .page.limit = 9), "approver first_approver handovers", "cy ann 2");
}

TEST(closing_leaves_decisions_and_other_tasks_alone) {
    open_store();
    ask(1, 5, 2, "ann");
    ask(2, 5, 2, "bob");
    ask(3, 5, 4, "ann");
    ask(4, 6, 2, "ann");
    approve(1, 20);
    AT(30, close_approvals, .run = 5, .activation = 2, .status = APPROVAL_NOT_REQUIRED);
    assert_false(approve(2, 30));
    assert_rows(DO(list_approvals, .page.limit = 9), "status closed_ms", "2 20, 4 30, 1 0, 1 0");
    AT(40, strip_run, .run = 5);
    assert_rows(DO(list_approvals, .page.limit = 9), "status closed_ms", "2 20, 4 30, 5 40, 1 0");
    DO(erase_run, .run = 5);
    assert_rows(DO(list_approvals, .page.limit = 9), "number", "4");
}

TEST(requests_are_listed_by_any_filters_in_pages) {
    static const struct {
        struct list_approvals_in query;
        const char *numbers;
    } rows[] = {
        {{.page.limit = 2, .page.after = 1}, "2, 3"},
        {{.page.limit = 2, .page.before = 4, .page.is_descending = true}, "3, 2"},
        {{.page.limit = 9, .identities = "[\"ann\"]"}, "1, 3, 4"},
        {{.page.limit = 9, .identities = "[\"ann\"]", .status = APPROVAL_REQUESTED}, "3, 4"},
        {{.page.limit = 9, .status = APPROVAL_APPROVED}, "1"},
        {{.page.limit = 9, .identities = "[\"bob\",\"ann\"]", .status = APPROVAL_REQUESTED}, "2, 3, 4"},
        {{.page.limit = 9, .run = 5}, "1, 2, 3"},
        {{.page.limit = 9, .run = 5, .identities = "[\"ann\"]"}, "1, 3"},
        {{.page.limit = 9, .run = 5, .activation = 2, .status = APPROVAL_REQUESTED}, "2"},
    };
    open_store();
    ask(1, 5, 2, "ann");
    ask(2, 5, 2, "bob");
    ask(3, 5, 4, "ann");
    ask(4, 6, 2, "ann");
    approve(1, 20);
    EACH_ROW(rows)
        assert_string_equal(
            shown_of(do_op(0, &(struct list_approvals_op){{&list_approvals_type}, row->query}.op), "number"),
            row->numbers);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(a_request_takes_one_decision_before_its_deadline),
        UNIT(a_decision_for_the_old_approver_loses_to_a_handover),
        UNIT(closing_leaves_decisions_and_other_tasks_alone),
        UNIT(requests_are_listed_by_any_filters_in_pages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
