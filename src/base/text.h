/* Text is UTF-8 without NUL everywhere. It is checked where it enters the program. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

static inline bool text_equal(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool is_ascii_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static inline char ascii_lower(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* In a pattern, * stands for any text. A NULL pattern matches everything, and only it matches NULL. */
bool text_matches(const char *pattern, const char *text);

/* Keywords are ASCII, and are read in any letter case whatever the locale. */
bool keyword_equal(const char *a, const char *b);
bool keyword_starts_with(const char *text, const char *prefix);

/* The bytes of white space that `text` begins with. Pasted text has no-break, thin and zero-width spaces
 * and byte-order marks, so those count. */
size_t text_leading_space(const char *text);
char *text_trim(struct arena *arena, const char *text);

/* If `text` begins with a character that passes for a plain one or cannot be seen: what it is, and what to do
 * about it. Else NULL. */
const char *text_lookalike(struct arena *arena, const char *text);

/* `text` itself, or its first `max_bytes` or so and an ellipsis. */
const char *text_shorten(struct arena *arena, const char *text, size_t max_bytes);

/* The trimmed, non-empty pieces between commas, ended by NULL. */
const char **text_split_list(struct arena *arena, const char *text);

char *text_change_case(struct arena *arena, const char *text, bool upper);

size_t utf8_valid_prefix(const char *bytes, size_t length); /* stops at a NUL too */
size_t utf8_count(const char *text, size_t length);
uint32_t utf8_next(const char **cursor);        /* the text must be valid */
char *utf8_put(char *out, uint32_t code_point); /* writes up to 4 bytes, and returns their end */
void utf8_add(struct buffer *buffer, uint32_t code_point);
char *utf8_repair(struct arena *arena, const char *bytes, size_t length); /* U+FFFD for each bad byte */

void text_add_percent_encoded(struct buffer *buffer, const char *text);
void text_add_percent_decoded(struct buffer *buffer, const char *text, size_t length, bool plus_is_space);
/* People write spaces and umlauts into paths and queries. A host's letters are converted in another way. */
const char *text_with_encoded_path(struct arena *arena, const char *url);
/* NULL unless the result is valid text. */
char *text_percent_decode(struct arena *arena, const char *text, size_t length, bool plus_is_space);
void text_add_base64(struct buffer *buffer, const void *bytes, size_t length);
