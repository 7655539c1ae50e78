/* What the fuzz targets share. A target checks one input, and aborts if the product breaks a promise. */
#pragma once

#include "base/limits.h"
#include "base/text.h"
#include "base/value.h"

/* Each target defines this. `bytes` has a NUL after its end, and the arena is emptied afterwards. */
void fuzz(struct arena *arena, const char *bytes, size_t length);

/* The folder inputs/, which the build names. */
#ifndef FUZZ_INPUTS
#define FUZZ_INPUTS "tests/fuzz/inputs"
#endif

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, "%s", #condition))
#define REQUIRE_SAME(a, b) fuzz_compare(a, b, __FILE__, __LINE__)

_Noreturn void fuzz_fail(const char *file, int line, const char *format, ...) PRINTF_LIKE(3);
void fuzz_compare(const char *a, const char *b, const char *file, int line);

/* Most parsers are given nothing else, as text is checked where it enters the program. */
bool is_text(const char *bytes, size_t length);
bool is_message(const char *text); /* text that is not empty */

/* Aborts unless it is JSON. */
json_t *json_of(struct arena *arena, const char *text);

/* Jansson's reader is the judge of the product's own, and of what its writer has written. */
void check_json(struct arena *arena, const char *bytes, size_t length);

size_t fuzz_hash(const char *text);

/* libFuzzer's interface. */
int LLVMFuzzerInitialize(const int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
