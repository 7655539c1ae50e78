/* The warning of a mistyped variable. The mark ^ is where it must point. */
#include "fixture.h"

#include "language/language.h"

#define SET(name) "<task type='set' id='s'><config><var name='" name "'>1</var></config></task>"
#define SAY(text) "<task type='log' id='l'><config><message>" text "</message></config></task>"
#define SAY_WRONG(text) "<task type='log' id='l'><config><message>^" text "</message></config></task>"
#define SCRIPT(text) "<task type='script' id='j'><config><source>" text "</source></config></task>"
#define FETCH "<task type='http' id='get'><config><url>http://a.example</url></config><catch/></task>"

TEST(a_name_one_slip_from_one_that_is_set_is_reported) {
    static const struct mistake rows[] = {
        {FLOW(SET("total") SAY_WRONG("{{totl}}")), "warning unknown-variable", "did you mean \"total\""},
        {FLOW(SET("total") SAY_WRONG("{{Total ?? 0}}")), "warning unknown-variable", "\"Total\""},
        {FLOW(FETCH SAY_WRONG("{{get_dtaa}}")), "warning unknown-variable", "\"get_data\""},
        {FLOW(FETCH SAY_WRONG("{{get_eror}}")), "warning unknown-variable", "\"get_error\""},
        {FLOW("<foreach in='all'>" SAY_WRONG("{{itme}}") "</foreach>"), "warning unknown-variable",
         "\"item\""},
    };
    EACH_ROW(rows)
        check_mistake_in(new_catalogue_for(&built_in_language), row);
}

TEST(names_that_may_well_be_meant_are_not) {
    static const char *const rows[] = {
        FLOW(SET("total") SAY("{{total}} {{customer}} {{totals}} {{total2}} {{[totl for totl in all]}}")),
        FLOW(SET("price_a") SAY("{{price_b}}")),
        FLOW(SET("sum") SAY("{{num}}")),
        FLOW(SET("data") SCRIPT("vars.date = 1") SAY("{{date}}")),
    };
    EACH_ROW(rows) {
        struct diagnostics found = deploy(new_catalogue_for(&built_in_language), *row);
        assert_string_equal(listed(&found), "");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(a_name_one_slip_from_one_that_is_set_is_reported),
        UNIT(names_that_may_well_be_meant_are_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
