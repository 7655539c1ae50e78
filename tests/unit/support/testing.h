/* What every unit test includes: cmocka, an arena, and assertions that show both sides when they fail. */
#pragma once

#include "base/text.h"
#include "base/value.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* cmocka does not declare that a failure never returns, which misleads the static analyser. */
#ifdef __clang_analyzer__
#undef assert_true
#undef assert_non_null
#undef fail
#define assert_true(condition) ((condition) ? (void)0 : __builtin_trap())
#define assert_non_null(pointer) assert_true(pointer)
#define fail() __builtin_trap()
#endif

/* Emptied after each test that is listed with UNIT. */
extern struct arena *const scratch;
int scratch_teardown(void **state);

#define TEST(name) static void name(void **state __attribute__((unused)))
#define UNIT(name) cmocka_unit_test_teardown(name, scratch_teardown)

/* A loop in which `row` points at each item of the array in turn. */
#define EACH_ROW(table) for (__typeof__(&(table)[0]) row = (table); row < (table) + COUNT_OF(table); row++)

#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
void check_contains(const char *text, const char *part, const char *file, int line);

json_t *parsed_json(const char *json); /* fails the test if it is not JSON */
const char *written_json(const json_t *value);
const char *repeated(const char *text, size_t count);
const char *nested(const char *opening, const char *middle, const char *closing, size_t depth);

/* From here on, the limits on memory are the least that they can be. */
void be_a_small_machine(void);

/* A new folder that is removed, with all in it, when `scratch` is emptied. */
const char *scratch_folder(void);

/* The same seed always gives the same numbers. */
uint64_t seeded_next(uint64_t *seed);
size_t seeded_below(uint64_t *seed, size_t limit);
const char *seeded_text(uint64_t *seed); /* short, valid, and rich in characters that need escaping */
