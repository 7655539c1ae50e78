#include "steps/registry.h"

#include "base/emit.h"
#include "base/text.h"
#include "core/step.h"

enum { ID, WAIT };

static const struct choice joins[] = {{"all"}, {"first"}, {0}};

static const struct param_spec attributes[] = {
    [ID] = ID_ATTRIBUTE,
    [WAIT] = {"wait", PARAM_CHOICE, "Whether it is over when all branches are, or when the first is.",
              .fallback = "all", .choices = joins},
    DESCRIPTION_ATTRIBUTE,
    WARN_ATTRIBUTE,
};

static const struct param_spec branch_attributes[] = {DESCRIPTION_ATTRIBUTE};

struct parallel {
    int64_t branch_count; /* when it began, whatever the release to which the run has moved since */
    const struct step_list *next_branch;
};

static bool awaits_all(const struct step *step) {
    return !step_text(step, WAIT) || text_equal(step_text(step, WAIT), "all");
}

static bool falls_through(const struct step *step) {
    return !step->lists;
}

static const struct step_list *branch_at(const struct step *step, int64_t index) {
    const struct step_list *branch = step->lists;
    for (; branch && index > 0; index--)
        branch = branch->next;
    return branch;
}

static void begin(struct thread *thread) {
    struct activation *block = block_begin(thread);
    if (block)
        *(struct parallel *)block->state = (struct parallel){block->step->list_count, block->step->lists};
}

static void advance(struct activation *block) {
    struct parallel *parallel = block->state;
    if (block->spawned_count < parallel->branch_count) {
        block_spawn(block, parallel->next_branch->first);
        parallel->next_branch = parallel->next_branch->next;
    } else if (block->live_count == 0) {
        block_finish(block);
    } else {
        thread_yield(block->thread);
    }
}

static void child_ended(struct activation *block, struct thread *branch) {
    thread_remove(branch);
    if (!awaits_all(block->step))
        thread_doom(block->thread, FATE_JOIN);
}

static void save(struct activation *block, struct buffer *out) {
    emit_integer_if_set(out, "x", ((struct parallel *)block->state)->branch_count);
}

static void load(struct activation *block, json_t *stored) {
    int64_t count = stored_count(stored, "x");
    stored_expect(block->spawned_count <= count, "its branches do not add up");
    stored_expect(count <= block->step->list_count || block->spawned_count == count,
                  "a parallel has too many branches");
    *(struct parallel *)block->state = (struct parallel){count, branch_at(block->step, block->spawned_count)};
}

static const char *migrate(struct activation *block, const struct step *to, bool is_trial) {
    struct parallel *parallel = block->state;
    if (block->spawned_count < parallel->branch_count && to->list_count != parallel->branch_count)
        return "has not begun all its branches, so it must keep their number";
    if (!is_trial)
        parallel->next_branch = branch_at(to, block->spawned_count);
    return NULL;
}

static const struct element_spec branch_element = {"branch", "One branch.", PARAM_LIST_OF(branch_attributes),
                                                   HOLDS_THREAD, .open = element_add_list};

static const struct step_methods methods = {
    .state_bytes = sizeof(struct parallel),
    .begin = begin,
    .advance = advance,
    .child_ended = child_ended,
    .save = save,
    .load = load,
    .migrate = migrate,
};

const struct step_kind parallel_kind = {
    .element = {"parallel", "Runs several branches at once.", PARAM_LIST_OF(attributes),
                .parts = PARTS(&branch_element, &catch_element)},
    .methods = &methods,
    .falls_through = falls_through,
    .awaits_all = awaits_all,
};
