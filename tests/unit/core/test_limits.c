/* Large variables, and what happens at the limits. */
#include "trace.h"

#include "base/limits.h"
#include "base/timestamp.h"
#include "core/state.h"

static const char *start_with_text(size_t bytes) {
    return arena_format(scratch, "start {'big':'%s'}", repeated("0123456789abcdef", bytes / 16));
}

TEST(a_large_variable_is_neither_read_nor_written_unless_it_is_used) {
    struct test_world *w =
        world_new(FLOW(SLEEP("s", "1") STEP("a") SLEEP("t", "1") SET("b", VAR("n", "{{size(big)}}"))), 1);
    make_move(w, start_with_text(64 * KIB));
    w->moved_bytes = 0;
    assert_string_equal(make_move(w, "clock 1s"), "s done; a done; t waiting until 2s => waiting, t@2s");
    assert_in_range(w->moved_bytes + strlen(w->state), 1, KIB);
    assert_string_equal(make_move(w, "clock 2s"), "t done; b done {'n':65536}; run_completed => completed");
}

TEST(a_large_value_goes_with_its_variable_or_pass) {
    PLAY(FLOW(EACH("e", "in='[big]' as='x' collect='size(own)' into='all'", SET("a", VAR("own", "{{x}}!")))
                  SET("b", VAR("big", "{{big}}?")) SET("c", VAR("copy", "{{big}}") VAR("big", "small"))),
         {start_with_text(8 * KIB),
          "e started; a[0] done and ['own']; e done {'all':[8193]}; b done and ['big']; c done "
          "{'big':'small'} and ['copy']; run_completed => completed"});
}

TEST(a_large_variable_outlives_a_change_that_is_undone) {
    PLAY(FLOW(TASK("set", "a", VAR("big", "") VAR("m", "{{1 / 0}}"),
                   CATCH(SET("c", VAR("n", "{{size(big)}}"))))),
         {start_with_text(8 * KIB),
          "a failed: m: 1 / 0: division by zero {'a_error':'m: 1 / 0: division by "
          "zero','a_error_code':'bad_value'}; c done {'n':8192}; run_completed => completed"});
}

#define CALL_WITH_BIG(more) TASK("http", "c", "<url>http://x</url><body>{{big}}</body>", more)

TEST(a_large_parameter_is_not_in_the_state_and_not_read_with_it) {
    struct test_world *w =
        world_new(FLOW(TASK("worker", "w", "<queue>q</queue><input>{{big}}</input>", "")), 1);
    make_move(w, start_with_text(64 * KIB));
    w->moved_bytes = 0;
    assert_string_equal(make_move(w, "pause & resume"), "run_paused; run_resumed => waiting");
    assert_contains(make_move(w, "executing"), "'queue':'q'");
    assert_in_range(w->moved_bytes + strlen(w->state), 1, KIB);
}

TEST(a_large_parameter_serves_later_tries_and_goes_with_its_task) {
    struct test_world *w = world_new(FLOW(CALL_WITH_BIG("<retry attempts='2'/>")), 1);
    make_move(w, start_with_text(8 * KIB));
    make_move(w, "patch {'big':null} & reply c {'error':'down','is_passing':true}");
    assert_string_equal(make_move(w, "clock 1s"), "c waiting | http c => running");
    const struct request *call = w->askers.entries[w->askers.count - 1].value;
    assert_int_equal(strlen(value_text_at(call->effect.order, "body")), 8 * KIB);
    assert_contains(make_move(w, "reply c {'status':200}"), "=> completed");
    assert_int_equal(count_present(&w->parts), 0);
}

static const char *trace_with_text(const char *xml, size_t bytes) {
    struct test_world *w = world_new(xml, INT64_MAX);
    json_t *input = value_new_object(scratch);
    struct error error;
    value_put(input, "big", value_from_text(scratch, repeated(repeated("x", KIB), bytes / KIB)));
    return world_start(w, input, &error) ? make_move(w, "") : arena_text(scratch, error.message);
}

TEST(what_is_too_large_fails_with_the_limit_named) {
    assert_contains(trace_with_text(FLOW(""), 33 * MIB), "32 MiB");
    assert_contains(trace_with_text(FLOW(SET("a", VAR("b", "{{big}}") VAR("c", "{{big}}"))), 11 * MIB),
                    "a failed: c: the run's variables would be over the limit of 32 MiB");
    assert_contains(
        trace_with_text(FLOW(EACH("e", "in='[1, 2, 3]' as='x' collect='big' into='all'", STEP("a"))),
                        11 * MIB),
        "e failed: collect: the values would be over the limit of 32 MiB");
    assert_contains(
        trace_with_text(FLOW(TASK("signal_fire", "a", "<signal>s</signal><payload>{{big}}</payload>", "")),
                        9 * MIB),
        "a failed: payload is over the limit of 8 MiB");
}

TEST(values_that_share_memory_now_may_not_take_too_much_once_they_are_loaded) {
    be_a_small_machine();
    const char *start = arena_format(scratch, "start {'a':[%s{}]}", repeated("{},", 100000));
    assert_contains(
        make_move(
            world_new(FLOW(SET("s", VAR("b", "{{[a, a, a, a, a, a, a, a]}}") VAR("c", "{{b}}"))), INT64_MAX),
            start),
        "s failed: c: the run's variables would be over the limit of 256 MiB of memory");
    assert_contains(
        make_move(world_new(FLOW(EACH("e", "in='[1, 2]' collect='[a, a, a, a, a, a, a, a]' into='all'", "")),
                            INT64_MAX),
                  start),
        "e failed: collect: the values would be over the limit of 256 MiB of memory");
}

