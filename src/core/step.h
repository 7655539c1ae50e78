/* What a kind of step does in a run. The core calls these methods, and knows no kind of block. Each kind is a
 * file in steps/. */
#pragma once

#include "core/state.h"
#include "model/grammar.h"

/* A step that is over at once needs only `begin`. One that stays needs `migrate` too, and a block also
 * `child_ended`. */
struct step_methods {
    size_t state_bytes; /* its activations get so many zeroed bytes as their `state` */

    bool keeps_undos; /* of the steps inside, until it is over */
    bool is_atomic; /* a child that it has begun is never cut short, and no catch outside takes its failure */

    /* The cursor has come to the step. It leaves the thread an activation, or another step. */
    void (*begin)(struct thread *thread);
    /* The cursor is back at the step, which may spawn a child or finish. Without this it goes outwards. */
    void (*advance)(struct activation *block);
    /* A timer, reply or event. Without this they are dropped. */
    void (*handle)(struct activation *activation, const struct command *command);

    /* A child is being spawned or loaded. It shares its parent's variables unless this gives it a frame. */
    void (*adopt)(struct activation *block, struct thread *child);
    /* A child is at the end of its steps, and has the cursor. This removes it, or fails the block. */
    void (*child_ended)(struct activation *block, struct thread *child);

    /* An armed child has left `step`, and `left` is the activation that it had there, or NULL. */
    void (*child_moved)(struct activation *block, struct thread *child, const struct step *step,
                        const struct activation *left);
    /* Its children are gone after a failure, and it runs the catch itself. Without this the catch takes its
     * place. */
    void (*catches)(struct activation *block, const struct step_list *catch);

    /* It is being taken down. This is called until it returns false, having nothing left to do first. The
     * core then discards its children, one at a time, and asks again after each. */
    bool (*unwind)(struct activation *activation);
    /* It is removed, in whatever way: the parts that it owns must go too. `begin` may not have got far. */
    void (*drop)(struct activation *activation);

    /* Reads those of its own parts that it would read only when it needs them. For a check of the store. */
    void (*load_rest)(struct activation *block);

    /* For a block that asks for locks: the run has failed, and is going on again. The first returns whether
     * the run must have the block's lock back before it does. */
    bool (*suspend)(struct activation *block);
    void (*resume)(struct activation *block);

    /* For a block that goes through a value that it worked out when it began. The first works that out again,
     * or gives NULL. The second is called if an operator's change of the variables makes it `after`, and is
     * like `migrate` below, but that a trial may change variables. */
    json_t *(*basis)(struct activation *block);
    const char *(*rebase)(struct activation *block, json_t *before, json_t *after, bool is_trial);

    /* For a block that keeps a step from beginning, with no thread at it. The second is for an operator who
     * skips that wait, and is followed by `advance`. */
    bool (*holds_up)(const struct activation *block, const char *id);
    void (*let_go)(struct activation *block, const char *id);

    /* Members of the activation's stored object. `load` trusts nothing; see stored_expect. */
    void (*save)(struct activation *activation, struct buffer *out);
    void (*load)(struct activation *activation, json_t *stored);
    /* It is to become `to`, a step of the same kind and type in another release. Returns what stands in the
     * way, as the rest of a sentence about the step, or NULL. A trial changes nothing, and always comes
     * first. */
    const char *(*migrate)(struct activation *activation, const struct step *to, bool is_trial);
    /* Members that say what it waits for. Without this it is not listed among the executing steps. */
    void (*describe)(const struct activation *activation, struct buffer *out);
    bool (*is_listed)(const struct activation *block); /* at present; without this, always */
};

/* Those of a task, which call the handlers of its type. */
extern const struct step_methods task_methods;

/* The `migrate` of a step that has nothing to object to. */
const char *migrates_freely(struct activation *block, const struct step *to, bool is_trial);
