/* In the sources here, ' stands for ". */
#include "expr/dialects.h"
#include "fixture.h"

static const struct expression *parse(struct parsing *parsing, const char *text) {
    char *copy = arena_text(parsing->arena, text);
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return feel_parse(parsing, copy);
}

#define assert_gives(examples) check_examples(parse, examples, COUNT_OF(examples), false)
#define assert_fails(examples) check_examples(parse, examples, COUNT_OF(examples), true)

TEST(comparisons_and_null) {
    static const struct example values[] = {
        {"[n = 5, n != 5, n < 5.5, name >= 'Ab', list = [1, 2, 3.0], {a: 1} = {a: 2}]",
         "[true,false,true,true,true,false]"},
        {"[n = '5', n != '5', n < '6', absent > 1, yes < yes]", "[null,null,null,null,null]"},
        {"[absent = null, order.x.y = null, n = null, n != null, absent = 1]",
         "[true,true,false,true,false]"},
        {"[true and null, false and null, null and false, true and 1, true and true]",
         "[null,false,false,null,true]"},
        {"[true or null, null or true, false or null, false or false]", "[true,true,null,false]"},
        {"[not(yes), not(absent), is defined(nothing), get or else(absent, 1)]", "[false,null,false,1]"},
        {"if absent > 1 then 'a' else if n = 5 then 'b' else 'c'", "'b'"},
        {"[n between 5 and 6 and yes, n between 6 and 7, absent between 1 and 2]", "[true,false,null]"},
        {"[n instance of number, name instance of list, nothing instance of Any, now() instance of date and "
         "time]",
         "[true,false,false,true]"},
    };
    assert_gives(values);
}

TEST(in) {
    static const struct example values[] = {
        {"[n in [5..6], n in (5..6], n in [1..5), n in ]4..6[, n in [1..5[ or false]",
         "[true,false,false,true,false]"},
        {"[n in (1, 5), n in (<3, >7), n in ([1..2], [4..n]), n in >= 5, n in 5]",
         "[true,false,true,true,true]"},
        {"[2 in list, n in list, name in ['Ada'], name in ('x', 'a..b'), absent in ('a'), n in []]",
         "[true,false,true,false,false,false]"},
        {"2 in [list[1]..list[-1]]", "true"},
        {"today() in [date('2027-01-01')..date('2027-02-01'))", "true"},
    };
    assert_gives(values);
}

TEST(numbers_are_decimal) {
    static const struct example values[] = {
        {"[0.1 + 0.2, 100.1 - 100, price * 3, 0.3 / 0.1, 1.1 ** 2, 7 / 2]", "[0.3,0.1,59.97,3,1.21,3.5]"},
        {"[1 + 2 * 3 ** 2, -2 ** 2, 2 - -1, .5, 007]", "[19,4,3,0.5,7]"},
        {"[1 / 0, 'a' + 1, 'a' + 'b', absent + 1, sqrt(-1)]", "[null,null,'ab',null,null]"},
        {"9007199254740993 + 2", "9007199254740995"},
        {"9223372036854775807 + 1 > 0", "true"},
        {"[decimal(2.5, 0), decimal(1.015, 2), decimal(1 / 3, 2), floor(-1.5), ceiling(1.11, 1), floor(1234, "
         "-2)]",
         "[2,1.02,0.33,-2,1.2,1200]"},
        {"[round up(-5.1, 0), round down(-5.9, 0), round half up(1.005, 2), round half down(5.5, 0)]",
         "[-6,-5,1.01,5]"},
        {"[modulo(-12, 5), modulo(12, -5), modulo(10.1, 4.5), abs(-2), odd(-3), even(3)]",
         "[3,-3,1.1,2,true,false]"},
        {"[number('1500.5'), number('1.500,5', '.', ','), number('x')]", "[1500.5,1500.5,null]"},
    };
    assert_gives(values);
}

