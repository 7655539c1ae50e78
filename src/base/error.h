/* Errors come in two kinds.
 *
 * What a caller can act on (bad input, a missing value) is returned: false or NULL, with a `struct error`.
 *
 * What ends a whole unit of work (no memory, a store fault) *escapes* to the nearest `attempt` on the
 * thread. Code that may be escaped from owns its resources through an arena, so nothing leaks, and
 * holds no lock. */
#pragma once

#include "base/macros.h"

#include <stdarg.h>
#include <stdbool.h>

enum error_kind {
    ERROR_INVALID,
    ERROR_MISSING, /* a variable, field or file that is not there */
    ERROR_LIMIT,
    ERROR_MEMORY,
    ERROR_STORE,    /* the store cannot be read or written at present */
    ERROR_CONFLICT, /* another engine was faster; trying again will do */
    ERROR_DAMAGED,  /* stored data makes no sense */
};

struct error {
    enum error_kind kind;
    char message[768]; /* valid UTF-8 */
};

/* These fill in `error` and return false or NULL, for use in a return statement. An argument may be
 * the error's own message. */
bool error_set(struct error *error, enum error_kind kind, const char *format, ...) PRINTF_LIKE(3);
void *error_null(struct error *error, enum error_kind kind, const char *format, ...) PRINTF_LIKE(3);
void error_set_list(struct error *error, enum error_kind kind, const char *format, va_list arguments);

/* Calls `body`. Returns false, with `error` filled in, if it escaped. */
bool attempt(void (*body)(void *context), void *context, struct error *error);

/* Leaves the nearest `attempt`. Aborts if there is none. */
_Noreturn void escape(enum error_kind kind, const char *format, ...) PRINTF_LIKE(2);
_Noreturn void escape_with(const struct error *error);

/* Returns the result of an allocation, or escapes if that is NULL. */
void *allocated(void *memory) __attribute__((returns_nonnull));
