/* The functions of lists. */
#include "expr/feel/temporal.h"

static json_t *new_list(struct invocation *call) {
    return value_new_list(call->evaluation->arena);
}

static json_t *arguments_from(struct invocation *call, size_t first) {
    json_t *list = new_list(call);
    for (size_t i = first; i < call->count; i++)
        value_append(list, call->arguments[i]);
    return list;
}

/* One list, or the arguments as one. */
static json_t *items_of(struct invocation *call) {
    return call->count == 1 && json_is_array(call->arguments[0]) ? call->arguments[0]
                                                                 : arguments_from(call, 0);
}

static void add_range(json_t *to, const json_t *from, size_t first, size_t end) {
    for (size_t i = first; i < end && i < json_array_size(from); i++)
        value_append(to, json_array_get(from, i));
}

static size_t index_of_position(const json_t *list, int64_t position) {
    return position < 0 ? json_array_size(list) + (size_t)position : (size_t)position - 1;
}

json_t *feel_item_at(const json_t *list, int64_t position) {
    return json_array_get(list, index_of_position(list, position));
}

/* The second argument, as an index of the first. */
static bool index_argument(struct invocation *call, size_t *index) {
    int64_t position;
    if (!list_argument(call, 0) || !integer_argument(call, 1, &position))
        return false;
    *index = index_of_position(call->arguments[0], position);
    return *index <= json_array_size(call->arguments[0]) || wrong_argument(call, 1, "a position in the list");
}

static json_t *count(struct invocation *call) {
    return list_argument(call, 0) ? function_size(call) : NULL;
}

static json_t *is_empty(struct invocation *call) {
    return list_argument(call, 0) ? json_boolean(json_array_size(call->arguments[0]) == 0) : NULL;
}

static json_t *index_of(struct invocation *call) {
    json_t *positions = new_list(call), *item;
    size_t index;
    if (!list_argument(call, 0))
        return NULL;
    json_array_foreach(call->arguments[0], index, item)
        if (feel_are_equal(item, call->arguments[1], call->evaluation))
            value_append(positions, value_from_integer(call->evaluation->arena, (int64_t)index + 1));
    call->evaluation->work_bytes += json_array_size(positions) * value_own_memory(JSON_INTEGER);
    return positions;
}

static json_t *list_contains(struct invocation *call) {
    json_t *positions = index_of(call);
    return positions ? json_boolean(json_array_size(positions) > 0) : NULL;
}

static json_t *extreme(struct invocation *call, enum node_kind comparison) {
    json_t *items = items_of(call), *best = json_array_get(items, 0), *item;
    size_t index;
    int order = 0;
    json_array_foreach(items, index, item) {
        if (!feel_order(call, item, best, &order))
            return NULL;
        best = operator_holds(comparison, order) ? item : best;
    }
    return best ? best : json_null();
}

static json_t *least(struct invocation *call) {
    return extreme(call, NODE_LESS);
}

static json_t *most(struct invocation *call) {
    return extreme(call, NODE_GREATER);
}

/* Null for an empty list. */
static json_t *fold(struct invocation *call, enum node_kind operation) {
    json_t *items = items_of(call), *result = json_null(), *item;
    size_t index;
    json_array_foreach(items, index, item) {
        if (!json_is_number(item))
            return call_fail(call, ERROR_INVALID, "item %zu %s", index + 1,
                             arena_format(call->evaluation->arena, "gives %s, not %s",
                                          value_describe(call->evaluation->arena, item), "a number"));
        if (!evaluation_spend(call->evaluation, value_own_memory(JSON_REAL)) ||
            !(result = index == 0 ? item : feel_arithmetic(call, operation, result, item)))
            return NULL;
    }
    return result;
}

static json_t *sum(struct invocation *call) {
    return fold(call, NODE_ADD);
}

static json_t *product(struct invocation *call) {
    return fold(call, NODE_MULTIPLY);
}

static json_t *mean(struct invocation *call) {
    json_t *total = sum(call),
           *size = value_from_integer(call->evaluation->arena, (int64_t)json_array_size(items_of(call)));
    return json_is_number(total) ? feel_arithmetic(call, NODE_DIVIDE, total, size) : total;
}

static json_t *median(struct invocation *call) {
    json_t *total = sum(call), *items = items_of(call);
    if (!json_is_number(total))
        return total;
    if (!(items = function_sort(&(struct invocation){call->evaluation, call->node, &items, 1})))
        return NULL;
    size_t size = json_array_size(items);
    json_t *middle[] = {json_array_get(items, (size - 1) / 2), json_array_get(items, size / 2)};
    return mean(&(struct invocation){call->evaluation, call->node, middle, COUNT_OF(middle)});
}

static json_t *decide(struct invocation *call, json_t *deciding) {
    json_t *items = items_of(call), *result = json_boolean(json_is_false(deciding)), *item;
    size_t index;
    json_array_foreach(items, index, item) {
        if (item == deciding)
            return deciding;
        result = json_is_boolean(item) ? result : json_null();
    }
    return result;
}

static json_t *all(struct invocation *call) {
    return decide(call, json_false());
}

static json_t *any(struct invocation *call) {
    return decide(call, json_true());
}