TEST(lists_and_contexts) {
    static const struct example values[] = {
        {"[list[1], list[-1], list[0], list[4], list[n - 3], n[1]]", "[1,3,null,null,2,null]"},
        {"list[item > 1]", "[2,3]"},
        {"[{a: 1}, {b: 2}, {a: 20}][a < 10]", "[{'a':1}]"},
        {"[{n: 1}, {n: 9}][n > 2][1].n", "9"},
        {"[{item: 'a', n: 1}, {item: 'b'}][item = 'a']", "[{'item':'a','n':1}]"},
        {"[][item > 1]", "[]"},
        {"[{a: 1}, {b: 2}].a", "[1,null]"},
        {"{a: 1, 'b c': a + n, d e: {f: b c}}", "{'a':1,'b c':6,'d e':{'f':6}}"},
        {"`odd-name` + größe + count(order.`items`)", "4"},
        {"for x in list, y in 1..2 return x * y", "[1,2,2,4,3,6]"},
        {"for i in 3..1 return i", "[3,2,1]"},
        {"for x in absent return x", "null"},
        {"[some x in list satisfies x > 2, every x in list satisfies x > 2, every x in [] satisfies false, "
         "some x in absent satisfies x]",
         "[true,false,true,null]"},
        {"[count(list), sum(list), min(list), max(1, 7), mean(list), median(8, 2, 5, 3), product(list), "
         "sum([]), sum([1, 'a'])]",
         "[3,6,1,7,2,4,6,null,null]"},
        {"[list contains(list, 2), list contains(list, '2'), index of([1, 2, 1], 1), is empty([]), all(yes, "
         "null), any([false, true])]",
         "[true,false,[1,3],true,null,true]"},
        {"[sublist(list, 2), sublist(list, -2, 1), append(list, 4, [5]), remove(list, 1), insert "
         "before(list, 1, 0)]",
         "[[2,3],[2],[1,2,3,4,[5]],[2,3],[0,1,2,3]]"},
        {"[reverse(list), union(list, [3, '3']), flatten([[1, [2]], 3]), concatenate([1], [2]), "
         "partition(list, 2)]",
         "[[3,2,1],[1,2,3,'3'],[1,2,3],[1,2],[[1,2],[3]]]"},
        {"sort([{k: 1, v: 1}, {k: 2}, {k: 1, v: 2}], function(x, y) x.k > y.k).v", "[null,1,2]"},
        {"[get value(order, 'id'), get value({a: {b: 1}}, ['a', 'b']), get entries({a: 1})]",
         "[7,1,[{'key':'a','value':1}]]"},
        {"[context put({a: 1}, ['b', 'c'], 2), context merge({a: 1}, {a: 2}), context([{key: 'k', value: "
         "1}])]",
         "[{'a':1,'b':{'c':2}},{'a':2},{'k':1}]"},
    };
    assert_gives(values);
}

TEST(strings) {
    static const struct example values[] = {
        {"'a\\n\\u00e4\\ud83d\\ude00\\d' // more", "'a\\nä😀\\\\d'"},
        {"/* a */ 'http://x' + string(n)", "'http://x5'"},
        {"[string(null), string([1, 'a', {b: yes}]), string length('ä')]",
         "[null,'[1, \\'a\\', {b:true}]',1]"},
        {"[substring(name, 2), substring(name, -2, 1), substring(string: name, length: 1, start position: "
         "1)]",
         "['da','d','A']"},
        {"[substring before(name, 'd'), substring after(name, 'd'), upper case(name), contains(name, 'x'), "
         "starts with(name, 'A')]",
         "['A','a','ADA',false,true]"},
        {"[matches(name, '^a', 'i'), replace('0123', '(\\d)(\\d)', '$2$1'), split('a;b;', ';'), extract('a1 "
         "b22', '\\d+')]",
         "[true,'1032',['a','b',''],['1','22']]"},
        {"[string join(['a', null, 'b'], ', '), string join(['a'], null, '<', '>'), string join([1])]",
         "['a, b','<a>',null]"},
        {"[to json({d: today()}), from json('[1]'), to base64('a')]",
         "['{\\'d\\':\\'2027-01-01\\'}',[1],'YQ==']"},
    };
    assert_gives(values);
}

