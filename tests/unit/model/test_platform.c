/* Diagnostics for events, approvals, users' activities, rules and notifications, with the real task types. */
#include "fixture.h"

#include "language/language.h"

#define WITH_EVENT(definitions) "<definitions><event name='told'/>" definitions "</definitions>"
#define TASK(type, params, children)                                                                         \
    "<task type='" type "' id='t'><config>" params "</config>" children "</task>"
#define ACTIVITY(members) "<activity type='own'>" members "<script>1</script></activity>"
#define OWN(params, children)                                                                                \
    WITH_EVENT(ACTIVITY("<param name='n' type='number' required='true'/>")                                   \
                   FLOW(TASK("own", params, children)))
#define RULE(members) "<rule name='r' table='t' when='insert'>" members "</rule>"
#define NOTIFICATION(members) "<notification name='n' event='run.failed'>" members "</notification>"
#define ANN "<approvers>ann</approvers>"

static void check(const struct mistake *mistake) {
    check_mistake_in(new_catalogue_for(&built_in_language), mistake);
}

TEST(tasks) {
    static const struct mistake rows[] = {
        {WITH_EVENT(FLOW(TASK("event_wait", "<event>^told</event>", ""))), "error platform-event-in-flow",
         "platform event"},
        {TASK("event_fire", "<event>^run.failed</event>", ""), "error platform-event-in-flow",
         "platform_event"},
        {TASK("event_fire", "<event>^timer</event>", ""), "error bad-value", "engine's own"},
        {TASK("event_fire", "<event>^cancel</event>", ""), "error bad-value", "only be broadcast"},
        {WITH_EVENT(FLOW(TASK("platform_event", "<event>^tolt</event>", ""))), "error unregistered-event",
         "\"told\""},
        {"^" TASK("approval", ANN, ""), "error unhandled-result", "rejected"},
        {"^" TASK("approval", ANN "<timeout>1d</timeout>", "<on result='rejected'/>"),
         "error unhandled-result", "timeout"},
        {TASK("approval", "<approvers>^,</approvers>", "<on result='*'/>"), "error bad-value",
         "names nobody"},
        {TASK("email", "<to>^ann</to>", ""), "error bad-value", "not a mail address"},
    };
    EACH_ROW(rows)
        check(row);
}

TEST(activities) {
    static const struct mistake rows[] = {
        {"^<activity type='own'/>", "error missing-param", "needs a <script>"},
        {"^<activity type='Sleep'><script>1</script></activity>", "error duplicate-id", "built-in"},
        {ACTIVITY("<param name='a'/>^<param name='a'/>"), "error duplicate-id", "declared twice"},
        {ACTIVITY("^<param name='a' choices='x, y' default='z'/>"), "error bad-value", "the default of a"},
        {"<include name='i'>a ^<b/></include>", "error unknown-element", "CDATA"},
        {OWN("<n>^many</n>", ""), "error bad-value", "number"},
        {OWN("<n>1</n>^<m/>", ""), "error unknown-param", ""},
        {OWN("<n>1</n>", "^<on result='solved'/>"), "error unknown-result", "solved"},
        {WITH_EVENT(ACTIVITY("") FLOW("<task ^type='owm' id='t'/>")), "error unknown-type",
         "did you mean \"own\""},
    };
    EACH_ROW(rows)
        check(row);
}

TEST(rules_and_notifications) {
    static const struct mistake rows[] = {
        {"^<event name='update'/>", "error bad-value", "workflow event"},
        {"^" RULE(""), "error missing-param", "<fire> or a <script>"},
        {RULE("^<fire event='e'/>"), "error unregistered-event", "<event name=\"e\"/>"},
        {RULE("<script>1</script>^<script>2</script>"), "error unknown-element", "merge the two"},
        {"^<rule name='r' table='t' when='upsert'><script>1</script></rule>", "error bad-value", "insert"},
        {"^" NOTIFICATION(""), "error missing-param", "<to>"},
        {"^" NOTIFICATION("<to>a@b</to><url>https://a.test</url>"), "error bad-value", "make it two"},
        {NOTIFICATION("<url>https://a.test</url><credential>^c</credential>"), "error bad-value",
         "no credential"},
        {NOTIFICATION("<to>^ann</to>"), "error bad-value", "not a mail address"},
        {NOTIFICATION("<url>^a.test</url>"), "error bad-value", "https://"},
    };
    EACH_ROW(rows)
        check(row);
}

int main(void) {
    const struct CMUnitTest tests[] = {UNIT(tasks), UNIT(activities), UNIT(rules_and_notifications)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
