/* Functions of lists and objects. A result that only rearranges items shares them, and is not measured. */
#include "expr/calls.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>

static json_t *item_failed(struct invocation *call, size_t index, const char *problem) {
    return call_fail(call, ERROR_INVALID, "item %zu %s", index + 1, problem);
}

static bool spend_on(struct invocation *call, size_t count, json_type type) {
    return evaluation_spend(call->evaluation, count * value_own_memory(type));
}

/* The second argument, or NULL if that is null or left out. */
static bool field_argument(struct invocation *call, const char **field) {
    *field = NULL;
    return call->count < 2 || json_is_null(call->arguments[1]) || (*field = text_argument(call, 1));
}

/* That field of an item of the first argument, or the item itself. */
static json_t *key_of(struct invocation *call, size_t index, const char *field) {
    struct arena *arena = call->evaluation->arena;
    json_t *item = json_array_get(call->arguments[0], index);
    json_t *key = field ? json_object_get(item, field) : item;
    if (key)
        return evaluation_spend(call->evaluation, json_string_length(key) + (field ? strlen(field) : 0))
                   ? key
                   : NULL;
    return item_failed(call, index,
                       arena_format(arena, "is %s with no field \"%s\"", value_describe(arena, item),
                                    text_shorten(arena, field ? field : "", 60)));
}

static json_t *wrong_key(struct invocation *call, size_t index, const json_t *key, const char *wanted) {
    struct arena *arena = call->evaluation->arena;
    return item_failed(call, index,
                       arena_format(arena, "gives %s, not %s", value_describe(arena, key), wanted));
}

json_t *function_sum(struct invocation *call) {
    const char *field;
    if (!list_argument(call, 0) || !field_argument(call, &field))
        return NULL;
    int64_t whole = 0;
    long double rest = 0; /* wider than its terms, so that rounding does not pile up */
    for (size_t i = 0; i < json_array_size(call->arguments[0]); i++) {
        json_t *term = key_of(call, i, field);
        struct number number;
        if (!term)
            return NULL;
        if (!value_as_number(term, &number))
            return wrong_key(call, i, term, "a number");
        if (!number.is_integer)
            rest += number.real;
        else if (__builtin_add_overflow(whole, number.integer, &whole))
            return call_fail(call, ERROR_INVALID, "the result overflows a 64-bit integer");
    }
    double real = (double)(rest + (long double)whole);
    if (!isfinite(real))
        return call_fail(call, ERROR_INVALID, "the result overflows");
    return value_from_number(call->evaluation->arena,
                             rest == 0 ? number_from_integer(whole) : number_from_real(real));
}

struct sorted {
    struct number number;
    const char *text;
    size_t index;
};

struct ordering {
    bool by_number, descends;
};

static int compare_sorted(const void *left, const void *right, void *context) {
    const struct sorted *a = left, *b = right;
    const struct ordering *how = context;
    int order = how->by_number ? number_compare(a->number, b->number) : strcmp(a->text, b->text);
    if (order == 0)
        return (a->index > b->index) - (a->index < b->index);
    return (order < 0) != how->descends ? -1 : 1;
}

/* `<` decides for each pair whether it compares numbers or texts, which is no order for a whole list. */
json_t *function_sort(struct invocation *call) {
    const char *field, *direction = "asc";
    if (!list_argument(call, 0) || !field_argument(call, &field) ||
        (call->count > 2 && !(direction = text_argument(call, 2))))
        return NULL;
    struct ordering how = {.by_number = true, .descends = keyword_equal(direction, "desc")};
    if (!how.descends && !keyword_equal(direction, "asc"))
        return wrong_argument(call, 2, "\"asc\" or \"desc\"");
    size_t count = json_array_size(call->arguments[0]);
    if (!evaluation_spend(call->evaluation, count * 2 * sizeof(struct sorted)))
        return NULL;
    struct sorted *all = ARENA_ARRAY(call->evaluation->arena, struct sorted, count);
    bool by_text = true;
    for (size_t i = 0; i < count; i++) {
        json_t *key = key_of(call, i, field);
        if (!key)
            return NULL;
        all[i] = (struct sorted){.text = json_string_value(key), .index = i};
        how.by_number = how.by_number && value_as_number(key, &all[i].number);
        by_text = by_text && all[i].text;
        if (!how.by_number && !by_text)
            return wrong_key(call, i, key, i == 0 ? "a number or a text" : "the same kind as those before");
    }
    qsort_r(all, count, sizeof *all, compare_sorted, &how);
    json_t *sorted = value_new_list(call->evaluation->arena);
    for (size_t i = 0; i < count; i++)
        value_append(sorted, json_array_get(call->arguments[0], all[i].index));
    return sorted;
}