TEST(times) {
    static const struct example values[] = {
        {"[now(), today(), @'08:00:00', @'P1Y14M', duration('PT36H1.5S'), -duration('PT5M')]",
         "['2027-01-01T00:00:00.123Z','2027-01-01','08:00:00','P2Y2M','P1DT12H1.5S','-PT5M']"},
        {"[date('2027-01-31') + duration('P1M'), date(2028, 3, 1) - duration('P1D'), date(2027, 2, 29), "
         "date('31.01.2027')]",
         "['2027-02-28','2028-02-29',null,null]"},
        {"date and time('2027-03-27T12:00:00@Europe/Berlin') + duration('P1D')",
         "'2027-03-28T13:00:00+02:00[Europe/Berlin]'"},
        {"string(date and time('2027-03-27T12:00:00+01:00[Europe/Berlin]') + duration('P1M'))",
         "'2027-04-27T12:00:00@Europe/Berlin'"},
        {"[date and time(today(), time('09:30:00-05:00')), date and time(@'2027-01-01T00:00:00Z', "
         "'Asia/Tokyo').hour]",
         "['2027-01-01T09:30:00-05:00',9]"},
        {"[today() - date('2026-12-25'), time('23:00:00') + duration('PT2H'), duration('PT1H') * 1.5, "
         "duration('P1D') / duration('PT8H')]",
         "['P7D','01:00:00','PT1H30M',3]"},
        {"[@'2027-01-01T01:00:00+01:00' = @'2027-01-01T00:00:00Z', now() > @'2027-01-01T00:00:00', today() = "
         "'2027-01-01', @'PT24H' = @'P1D']",
         "[true,null,null,true]"},
        {"[today().weekday, now().year, @'P3DT4H'.hours, @'10:00:00+02:00'.time offset, today().hour]",
         "[5,2027,4,'PT2H',null]"},
        {"[day of week(today()), week of year(today()), day of year(@'2027-02-01'), month of year(now()), "
         "last day of month(@'2028-02-03')]",
         "['Friday',53,32,'January','2028-02-29']"},
        {"years and months duration(date('2000-01-02'), today()).years", "26"},
        {"[cycle(3, duration('PT10S')), cycle(duration('P1D')), duration('PT' + string(n) + 'M')]",
         "['R3/PT10S','R/P1D','PT5M']"},
        {"[max(@'2027-01-01', @'2026-01-01'), @'9999-12-31' + @'P1D', duration('P1M1D')]",
         "['2027-01-01',null,null]"},
    };
    assert_gives(values);
}

TEST(what_cannot_run_is_refused) {
    static const struct example failures[] = {
        {"n == 5", "FEEL writes == as ="},
        {"yes && yes", "FEEL writes && as and"},
        {"yes AND yes", "expected an operator or the end, but found 'AND'"},
        {"not yes", "expected a value, but found 'not'"},
        {"if yes then 1", "expected else"},
        {"uper case(name)", "the function uper case is not offered; did you mean 'upper case'?"},
        {"overlaps(1, 2)", "is not offered; work it out in a worker"},
        {"count()", "wrong number of arguments; write count(list)"},
        {"count(items: list)", "'items' is no parameter"},
        {"[1..3]", "a range can stand only after in"},
        {"@'tomorrow'", "is no date, time or duration"},
        {"matches(name, '[')", "is no regular expression"},
        {"[assert(n, n > 5)]", "n > 5 does not hold"},
        {"for x in list return assert(x, x < 2, 'too many')", "too many"},
        {"count(for a in 1..99999, b in 1..99999 return 0)", "at most 256 MiB"},
    };
    assert_fails(failures);
}

TEST(a_condition_says_why_it_is_null) {
    static const struct example failures[] = {
        {"nme = 'x' or nme > 5", "but is null: there is no variable 'nme'; did you mean 'name'?"},
        {"n = '5'", "but is null: = does not take the number 5 and the text '5'"},
        {"order.total > 5 and yes", "order has no field 'total'"},
    };
    for (size_t i = 0; i < COUNT_OF(failures); i++) {
        struct evaluation evaluation = fixture_evaluation();
        bool truth;
        assert_false(
            expression_test(parse(&(struct parsing){scratch}, failures[i].source), &evaluation, &truth));
        check_failure(&failures[i], NULL, &evaluation.error);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(comparisons_and_null),
        UNIT(in),
        UNIT(numbers_are_decimal),
        UNIT(lists_and_contexts),
        UNIT(strings),
        UNIT(times),
        UNIT(what_cannot_run_is_refused),
        UNIT(a_condition_says_why_it_is_null),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
