#include "expr/dialects.h"
#include "fixture.h"

#define assert_gives(examples) check_examples(juel_parse, examples, COUNT_OF(examples), false)
#define assert_fails(examples) check_examples(juel_parse, examples, COUNT_OF(examples), true)

TEST(texts_around_expressions) {
    static const struct example values[] = {
        {"${n}", "5"},
        {"#{ list }", "[1,2,3]"},
        {"Dear ${name}, ${n} ${nothing}!", "'Dear Ada, 5 !'"},
        {"${n} ", "'5 '"},
        {"${n}${n}", "'55'"},
        {"\\${n} $5 #1 {x} ${'}'}", "'${n} $5 #1 {x} }'"},
        {"${'it\\'s'.length()} ${'\\\\'.length()} ${'\\d'.length()}", "'4 1 2'"},
    };
    static const struct example failures[] = {
        {"${n", "expected }, but the text ends here"},
        {"${}", "expected a value"},
        {"${n = 5}", "write == to compare"},
        {"${'a}", "no closing quote"},
        {"${nme}", "there is no variable 'nme'; did you mean 'name'?"},
    };
    assert_gives(values);
    assert_fails(failures);
}

TEST(operators_coerce) {
    static const struct example values[] = {
        {"${1 + 2 * 3 - -4}", "11"},
        {"${7 div 2}", "3.5"},
        {"${7 mod 4 + 7 % 4}", "6"},
        {"${'007' + .5 + nothing + ''}", "7.5"},
        {"${1e2 == 100.0}", "true"},
        {"${n eq '5' and n ne 6 and n lt 6 and n le 5 and n gt 4 and n ge 5}", "true"},
        {"${'10' < '9'}", "true"},
        {"${'10' < 9}", "false"},
        {"${'1.0' == '1'}", "false"},
        {"${yes == 'TRUE'}", "true"},
        {"${false == 'no'}", "true"},
        {"${nothing == null and nothing != 0 and nothing != ''}", "true"},
        {"${nothing < 1 or nothing > 1 or nothing >= 1 or nothing < null}", "false"},
        {"${nothing <= null}", "true"},
        {"${1 < 2 == true}", "true"},
        {"${!nothing && not 'no' && 'true'}", "true"},
        {"${yes || absent}", "true"},
        {"${n > 9 ? absent : n > 4 ? 'some' : 'few'}", "'some'"},
        {"${empty nothing and empty '' and empty absent and not empty list and !empty 0}", "true"},
        {"${notes + notes}", "6"},
        {"${list == list}", "true"},
    };
    static const struct example failures[] = {
        {"${name + 'x'}", "+ needs a number, not the text 'Ada'; to join texts"},
        {"${name == 1}", "name == 1: == needs a number"},
        {"${n && yes}", "n must be true or false, but is the number 5"},
        {"${n / 0}", "n / 0: division by zero"},
        {"${n AND yes}", "expected }"},
        {"${list < list}", "cannot compare"},
    };
    assert_gives(values);
    assert_fails(failures);
}

TEST(members) {
    static const struct example values[] = {
        {"${order.items[0].sku}", "'a/b'"}, {"${order['id']}", "7"}, {"${list['1']}", "2"},
        {"${order.absent.deeper}", "null"}, {"${list[3]}", "null"},  {"${list[-1]}", "null"},
    };
    static const struct example failures[] = {{"${name.first}", "name.first is missing: name is the text"}};
    assert_gives(values);
    assert_fails(failures);
}

