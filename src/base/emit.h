/* Writes compact JSON into a buffer. Each call adds one member (`key`) or, with a NULL key, one item,
 * and puts a comma before it where one is needed.
 *
 * Jansson's own writer is not used because it prints 19.99 as 19.989999999999998. */
#pragma once

#include "base/buffer.h"

#include <jansson.h>
#include <stdbool.h>

void emit_object(struct buffer *out, const char *key);
void emit_object_end(struct buffer *out);
void emit_list(struct buffer *out, const char *key);
void emit_list_end(struct buffer *out);

void emit_text(struct buffer *out, const char *key, const char *text); /* NULL gives null */
void emit_integer(struct buffer *out, const char *key, int64_t integer);
void emit_flag(struct buffer *out, const char *key, bool flag);
void emit_time(struct buffer *out, const char *key, int64_t time_ms);      /* TIME_NEVER gives null */
void emit_value(struct buffer *out, const char *key, const json_t *value); /* NULL gives null */
void emit_json(struct buffer *out, const char *key, const char *json);     /* already written */

/* These add nothing for NULL, 0 and false. */
void emit_text_if_set(struct buffer *out, const char *key, const char *text);
void emit_integer_if_set(struct buffer *out, const char *key, int64_t integer);
void emit_flag_if_set(struct buffer *out, const char *key, bool flag);

/* With no comma or key before it. */
void emit_bare_value(struct buffer *out, const json_t *value);
void emit_escaped(struct buffer *out, const char *text); /* for between quotes */