TEST(a_pass_that_has_ended_no_longer_counts_against_the_limit) {
    assert_contains(
        trace_with_text(FLOW(EACH("e", "in='[1, 2, 3]' as='x'", SET("a", VAR("own", "{{big}}")))), 11 * MIB),
        "=> completed");
}

TEST(a_value_nested_to_the_limit_can_be_stored_and_a_deeper_one_fails) {
    struct test_world *w = world_new(FLOW(SET("a", VAR("v", "{{[v]}}")) GOTO("a")), 1);
    assert_contains(make_move(w, "start {'v':0}"), "128");
    assert_int_equal(w->facts.status, RUN_FAILED);
    assert_string_equal(make_move(w, "variables"),
                        arena_format(scratch, "{'v':%s}", nested("[", "0", "]", VALUE_NESTING_MAX)));
}

TEST(steps_nested_to_the_limit_can_be_stored) {
    const char *steps = SLEEP("s", "1");
    for (int i = 1; i < STEP_NESTING_MAX; i++)
        steps = arena_format(scratch, i % 8 ? ALL("p%d", BRANCH("%s")) : EACH("e%d", "in='[1]' as='x'", "%s"),
                             i, steps);
    struct test_world *w = world_new(arena_format(scratch, FLOW("%s"), steps), 7);
    assert_contains(make_move(w, "start"), "s[0,0,0,0,0,0,0] waiting until 1s => waiting");
    assert_contains(make_move(w, "clock 1s"), "p63 done; run_completed => completed");
}

TEST(an_endless_loop_fails_however_often_it_yields) {
    struct test_world *w = world_new(FLOW("<goto id='g' task='g'/>"), 2000);
    assert_contains(make_move(w, "start"), "failed: over the limit of 1,000,000 steps");
}

TEST(work_stops_when_its_bytes_are_spent) {
    struct test_world *w = world_new(FLOW(SET("a", VAR("copy", "{{big}}!")) GOTO("a")), 1);
    struct budget budget = {1000, 64 * KIB};
    make_move(w, arena_format(scratch, "%s & pause", start_with_text(8 * KIB)));
    assert_true(run_resume(world_run(w), &(struct error){0}));
    run_work(w->run, &budget);
    assert_true(budget.bytes <= 0 && budget.steps > 980 && run_has_work(w->run));
}

TEST(a_long_history_keeps_its_first_and_newest_entries) {
    struct test_world *w = world_new(FLOW(STEP("a") GOTO("a")), INT64_MAX);
    assert_contains(make_move(w, "start & step 10000 & pause"), "=> paused");
    assert_int_equal(w->trimmed_through, 0);
    assert_contains(make_move(w, "resume & step 500 & pause"), "=> paused");
    assert_int_equal(w->trimmed_through, json_array_size(w->history) - HISTORY_NEWEST_KEPT);
}

TEST(no_timer_is_set_past_the_year_9999) {
    struct test_world *w = world_new(FLOW(SLEEP("s", "2")), 1);
    w->world.now_ms = TIME_MAX_MS - SECOND_MS;
    assert_contains(make_move(w, "start"), "s failed: the wait would end after the year 9999");
}

TEST(a_large_shared_value_has_a_part_of_its_own) {
    struct test_world *w = world_new(FLOW(WAIT("w", "")), 1);
    make_move(w, "start");
    struct run *run = world_run(w);
    assert_true(task_share(run->root->activation, "jar", value_from_text(scratch, repeated("c", 5000))));
    variables_keep(run);
    world_slice(w);
    make_move(w, arena_format(scratch, "patch {'big':'%s'}", repeated("x", 6000)));
    assert_int_equal(json_string_length(task_shared(world_run(w)->root->activation, "jar")), 5000);
}

TEST(nesting_too_deep_has_the_code_limit) {
    struct test_world *w = world_new(FLOW(TASK("subflow", "s", "<flow>{{'f'}}</flow>", "")), INT64_MAX);
    make_move(w, "start");
    assert_contains(make_move(w, "error"), "'code':'limit','flow':'f','message':'subflows nest deeper");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(a_large_variable_is_neither_read_nor_written_unless_it_is_used),
        UNIT(a_large_value_goes_with_its_variable_or_pass),
        UNIT(a_large_variable_outlives_a_change_that_is_undone),
        UNIT(a_large_parameter_is_not_in_the_state_and_not_read_with_it),
        UNIT(a_large_parameter_serves_later_tries_and_goes_with_its_task),
        UNIT(what_is_too_large_fails_with_the_limit_named),
        UNIT(values_that_share_memory_now_may_not_take_too_much_once_they_are_loaded),
        UNIT(a_pass_that_has_ended_no_longer_counts_against_the_limit),
        UNIT(a_value_nested_to_the_limit_can_be_stored_and_a_deeper_one_fails),
        UNIT(steps_nested_to_the_limit_can_be_stored),
        UNIT(an_endless_loop_fails_however_often_it_yields),
        UNIT(work_stops_when_its_bytes_are_spent),
        UNIT(a_long_history_keeps_its_first_and_newest_entries),
        UNIT(no_timer_is_set_past_the_year_9999),
        UNIT(a_large_shared_value_has_a_part_of_its_own),
        UNIT(nesting_too_deep_has_the_code_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
