#include "base/error.h"

#include "base/text.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct rescue {
    jmp_buf target;
    struct error *error;
    struct rescue *outer;
};

static _Thread_local struct rescue *innermost;

void error_set_list(struct error *error, enum error_kind kind, const char *format, va_list arguments) {
    char message[sizeof error->message];
    (void)vsnprintf(message, sizeof message, format, arguments);
    size_t length = strlen(message);
    for (size_t valid = 0; (valid += utf8_valid_prefix(message + valid, length - valid)) < length;)
        message[valid] = '?';
    memcpy(error->message, message, length + 1);
    error->kind = kind;
}

bool error_set(struct error *error, enum error_kind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_set_list(error, kind, format, arguments);
    va_end(arguments);
    return false;
}

void *error_null(struct error *error, enum error_kind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_set_list(error, kind, format, arguments);
    va_end(arguments);
    return NULL;
}

bool attempt(void (*body)(void *context), void *context, struct error *error) {
    struct rescue rescue = {.error = error, .outer = innermost};
    innermost = &rescue;
    if (setjmp(rescue.target) != 0) {
        innermost = rescue.outer;
        return false;
    }
    body(context);
    innermost = rescue.outer;
    return true;
}

void escape_with(const struct error *error) {
    if (!innermost)
        abort();
    *innermost->error = *error;
    longjmp(innermost->target, 1);
}

void escape(enum error_kind kind, const char *format, ...) {
    struct error error;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&error, kind, format, arguments);
    va_end(arguments);
    escape_with(&error);
}

void *allocated(void *memory) {
    if (!memory)
        escape(ERROR_MEMORY, "out of memory");
    return memory;
}