TEST(methods) {
    static const struct example values[] = {
        {"${name.length() + list.size() + order.size()}", "10"},
        {"${name.contains('d') && list.contains(2) && order.containsKey('note') && order.containsValue(7)}",
         "true"},
        {"${list.containsAll(list.subList(1, 3))}", "true"},
        {"${name.isEmpty() || list.isEmpty() || !' '.isBlank()}", "false"},
        {"${name.equals('Ada') && name.equalsIgnoreCase('ADA') && !n.equals('5') && !name.equals(null)}",
         "true"},
        {"${name.toUpperCase().concat(' x ').trim().toLowerCase()}", "'ada x'"},
        {"${name.startsWith('A') && name.endsWith('a')}", "true"},
        {"${'äbcb'.indexOf('b')} ${'äbcb'.lastIndexOf('b')} ${name.indexOf('x')} ${list.indexOf(3)}",
         "'1 3 -1 2'"},
        {"${name.substring(1)} ${name.substring(0, 2)} ${name.charAt(1)}", "'da Ad d'"},
        {"${'a.b'.replace('.', '$')}", "'a$b'"},
        {"${name.matches('[A-Z]\\w+') && !name.matches('d')}", "true"},
        {"${'a1b22'.replaceAll('(\\d+)', '<$1>')} ${'aa'.replaceFirst('a', '\\$')}", "'a<1>b<22> $a'"},
        {"${'a, b,,'.split(', ?')}", "['a','b']"},
        {"${'äb'.split('')}", "['ä','b']"},
        {"${''.split(',')}", "['']"},
        {"${list.get(0) + order.get('id') + order.getOrDefault('x', 1)}", "9"},
        {"${order.items[0].keySet()}${order.items[0].values()}", "'[\\'sku\\'][\\'a/b\\']'"},
        {"${price.intValue()} ${n.toString().length()} ${'10'.compareTo('9')}", "'19 1 -1'"},
    };
    static const struct example failures[] = {
        {"${name.substring(2, 9)}", "substring: 2 to 9 is not within 0 to 3"},
        {"${list.get(3)}", "the list has 3 items"},
        {"${nothing.trim()}", "trim needs a text, not null"},
        {"${name.trim(1)}", "wrong number of arguments; write text.trim()"},
        {"${false && name.matches('(')}", "'(' is no regular expression"},
        {"${'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab'.matches('(a+)+')}", "takes too long"},
    };
    assert_gives(values);
    assert_fails(failures);
}

TEST(execution) {
    static const struct example values[] = {
        {"${execution.getVariable('odd-name')}", "1"},
        {"${execution.getVariable('absent') == null}", "true"},
        {"${execution.hasVariable('nothing') && !execution.hasVariable('absent')}", "true"},
        {"${execution.processBusinessKey} ${execution.getBusinessKey()}", "'K-1 K-1'"},
        {"${execution.processInstanceId}", "'run-1'"},
    };
    fixture_set(BUSINESS_KEY, parsed_json("\"K-1\""));
    assert_gives(values);
}

TEST(spin) {
    static const struct example values[] = {
        {"${S('{\"a\": [1]}').prop('a').elements().get(0).numberValue()}", "1"},
        {"${order.prop('items').elements().size()}", "1"},
        {"${JSON(order).hasProp('id') && order.prop('note').isNull() && !order.isArray()}", "true"},
        {"${order.jsonPath(\"$.items[0]['sku']\").stringValue()}", "'a/b'"},
    };
    static const struct example failures[] = {
        {"${order.prop('x')}", "order has no field 'x'"},
        {"${order.prop('id').stringValue()}", "stringValue needs a text"},
        {"${absent.jsonPath('$..sku')}", "jsonPath follows only paths like"},
    };
    assert_gives(values);
    assert_fails(failures);
}

TEST(times) {
    static const struct example values[] = {
        {"${dateTime().plusDays(2).minusHours(1).toDate()}", "'2027-01-02T23:00:00.123Z'"},
        {"${dateTime().minusMonths(-1).plusMinutes(-1)}", "'2027-01-31T23:59:00.123Z'"},
        {"${now().after('2027-01-01T00:30:00.000+0100') && !now().before(now())}", "true"},
        {"${now().getTime()}", "1798761600123"},
    };
    assert_gives(values);
}

TEST(java_is_refused_with_advice) {
    static const struct example failures[] = {
        {"${pricing.quote(order)}",
         "pricing.quote(...) is Java, which cannot run here; work it out in a worker"},
        {"${order.getTotal() > 5}", "for a variable write order.total, and for a bean"},
        {"${name.startWith('A')}", "did you mean 'startsWith'?"},
        {"${currentUser()}", "the function currentUser is not offered; work it out"},
        {"${execution.getProcessEngine()}", "execution.getProcessEngine is not offered"},
        {"${yes && execution.setVariable('a', 1)}", "set it in an output mapping"},
    };
    assert_fails(failures);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(texts_around_expressions),
        UNIT(operators_coerce),
        UNIT(members),
        UNIT(methods),
        UNIT(execution),
        UNIT(spin),
        UNIT(times),
        UNIT(java_is_refused_with_advice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
