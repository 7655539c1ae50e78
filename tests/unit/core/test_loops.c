/* Which waits count for the limit on steps. Each run begins just below that limit. */
#include "trace.h"

#include "base/limits.h"
#include "core/state.h"
#include "support/processes.h"

enum { STEPS_LEFT = 200, WORK_PER_STEP_MAX = 50 };

#define SETTING(id, value)                                                                                   \
    "<serviceTask id='" id "' c:expression='${execution.setVariable(\"x\", " value ")}'/>"

/* A token that answers each `true` in x with `false`. */
#define ANSWERING                                                                                            \
    EDGE("start", "on")                                                                                      \
    CATCHING("on", WHEN("x")) EDGE("on", "clear") SETTING("clear", "false") EDGE("clear", "on")

static struct test_world *near_the_limit(const char *xml, int64_t slice_steps) {
    struct test_world *w = world_new(xml, slice_steps);
    assert_true(world_start(w, parsed_json("{\"x\": false}"), &(struct error){0}));
    w->run->root->steps_since_wait = STEPS_WITHOUT_WAIT_MAX - STEPS_LEFT;
    return w;
}

TEST(a_loop_fails_that_only_arms_watches_or_ends_the_waits_of_its_process) {
    // clang-format off
    static const char *const loops[] = {
        FLOW(SCOPE("s", "", STEP("a") WATCH("", SLEEP("late", "60"))) GOTO("s")),
        PROCESS(EDGE("start", "a") "<task id='a'/>" EDGE("a", "again") "<exclusiveGateway id='again'/>" EDGE("again", "a")
                BOUNDARY("late", "a", TIMER("timeDuration", "P1D"))),
        PROCESS(EDGE("start", "a") USER_TASK("a") BOUNDARY("b", "a", WHEN("true")) EDGE("b", "a")),
        PROCESS(EDGE("start", "a") "<subProcess id='a'><startEvent id='in'/>" EDGE("in", "up")
                "<endEvent id='up'><escalationEventDefinition/></endEvent></subProcess>"
                BOUNDARY("b", "a", "<escalationEventDefinition/>") EDGE("b", "a")),
        PROCESS(ANSWERING
                EDGE("start", "off") CATCHING("off", WHEN("!x")) EDGE("off", "set") SETTING("set", "true") EDGE("set", "off")),
    };
    // clang-format on
    for (size_t i = 0; i < COUNT_OF(loops); i++) {
        for (int64_t slice_steps = 1; slice_steps <= 100; slice_steps *= 100) {
            struct test_world *w = near_the_limit(loops[i], slice_steps);
            for (int64_t steps = 0; world_slice(w); steps += slice_steps)
                if (steps > STEPS_LEFT * WORK_PER_STEP_MAX)
                    fail_msg("it goes on and on: %s", loops[i]);
            assert_contains(make_move(w, "error"), "over the limit of 1,000,000 steps");
        }
    }
}

TEST(a_wait_that_ends_counts_for_the_threads_around_it_and_for_those_that_it_sets_off) {
    // clang-format off
    static const char *const loops[] = {
        FLOW(ALL("p", BRANCH(SLEEP("rest", "1"))) GOTO("p")),
        FLOW(SCOPE("s", "", WAIT("never", "") WATCH("", SLEEP("late", "1"))) GOTO("s")),
        PROCESS(EDGE("start", "a") USER_TASK("a") BOUNDARY("late", "a", TIMER("timeDuration", "PT1S")) EDGE("late", "a")),
        PROCESS(ANSWERING
                EDGE("start", "rest") CATCHING("rest", TIMER("timeDuration", "PT1S")) EDGE("rest", "set")
                SETTING("set", "true") EDGE("set", "rest")),
    };
    // clang-format on
    for (size_t i = 0; i < COUNT_OF(loops); i++) {
        struct test_world *w = near_the_limit(loops[i], 100);
        world_settle(w);
        for (int round = 0; round < 2 * STEPS_LEFT; round++) {
            if (!world_fire_timer(w, INT64_MAX))
                fail_msg("%s: %s", make_move(w, "error"), loops[i]);
            world_settle(w);
        }
    }
}

TEST(another_wait_of_a_flow_counts_even_if_it_is_cancelled_at_once) {
    struct test_world *w =
        near_the_limit(FLOW(FIRST("p", BRANCH(SLEEP("late", "60")) BRANCH(STEP("a"))) GOTO("p")), 100);
    for (int steps = 0; steps < STEPS_LEFT * WORK_PER_STEP_MAX; steps += 100)
        assert_true(world_slice(w));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(another_wait_of_a_flow_counts_even_if_it_is_cancelled_at_once),
        UNIT(a_loop_fails_that_only_arms_watches_or_ends_the_waits_of_its_process),
        UNIT(a_wait_that_ends_counts_for_the_threads_around_it_and_for_those_that_it_sets_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
