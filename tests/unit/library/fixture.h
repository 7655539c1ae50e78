/* One engine and one reply, which a test listed with HOSTED gets new and leaves to be freed. */
#pragma once

#include "support/testing.h"
#include "tarry.h"

extern tarry_engine *engine;
extern tarry_reply *reply;

int fixture_setup(void **state);
int fixture_teardown(void **state);
#define HOSTED(name) cmocka_unit_test_setup_teardown(name, fixture_setup, fixture_teardown)

void renew_engine(void); /* frees it, and makes another with a manual clock */

#define assert_ok(status) check_status(status, TARRY_OK, "", __FILE__, __LINE__)
#define assert_refused(status, expected, part) check_status(status, expected, part, __FILE__, __LINE__)
void check_status(tarry_status status, tarry_status expected, const char *part, const char *file, int line);

const char *at(const char *pointer);  /* of the reply, as text; "(none)" if it is absent */
void deploy_steps(const char *steps); /* as the flow "f" */

/* Moves the clock, lets all work settle, and then reads the run "r". */
void advance(const char *duration);
