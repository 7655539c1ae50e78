#include "effects/script.h"

#include "base/limits.h"
#include "base/text.h"
#include "effects/script/inside.h"

#include <ctype.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

enum { COMPLAINT_BYTES = 256 };

struct compiling {
    const char *source, *name, *parameters;
    bool is_body;
};

/* A body becomes a function that begins in its first line, so that line numbers stay right. */
static duk_ret_t compile(duk_context *js, void *context) {
    const struct compiling *c = context;
    duk_push_sprintf(js, c->is_body ? "(function(%s){" : "%s", c->is_body ? c->parameters : "");
    duk_push_string(js, c->source);
    duk_push_string(js, c->is_body ? "\n})" : "");
    duk_concat(js, 3);
    duk_push_string(js, c->name);
    duk_compile(js, 0);
    return 1;
}

bool script_compile(duk_context *js, const char *source, const char *name, bool is_body,
                    const char *parameters) {
    return duk_safe_call(js, compile, &(struct compiling){source, name, parameters, is_body}, 0, 1) ==
           DUK_EXEC_SUCCESS;
}

static const struct {
    const char *mark, *advice;
} newer_syntax[] = {
    {"=>", "an arrow function; write function (x) { return ...; }"},
    {"`", "a template string; join texts with +"},
    {"let ", "let; write var"},
    {"class ", "a class; write a function"},
    {"...", "spread syntax; use concat or apply"},
    {" of ", "for...of; use forEach or an index"},
    {"?.", "optional chaining; test with &&"},
    {"??", "the operator ??; use || or ? :"},
    {"async ", "async; a script cannot wait"},
    {"await ", "await; a script cannot wait"},
    {"import ", "import; use require"},
    {"export ", "export; assign to exports"},
    {"const {", "destructuring; assign each variable"},
    {"const [", "destructuring; assign each variable"},
    {"var {", "destructuring; assign each variable"},
    {"var [", "destructuring; assign each variable"},
};

/* The line without its strings and its comment. */
static const char *code_in_line(struct arena *arena, const char *source, int number) {
    for (; number > 1 && strchr(source, '\n'); number--)
        source = strchr(source, '\n') + 1;
    struct buffer code = {.arena = arena};
    for (char quote = 0; *source && *source != '\n' && (quote || !text_starts_with(source, "//")); source++) {
        if (quote && *source == '\\' && source[1])
            source++;
        else if (quote ? *source == quote : *source == '"' || *source == '\'')
            quote = (char)(quote ? 0 : *source);
        else if (!quote)
            buffer_add_char(&code, *source);
    }
    return buffer_text(&code);
}

/* A keyword does not count as the end of a longer name, or as a member. */
static bool has_mark(const char *code, const char *mark) {
    for (const char *at = code; (at = strstr(at, mark)); at++)
        if (at == code || !isalpha((unsigned char)*mark) ||
            !(isalnum((unsigned char)at[-1]) || strchr("_$.", at[-1])))
            return true;
    return false;
}

static const char *explain(struct arena *arena, const char *source, const char *complaint, int *line) {
    const char *place = strstr(complaint, " (line ");
    int last_line = 1;
    for (const char *at = source; (at = strchr(at, '\n')); at++)
        last_line++;
    *line = place ? (int)MIN_OF(MAX_OF(strtol(place + strlen(" (line "), NULL, 10), 1), last_line) : 1;
    const char *code = code_in_line(arena, source, *line);
    for (size_t i = 0; i < COUNT_OF(newer_syntax); i++)
        if (has_mark(code, newer_syntax[i].mark))
            return arena_format(arena, "scripts are ES5.1, and this line has newer syntax: %s",
                                newer_syntax[i].advice);
    return arena_format(
        arena, "%s; scripts are ES5.1, without newer syntax",
        utf8_repair(arena, complaint, place ? (size_t)(place - complaint) : strlen(complaint)));
}

/* Compiling alone can take gigabytes, since a regular expression's counts are written out. */
struct allowance {
    size_t left_bytes;
    bool is_exhausted;
};

static void release(void *context, void *memory) {
    ((struct allowance *)context)->left_bytes += malloc_usable_size(memory);
    free(memory);
}

static void *resize(void *context, void *memory, duk_size_t bytes) {
    struct allowance *allowance = context;
    size_t available_bytes = allowance->left_bytes + malloc_usable_size(memory);
    allowance->is_exhausted |= bytes > available_bytes;
    void *moved = bytes > available_bytes ? NULL : realloc(memory, MAX_OF(bytes, 1));
    if (moved)
        allowance->left_bytes = available_bytes - MIN_OF(malloc_usable_size(moved), available_bytes);
    return moved;
}

static void *allocate(void *context, duk_size_t bytes) {
    return resize(context, NULL, bytes);
}

const char *script_check(struct arena *arena, const char *source, bool is_body, int *line) {
    struct allowance allowance = {SCRIPT_MAX_BYTES};
    char complaint[COMPLAINT_BYTES];
    duk_context *js = allocated(duk_create_heap(allocate, resize, release, &allowance, NULL));
    bool is_valid = script_compile(js, source, "script", is_body, "");
    snprintf(complaint, sizeof complaint, "%s", is_valid ? "" : duk_safe_to_string(js, -1));
    duk_destroy_heap(js);
    if (is_valid)
        return NULL;
    *line = 1;
    return allowance.is_exhausted ? "compiling the script is over the limit of 64 MiB of memory; has it a "
                                    "regular expression with large counts inside each other?"
                                  : explain(arena, source, complaint, line);
}
