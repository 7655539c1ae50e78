/* The items and collected values of a foreach are parts of their own, like its passes, so that one pass costs
 * the same however many there are. From the passes' `base` on come `item_count` numbers for the passes, as
 * many for the collected values, and as many for the chunks of items. */
#include "steps/foreach.h"

#include "base/emit.h"
#include "base/limits.h"
#include "base/memory_limit.h"
#include "base/text.h"
#include "core/step.h"
#include "expr/building.h"
#include "steps/registry.h"

enum { ID, IN, AS, PARALLEL, COLLECT, INTO };
enum { CHUNK_BYTES = 2048 };

static const struct param_spec attributes[] = {
    [ID] = ID_ATTRIBUTE,
    [IN] = {"in", PARAM_EXPRESSION, "The list.", .is_required = true},
    [AS] = {"as", PARAM_NAME, "The variable that holds the item.", .fallback = "item",
            .names_variable = true},
    [PARALLEL] = {"parallel", PARAM_COUNT, "How many passes may be under way at once.", .fallback = "1"},
    [COLLECT] = {"collect", PARAM_EXPRESSION, "Evaluated as each pass ends."},
    [INTO] = {"into", PARAM_NAME, "The variable that gets the list of collected values.",
              .names_variable = true},
    DESCRIPTION_ATTRIBUTE,
    WARN_ATTRIBUTE,
};

struct foreach {
    int64_t item_count;
    int64_t chunk_length;
    int64_t collected_bytes, collected_memory_bytes;
    bool is_cut_short;
    /* These are not stored. */
    json_t *items; /* all of them, or once stored, one chunk */
    int64_t first_item;
    bool has_new_items;   /* an operator has changed them */
    struct map collected; /* since loading, by index */
};

static void check_variable_name(struct reading *r, const struct element *element, size_t attribute) {
    const char *name = step_text(element->step, attribute);
    if (name && strstr(name, "{{"))
        report_error(r->found, xml_attribute(element->xml, attributes[attribute].name)->position, "bad-value",
                     "%s is the name of a variable; write it without braces", attributes[attribute].name);
}

static void open_foreach(struct reading *r, const struct element *element) {
    const char *into = step_text(element->step, INTO);
    check_variable_name(r, element, AS);
    check_variable_name(r, element, INTO);
    if (!step_text(element->step, COLLECT) != !into)
        report_error(r->found, element->xml->position, "missing-param",
                     "collect and into go together; add %s",
                     into ? "collect=\"an expression\"" : "into=\"a variable\"");
    element_add_list(r, element);
}

bool foreach_goes_through(const struct activation *block, const char *variable) {
    const char *name = expression_variable(block->step->attributes[IN].argument->expression);
    return name && text_equal(name, variable);
}

int64_t foreach_item_count(const struct activation *block) {
    return ((const struct foreach *)block->state)->item_count;
}

static int64_t collected_base(const struct activation *block) {
    return block->passes->base + ((struct foreach *)block->state)->item_count;
}

static int64_t chunk_base(const struct activation *block) {
    return block->passes->base + 2 * ((struct foreach *)block->state)->item_count;
}

/* As its author knows it, who may have written another notation. */
static const char *name_of(const struct activation *block, size_t attribute) {
    return block->step->is_silent ? block->step->attributes[attribute].argument->name
                                  : attributes[attribute].name;
}

/* As `thread` sees it. */
static json_t *evaluate(const struct activation *block, struct thread *thread, size_t attribute,
                        size_t *bytes, struct error *error) {
    struct evaluator evaluator;
    struct evaluation *evaluation = evaluator_open(&evaluator, thread);
    json_t *value = expression_evaluate(block->step->attributes[attribute].argument->expression, evaluation);
    evaluator_close(&evaluator);
    if (!value || !value_measure(value, bytes, &evaluation->error))
        return error_null(error, evaluation->error.kind, "%s: %s", name_of(block, attribute),
                          evaluation->error.message);
    thread->run->work_bytes += *bytes;
    return value;
}

static void fail(struct activation *block, const struct error *error) {
    step_fail(block->thread, failure_of(block->thread->run, error));
}

static void begin(struct thread *thread) {
    struct run *run = thread->run;
    struct activation *block = block_begin(thread);
    size_t bytes = 0;
    struct error error;
    if (!block)
        return;
    json_t *items = evaluate(block, thread, IN, &bytes, &error);
    if (items && !json_is_array(items))
        items = error_null(&error, ERROR_INVALID, "%s must yield a list, not %s", name_of(block, IN),
                           value_describe(run->arena, items));
    if (!items) {
        fail(block, &error);
        return;
    }
    int64_t count = (int64_t)json_array_size(items);
    *(struct foreach *)block->state =
        (struct foreach){.item_count = count,
                         .chunk_length = 1 + CHUNK_BYTES * count / ((int64_t)bytes + 1),
                         .items = items,
                         .collected = {.arena = run->arena}};
    passes_begin(block, run->last_number + 1);
    run->last_number += 3 * count;
}

