/* Variables that are too large for the run's state. Each lies in a part that never changes, and is read when
 * it is first needed.
 *
 * A list that grows is not written again. What has been added waits in the state until it is large itself,
 * and then becomes a further *piece*. So adding costs the same however long the list is. */
#include "core/state.h"

#include "base/emit.h"
#include "base/limits.h"

/* Each piece is large, so no variable has more. */
#define PIECES_MAX ((int64_t)(VARIABLES_MAX_BYTES / INLINE_VALUE_MAX_BYTES))

struct addition {
    json_t *items;
    size_t bytes; /* of these and all older ones */
    const struct addition *older;
};

static json_t *load_first_part(struct run *run, int64_t part) {
    const struct world *world = run->world;
    json_t *value = world->recall_value ? world->recall_value(world->owner, run->facts.number, part) : NULL;
    if (value)
        return value;
    size_t before = run->work_bytes;
    value = run_load_value(run, part, "a large variable is missing");
    if (world->remember_value)
        world->remember_value(world->owner, run->facts.number, part, value, run->work_bytes - before);
    return value;
}

static void extend(json_t *list, json_t *items) {
    stored_expect(json_is_array(items), "a large variable is missing");
    if (json_array_extend(list, items) != 0)
        allocated(NULL);
}

static json_t *load_stored(struct run *run, const struct variable *variable) {
    json_t *first = load_first_part(run, variable->part);
    int64_t count = variable->piece_count;
    if (count == 0)
        return first;
    struct part_list pieces = run_load_parts(run, variable->pieces, variable->pieces + count - 1, count);
    stored_expect((int64_t)pieces.count == count, "a large variable is missing");
    json_t *all = value_new_list(run->arena);
    extend(all, first);
    for (size_t i = 0; i < pieces.count; i++)
        extend(all, run_parse_stored(run, pieces.items[i].text));
    return all;
}

/* `first` may be NULL. */
static json_t *joined(struct run *run, json_t *first, const struct addition *newest) {
    json_t *all = value_new_list(run->arena), **lists = NULL;
    size_t count = 0;
    for (; newest; newest = newest->older)
        *ARENA_PUSH(run->arena, lists, count) = newest->items;
    if (first)
        extend(all, first);
    while (count > 0)
        extend(all, lists[--count]);
    run->work_bytes += json_array_size(all) * value_own_memory(JSON_NULL);
    return all;
}

json_t *variable_value(struct run *run, struct variable *variable) {
    if (variable->value || (!variable->part && !variable->additions))
        return variable->value;
    if (!variable->before_additions)
        variable->before_additions = load_stored(run, variable);
    json_t *first = variable->before_additions;
    return variable->value = variable->additions ? joined(run, first, variable->additions) : first;
}

static void add_items(struct run *run, struct variable *variable, json_t *items, size_t bytes) {
    struct addition *added = ARENA_NEW(run->arena, struct addition);
    *added = (struct addition){items, bytes + (variable->additions ? variable->additions->bytes : 0),
                               variable->additions};
    variable->additions = added;
}

struct variable *variable_longer(struct run *run, const struct variable *list, json_t *items, size_t bytes) {
    struct variable *longer = ARENA_NEW(run->arena, struct variable);
    *longer = *list;
    longer->value = NULL;
    longer->kept_part = 0;
    if (!list->additions || (!list->part && list->value)) {
        longer->before_additions = list->value;
        longer->additions = NULL;
    }
    longer->bytes += bytes - strlen("[]");
    longer->memory_bytes += value_memory(items) - value_own_memory(JSON_ARRAY);
    longer->length += (int64_t)json_array_size(items);
    add_items(run, longer, items, bytes - strlen("[]"));
    return longer;
}

void variable_store(struct run *run, struct variable *variable) {
    const struct addition *additions = variable->additions;
    if (!variable->part && variable->bytes > INLINE_VALUE_MAX_BYTES) {
        variable->before_additions = variable_value(run, variable);
        variable->part = ++run->last_number;
        run_put_part(run, variable->part, value_to_json(run->arena, variable->value));
        variable->additions = NULL;
    } else if (additions && additions->bytes > INLINE_VALUE_MAX_BYTES) {
        if (!variable->pieces) {
            variable->pieces = run->last_number + 1;
            run->last_number += PIECES_MAX;
        }
        run_put_part(run, variable->pieces + variable->piece_count++,
                     value_to_json(run->arena, joined(run, NULL, additions)));
        variable->before_additions = variable->value;
        variable->additions = NULL;
    }
}

void variable_drop(struct run *run, const struct variable *variable) {
    if (variable->piece_count > 0)
        run_drop_parts(run, variable->pieces, variable->pieces + variable->piece_count - 1);
    if (variable->borrower_count > 0)
        loan_outlives_variable(run, variable);
    else if (variable->part && variable->part < KEPT_PARTS) /* what is kept for undos is shared by them */
        run_drop_parts(run, variable->part, variable->part);
}

json_t *variable_inline_value(struct run *run, const struct variable *variable) {
    if (!variable->part)
        return variable->value;
    return variable->additions ? joined(run, NULL, variable->additions) : NULL;
}

void variable_emit_place(const struct variable *variable, struct buffer *out) {
    const int64_t numbers[] = {variable->part,      (int64_t)variable->bytes, (int64_t)variable->memory_bytes,
                               variable->kept_part, variable->length,         variable->borrower_count,
                               variable->pieces,    variable->piece_count};
    size_t count = COUNT_OF(numbers);
    while (count > 3 && !numbers[count - 1])
        count--;
    emit_list(out, variable->name);
    for (size_t i = 0; i < count; i++)
        emit_integer(out, NULL, numbers[i]);
    emit_list_end(out);
}

static int64_t number_at(const json_t *place, size_t index) {
    int64_t number = json_integer_value(json_array_get(place, index));
    stored_expect(number >= 0 && number < ANSWER_PART, "a number is out of range");
    return number;
}

void variable_read_place(struct run *run, struct variable *variable, const json_t *place, json_t *added) {
    *variable = (struct variable){variable->name,
                                  .part = number_at(place, 0),
                                  .bytes = (size_t)number_at(place, 1),
                                  .memory_bytes = (size_t)number_at(place, 2),
                                  .kept_part = number_at(place, 3),
                                  .length = number_at(place, 4),
                                  .borrower_count = number_at(place, 5),
                                  .pieces = number_at(place, 6),
                                  .piece_count = number_at(place, 7)};
    variable->is_cleared = variable->part == 0;
    stored_expect(!variable->kept_part || variable->kept_part > KEPT_PARTS, "a number is out of range");
    size_t bytes = 0;
    stored_expect(variable->bytes <= VARIABLES_MAX_BYTES &&
                      variable->memory_bytes <= VALUE_MEMORY_PER_BYTE_MAX * VARIABLES_MAX_BYTES &&
                      variable->piece_count <= PIECES_MAX && value_measure(added, &bytes, &(struct error){0}),
                  "a variable is too large");
    if (json_is_array(added) && variable->part)
        add_items(run, variable, added, bytes - strlen("[]"));
}
