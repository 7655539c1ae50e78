#include "expr/feel/temporal.h"

static json_t *operand(struct invocation *call, size_t index) {
    return expression_evaluate(call->node->operands[index], call->evaluation);
}

static json_t *operand_with(struct invocation *call, size_t index, const struct binding *innermost) {
    const struct binding *before = call->evaluation->bindings;
    call->evaluation->bindings = innermost;
    json_t *value = operand(call, index);
    call->evaluation->bindings = before;
    return value;
}

static json_t *whole(struct invocation *call) {
    struct evaluation *e = call->evaluation;
    e->has_forgiven = e->must_fail = false;
    json_t *value = operand(call, 0);
    e->has_forgiven = e->has_forgiven && json_is_null(value);
    return value && evaluation_result(e, value) ? temporals_as_text(e->arena, value) : NULL;
}

/* With three values: whatever is no boolean makes null, unless the other side decides. */
static json_t *connect(struct invocation *call, json_t *deciding) {
    json_t *left = operand(call, 0), *right = !left || left == deciding ? left : operand(call, 1);
    return !right || right == deciding || (json_is_boolean(left) && json_is_boolean(right)) ? right
                                                                                            : json_null();
}

static json_t *both(struct invocation *call) {
    return connect(call, json_false());
}

static json_t *either(struct invocation *call) {
    return connect(call, json_true());
}

static json_t *with_input(struct invocation *call) {
    struct binding input = {FEEL_INPUT, operand(call, 0), call->evaluation->bindings};
    return input.value ? operand_with(call, 1, &input) : NULL;
}

/* An entry sees those before it. */
static json_t *context(struct invocation *call) {
    struct evaluation *e = call->evaluation;
    struct binding entries = {"{", value_new_object(e->arena), e->bindings, .shows_fields = true};
    for (size_t i = 0; i < call->node->operand_count; i += 2) {
        json_t *value = operand_with(call, i + 1, &entries);
        if (!value)
            return NULL;
        value_put(entries.value, json_string_value(call->node->operands[i]->constant), value);
    }
    return evaluation_result(e, entries.value);
}

/* Only its value tells a position from a condition. */
static json_t *filter(struct invocation *call) {
    struct evaluation *e = call->evaluation;
    struct binding list = {FEEL_FILTERED, operand(call, 0), e->bindings};
    if (!json_is_array(list.value))
        return list.value ? json_null() : NULL;
    json_t *first = json_array_size(list.value) > 0 ? json_array_get(list.value, 0) : json_null();
    struct binding item = {"item", first, e->bindings, .shows_fields = true};
    json_t *selector = evaluation_spend(e, call->node->source_length) ? operand_with(call, 1, &item) : NULL;
    if (!json_is_number(selector))
        return selector ? operand_with(call, 2, &list) : NULL;
    json_t *found = feel_item_at(list.value, json_integer_value(selector));
    return found ? found : json_null();
}

static json_t *item(struct invocation *call) {
    return call->evaluation->bindings->value;
}

struct sorting {
    struct invocation *call;
    struct binding *left, *right;
    json_t **items, **spare;
};

/* The C library's sort could not be escaped from, nor be given an order that contradicts itself. */
static bool sort_range(const struct sorting *s, size_t from, size_t to) {
    size_t middle = from + (to - from) / 2, a = from, b = middle;
    if (to - from < 2)
        return true;
    if (!sort_range(s, from, middle) || !sort_range(s, middle, to))
        return false;
    for (size_t i = from; i < to; i++) {
        json_t *precedes = json_boolean(a == middle);
        if (a < middle && b < to) {
            s->left->value = s->items[b];
            s->right->value = s->items[a];
            s->call->evaluation->work_bytes += 64 + s->call->node->source_length;
            if (!(precedes = operand_with(s->call, 3, s->right)))
                return false;
        }
        s->spare[i] = s->items[json_is_true(precedes) ? b++ : a++];
    }
    memcpy(s->items + from, s->spare + from, (to - from) * sizeof(json_t *));
    return true;
}

json_t *feel_sort(struct invocation *call) {
    struct evaluation *e = call->evaluation;
    json_t *list = operand(call, 0), *sorted = value_new_list(e->arena);
    size_t count = json_array_size(list);
    if (!json_is_array(list))
        return list ? json_null() : NULL;
    struct binding left = {call->node->operands[1]->name, .outer = e->bindings},
                   right = {call->node->operands[2]->name, .outer = &left};
    struct sorting s = {call, &left, &right, ARENA_ARRAY(e->arena, json_t *, count),
                        ARENA_ARRAY(e->arena, json_t *, count)};
    for (size_t i = 0; i < count; i++)
        s.items[i] = json_array_get(list, i);
    if (!sort_range(&s, 0, count))
        return NULL;
    for (size_t i = 0; i < count; i++)
        value_append(sorted, s.items[i]);
    return sorted;
}

const struct function feel_whole = {"=", .apply = whole, .is_lazy = true},
                      feel_and = {"and", .apply = both, .is_lazy = true},
                      feel_or = {"or", .apply = either, .is_lazy = true},
                      feel_with_input = {"in", .apply = with_input, .is_lazy = true},
                      feel_context = {"{", .apply = context, .is_lazy = true},
                      feel_filter = {"[", .apply = filter, .is_lazy = true},
                      feel_item = {"item", .apply = item};
