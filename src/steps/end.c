#include "steps/registry.h"

#include "core/step.h"

static const struct param_spec attributes[] = {ID_ATTRIBUTE, DESCRIPTION_ATTRIBUTE};

static void begin(struct thread *thread) {
    note_count(activation_new(thread), HISTORY_STARTED);
    note_step(thread->activation, (struct history_entry){HISTORY_FINISHED});
    activation_remove(thread->activation);
    thread_doom(thread_flow_root(thread), FATE_END);
}

const struct step_kind end_kind = {
    .element = {"end", "Completes the run.", PARAM_LIST_OF(attributes)},
    .methods = &(const struct step_methods){.begin = begin},
};
