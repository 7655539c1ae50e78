#include "expr/patterns.h"

#include "base/limits.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { COMPILING_BYTES = 1024, STEP_BYTES = 8, HEAP_MAX_KIB = 32 * 1024, REASON_BYTES = 120 };

struct search {
    struct invocation *call;
    PCRE2_SPTR text;
    size_t length;
    pcre2_code *code;
    pcre2_match_data *found;
    pcre2_match_context *context;
    size_t position; /* at the latest step */
};

static void release(void *context) {
    struct search *s = context;
    pcre2_match_context_free(s->context);
    pcre2_match_data_free(s->found);
    pcre2_code_free(s->code);
}

static const char *reason_for(struct arena *arena, int code) {
    PCRE2_UCHAR *reason = ARENA_ARRAY(arena, PCRE2_UCHAR, REASON_BYTES);
    pcre2_get_error_message(code, reason, REASON_BYTES);
    return (const char *)reason;
}

static pcre2_code *compile(struct arena *arena, const char *pattern, uint32_t options, struct error *error) {
    int code;
    size_t offset;
    pcre2_code *compiled = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                                         options | PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C | PCRE2_AUTO_CALLOUT,
                                         &code, &offset, NULL);
    if (!compiled && code == PCRE2_ERROR_HEAP_FAILED)
        allocated(NULL);
    return compiled ? compiled
                    : error_null(error, ERROR_INVALID, "\"%.60s\" is no regular expression: %s", pattern,
                                 reason_for(arena, code));
}

bool pattern_check(struct arena *arena, const char *pattern, struct error *error) {
    pcre2_code *code = compile(arena, pattern, 0, error);
    bool is_valid = code != NULL;
    pcre2_code_free(code);
    return is_valid;
}

/* PCRE2's own limit begins afresh at each place in the text, and so bounds nothing. */
static int pay_for_step(pcre2_callout_block *step, void *context) {
    struct search *s = context;
    size_t moved = MAX_OF(step->current_position, s->position) - MIN_OF(step->current_position, s->position);
    s->position = step->current_position;
    return evaluation_spend(s->call->evaluation, STEP_BYTES + moved) ? 0 : PCRE2_ERROR_CALLOUT;
}

static struct search *begin(struct invocation *call, const char *flags, uint32_t options) {
    struct evaluation *e = call->evaluation;
    const char *text, *pattern;
    if (!two_texts(call, &text, &pattern) ||
        !evaluation_spend(e, COMPILING_BYTES + STEP_BYTES * strlen(pattern)))
        return NULL;
    options |= (strchr(flags, 'i') ? PCRE2_CASELESS : 0) | (strchr(flags, 'm') ? PCRE2_MULTILINE : 0) |
               (strchr(flags, 's') ? PCRE2_DOTALL : 0) | (strchr(flags, 'x') ? PCRE2_EXTENDED : 0);
    struct search *s = ARENA_NEW(e->arena, struct search);
    *s = (struct search){call, (PCRE2_SPTR)text, strlen(text)};
    arena_defer(e->arena, release, s);
    if (!(s->code = compile(e->arena, pattern, options, &e->error)))
        return NULL;
    s->found = allocated(pcre2_match_data_create_from_pattern(s->code, NULL));
    s->context = allocated(pcre2_match_context_create(NULL));
    pcre2_set_callout(s->context, pay_for_step, s);
    pcre2_set_heap_limit(s->context, HEAP_MAX_KIB);
    return s;
}

static json_t *failed(const struct search *s, int code) {
    if (code == PCRE2_ERROR_NOMEMORY)
        allocated(NULL);
    if (code == PCRE2_ERROR_CALLOUT || code == PCRE2_ERROR_HEAPLIMIT || code == PCRE2_ERROR_MATCHLIMIT)
        return call_fail(s->call, ERROR_LIMIT, "the regular expression takes too long on this text");
    return call_fail(s->call, ERROR_INVALID, "%s", reason_for(s->call->evaluation->arena, code));
}

static int find(struct search *s, size_t from, uint32_t options) {
    return pcre2_match(s->code, s->text, s->length, from, options | PCRE2_NO_UTF_CHECK, s->found, s->context);
}

json_t *pattern_matches(struct invocation *call, const char *flags, bool as_a_whole) {
    struct search *s = begin(call, flags, as_a_whole ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0);
    if (!s)
        return NULL;
    int code = find(s, 0, 0);
    return code >= PCRE2_ERROR_NOMATCH ? json_boolean(code >= 0) : failed(s, code);
}

json_t *pattern_replace(struct invocation *call, const char *flags, bool all) {
    const char *replacement = text_argument(call, 2);
    struct search *s = replacement ? begin(call, flags, 0) : NULL;
    if (!s)
        return NULL;
    struct buffer out = {.arena = call->evaluation->arena};
    uint32_t options =
        PCRE2_SUBSTITUTE_EXTENDED | PCRE2_SUBSTITUTE_UNSET_EMPTY | (all ? PCRE2_SUBSTITUTE_GLOBAL : 0);
    for (size_t room = 2 * s->length + strlen(replacement) + 1;; room *= 4) {
        size_t length = MIN_OF(room, VARIABLES_MAX_BYTES);
        if (!evaluation_spend(call->evaluation, length))
            return NULL;
        PCRE2_UCHAR *place = (PCRE2_UCHAR *)buffer_reserve(&out, length);
        int code = pcre2_substitute(s->code, s->text, s->length, 0, options, s->found, s->context,
                                    (PCRE2_SPTR)replacement, PCRE2_ZERO_TERMINATED, place, &length);
        if (code >= 0)
            return text_result(call, (const char *)place);
        if (code != PCRE2_ERROR_NOMEMORY)
            return failed(s, code);
        if (!text_fits(call, room + 1))
            return NULL;
    }
}

static bool add_piece(struct search *s, json_t *pieces, size_t from, size_t to) {
    if (json_array_append_new(pieces, json_stringn_nocheck((const char *)s->text + from, to - from)) != 0)
        allocated(NULL);
    return evaluation_spend(s->call->evaluation, value_own_memory(JSON_STRING) + to - from);
}

/* What matches, or else what is between that. An empty match at either end divides nothing. */
static json_t *gather(struct invocation *call, bool takes_matches) {
    struct search *s = begin(call, "", 0);
    if (!s)
        return NULL;
    json_t *pieces = value_new_list(call->evaluation->arena);
    const size_t *match = pcre2_get_ovector_pointer(s->found);
    size_t from = 0;
    int code;
    for (; (code = find(s, from, PCRE2_NOTEMPTY_ATSTART)) >= 0 && match[0] < s->length; from = match[1])
        if (!add_piece(s, pieces, takes_matches ? match[0] : from, match[takes_matches]))
            return NULL;
    if (code < PCRE2_ERROR_NOMATCH)
        return failed(s, code);
    return takes_matches || add_piece(s, pieces, from, s->length) ? pieces : NULL;
}

json_t *pattern_split(struct invocation *call) {
    return gather(call, false);
}

json_t *pattern_extract(struct invocation *call) {
    return gather(call, true);
}
