/* Diagnostics for calls, credentials, subflows and triggers, with the real task types. */
#include "fixture.h"

#include "language/language.h"

#define NAMED(name, steps) "<flow name='" name "'>" steps "</flow>"
#define ALL(definitions) "<definitions>" definitions "</definitions>"
#define TASK(type, id, params) "<task type='" type "' id='" id "'><config>" params "</config></task>"
#define TRIGGER(type, params) "<trigger type='" type "'><config>" params "</config></trigger>"
#define HTTP(params) TASK("http", "h", "<url>https://a.test</url>" params)
#define SUBFLOW(id, flow, mode) TASK("subflow", id, "<flow>" flow "</flow><mode>" mode "</mode>")
#define CREDENTIAL(attributes) "^<credential name='c' secret='S' url='https://a.test' " attributes "/>"
#define SYNC TRIGGER("webhook", "<mode>sync</mode>")
#define SIGNED(params) FLOW(TRIGGER("webhook", "<auth>hmac</auth><secret>S</secret>" params))
#define PARK TASK("worker", "w", "<queue>q</queue>")
#define RESPOND TASK("respond", "r", "")
#define IF_YES(steps)                                                                                        \
    "<task type='decision' id='d'><config><condition>x</condition></config><on result='yes'>" steps          \
    "</on></task>"

static void check(const struct mistake *mistake) {
    check_mistake_in(new_catalogue_for(&built_in_language), mistake);
}

TEST(calls_and_answers) {
    static const struct mistake rows[] = {
        {TASK("http", "h", "<url>^a.test</url>"), "error bad-value", "url must begin with https://"},
        {HTTP("<method>^GET IT</method>"), "error bad-value", "method must be one word"},
        {HTTP("<accept>^404-410</accept>"), "error bad-value", "accept must list statuses"},
        {HTTP("<retry_on>^sometimes</retry_on>"), "error bad-value", "retry_on must list statuses"},
        {HTTP("<retry_on>^503</retry_on>"), "warning ignored-retry-on", "without a <retry>"},
        {HTTP("<header name='X:'>^v</header>"), "error bad-value", "cannot be the name of a header"},
        {HTTP("<header name='content-length'>^1</header>"), "error bad-value", "follows from the body"},
        {HTTP("<credential>^erp</credential>"), "error bad-value", "there is no credential \"erp\""},
        {TASK("respond", "r", "<status>^100</status>"), "error bad-value", "from 200 to 599"},
        {"^" TASK("worker", "w", "<queue>q</queue><timeout>1h</timeout>"), "error unhandled-result",
         "add <on result=\"timeout\">"},
    };
    EACH_ROW(rows)
        check(row);
}

TEST(credentials) {
    static const struct mistake rows[] = {
        {CREDENTIAL("type='basic'"), "error missing-param", "type basic needs user="},
        {CREDENTIAL("type='oauth2' client_id='me'"), "error missing-param", "needs token_url="},
        {CREDENTIAL("type='bearer' scope='all'"), "error unknown-param",
         "scope is for credentials of type oauth2"},
        {CREDENTIAL("type='header' header='a b'"), "error bad-value", "cannot be the name of a header"},
        {CREDENTIAL("type='oauth2' client_id='me' token_url='a.test'"), "error bad-value",
         "token_url must begin"},
        {"^<credential name='c' type='bearer' url='https://a.test'/>", "error missing-param",
         "needs secret="},
        {"^<credential name='c' type='certificate' url='https://a.test'/>", "error missing-param",
         "needs certificate="},
        {"^<credential name='c' type='certificate' url='http://a.test' certificate='C'/>", "error bad-value",
         "url must begin with https://, since"},
        {CREDENTIAL("type='certificate' certificate='C'"), "error unknown-param", "named by passphrase"},
        {CREDENTIAL("type='bearer' certificate='/etc/c.pem'"), "error bad-value", "holds the file's path"},
        {CREDENTIAL("type='bearer' key='K'"), "error missing-param", "belongs to a certificate"},
        {CREDENTIAL("type='bearer' certificate='C' passphrase='open sesame'"), "error bad-value",
         "passphrase is the NAME"},
        {"^<credential name='c' type='bearer' url='https://a.test' secret='sk-123'/>", "error bad-value",
         "TARRY_SECRET_"},
    };
    EACH_ROW(rows)
        check(row);
}