/* The same for lists and objects with the same contents, whatever the order of their fields. */
static const char *ordered_json(struct arena *arena, const json_t *value) {
    char *json = allocated(json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY));
    arena_defer(arena, free, json);
    return json;
}

json_t *function_unique(struct invocation *call) {
    struct arena *arena = call->evaluation->arena;
    const char *field;
    if (!list_argument(call, 0) || !field_argument(call, &field))
        return NULL;
    json_t *kept = value_new_list(arena), *texts = value_new_object(arena), *others = value_new_object(arena);
    for (size_t i = 0; i < json_array_size(call->arguments[0]); i++) {
        json_t *key = key_of(call, i, field);
        if (!key)
            return NULL;
        bool is_plain = json_is_string(key) || json_is_number(key);
        json_t *seen = is_plain ? texts : others;
        const char *text = is_plain ? value_as_text(arena, key) : ordered_json(arena, key);
        if (!evaluation_spend(call->evaluation, 2 * (value_own_memory(JSON_STRING) + strlen(text))))
            return NULL;
        if (json_object_get(seen, text))
            continue;
        value_put(seen, text, json_true());
        value_append(kept, json_array_get(call->arguments[0], i));
    }
    return kept;
}

json_t *function_group_by(struct invocation *call) {
    struct arena *arena = call->evaluation->arena;
    const char *field;
    if (!list_argument(call, 0) || !field_argument(call, &field) ||
        !spend_on(call, json_array_size(call->arguments[0]), JSON_NULL))
        return NULL;
    json_t *groups = value_new_object(arena);
    struct buffer name = {.arena = arena};
    for (size_t i = 0; i < json_array_size(call->arguments[0]); i++) {
        json_t *key = key_of(call, i, field);
        if (!key)
            return NULL;
        if (json_is_array(key) || json_is_object(key))
            return wrong_key(call, i, key, "the name of a group");
        name.length = 0;
        value_add_text(&name, key);
        json_t *group = json_object_get(groups, buffer_text(&name));
        if (!group) {
            if (!spend_on(call, 1, JSON_STRING) || !spend_on(call, 1, JSON_ARRAY))
                return NULL;
            value_put(groups, buffer_text(&name), group = value_new_list(arena));
        }
        value_append(group, json_array_get(call->arguments[0], i));
    }
    return groups;
}

static json_t *part_of_list(struct arena *arena, const json_t *list, size_t from, size_t to) {
    json_t *part = value_new_list(arena);
    for (size_t i = from; i < to; i++)
        value_append(part, json_array_get(list, i));
    return part;
}

json_t *function_chunks(struct invocation *call) {
    json_t *list = list_argument(call, 0);
    int64_t wanted;
    if (!list || !integer_argument(call, 1, &wanted))
        return NULL;
    if (wanted < 1)
        return wrong_argument(call, 1, "a size of 1 or more");
    size_t count = json_array_size(list), size = (size_t)wanted;
    if (!spend_on(call, count, JSON_NULL) || !spend_on(call, count / size + 1, JSON_ARRAY))
        return NULL;
    json_t *chunks = value_new_list(call->evaluation->arena);
    for (size_t from = 0; from < count; from += size)
        value_append(chunks, part_of_list(call->evaluation->arena, list, from, MIN_OF(from + size, count)));
    return chunks;
}

