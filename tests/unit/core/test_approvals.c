/* How decisions add up, and the one timer that serves reminders and the timeout. */
#include "trace.h"

#define APPROVAL(config)                                                                                     \
    TASK("approval", "a", "<approvers>x, y, z, x</approvers>" config, ON("rejected, timeout", ""))
#define X_APPROVES "reply a {'approver':'x','decision':'approved'}"
#define X_DECISIONS "{'a_decisions':[{'approver':'x','decision':'approved'}]}"
#define TIMED FLOW(APPROVAL("<timeout>25s</timeout><remind>10s</remind>"))
#define BEGINS                                                                                               \
    { "start", "a waiting until 10s | ask ['x','y','z'] => waiting, a@10s" }

/* Gives the result, which must come with the last of the decisions: + approves and - rejects. */
static const char *result_of(const char *input, const char *decisions, int64_t slice_steps) {
    struct test_world *w =
        world_new(FLOW(APPROVAL("<wait_for>{{q}}</wait_for><on_reject>{{r}}</on_reject>")), slice_steps);
    const char *trace = make_move(w, input);
    for (int i = 0; decisions[i]; i++) {
        assert_contains(trace, "=> waiting");
        trace = make_move(w, arena_format(scratch, "reply a {'approver':'%c','decision':'%s'}", 'x' + i,
                                          decisions[i] == '+' ? "approved" : "rejected"));
    }
    assert_contains(trace, "| settle a => completed");
    assert_int_equal(json_array_size(json_object_get(run_variables(world_run(w)), "a_decisions")),
                     strlen(decisions));
    return value_text_at(json_array_get(w->history, json_array_size(w->history) - 2), "result");
}

TEST(decisions_add_up_as_the_table_says) {
    static const struct {
        const char *wait_for, *on_reject, *approving, *rejecting;
    } rows[] = {
        {"any", "reject", "+", "-"},          {"any", "wait", "+ -+ --+", "---"},
        {"first", "reject", "+", "-"},        {"first", "wait", "+", "-"},
        {"all", "reject", "+++", "- +- ++-"}, {"all", "wait", "+++", "++- +-+ +-- -++ -+- --+ ---"},
    };
    EACH_ROW(rows) {
        const char *input = arena_format(scratch, "start {'q':'%s','r':'%s'}", row->wait_for, row->on_reject);
        for (int approves = 0; approves <= 1; approves++) {
            char *rest = arena_text(scratch, approves ? row->approving : row->rejecting);
            for (const char *decisions; (decisions = strsep(&rest, " "));) {
                assert_string_equal(result_of(input, decisions, 1), approves ? "approved" : "rejected");
                assert_string_equal(result_of(input, decisions, INT64_MAX),
                                    approves ? "approved" : "rejected");
            }
        }
    }
}

TEST(reminders_go_out_until_the_timeout) {
    PLAY(TIMED, BEGINS, {"clock 10s", "| remind a => waiting, a@20s"},
         {"clock 20s", "| remind a => waiting, a@25s"},
         {"clock 25s", "a timeout {'a_decisions':[]}; run_completed | withdraw a => completed"});
}

TEST(reminders_that_were_missed_come_as_one) {
    PLAY(FLOW(APPROVAL("<remind>10s</remind>")), BEGINS, {"clock 45s", "| remind a => waiting, a@55s"});
}

TEST(a_late_reminder_does_not_overtake_a_decision_made_in_time) {
    PLAY(TIMED, BEGINS, {"pause & clock 10s & " X_APPROVES " & clock 1m", "run_paused => paused"},
         {"resume", "run_resumed; a log: x has approved; a approved " X_DECISIONS
                    "; run_completed | settle a => completed"});
}

TEST(nobody_is_reminded_after_the_deadline) {
    PLAY(TIMED, BEGINS, {"clock 1m", "=> waiting, a@25s"},
         {"clock 1m", "a timeout {'a_decisions':[]}; run_completed | withdraw a => completed"});
}

TEST(a_timeout_keeps_the_decisions_so_far) {
    PLAY(FLOW(APPROVAL("<wait_for>all</wait_for><timeout>10s</timeout>")), BEGINS,
         {X_APPROVES " & broadcast determineApprovalState", "a log: x has approved => waiting, a@10s"},
         {"clock 10s", "a timeout " X_DECISIONS "; run_completed | withdraw a => completed"});
}

TEST(a_mail_that_fails_decides_nothing_and_a_cancel_withdraws_the_requests) {
    PLAY(TIMED, BEGINS,
         {"reply a {} & reply a {'error':'no'}",
          "a log: an approver could not be mailed: no => waiting, a@10s"},
         {"cancel", "run_cancelling; a cancelled; run_cancelled | withdraw a => cancelled"});
}

TEST(an_approval_without_approvers_fails) {
    PLAY(FLOW(TASK("approval", "a", "<approvers>{{who}}</approvers>", ON("rejected", ""))),
         {"start {'who':[]}",
          "a failed: approvers names nobody; run_failed: approvers names nobody => failed"});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(decisions_add_up_as_the_table_says),
        UNIT(reminders_go_out_until_the_timeout),
        UNIT(reminders_that_were_missed_come_as_one),
        UNIT(a_late_reminder_does_not_overtake_a_decision_made_in_time),
        UNIT(nobody_is_reminded_after_the_deadline),
        UNIT(a_timeout_keeps_the_decisions_so_far),
        UNIT(a_mail_that_fails_decides_nothing_and_a_cancel_withdraws_the_requests),
        UNIT(an_approval_without_approvers_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
