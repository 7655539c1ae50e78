/* The main loop of a script helper. An outcome with `is_spent` is its last. */
#include "effects/script.h"

#include "base/limits.h"
#include "effects/script/inside.h"
#include "effects/script/wire.h"

#include <errno.h>
#include <signal.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum { NICENESS = 5 };

/* Scripts give way to the engine. A check does not, since the engine is waiting for it. */
static void give_way(void) {
    static bool has_given_way;
    if (!has_given_way)
        setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    has_given_way = true;
}

static json_t *watched(json_t *(*work)(struct arena *, json_t *), struct arena *arena, json_t *order) {
    int64_t limit_ms = value_integer_at(order, "timeout_ms");
    watch_begin(limit_ms ? limit_ms : SCRIPT_DEFAULT_MS);
    json_t *outcome = work(arena, order);
    if (watch_end() && outcome)
        value_put(outcome, "is_spent", json_true());
    return outcome;
}

static json_t *answer(struct arena *arena, json_t *order) {
    if (value_flag_at(order, "only_checks"))
        return watched(syntax_check, arena, order);
    give_way();
    json_t *outcome = frozen_prepare_for(order) ? watched(perform_frozen, arena, order) : NULL;
    return outcome ? outcome : watched(perform, arena, order);
}

static json_t *refuse(struct arena *arena, const struct error *error) {
    json_t *outcome = value_new_object(arena);
    value_put_text(outcome, "error", error->message);
    value_put(outcome, "is_spent", json_true());
    return outcome;
}

static void serve(void *arena) {
    struct error error;
    bool is_ready = jsc_load(&error) &&
                    (watch_open() || error_set(&error, ERROR_INVALID,
                                               "cannot watch the limits of scripts: %s", strerror(errno)));
    for (json_t *order; (order = wire_receive_message(STDIN_FILENO, arena)); arena_reset(arena))
        if (!wire_send_message(STDIN_FILENO, arena, is_ready ? answer(arena, order) : refuse(arena, &error)))
            return;
}

void script_helper_main(void) {
    struct arena arena = {0};
    struct error error;
    prctl(PR_SET_NAME, "tarry-script");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* JavaScriptCore's threads are still running, so the process is not taken down in order. */
    _exit(sodium_init() >= 0 && attempt(serve, &arena, &error) ? EXIT_SUCCESS : EXIT_FAILURE);
}