json_t *function_range(struct invocation *call) {
    int64_t from = 0, to, step = 1;
    if ((call->count > 1 && !integer_argument(call, 0, &from)) ||
        !integer_argument(call, call->count > 1, &to) ||
        (call->count > 2 && !integer_argument(call, 2, &step)))
        return NULL;
    if (step == 0)
        return wrong_argument(call, 2, "a step up or down");
    /* Unsigned, since the distance between two integers may be more than any of them. */
    uint64_t distance = step > 0 ? (uint64_t)to - (uint64_t)from : (uint64_t)from - (uint64_t)to;
    uint64_t stride = step > 0 ? (uint64_t)step : 0 - (uint64_t)step;
    uint64_t count = (step > 0 ? from < to : from > to) ? (distance - 1) / stride + 1 : 0;
    if (count > RANGE_NUMBERS_MAX)
        return call_fail(call, ERROR_LIMIT, "it may give at most %d numbers", RANGE_NUMBERS_MAX);
    if (!spend_on(call, count, JSON_INTEGER))
        return NULL;
    json_t *numbers = value_new_list(call->evaluation->arena);
    for (uint64_t i = 0; i < count; i++)
        if (json_array_append_new(numbers, json_integer((int64_t)((uint64_t)from + i * (uint64_t)step))) != 0)
            allocated(NULL);
    return numbers;
}

json_t *function_keys(struct invocation *call) {
    if (!json_is_object(call->arguments[0]))
        return wrong_argument(call, 0, "an object");
    json_t *names = value_new_list(call->evaluation->arena), *member;
    const char *name;
    json_object_foreach(call->arguments[0], name, member) {
        if (!evaluation_spend(call->evaluation, value_own_memory(JSON_STRING) + strlen(name)))
            return NULL;
        if (json_array_append_new(names, json_string_nocheck(name)) != 0)
            allocated(NULL);
    }
    return names;
}

json_t *function_merge(struct invocation *call) {
    json_t *list = call->count == 1 && json_is_array(call->arguments[0]) ? call->arguments[0] : NULL;
    json_t *merged = value_new_object(call->evaluation->arena), *member;
    const char *name;
    for (size_t i = 0; i < (list ? json_array_size(list) : call->count); i++) {
        json_t *object = list ? json_array_get(list, i) : call->arguments[i];
        if (!json_is_object(object))
            return list ? wrong_key(call, i, object, "an object") : wrong_argument(call, i, "an object");
        json_object_foreach(object, name, member) {
            if (!evaluation_spend(call->evaluation, value_own_memory(JSON_STRING) + strlen(name)))
                return NULL;
            value_put(merged, name, member);
        }
    }
    return evaluation_result(call->evaluation, merged);
}

/* Negative positions count from the end, and those outside are moved to the nearer end. */
static size_t position_within(int64_t position, size_t count) {
    position += position < 0 ? (int64_t)count : 0;
    return position < 0 ? 0 : MIN_OF((size_t)position, count);
}

static const char *after_characters(const char *text, size_t count) {
    while (count-- > 0)
        utf8_next(&text);
    return text;
}

json_t *function_slice(struct invocation *call) {
    struct arena *arena = call->evaluation->arena;
    json_t *whole = call->arguments[0];
    int64_t first, end = INT64_MAX;
    if (!json_is_array(whole) && !json_is_string(whole) && !json_is_number(whole))
        return wrong_argument(call, 0, "a list or a text");
    if (!integer_argument(call, 1, &first) || (call->count > 2 && !integer_argument(call, 2, &end)))
        return NULL;
    const char *text = json_is_array(whole) ? NULL : value_as_text(arena, whole);
    size_t count = text ? utf8_count(text, strlen(text)) : json_array_size(whole);
    size_t from = position_within(first, count), to = MAX_OF(from, position_within(end, count));
    if (!text)
        return spend_on(call, to - from, JSON_NULL) ? part_of_list(arena, whole, from, to) : NULL;
    text = after_characters(text, from);
    size_t length = (size_t)(after_characters(text, to - from) - text);
    return evaluation_result(call->evaluation, value_keep(arena, json_stringn_nocheck(text, length)));
}
