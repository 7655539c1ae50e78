#include "library/fixture.h"

tarry_engine *engine;
tarry_reply *reply;

void renew_engine(void) {
    tarry_free(engine);
    engine = tarry_new();
    assert_ok(tarry_set_option(engine, "clock", "2030-01-01T00:00:00Z", &reply));
}

int fixture_setup(void **state) {
    (void)state;
    renew_engine();
    return 0;
}

int fixture_teardown(void **state) {
    tarry_free(engine);
    tarry_reply_free(reply);
    engine = NULL;
    reply = NULL;
    return scratch_teardown(state);
}

void check_status(tarry_status status, tarry_status expected, const char *part, const char *file, int line) {
    if (status != expected) {
        print_error("status %d instead of %d: %s\n", status, expected, tarry_reply_body(reply));
        _fail(file, line);
    }
    check_contains(tarry_reply_message(reply), part, file, line);
}

const char *at(const char *pointer) {
    const char *text = tarry_reply_get(reply, pointer, TARRY_TEXT);
    return text ? text : "(none)";
}

void deploy_steps(const char *steps) {
    const char *xml = arena_format(scratch, "<flow name='f'>%s</flow>", steps);
    assert_ok(tarry_deploy(engine, xml, strlen(xml), &reply));
}

void advance(const char *duration) {
    const char *body = arena_format(scratch, "{\"advance\": \"%s\"}", duration);
    assert_ok(tarry_request(engine, "POST", "/v1/clock", body, &reply));
    assert_ok(tarry_get_run(engine, "r", 0, &reply));
}
