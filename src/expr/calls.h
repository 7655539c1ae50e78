/* What the functions share, and those that the table in functions.c finds in other files. Private to
 * src/expr/. All that can fail set the evaluation's error and return NULL or false. */
#pragma once

#include "expr/tree.h"

/* calls.c. A message of call_fail begins with the function's name. */
json_t *call_fail(struct invocation *call, enum error_kind kind, const char *format, ...) PRINTF_LIKE(3);
json_t *wrong_argument(struct invocation *call, size_t index, const char *wanted);
const char *text_argument(struct invocation *call, size_t index); /* a number stands for its text */
json_t *list_argument(struct invocation *call, size_t index);
bool integer_argument(struct invocation *call, size_t index, int64_t *integer);
json_t *text_result(struct invocation *call, const char *text);
bool text_fits(struct invocation *call, size_t bytes); /* whether a result may be that long */

enum option_type { OPTION_TEXT, OPTION_TEXTS, OPTION_COUNT, OPTION_FLAG };

struct option_spec {
    const char *name;
    enum option_type type;
};

/* The argument, once it is known to hold only such options, or an empty object if there is none. `specs`
 * ends with a zeroed one. */
json_t *options_argument(struct invocation *call, size_t index, const struct option_spec *specs);

/* The first argument if it is a text, or else the text of that file. */
const char *document_argument(struct invocation *call, const json_t *options);

/* functions.c */
bool two_texts(struct invocation *call, const char **first, const char **second);
/* More lenient than arithmetic: it takes spaces around the number, a plus sign and leading zeros. */
bool number_parse_loosely(struct arena *arena, const char *given, struct number *number);
json_t *function_number(struct invocation *call);
json_t *function_text(struct invocation *call);
json_t *function_size(struct invocation *call);
json_t *function_starts_with(struct invocation *call);
json_t *function_ends_with(struct invocation *call);
json_t *function_lower(struct invocation *call);
json_t *function_upper(struct invocation *call);
json_t *function_trim(struct invocation *call);
json_t *function_join(struct invocation *call);
json_t *function_to_json(struct invocation *call);
json_t *function_from_json(struct invocation *call);
json_t *function_base64(struct invocation *call);
json_t *function_run_id(struct invocation *call);

/* list_functions.c */
json_t *function_sum(struct invocation *call);
json_t *function_sort(struct invocation *call);
json_t *function_unique(struct invocation *call);
json_t *function_group_by(struct invocation *call);
json_t *function_chunks(struct invocation *call);
enum { RANGE_NUMBERS_MAX = 1000000 };
json_t *function_range(struct invocation *call);
json_t *function_keys(struct invocation *call);
json_t *function_merge(struct invocation *call);
json_t *function_slice(struct invocation *call);

/* text_functions.c */
json_t *function_replace(struct invocation *call);
json_t *function_resolve_url(struct invocation *call);

/* number_functions.c */
json_t *function_parse_number(struct invocation *call);
json_t *function_format_number(struct invocation *call);

/* hash_functions.c */
json_t *function_hash(struct invocation *call);
json_t *function_hmac(struct invocation *call);
json_t *function_hmac_secret(struct invocation *call);
json_t *function_uuid(struct invocation *call);

/* Each in the file of its name. */
json_t *function_from_csv(struct invocation *call);
json_t *function_to_csv(struct invocation *call);
json_t *function_from_xml(struct invocation *call);
json_t *function_to_xml(struct invocation *call);
