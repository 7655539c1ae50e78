#include "rental.h"

#include "base/timestamp.h"
#include "support/flows.h"
#include "support/processes.h"

// clang-format off
static const char *const flows =
    "<definitions><flow name='bill' search='customer'>"
        SCOPE("turn", "lock='till'",
              SET("read", VAR("days", "{{from_csv(sheet)[0].days}}")) SLEEP("rest", "5")
              WATCH("", SLEEP("late", "60")))
    "</flow><flow name='share' search='n'>" SET("divide", VAR("part", "{{1 / n}}")) "</flow>"
    "<flow name='scrap'>" SET("print", VAR("slip", "{{to_file('void', 'slip.txt')}}")) "</flow></definitions>";

static const char *const process = PROCESS(
    EDGE("start", "reserve") "<task id='reserve'/>" EDGE("reserve", "fork") "<parallelGateway id='fork'/>"
    BOUNDARY("reserved", "reserve", "<compensateEventDefinition/>")
    "<association id='undo' sourceRef='reserved' targetRef='release'/>"
    "<serviceTask id='release' isForCompensation='true' c:expression='${true}' c:resultVariable='is_free'/>"
    EDGE("fork", "sign") USER_TASK("sign") BOUNDARY("late", "sign", TIMER("timeDuration", "P1D")) EDGE("sign", "join")
    EDGE("fork", "bills") "<callActivity id='bills' calledElement='bill'>"
        "<extensionElements><c:in variables='all'/><c:out source='days' target='days'/></extensionElements>"
        "<multiInstanceLoopCharacteristics><loopCardinality>${1 + 1}</loopCardinality></multiInstanceLoopCharacteristics>"
    "</callActivity>" EDGE("bills", "join")
    "<parallelGateway id='join'/>" EDGE("join", "end") "<endEvent id='end'><compensateEventDefinition/></endEvent>");
// clang-format on

static struct answer call(const char *method, const char *target, const char *body) {
    struct answer answer = insist(method, target, body, NULL);
    if (answer.status >= 300)
        fail_msg("%s: %d %s\n%s", target, answer.status, answer.text, buffer_text(&rig.log));
    return answer;
}

static json_t *get(const char *target) {
    return call("GET", target, NULL).body;
}

static json_t *items(const char *target) {
    return json_object_get(get(target), "items");
}

static size_t count_of(const char *target) {
    return json_array_size(items(target));
}

static void start(const char *flow, const char *id, const char *input) {
    call("POST", "/v1/runs", TEXT("{\"flow\":\"%s\",\"id\":\"%s\",\"input\":%s}", flow, id, input));
    rig_settle();
}

static void begin(void) {
    call("POST", "/v1/definitions?request_id=flows", flows);
    call("POST", "/v1/definitions?request_id=process", process);
    const char *sheet = call("POST", "/v1/files?name=days.csv", "days;rate\n60;90\n").text;
    start("f", "r", TEXT("{\"customer\":\"Ann\",\"sheet\":%s}", sheet));
    start("share", "s1", "{\"n\":0}");
    start("share", "s2", "{\"n\":0}");
    start("scrap", "gone", "{}");
}

static json_t *variable_of(const char *run, const char *name) {
    return json_object_get(json_object_get(get(TEXT("/v1/runs/%s", run)), "variables"), name);
}

/* Gives the id of the file that has been erased. */
static const char *finish(void) {
    const char *slip = value_text_at(variable_of("gone", "slip"), "id");
    call("DELETE", "/v1/runs/gone?request_id=erase", NULL);
    assert_int_equal(count_of("/v1/failures"), 1);
    call("POST", "/v1/bulk", "{\"action\":\"skip\",\"flow\":\"share\",\"request_id\":\"skip\"}");
    const char *task = value_text_at(json_array_get(items("/v1/approvals"), 0), "id");
    call("POST", TEXT("/v1/approvals/%s", task), "{\"decision\":\"completed\",\"request_id\":\"sign\"}");
    for (int i = 0; i < 4; i++)
        rig_advance(5 * SECOND_MS);
    return slip;
}

static void check(const char *slip) {
    assert_string_equal(written_json(variable_of("r", "is_free")), "true");
    const char *sheet = TEXT("/v1/files/%s", value_text_at(variable_of("r", "sheet"), "id"));
    assert_int_equal(insist("GET", sheet, NULL, NULL).status, 200);
    assert_int_equal(insist("GET", TEXT("/v1/files/%s", slip), NULL, NULL).status, 404);
    assert_int_equal(count_of("/v1/runs?brief=true"), 5);
    assert_int_equal(count_of("/v1/runs?brief=true&status=completed"), 5);
    assert_int_equal(count_of("/v1/runs?brief=true&variable=customer&value=ann"), 2);
    assert_int_equal(count_of("/v1/runs?brief=true&waiting_for=0s"), 0);
    assert_int_equal(count_of("/v1/bulk"), 1);
    assert_int_equal(count_of("/v1/audit"), 4 + 1 + 3 + 1); /* deploy, erase, the bulk's, decide */
    json_t *step, *steps = items("/v1/flows/bill/stats");
    size_t i;
    assert_int_equal(json_array_size(steps), 4);
    json_array_foreach(steps, i, step) {
        assert_int_equal(value_integer_at(step, "started"), 2);
        assert_int_equal(value_integer_at(step, "waiting"), 0);
    }
}

/* An engine that opens a store folds its statistics. */
int64_t rental_go_through(void) {
    rig_open();
    begin();
    rig_close();
    rig_open();
    const char *slip = finish();
    rig_cut_power();
    rig_open();
    check(slip);
    rig_close();
    return rig.fault_count;
}