static json_t *item_at(struct activation *block, int64_t index) {
    struct foreach *foreach = block->state;
    struct run *run = block->thread->run;
    if (!json_array_get(foreach->items, (size_t)(index - foreach->first_item))) {
        int64_t chunk = index / foreach->chunk_length;
        foreach->items = run_load_value(run, chunk_base(block) + chunk, "the items of a foreach are missing");
        foreach->first_item = chunk * foreach->chunk_length;
    }
    json_t *item = json_array_get(foreach->items, (size_t)(index - foreach->first_item));
    stored_expect(item, "the items of a foreach are missing");
    return item;
}

static void load_rest(struct activation *block) {
    const struct foreach *foreach = block->state;
    struct run *run = block->thread->run;
    for (int64_t index = block->spawned_count; index < foreach->item_count; index++)
        item_at(block, index);
    struct part_list collected =
        run_load_parts(run, collected_base(block), chunk_base(block) - 1, foreach->item_count);
    for (size_t i = 0; i < collected.count; i++)
        run_parse_stored(run, collected.items[i].text);
}

static void adopt(struct activation *block, struct thread *pass) {
    pass->frame = frame_new(pass->run, block->thread->frame);
}

static void begin_pass(struct activation *block) {
    struct thread *pass = block_spawn(block, block->step->lists->first);
    struct error error;
    bool fits = variable_define(pass->run, pass->frame, step_text(block->step, AS),
                                item_at(block, pass->index), &error);
    variables_keep(pass->run);
    if (fits)
        return;
    thread_remove(pass);
    block->spawned_count--;
    fail(block, &error);
}

static json_t *all_collected(struct activation *block) {
    struct foreach *foreach = block->state;
    struct run *run = block->thread->run;
    struct part_list stored = {0};
    if (block->passes->is_stored)
        stored = run_load_parts(run, collected_base(block), chunk_base(block) - 1, foreach->item_count);
    json_t *all = value_new_list(run->arena);
    size_t next = 0;
    for (int64_t index = 0; index < foreach->item_count; index++) {
        json_t *value = map_get_number(&foreach->collected, index);
        if (!value && next < stored.count && stored.items[next].number == collected_base(block) + index)
            value = run_parse_stored(run, stored.items[next++].text);
        stored_expect(value || foreach->is_cut_short, "a collected value is missing");
        value_append(all, value ? value : json_null());
    }
    return all;
}

static void finish(struct activation *block) {
    struct thread *thread = block->thread;
    const char *into = step_text(block->step, INTO);
    struct error error;
    bool fits = !into || variable_set(thread->run, thread->frame, into, all_collected(block), &error);
    variables_keep(thread->run);
    if (fits)
        block_finish(block);
    else
        fail(block, &error);
}

static void advance(struct activation *block) {
    const struct foreach *foreach = block->state;
    if (!foreach->is_cut_short && block->spawned_count < foreach->item_count &&
        block->live_count < step_integer(block->step, PARALLEL))
        begin_pass(block);
    else if (block->live_count == 0)
        finish(block);
    else
        thread_yield(block->thread);
}

static bool collect(struct activation *block, struct thread *pass, struct error *error) {
    struct foreach *foreach = block->state;
    size_t bytes = 0;
    json_t *value = evaluate(block, pass, COLLECT, &bytes, error);
    if (!value)
        return false;
    int64_t memory_bytes = (int64_t)value_memory(value);
    if (foreach->collected_bytes + (int64_t)bytes > (int64_t)VARIABLES_MAX_BYTES)
        return error_set(error, ERROR_LIMIT, "collect: the values would be over the limit of 32 MiB");
    if (is_over_memory_limit((size_t)(foreach->collected_memory_bytes + memory_bytes),
                             VARIABLES_MAX_MEMORY_BYTES))
        return error_set(error, ERROR_LIMIT,
                         "collect: the values would be over the limit of %zu MiB of memory",
                         memory_limit(VARIABLES_MAX_MEMORY_BYTES) / MIB);
    foreach->collected_bytes += (int64_t)bytes;
    foreach->collected_memory_bytes += memory_bytes;
    map_put_number(&foreach->collected, pass->index, value);
    return true;
}

/* A pass from which nothing can be collected stays, so that it can be mended and a retry collect from it. */
static void child_ended(struct activation *block, struct thread *pass) {
    struct error error;
    if (!step_text(block->step, COLLECT) || collect(block, pass, &error))
        thread_remove(pass);
    else
        fail(block, &error);
}

void foreach_end_with(struct thread *pass) {
    struct activation *block = pass->parent;
    struct error error;
    if (step_text(block->step, COLLECT) && !collect(block, pass, &error)) {
        fail(block, &error);
        return;
    }
    ((struct foreach *)block->state)->is_cut_short = true;
    thread_doom(block->thread, FATE_RESUME);
}

