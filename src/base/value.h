/* JSON values, on Jansson.
 *
 * Functions here return references that an arena owns, so callers count none. A value that anything
 * else may have seen is never changed: variables, constants and parameters share values freely. */
#pragma once

#include "base/error.h"
#include "base/number.h"

#include <jansson.h>

/* Hands a new reference to the arena. Escapes if it is NULL, which is how Jansson reports no memory. */
json_t *value_keep(struct arena *arena, json_t *value) __attribute__((returns_nonnull));

json_t *value_from_text(struct arena *arena, const char *text); /* `text` must be valid UTF-8 */
json_t *value_from_buffer(struct arena *arena, const struct buffer *text);
json_t *value_from_integer(struct arena *arena, int64_t integer);
json_t *value_from_number(struct arena *arena, struct number number);
json_t *value_new_object(struct arena *arena);
json_t *value_new_list(struct arena *arena);

/* For filling a new object or list. */
void value_put(json_t *object, const char *key, json_t *member);
void value_append(json_t *list, json_t *item);
void value_put_text(json_t *object, const char *key, const char *text); /* adds nothing for NULL */
void value_put_integer(json_t *object, const char *key, int64_t integer);

/* Compact JSON. */
const char *value_to_json(struct arena *arena, const json_t *value);

/* Reads JSON from outside. A byte-order mark is skipped, and UTF-16 converted. \u0000 and half a surrogate
 * pair become U+FFFD, and a number that is out of range becomes text. What nests deeper than `depth_max`, or
 * would take more than the memory_limit of VALUE_MEMORY_MAX_BYTES, is an ERROR_LIMIT before any of it is
 * built. */
json_t *value_parse(struct arena *arena, const char *text, size_t length, int depth_max, struct error *error);

/* Likewise, but NULL without a reason. */
json_t *value_try_parse(struct arena *arena, const char *text, size_t length);

/* For what the author of a flow has written and can mend: it refuses what value_parse would change. */
json_t *value_parse_exact(struct arena *arena, const char *text, size_t length, struct error *error);

/* For what tarry has written itself, such as a stored run. That wraps values that were accepted once, so it
 * may nest deeper and take any memory. */
json_t *value_parse_own(struct arena *arena, const char *text, size_t length, struct error *error);

/* Adds the value as text: null as nothing, a text as it is, anything else as compact JSON. */
void value_add_text(struct buffer *buffer, const json_t *value);
const char *value_as_text(struct arena *arena, const json_t *value);

/* True for a number, and for text that reads as a JSON number. */
bool value_as_number(const json_t *value, struct number *number);

/* For messages: `the text "abc"`, `a list`, `null`. */
const char *value_describe(struct arena *arena, const json_t *value);

/* Finds about how many bytes the value takes as JSON. Gives up with an error as soon as it is past
 * VARIABLES_MAX_BYTES or VALUE_NESTING_MAX, so it is safe on lists that hold each other many times. */
bool value_measure(const json_t *value, size_t *bytes, struct error *error);

/* About how many bytes of memory a value takes once it has been read from JSON, which is up to 80 times the
 * length of that. The first allocates nothing and takes any bytes. The second counts a part as often as it
 * occurs, so it is for values that were parsed or that value_measure accepts. */
size_t value_memory_of_json(const char *text, size_t length);
size_t value_memory(const json_t *value);
size_t value_own_memory(json_type type); /* without its members, items or characters */

/* Members of an object, or 0, false and NULL where there is none of that type. */
int64_t value_integer_at(const json_t *object, const char *key);
bool value_flag_at(const json_t *object, const char *key);
const char *value_text_at(const json_t *object, const char *key);
const char *value_text_or_empty(const json_t *object, const char *key);

/* The result of a JSON merge patch (RFC 7386). `target` may be NULL. */
json_t *value_merge(struct arena *arena, json_t *target, json_t *patch);
