/* Usage: simulation [FIRST COUNT]. With a COUNT of 1 it tells all that happens. */
#include "simulation.h"

#include "base/text.h"
#include "base/timestamp.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    QUICK_SEEDS = 25,
    QUICK_SEEDS_MAX = 200, /* it goes on until every situation has been met */
    STORM_STEPS = 150,
    CALM_ROUNDS_MAX = 2000,
    STEPS_TO_SETTLE_MAX = 50000,
    SITUATIONS_MAX = 64
};

#define START_MS INT64_C(1798761600000)

static char replay_advice[128];

int64_t random_below(struct simulation *s, int64_t limit) { /* SplitMix64 */
    uint64_t mixed = s->random += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return (int64_t)((mixed ^ (mixed >> 31)) % (uint64_t)limit);
}

bool one_in(struct simulation *s, int64_t count) {
    return random_below(s, count) == 0;
}

const char *pick(struct simulation *s, const char *const *choices) {
    int64_t count = 1;
    while (choices[count])
        count++;
    return choices[random_below(s, count)];
}

const char *unique(struct simulation *s) {
    return TEXT(s, "p%lld", (long long)++s->last_number);
}

int64_t biased(const struct simulation *s, size_t entry, int64_t weight) {
    static const int64_t factors[] = {1, 4, 4, 16};
    return weight *
           factors[random_below(&(struct simulation){.random = s->seed << 8 | entry}, COUNT_OF(factors))];
}

void narrate(struct simulation *s, const char *format, ...) {
    if (!s->is_verbose)
        return;
    va_list arguments;
    va_start(arguments, format);
    printf("step %lld at %lld ms: ", (long long)s->step, (long long)(s->now_ms - START_MS));
    vprintf(format, arguments);
    putchar('\n');
    va_end(arguments);
}

void violation(struct simulation *s, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "step %lld: ", (long long)s->step);
    vfprintf(stderr, format, arguments);
    fprintf(stderr, "\nthe store is left in %s\n", s->path);
    va_end(arguments);
    abort();
}

/* Violations, assertions and sanitizers all end here. */
static void on_abort(int number) {
    (void)number;
    _exit(write(STDERR_FILENO, replay_advice, strlen(replay_advice)) < 0
              ? 2
              : 1); /* NOLINT(*-signal-handler, cert-sig30-c) */
}

/* NOLINTBEGIN: the sanitizers look for these names. */
__attribute__((visibility("default"))) const char *__asan_default_options(void) {
    return "abort_on_error=1";
}

__attribute__((visibility("default"))) const char *__ubsan_default_options(void) {
    return "abort_on_error=1";
}
/* NOLINTEND */

static const char *read_setting(void *owner, const char *name) {
    struct simulation *s = owner;
    return text_equal(name, "UNIQUE") ? unique(s) : s->is_broken ? "0" : "1";
}

static void on_log(void *owner, const char *message) {
    narrate(owner, "the engine says: %s", message);
}

static struct store *open_store(struct simulation *s, bool may_create) {
    struct error error;
    struct store *store = store_open_sqlite(s->path, may_create, &error);
    if (!store)
        violation(s, "%s", error.message);
    return store;
}

void open_engine(struct simulation *s) {
    struct error error;
    s->faults.countdown = 0;
    struct engine_options options = {.store = faulty_store(open_store(s, false), &s->faults),
                                     .performer = fake_performer(s),
                                     .has_manual_clock = true,
                                     .clock_ms = s->now_ms,
                                     .is_passive = s->is_passive,
                                     .slice_steps =
                                         one_in(s, 4) ? 0 : 1 + random_below(s, 1 + random_below(s, 30)),
                                     .setting = read_setting,
                                     .log = on_log,
                                     .owner = s};
    narrate(s, "opened%s with slices of %lld", s->is_passive ? " passively" : "",
            (long long)options.slice_steps);
    if (!(s->engine = engine_open(&options, &error)))
        violation(s, "%s", error.message);
}

static bool step(struct simulation *s) {
    s->step++;
    bool was_busy = engine_step(s->engine);
    ledger_update(s, !was_busy && !s->is_passive);
    check_invariants(s);
    return was_busy;
}

