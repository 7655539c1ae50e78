#include "fuzz.h"

#include "effects/script.h"

#include <stdio.h>
#include <stdlib.h>

void fuzz_fail(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: broken promise: ", file, line);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

void fuzz_compare(const char *a, const char *b, const char *file, int line) {
    if (!a || !b || !text_equal(a, b))
        fuzz_fail(file, line, "these differ:\n%.4000s\n%.4000s", a ? a : "(none)", b ? b : "(none)");
}

bool is_text(const char *bytes, size_t length) {
    return utf8_valid_prefix(bytes, length) == length;
}

bool is_message(const char *text) {
    return text && *text && is_text(text, strlen(text));
}

json_t *json_of(struct arena *arena, const char *text) {
    struct error error;
    json_t *value = value_parse(arena, text, strlen(text), 4 * VALUE_NESTING_MAX, &error);
    if (!value)
        fuzz_fail(__FILE__, __LINE__, "%s in %.4000s", error.message, text);
    return value;
}

static bool names_oddity(const struct error *error) {
    const char *cause = strstr(error->message, ": ");
    return cause &&
           (text_starts_with(cause, ": text cannot hold") || text_starts_with(cause, ": invalid Unicode") ||
            text_starts_with(cause, ": a number is too large"));
}

/* Jansson judges the exact reading. The other one differs only where Jansson stops at an oddity. */
void check_json(struct arena *arena, const char *bytes, size_t length) {
    struct error error, exact_error;
    json_t *value = value_parse(arena, bytes, length, VALUE_NESTING_MAX, &error);
    json_t *exact = value_parse_exact(arena, bytes, length, &exact_error);
    json_t *expected = is_text(bytes, length) ? json_loadb(bytes, length, JSON_DECODE_ANY, NULL) : NULL;
    if (expected)
        value_keep(arena, expected);
    if (!value) {
        REQUIRE(!exact && is_message(error.message) && (!expected || error.kind == ERROR_LIMIT));
        REQUIRE(!names_oddity(&error));
        return;
    }
    const char *written = value_to_json(arena, value);
    REQUIRE(exact ? json_equal(value, exact) : !expected && names_oddity(&exact_error));
    REQUIRE(expected ? json_equal(value, expected)
                     : !exact || (unsigned char)*bytes >= 0x80 || !is_text(bytes, length));
    if (expected) {
        REQUIRE_SAME(written, value_to_json(arena, expected));
        REQUIRE(value_memory(value) <= value_memory_of_json(bytes, length));
    }
    REQUIRE_SAME(value_to_json(arena, value_keep(arena, json_loads(written, JSON_DECODE_ANY, NULL))),
                 written);
}

size_t fuzz_hash(const char *text) {
    size_t hash = 0;
    for (; *text; text++)
        hash = 31 * hash + (unsigned char)*text;
    return hash;
}

struct input {
    struct arena arena;
    const uint8_t *data;
    size_t size;
};

static void check(void *context) {
    struct input *input = context;
    fuzz(&input->arena, arena_copy(&input->arena, (const char *)input->data, input->size), input->size);
}

/* Reading a scenario checks its scripts, for which this program is started again. */
int LLVMFuzzerInitialize(const int *count, char ***arguments) {
    if (*count == 2 && text_equal((*arguments)[1], SCRIPT_HELPER_ARGUMENT))
        script_helper_main();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct input input = {.data = data, .size = size};
    struct error error;
    if (!attempt(check, &input, &error))
        fuzz_fail(__FILE__, __LINE__, "it escaped: %s", error.message);
    arena_free(&input.arena);
    return 0;
}
