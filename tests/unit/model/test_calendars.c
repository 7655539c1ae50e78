/* Diagnostics for calendars, and for what names one. */
#include "fixture.h"

#include "language/language.h"

#define WITH_CALENDAR(definitions) "<definitions>" definitions "<calendar name='work'/></definitions>"
#define TASK(type, params) "<task type='" type "' id='t' description='d'><config>" params "</config></task>"
#define SCHEDULE(params) FLOW("<trigger type='schedule'><config>" params "</config></trigger>")

static void check(const struct mistake *mistake) {
    check_mistake_in(new_catalogue_for(&built_in_language), mistake);
}

TEST(calendars) {
    static const struct mistake rows[] = {
        {"^<calendar/>", "error missing-param", "name"},
        {"<calendar name='c' ^timezone='Europe/Bonn'/>", "error bad-value", "Europe/Bonn"},
        {"<calendar name='c' ^days=''/>", "error bad-value", "no working day"},
        {"<calendar name='c' ^hours='9-5'/>", "error bad-value", "hours: \"9-5\""},
        {"<calendar name='c'>\n<holiday ^date='02-30'/></calendar>", "error bad-value", "29 days"},
        {"<calendar name='c'>^<holiday/></calendar>", "error missing-param", "date"},
        {"<calendar name='c'>^<holyday/></calendar>", "error unknown-element", "\"holiday\""},
    };
    EACH_ROW(rows)
        check(row);
}

TEST(a_calendar_of_holidays_alone) {
    struct buffer xml = {.arena = scratch};
    buffer_add_text(&xml, "^<calendar name='c'>");
    for (int month = 1; month <= 12; month++)
        for (int day = 1; day <= (month == 2 ? 29 : 30 + (month + month / 8) % 2); day++)
            buffer_format(&xml, "<holiday date='%d-%d'/>", month, day);
    buffer_add_text(&xml, "</calendar>");
    check(&(struct mistake){buffer_text(&xml), "error bad-value", "no working time"});
}

TEST(their_use) {
    static const struct mistake rows[] = {
        {WITH_CALENDAR(FLOW(TASK("log", "<message>{{add_workdays(now(), 1, ^'wrok')}}</message>"))),
         "error bad-expression", "no calendar \"wrok\"; did you mean \"work\""},
        {"<rule name='r' table='t'><condition>add_worktime(a, b, ^'c')</condition><fire "
         "event='run.failed'/></rule>",
         "error bad-expression", "deploy a <calendar>"},
        {TASK("sleep", "<duration>1</duration><calendar>^c</calendar>"), "error bad-value", "no calendar"},
        {WITH_CALENDAR(FLOW(TASK("worker", "<queue>q</queue><calendar>^work</calendar>"))), "error bad-value",
         "nothing to count"},
        {SCHEDULE("<cron>@daily</cron><calendar>^c</calendar>"), "error bad-value", "no calendar"},
        {WITH_CALENDAR(SCHEDULE("<cron>^0 3 * * sun</cron><calendar>work</calendar>")), "error bad-value",
         "none of those days"},
        {SCHEDULE("<cron>@daily</cron><overlap>^skpi</overlap>"), "error bad-value", "\"skip\""},
    };
    EACH_ROW(rows)
        check(row);
}

int main(void) {
    const struct CMUnitTest tests[] = {UNIT(calendars), UNIT(a_calendar_of_holidays_alone), UNIT(their_use)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