static json_t *sublist(struct invocation *call) {
    json_t *part = new_list(call);
    size_t first;
    int64_t length = INT32_MAX;
    if (!index_argument(call, &first) || (call->count > 2 && !integer_argument(call, 2, &length)))
        return NULL;
    add_range(part, call->arguments[0], first, first + (size_t)MAX_OF(length, 0));
    return evaluation_result(call->evaluation, part);
}

static json_t *splice(struct invocation *call, size_t removed, json_t *inserted) {
    json_t *changed = new_list(call);
    size_t index;
    if (!index_argument(call, &index))
        return NULL;
    add_range(changed, call->arguments[0], 0, index);
    if (inserted)
        value_append(changed, inserted);
    add_range(changed, call->arguments[0], index + removed, SIZE_MAX);
    return evaluation_result(call->evaluation, changed);
}

static json_t *insert_before(struct invocation *call) {
    return splice(call, 0, call->arguments[2]);
}

static json_t *remove_item(struct invocation *call) {
    return splice(call, 1, NULL);
}

static json_t *concatenate(struct invocation *call) {
    json_t *joined = new_list(call);
    for (size_t i = 0; i < call->count; i++) {
        if (!list_argument(call, i) ||
            !evaluation_spend(call->evaluation, json_array_size(call->arguments[i]) * sizeof(json_t *)))
            return NULL;
        add_range(joined, call->arguments[i], 0, SIZE_MAX);
    }
    return evaluation_result(call->evaluation, joined);
}

static json_t *append(struct invocation *call) {
    json_t *parts[] = {call->arguments[0], arguments_from(call, 1)};
    return concatenate(&(struct invocation){call->evaluation, call->node, parts, COUNT_OF(parts)});
}

static json_t *reverse(struct invocation *call) {
    json_t *reversed = new_list(call);
    if (!list_argument(call, 0))
        return NULL;
    for (size_t i = json_array_size(call->arguments[0]); i-- > 0;)
        value_append(reversed, json_array_get(call->arguments[0], i));
    return evaluation_result(call->evaluation, reversed);
}

/* Each is put in a list of its own, so that `unique` does not take 1 for "1". */
static json_t *distinct(struct invocation *call) {
    json_t *joined = concatenate(call), *wrapped = new_list(call), *kept = new_list(call), *item;
    size_t index;
    if (!joined ||
        !evaluation_spend(call->evaluation, json_array_size(joined) * value_own_memory(JSON_ARRAY)))
        return NULL;
    json_array_foreach(joined, index, item) {
        json_t *wrapper = new_list(call);
        value_append(wrapper, item);
        value_append(wrapped, wrapper);
    }
    if (!(wrapped = function_unique(&(struct invocation){call->evaluation, call->node, &wrapped, 1})))
        return NULL;
    json_array_foreach(wrapped, index, item)
        value_append(kept, json_array_get(item, 0));
    return kept;
}

static void add_flat(json_t *flat, json_t *value) {
    size_t index;
    json_t *item;
    json_array_foreach(value, index, item)
        add_flat(flat, item);
    if (!json_is_array(value))
        value_append(flat, value);
}

static json_t *flatten(struct invocation *call) {
    json_t *flat = new_list(call);
    if (!list_argument(call, 0) || !evaluation_result(call->evaluation, call->arguments[0]))
        return NULL;
    add_flat(flat, call->arguments[0]);
    return evaluation_result(call->evaluation, flat);
}

const struct function feel_any = {"some", .apply = any}, feel_all = {"every", .apply = all};

const struct function FEEL_LIST_FUNCTIONS[] = {
    {"count", "count(list)", 1, 1, count},
    {"is empty", "is empty(list)", 1, 1, is_empty},
    {"list contains", "list contains(list, element)", 2, 2, list_contains},
    {"index of", "index of(list, match)", 2, 2, index_of},
    {"min", "min(list)", 1, SIZE_MAX, least},
    {"max", "max(list)", 1, SIZE_MAX, most},
    {"sum", "sum(list)", 1, SIZE_MAX, sum},
    {"product", "product(list)", 1, SIZE_MAX, product},
    {"mean", "mean(list)", 1, SIZE_MAX, mean},
    {"median", "median(list)", 1, SIZE_MAX, median},
    {"all", "all(list)", 1, SIZE_MAX, all},
    {"any", "any(list)", 1, SIZE_MAX, any},
    {"sublist", "sublist(list, start position, length)", 2, 3, sublist},
    {"append", "append(list, items)", 2, SIZE_MAX, append},
    {"concatenate", "concatenate(lists)", 1, SIZE_MAX, concatenate},
    {"insert before", "insert before(list, position, newItem)", 3, 3, insert_before},
    {"remove", "remove(list, position)", 2, 2, remove_item},
    {"reverse", "reverse(list)", 1, 1, reverse},
    {"union", "union(list)", 1, SIZE_MAX, distinct},
    {"distinct values", "distinct values(list)", 1, 1, distinct},
    {"flatten", "flatten(list)", 1, 1, flatten},
    {"partition", "partition(list, size)", 2, 2, function_chunks},
    {"sort", "sort(list, function(x, y) x < y)", 4, 4, feel_sort, .is_lazy = true},
    {0},
};
