/* Usage: simulation [FIRST COUNT]. With a COUNT of 1 it tells all that happens. */
#include "simulation.h"

#include "base/text.h"
#include "base/timestamp.h"
#include "language/language.h"

#include <sodium.h>
#include <stdlib.h>

enum {
    CALM_ROUNDS_MAX = 2000,
};

#define START_MS INT64_C(1798761600000)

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
    if (!s->story)
        return;
    va_list arguments;
    va_start(arguments, format);
    fprintf(s->story, "step %lld at %lld ms: ", (long long)s->step, (long long)(s->now_ms - START_MS));
    vfprintf(s->story, format, arguments);
    fputc('\n', s->story);
    fflush(s->story);
    va_end(arguments);
}

void violation(struct simulation *s, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "step %lld: ", (long long)s->step);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

static const char *read_setting(void *owner, const char *name) {
    struct simulation *s = owner;
    return text_equal(name, "UNIQUE") ? unique(s) : s->is_broken ? "0" : "1";
}

static void on_log(void *owner, const char *message) {
    narrate(owner, "the engine says: %s", message);
}

/* Checking the syntax of scripts would take a heap for each. */
bool open_member(struct simulation *s, struct member *member, struct store *store, struct error *error) {
    int64_t slice_steps = one_in(s, 3) ? 0 : 1 + random_below(s, 1 + random_below(s, 40));
    size_t turn_bytes = one_in(s, 4) ? (size_t)4096 << random_below(s, 6) : 0;
    struct engine_options options = {.store = store,
                                     .performer = fake_performer(s, member),
                                     .has_manual_clock = stage.has_manual_clock,
                                     .clock_ms = s->now_ms,
                                     .is_passive = s->is_passive,
                                     .slice_steps = slice_steps,
                                     .turn_bytes = turn_bytes,
                                     .checks_trees = true,
                                     .retention_ms = s->retention_ms,
                                     .audit_retention_ms = 2 * s->retention_ms,
                                     .language = &built_in_language,
                                     .setting = read_setting,
                                     .log = on_log,
                                     .owner = s};
    member->epoch = store->epoch;
    narrate(s, "engine %lld opens%s with slices of %lld and turns of %zu bytes", (long long)member->epoch,
            s->is_passive ? " passively" : "", (long long)slice_steps, turn_bytes);
    return (member->engine = engine_open(&options, error));
}

struct member *some_member(struct simulation *s) {
    return &s->members[stage.member_count > 1 ? random_below(s, (int64_t)stage.member_count) : 0];
}

void look(struct simulation *s) {
    s->step++;
    ledger_query(s, "BEGIN");
    remember(s);
    check_invariants(s);
    look_for_situations(s);
    ledger_query(s, "COMMIT");
    ledger_end_step();
}

/* Most storms are short, so that many kinds of flow get one. */
static void storm(struct simulation *s) {
    int64_t length = one_in(s, 100) ? 200
                     : one_in(s, 8) ? 50
                                    : (6 + random_below(s, 12)) * stage.storm_factor;
    bool was_busy = false;
    start_any(s);
    for (int64_t i = 0; i < length; i++) {
        for (int64_t count = !was_busy || one_in(s, 2) ? 1 + random_below(s, 4) : 0; count > 0; count--)
            act_at_random(s);
        was_busy = stage.step(s);
    }
}

/* Engines that have been through the storm must recover by themselves, so they are not opened anew. */
static void calm(struct simulation *s) {
    narrate(s, "the calm begins");
    stage.mend(s);
    s->is_broken = false;
    s->is_calm = true;
    if (s->is_shared) /* or a deployment of the storm could come later, or a lost connection take this one */
        stage.settle(s);
    remove_triggers(s);
    stage.settle(s);
    check_store(s);
    for (int round = 0;; round++) {
        stage.settle(s);
        const char *unfinished =
            ledger_query(s, "SELECT number, status, body FROM runs WHERE ended_at IS NULL"
                            " UNION ALL SELECT run, owner, body FROM effects");
        if (!unfinished)
            return;
        if (round == CALM_ROUNDS_MAX)
            violation(s, "a run or effect cannot finish: %s", unfinished);
        apply_remedies(s);
        /* Repeating watches can keep the next deadline near for as long as runs queue for a lock. */
        if (round >= 10 * stage.hurry_rounds && round % stage.hurry_rounds == 0)
            set_clock(s, s->now_ms + MINUTE_MS);
    }
}

/* What the product draws from libsodium, such as a uuid(), follows from the seed too. */
static struct simulation dice;

static uint32_t draw_word(void) {
    return (uint32_t)random_below(&dice, INT64_C(1) << 32);
}

static void draw_bytes(void *const bytes, const size_t count) {
    for (size_t i = 0; i < count; i++)
        ((unsigned char *)bytes)[i] = (unsigned char)draw_word();
}

static randombytes_implementation seeded_source = {.random = draw_word, .buf = draw_bytes};

/* Returns the number of its steps. */
static int64_t simulate(uint64_t seed, FILE *story) {
    struct simulation *s = &(struct simulation){seed, seed, story, .now_ms = START_MS, START_MS};
    s->addressee = s->members;
    dice.random = ~seed;
    s->may_go_back = seed % 4 == 0;
    s->is_broken = !one_in(s, 3);
    s->retention_ms = one_in(s, 3) ? (1 + random_below(s, 30)) * SECOND_MS : 0;
    ledger_begin(s);
    stage.open(s);
    deploy_all(s);
    stage.step(s);
    storm(s);
    calm(s);
    stage.close(s);
    look(s);
    if (ledger_query(s, "SELECT number FROM held"))
        violation(s, "a call was never answered");
    arena_free(&s->arena);
    return s->step;
}

int main(int argument_count, char **arguments) {
    struct seeds seeds = {1, stage.quick_seeds, .is_quick = argument_count == 1};
    if (argument_count == 3) {
        seeds.first = strtoull(arguments[1], NULL, 10);
        seeds.count = strtoull(arguments[2], NULL, 10);
    }
    if ((argument_count != 1 && argument_count != 3) || seeds.count == 0) {
        fprintf(stderr, "usage: %s [FIRST COUNT]\n", arguments[0]);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (sodium_init() < 0 || randombytes_set_implementation(&seeded_source) != 0)
        abort();
    tune_sqlite();
    disk_install();
    ledger_open();
    gather_situations();
    stage.prepare();
    bool has_passed = run_seeds(seeds, simulate);
    stage.finish();
    return !has_passed;
}
