/* A large value that a task hands on is stored once. If it is that of a variable, or has such values as its
 * members, the task *borrows* their parts and stores the rest with holes.
 *
 * The variable counts its borrowers. If it changes while it has any, the run takes that count over, and the
 * last of them drops the part. */
#include "core/holes.h"
#include "core/state.h"

#include "base/emit.h"

static const char *key_of(struct run *run, int64_t part) {
    return arena_format(run->arena, "%lld", (long long)part);
}

void loan_outlives_variable(struct run *run, const struct variable *variable) {
    if (!run->loans)
        run->loans = value_new_object(run->arena);
    value_put_integer(run->loans, key_of(run, variable->part), variable->borrower_count);
}

static struct variable *find(const struct frame *frame, bool (*is_it)(const struct variable *, const void *),
                             const void *sought) {
    for (; frame; frame = frame->outer)
        for (size_t i = 0; i < frame->variables.count; i++) {
            struct variable *variable = frame->variables.entries[i].value;
            if (variable && is_it(variable, sought))
                return variable;
        }
    return NULL;
}

static bool has_part(const struct variable *variable, const void *part) {
    return variable->part == *(const int64_t *)part && variable->borrower_count > 0;
}

static void give_back(struct activation *task, int64_t part) {
    struct run *run = task->thread->run;
    const char *key = key_of(run, part);
    int64_t count = value_integer_at(run->loans, key);
    struct variable *lender = count ? NULL : find(task->thread->frame, has_part, &part);
    if (lender) {
        lender->borrower_count--;
    } else if (count > 1) {
        value_put_integer(run->loans, key, count - 1);
    } else if (count == 1) {
        json_object_del(run->loans, key);
        run_drop_parts(run, part, part);
    }
}

void loans_end(struct activation *task) {
    for (size_t i = 0; i < json_array_size(task->borrowed); i++)
        give_back(task, json_integer_value(json_array_get(task->borrowed, i)));
    task->borrowed = NULL;
}

/* A JSON template makes copies, so it is not enough to look for the very same value. */
static bool has_value(const struct variable *variable, const void *value) {
    return variable->bytes > INLINE_VALUE_MAX_BYTES && variable->value && !variable->additions &&
           !variable->piece_count && (variable->value == value || json_equal(variable->value, value));
}

static bool emit_borrowed(struct activation *task, const char *key, const json_t *value, struct buffer *out) {
    struct run *run = task->thread->run;
    struct variable *lender = find(task->thread->frame, has_value, value);
    if (!lender)
        return false;
    variable_store(run, lender);
    hole_emit(out, key, lender->part);
    if (lender->part >= KEPT_PARTS) /* that stays until the run ends */
        return true;
    if (!task->borrowed)
        task->borrowed = value_new_list(run->arena);
    value_append(task->borrowed, value_from_integer(run->arena, lender->part));
    lender->borrower_count++;
    return true;
}

const char *loans_emit(struct activation *task, json_t *value) {
    struct buffer out = {.arena = task_arena(task)};
    const char *key;
    json_t *member;
    if (emit_borrowed(task, NULL, value, &out))
        return buffer_text(&out);
    if (!json_is_object(value))
        return value_to_json(out.arena, value);
    emit_object(&out, NULL);
    json_object_foreach(value, key, member) {
        if (!emit_borrowed(task, key, member, &out))
            emit_value(&out, key, member);
    }
    emit_object_end(&out);
    return buffer_text(&out);
}