static json_t *basis(struct activation *block) {
    size_t bytes;
    return block->passes ? evaluate(block, block->thread, IN, &bytes, &(struct error){0}) : NULL;
}

/* Items are replaced by their index: for the passes that are still to come, and for those under way. */
static const char *rebase(struct activation *block, json_t *before, json_t *after, bool is_trial) {
    struct foreach *foreach = block->state;
    struct run *run = block->thread->run;
    struct error error;
    if (!json_is_array(after) || (int64_t)json_array_size(after) != foreach->item_count)
        return arena_format(run->arena,
                            "is going through that list, so it must keep its %lld item%s; change them in "
                            "place, or skip a pass's steps",
                            (long long)foreach->item_count, PLURAL(foreach->item_count));
    for (struct thread *pass = block->first_child; pass && is_trial; pass = pass->next) {
        json_t *item = json_array_get(after, (size_t)pass->index);
        if (!json_equal(item, json_array_get(before, (size_t)pass->index)) &&
            !variable_define(run, pass->frame, step_text(block->step, AS), item, &error))
            return arena_format(run->arena, "cannot take the new item: %s", error.message);
    }
    if (!is_trial) {
        foreach->items = after;
        foreach->first_item = 0;
        foreach->has_new_items = true;
    }
    return NULL;
}

static void drop(struct activation *block) {
    const struct foreach *foreach = block->state;
    if (!block->passes)
        return;
    if (block->passes->is_stored && foreach->item_count > 0)
        run_drop_parts(block->thread->run, collected_base(block),
                       chunk_base(block) + foreach->item_count - 1);
    frame_forget_cleared(block->thread->frame);
}

static void save_items(struct activation *block) {
    const struct foreach *foreach = block->state;
    struct run *run = block->thread->run;
    int64_t length = foreach->chunk_length;
    for (int64_t chunk = block->spawned_count / length; chunk * length < foreach->item_count; chunk++) {
        struct buffer text = {.arena = run->arena};
        emit_list(&text, NULL);
        for (int64_t i = chunk * length; i < MIN_OF((chunk + 1) * length, foreach->item_count); i++)
            emit_value(&text, NULL, json_array_get(foreach->items, (size_t)i));
        emit_list_end(&text);
        run_put_part(run, chunk_base(block) + chunk, buffer_text(&text));
    }
}

static void save(struct activation *block, struct buffer *out) {
    const struct foreach *foreach = block->state;
    struct run *run = block->thread->run;
    if (!block->passes)
        return;
    emit_integer_if_set(out, "x", foreach->item_count);
    emit_integer(out, "b", block->passes->base);
    emit_integer(out, "l", foreach->chunk_length);
    emit_integer_if_set(out, "g", foreach->collected_bytes);
    emit_integer_if_set(out, "m", foreach->collected_memory_bytes);
    emit_flag_if_set(out, "j", foreach->is_cut_short);
    if ((!block->passes->is_stored || foreach->has_new_items) && block->spawned_count < foreach->item_count)
        save_items(block);
    for (size_t i = 0; i < foreach->collected.count; i++)
        run_put_part(run, collected_base(block) + foreach->collected.entries[i].number,
                     value_to_json(run->arena, foreach->collected.entries[i].value));
}

/* One that has failed to begin has no passes, and is only on its way to its catch. */
static void load(struct activation *block, json_t *stored) {
    struct foreach *foreach = block->state;
    *foreach =
        (struct foreach){stored_count(stored, "x"),  stored_count(stored, "l"),
                         stored_count(stored, "g"),  stored_count(stored, "m"),
                         value_flag_at(stored, "j"), .collected = {.arena = block->thread->run->arena}};
    stored_expect(block->spawned_count <= foreach->item_count, "its branches do not add up");
    if (json_object_get(stored, "b")) {
        stored_expect(foreach->chunk_length > 0, "a foreach has no items");
        passes_load(block, stored_count(stored, "b"));
    } else {
        stored_expect(block->failure.message && foreach->item_count == 0, "a step has begun that cannot");
    }
}

static const char *migrate(struct activation *block, const struct step *to, bool is_trial) {
    (void)is_trial;
    bool is_alike = text_equal(step_text(block->step, AS), step_text(to, AS)) &&
                    !step_text(block->step, COLLECT) == !step_text(to, COLLECT);
    return is_alike ? NULL : "is under way, so it must keep its `as`, and collect or not as before";
}

static const struct step_methods methods = {
    .state_bytes = sizeof(struct foreach),
    .begin = begin,
    .advance = advance,
    .adopt = adopt,
    .load_rest = load_rest,
    .child_ended = child_ended,
    .drop = drop,
    .basis = basis,
    .rebase = rebase,
    .save = save,
    .load = load,
    .migrate = migrate,
};

const struct step_kind foreach_kind = {
    .element = {"foreach", "Repeats its steps for each item of a list.", PARAM_LIST_OF(attributes),
                HOLDS_THREAD, PARTS(&catch_element), .open = open_foreach},
    .methods = &methods,
    .falls_through = step_always,
};
