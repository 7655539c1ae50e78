#include "fixture.h"

#include "base/timestamp.h"

#define IN_BERLIN(text, pattern) "parse_time('" text "', '" pattern "', 'Europe/Berlin')"

TEST(times_as_they_are_written) {
    static const struct example rows[] = {
        {IN_BERLIN("30.03.2027 09:00", "%d.%m.%Y %H:%M"), "'2027-03-30T07:00:00.000Z'"},
        {IN_BERLIN(" 1.2.27\u00a0 9:00 ", "%-d.%m.%y %R"), "'2027-02-01T08:00:00.000Z'"},
        {IN_BERLIN("Montag, 1. März 2027", "%A, %e. %B %Y"), "'2027-02-28T23:00:00.000Z'"},
        {IN_BERLIN("Fri, 01 Jan 2027 08:00:00 GMT", "%a, %d %b %Y %T %Z"), "'2027-01-01T08:00:00.000Z'"},
        {IN_BERLIN("2027-01-01t08:00:00.123456-0930", "%FT%T.%L%z"), "'2027-01-01T17:30:00.123Z'"},
        {IN_BERLIN("2027-03-28 02:30", "%F %R"), "'2027-03-28T01:30:00.000Z'"},
        {IN_BERLIN("2027-10-31 02:30", "%F %R"), "'2027-10-31T00:30:00.000Z'"},
        {IN_BERLIN("2027-10-31 02:30 CET", "%F %R %Z"), "'2027-10-31T01:30:00.000Z'"},
        {"parse_time('1/2/69 12:05 am', '%m/%d/%y %I:%M %p')", "'1969-01-02T00:05:00.000Z'"},
        {"parse_time(20270330, '%Y%m%d')", "'2027-03-30T00:00:00.000Z'"},
        {IN_BERLIN("1798761600", "%s"), "'2027-01-01T00:00:00.000Z'"},
    };
    assert_values(rows);
}

TEST(mistakes_name_their_place) {
    static const struct example rows[] = {
        {IN_BERLIN("30.03.27", "%d.%m.%Y"), "expected a year of four digits at character 7"},
        {IN_BERLIN("03.30.2027", "%d.%m.%Y"), "expected a month from 1 to 12 at character 4"},
        {IN_BERLIN("2027/03/30", "%F"), "expected \"-\" at character 5"},
        {IN_BERLIN("2027-03-30 09:00", "%F"), "expected the end at character 11"},
        {IN_BERLIN("2027-02-29", "%F"), "that month has 28 days"},
        {IN_BERLIN("Mon 2027-01-01", "%a %F"), "weekday"},
        {IN_BERLIN("2027-01-01 EST", "%F %Z"), "is called CET"},
        {IN_BERLIN("2027-01-01 9", "%F %I"), "%I and %p together"},
        {IN_BERLIN("09:00", "%R"), "needs a year"},
        {IN_BERLIN("2027", "%G"), "%G cannot be read"},
        {IN_BERLIN("2027", "%Y%"), "% cannot be read"},
        {IN_BERLIN("0000", "%Y"), "outside the years"},
        {"parse_time('2027', '%Y', 'Bonn')", "not a time zone"},
    };
    assert_failures(rows);
}

TEST(it_reads_what_format_time_writes) {
    static const char *const patterns[] = {"%a %-d %B %Y %I:%M:%S.%L %p %z", "%Y%m%d%H%M%S%L%Z", "%s.%L"};
    static const char *const zones[] = {"UTC", "Europe/Berlin", "America/St_Johns", "Pacific/Chatham"};
    uint64_t seed = 1;
    for (size_t i = 0; i < 600; i++) {
        int64_t time_ms =
            (4000 + (int64_t)seeded_below(&seed, 40000)) * DAY_MS + (int64_t)seeded_below(&seed, DAY_MS);
        struct timestamp_text time = timestamp_format(time_ms);
        const char *how = arena_format(scratch, "'%s', '%s'", patterns[i % 3], zones[i % 4]);
        struct example example = {
            arena_format(scratch, "parse_time(format_time('%s', %s), %s)", time.text, how, how),
            arena_format(scratch, "'%s'", time.text)};
        check_examples(expression_parse, &example, 1, false);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(times_as_they_are_written),
        UNIT(mistakes_name_their_place),
        UNIT(it_reads_what_format_time_writes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
