/* Wrong scopes, watches, undos and catches. The mark ^ is where the diagnostic must point. */
#include "fixture.h"

#include "language/language.h"

#define IN_FLOW(steps) "<flow name='f'>" steps "</flow>"
#define SET(id, more) "<task type='set' id='" id "'>" more "</task>"
#define HEAR(id) "<task type='signal_wait' id='" id "'><config><signal>s</signal></config></task>"
#define WEBHOOK "<trigger type='webhook'><config><mode>sync</mode></config></trigger>"

TEST(mistakes_are_named_with_their_place) {
    static const struct mistake rows[] = {
        {IN_FLOW("<scope>^<watch/></scope>"), "error bad-watch", "begins with what it waits for"},
        {IN_FLOW("<scope><watch>^" SET("a", "") HEAR("w") "</watch></scope>"), "error bad-watch",
         "begins with"},
        {IN_FLOW("<scope>^<watch repeat='true'>" HEAR("w") "</watch></scope>"), "error bad-watch",
         "interrupt=\"false\""},
        {IN_FLOW("<scope ^limit='2'/>"), "error missing-param", "add lock="},
        {IN_FLOW("<scope lock='k' ^limit='0'/>"), "error bad-value", "positive whole number"},
        {IN_FLOW("<scope ^lock='{{a +}}'/>"), "error bad-expression", "lock"},
        {IN_FLOW("<scope ^lock=' '/>"), "error bad-value", "lock is empty"},
        {IN_FLOW("<parallel>^<watch/></parallel>"), "error unknown-element", "<watch> does not belong"},
        {IN_FLOW(SET("a", "<undo>^<compensate/></undo>")), "error bad-undo", "nothing to do"},
        {IN_FLOW(SET("a", "<undo>" SET("b", "^<undo/>") "</undo>")), "error bad-undo", "never undone"},
        {IN_FLOW(SET("a", "<undo/>^<undo/>")), "error unknown-element", "a task has one <undo>"},
        {IN_FLOW(SET("a", "<undo>^<goto task='a'/></undo>")), "error bad-goto", "cannot leave its undo"},
        {IN_FLOW("<scope id='s'><watch interrupt='no'>" HEAR("w") "^<goto task='s'/></watch></scope>"),
         "error bad-goto", "does not interrupt"},
        {IN_FLOW("^<goto task='a'/><scope>" SET("a", "") "</scope>"), "error bad-goto",
         "inside another list"},
        {IN_FLOW(SET("a", "<catch code='x, y'/>^<catch code='y'/>")), "error bad-value",
         "already has a <catch>"},
        {IN_FLOW(SET("a", "<catch ^code='x y'/>")), "error bad-value", "separate codes by commas"},
    };
    EACH_ROW(rows)
        check_mistake_in(new_catalogue_for(&built_in_language), row);
}

TEST(undos_watches_and_locks_may_wait_where_other_steps_may_not) {
#define WAITS_ASIDE                                                                                          \
    "<scope lock='k'>" SET("a", "<undo>" HEAR("u") "</undo>") "<watch>" HEAR("w") "</watch></scope>"
    static const char *const rows[] = {
        IN_FLOW(WEBHOOK WAITS_ASIDE "<task type='respond' id='r'/>"),
        "<definitions>" IN_FLOW(
            WAITS_ASIDE) "<flow name='g'><task type='subflow' id='c'><config><flow>f</flow>"
                         "</config></task></flow></definitions>",
    };
    EACH_ROW(rows)
        assert_int_equal(deploy(new_catalogue_for(&built_in_language), *row).count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(mistakes_are_named_with_their_place),
        UNIT(undos_watches_and_locks_may_wait_where_other_steps_may_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
