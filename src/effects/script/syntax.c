#include "effects/script.h"

#include "base/text.h"
#include "effects/script/inside.h"

#include <stdlib.h>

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

static const char *explain(struct arena *arena, const char *source, const char *complaint, int *line) {
    const char *place = strstr(complaint, " (line ");
    int last_line = 1;
    for (const char *at = source; (at = strchr(at, '\n')); at++)
        last_line++;
    *line = place ? (int)MIN_OF(MAX_OF(strtol(place + strlen(" (line "), NULL, 10), 1), last_line) : 1;
    const char *code = code_in_line(arena, source, *line);
    for (size_t i = 0; i < COUNT_OF(newer_syntax); i++)
        if (strstr(code, newer_syntax[i].mark))
            return arena_format(arena, "scripts are ES5.1, and this line has newer syntax: %s",
                                newer_syntax[i].advice);
    return arena_format(
        arena, "%s; scripts are ES5.1, without newer syntax",
        utf8_repair(arena, complaint, place ? (size_t)(place - complaint) : strlen(complaint)));
}

static void destroy_heap(void *js) {
    duk_destroy_heap(js);
}

const char *script_check(struct arena *arena, const char *source, bool is_body, int *line) {
    duk_context *js = allocated(duk_create_heap_default());
    if (script_compile(js, source, "script", is_body, "")) {
        duk_destroy_heap(js);
        return NULL;
    }
    arena_defer(arena, destroy_heap, js);
    return explain(arena, source, duk_safe_to_string(js, -1), line);
}