TEST(triggers) {
    static const struct mistake rows[] = {
        {FLOW("<trigger ^type='webhok'/>"), "error unknown-type", "did you mean \"webhook\"?"},
        {FLOW("<trigger type='webhook'>^<mode/></trigger>"), "error unknown-element", "holds one <config>"},
        {FLOW(SYNC "^" SYNC), "error duplicate-id", "a flow has one webhook trigger"},
        {FLOW("^" TRIGGER("webhook", "<auth>hmac</auth>")), "error missing-param",
         "auth hmac needs <secret>"},
        {FLOW(TRIGGER("webhook", "<secret>^S</secret>")), "error bad-value", "add <auth>hmac</auth>"},
        {FLOW(TRIGGER("webhook", "<scheme>^slack</scheme>")), "error bad-value", "add <auth>hmac</auth>"},
        {SIGNED("<scheme>^strype</scheme>"), "error bad-value", "did you mean \"stripe\"?"},
        {SIGNED("<second_secret>^sk-1</second_secret>"), "error bad-value", "second_secret is the NAME"},
        {SIGNED("<scheme>github</scheme><replay_window>^1m</replay_window>"), "error bad-value",
         "signs the time"},
        {SIGNED("<scheme>github</scheme><signature_header>^X</signature_header>"), "error bad-value",
         "has its own"},
        {SIGNED("<charset>^german</charset>"), "error bad-value", "charset must name a character set"},
        {FLOW(TRIGGER("webhook", "<methods>^GET POST</methods>")), "error bad-value",
         "not a name that HTTP allows"},
        {FLOW(TRIGGER("signal", "<signal>^{{x}}</signal>")), "error bad-value", "cannot hold a placeholder"},
        {FLOW("^" TRIGGER("schedule", "")), "error missing-param", "a schedule trigger needs <cron>"},
        {FLOW(TRIGGER("schedule", "<cron>^0 24 * * *</cron>")), "error bad-value", "cron: the hour must be"},
        {FLOW(TRIGGER("schedule", "<cron>@daily</cron><timezone>^Europe/Bonn</timezone>")), "error bad-value",
         "Europe/Bonn"},
    };
    EACH_ROW(rows)
        check(row);
}

TEST(parking_shows_its_path_and_the_remedy) {
    static const struct mistake rows[] = {
        {FLOW(TASK("subflow", "s", "<flow>^elsewhere</flow>")), "error unknown-flow", "deploy it first"},
        {ALL(FLOW("^" SUBFLOW("s", "g", "inline")) NAMED("g", IF_YES(PARK))), "error wait-in-subflow",
         "the worker task at the end of f/s → g/w would; give \"s\" <mode>child</mode>"},
        {FLOW(SYNC IF_YES(RESPOND) "^" PARK), "error wait-in-sync-webhook",
         "on the path trigger → d → w; put a respond task before \"w\" on that path, or make the trigger's "
         "mode async"},
        {ALL(FLOW(SYNC "^" SUBFLOW("s", "g", "child") RESPOND) NAMED("g", "")), "error wait-in-sync-webhook",
         "trigger → s"},
        {FLOW(SYNC "<parallel id='p'><branch>^" PARK "</branch><branch>" RESPOND "</branch></parallel>"),
         "error wait-in-sync-webhook", "trigger → p → w"},
    };
    EACH_ROW(rows)
        check(row);
}

TEST(a_path_goes_through_every_level) {
    struct catalogue *catalogue = new_catalogue_for(&built_in_language);
    struct diagnostics found = deploy(catalogue, ALL(FLOW(SUBFLOW("s", "g", "inline")) NAMED(
                                                     "g", SUBFLOW("t", "h", "inline")) NAMED("h", PARK)));
    assert_contains(listed(&found), "f/s → g/t → h/w");
}

TEST(what_may_park) {
    static const char *const rows[] = {
        FLOW(SYNC RESPOND PARK),
        FLOW(TRIGGER("webhook", "") PARK),
        FLOW(SYNC "<parallel><branch>" RESPOND "</branch><branch>" HTTP("") "</branch></parallel>" PARK),
        ALL(FLOW(SYNC SUBFLOW("s", "g", "inline") PARK) NAMED("g", RESPOND)),
        ALL(FLOW(SYNC SUBFLOW("s", "g", "detached")) NAMED("g", PARK)),
        FLOW(IF_YES(SUBFLOW("s", "f", "inline"))),
    };
    EACH_ROW(rows) {
        struct diagnostics found = deploy(new_catalogue_for(&built_in_language), *row);
        assert_string_equal(listed(&found), "");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(calls_and_answers),
        UNIT(credentials),
        UNIT(triggers),
        UNIT(parking_shows_its_path_and_the_remedy),
        UNIT(a_path_goes_through_every_level),
        UNIT(what_may_park),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