static void settle(struct simulation *s) {
    for (int count = 0; step(s); count++)
        if (count == STEPS_TO_SETTLE_MAX)
            violation(s, "the engine never comes to rest");
}

static void storm(struct simulation *s) {
    bool was_busy = false;
    for (int i = 0; i < STORM_STEPS; i++) {
        for (int64_t count = !was_busy || one_in(s, 3) ? 1 + random_below(s, 4) : 0; count > 0; count--)
            act_at_random(s);
        was_busy = step(s);
    }
}

/* The engine that has been through the storm must recover by itself, so it is not opened anew for the calm.
 */
static void calm(struct simulation *s) {
    narrate(s, "the calm begins");
    s->faults.countdown = 0;
    s->is_broken = false;
    s->is_calm = true;
    if (s->is_passive) {
        s->is_passive = false;
        engine_close(s->engine);
        open_engine(s);
    }
    remove_triggers(s);
    for (int round = 0;; round++) {
        settle(s);
        const char *unfinished =
            ledger_query(s, "SELECT number, status, body FROM runs WHERE ended_at IS NULL"
                            " UNION ALL SELECT run, owner, body FROM effects");
        if (!unfinished)
            return;
        if (round == CALM_ROUNDS_MAX)
            violation(s, "a run or effect cannot finish: %s", unfinished);
        apply_remedies(s);
    }
}

/* In memory if possible, as nothing here depends on a sync. */
static char *new_folder(struct arena *arena) {
    const char *parent = getenv("TMPDIR");
    if (!parent)
        parent = access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp";
    return mkdtemp(arena_format(arena, "%s/tarry-simulation-XXXXXX", parent));
}

static uint64_t simulate(uint64_t seed, bool is_verbose) {
    struct simulation *s = &(struct simulation){seed, seed, is_verbose, .now_ms = START_MS};
    const char *folder = new_folder(&s->arena);
    snprintf(replay_advice, sizeof replay_advice, "seed %llu failed; replay it with: simulation %llu 1\n",
             (unsigned long long)seed, (unsigned long long)seed);
    if (!folder)
        violation(s, "cannot make a folder");
    s->path = arena_format(&s->arena, "%s/store", folder);
    struct store *made = open_store(s, true);
    made->methods->close(made);
    s->is_broken = !one_in(s, 3);
    ledger_open(s);
    open_engine(s);
    deploy_shared(s);
    settle(s);
    deploy_flows(s);
    storm(s);
    calm(s);
    engine_close(s->engine);
    if (ledger_query(s, "SELECT number FROM calls WHERE status IS NULL"))
        violation(s, "a call was never answered");
    ledger_close(s);
    unlink(s->path);
    rmdir(folder);
    arena_free(&s->arena);
    return s->situations_seen;
}

static const char *situation_missed(const uint64_t *seen) {
    size_t i = 0;
    while (situation_name(i) && seen[i] > 0)
        i++;
    return situation_name(i);
}

int main(int argument_count, char **arguments) {
    bool is_quick = argument_count == 1;
    uint64_t first = 1, count = QUICK_SEEDS, done = 0, seen[SITUATIONS_MAX] = {0};
    if (argument_count == 3) {
        first = strtoull(arguments[1], NULL, 10);
        count = strtoull(arguments[2], NULL, 10);
    }
    if (!is_quick && (argument_count != 3 || count == 0)) {
        fprintf(stderr, "usage: simulation [FIRST COUNT]\n");
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); /* counting takes a lock */
    signal(SIGABRT, on_abort);
    for (; done < count || (is_quick && situation_missed(seen) && done < QUICK_SEEDS_MAX); done++) {
        uint64_t situations = simulate(first + done, count == 1);
        for (size_t i = 0; i < SITUATIONS_MAX; i++)
            seen[i] += situations >> i & 1;
    }
    signal(SIGABRT, SIG_DFL);
    printf("%llu seed%s passed. Those that met each situation:\n", (unsigned long long)done, PLURAL(done));
    for (size_t i = 0; situation_name(i); i++)
        printf("%7llu  %s\n", (unsigned long long)seen[i], situation_name(i));
    if (!is_quick || !situation_missed(seen))
        return 0;
    fprintf(stderr, "it never happened that %s; make that likelier\n", situation_missed(seen));
    return 1;
}
