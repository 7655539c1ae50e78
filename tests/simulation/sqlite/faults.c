/* Bad luck: a store that fails after a countdown, also in the middle of a batch; a disk that does; crashes.
 */
#include "stage.h"

#include <stdlib.h>

struct faulty {
    struct store store;
    struct store *real;
};

struct faults {
    int64_t countdown; /* of the store's operations, begins and commits until it fails; 0 for never */
    int64_t length;    /* how many times in a row it then fails */
    enum error_kind kind;
    bool spares_operations;
    bool commits_anyway;
};

static struct faults store_faults;
bool awaits_crash;

static struct store *real_of(struct store *store) {
    return ((struct faulty *)store)->real;
}

static bool strikes(struct faults *faults) {
    if (faults->countdown == 0 || --faults->countdown > 0)
        return false;
    faults->countdown = --faults->length > 0;
    return true;
}

static void fail_if_due(void) {
    struct faults *faults = &store_faults;
    if (!faults->spares_operations && strikes(faults))
        escape(faults->kind, "a simulated fault");
}

static void begin(struct store *store, bool will_write) {
    fail_if_due();
    real_of(store)->methods->begin(real_of(store), will_write);
}

static void execute(struct store *store, struct op *first, struct arena *arena) {
    for (struct op *op = first; op; op = op->next) {
        struct op *next = op->next;
        fail_if_due();
        op->next = NULL;
        real_of(store)->methods->execute(real_of(store), op, arena);
        op->next = next;
    }
}

/* Only ERROR_STORE leaves it open whether the commit has happened. */
static void commit(struct store *store) {
    struct faults *faults = &store_faults;
    bool fails = strikes(faults);
    if (!fails || (faults->commits_anyway && faults->kind == ERROR_STORE)) {
        real_of(store)->methods->commit(real_of(store));
        if (fails)
            ledger_note("false_alarm");
    }
    if (fails)
        escape(faults->kind, "a simulated fault");
}

static void rollback(struct store *store) {
    real_of(store)->methods->rollback(real_of(store));
}

static int64_t next_number(struct store *store) {
    fail_if_due();
    return real_of(store)->methods->next_number(real_of(store));
}

static void close_store(struct store *store) {
    real_of(store)->methods->close(real_of(store));
    free(store);
}

struct store *faulty_store(struct store *real) {
    static const struct store_methods methods = {begin, execute, commit, rollback, next_number, close_store};
    struct faulty *faulty = allocated(malloc(sizeof *faulty));
    *faulty = (struct faulty){*real, real};
    faulty->store.methods = &methods;
    return &faulty->store;
}

void break_store(struct simulation *s) {
    static const enum error_kind kinds[] = {ERROR_STORE, ERROR_STORE, ERROR_STORE, ERROR_CONFLICT,
                                            ERROR_MEMORY};
    struct faults *faults = &store_faults;
    faults->spares_operations = one_in(s, 2);
    faults->countdown = 1 + random_below(s, faults->spares_operations ? 3 : 30);
    faults->length = one_in(s, 4) ? 1 + random_below(s, 6) : 1;
    faults->kind = kinds[random_below(s, COUNT_OF(kinds))];
    faults->commits_anyway = !one_in(s, 3);
    narrate(s, "the store will fail with error %d in %lld", faults->kind, (long long)faults->countdown);
}

/* A commit is many writes and one sync, so syncs would rarely be hit unless singled out. */
void break_disk(struct simulation *s) {
    disk_faults.spares_writes = one_in(s, 2);
    disk_faults.countdown = 1 + random_below(s, disk_faults.spares_writes ? 2 : 40);
    disk_faults.length = one_in(s, 4) ? 1 + random_below(s, 6) : 1;
    disk_faults.is_full = one_in(s, 2);
    awaits_crash = false;
    narrate(s, "the disk will fail in %lld", (long long)disk_faults.countdown);
}

void crash_while_writing(struct simulation *s) {
    break_disk(s);
    disk_faults.length = INT64_MAX;
    awaits_crash = true;
}

static void plan_read_faults(struct simulation *s, int64_t within) {
    read_faults.countdown = 1 + random_below(s, 1 + random_below(s, within));
    read_faults.length = one_in(s, 2) ? 1 : one_in(s, 2) ? 1 + random_below(s, 6) : INT64_MAX;
    narrate(s, "reads will fail in %lld, %lld times", (long long)read_faults.countdown,
            (long long)read_faults.length);
}

/* If they are failing already, they recover. */
void break_reads(struct simulation *s) {
    if (read_faults.countdown) {
        narrate(s, "reads work again");
        read_faults.countdown = 0;
        return;
    }
    plan_read_faults(s, 40);
    forget_engine_cache();
    if (one_in(s, 3))
        look_at_any(s);
    if (one_in(s, 6))
        check_store(s);
}

void mend_faults(void) {
    store_faults = (struct faults){0};
    disk_faults.countdown = read_faults.countdown = 0;
    awaits_crash = false;
}

/* The first to read after a crash also recovers the log. Whether that has done harm is for the caller to see.
 */
static void open_with_failing_reads(struct simulation *s) {
    struct error error;
    mend_faults();
    plan_read_faults(s, 200);
    int64_t failed_count = read_faults.failed_count;
    if (try_to_open_engine(s, &error)) {
        engine_close(s->members->engine);
        return;
    }
    narrate(s, "it does not open: %s", error.message);
    ledger_note("not_opened");
    if (read_faults.failed_count == failed_count || error.kind != ERROR_STORE ||
        !strstr(error.message, "disk I/O error"))
        violation(s, "an engine that cannot read says: %s", error.message);
}

static void reopen(struct simulation *s) {
    s->is_passive = one_in(s, 8);
    ledger_note("restart");
    open_engine(s);
    look(s);
}

void restart(struct simulation *s) {
    engine_close(s->members->engine);
    if (one_in(s, 3))
        open_with_failing_reads(s);
    reopen(s);
}

/* The store is out of reach for whatever the engine would do as it stops. Afterwards it is as it was seen
 * last, except that a commit which the disk had failed may turn out to be there. */
void crash(struct simulation *s) {
    static const char *const names[] = {"a crash of the process", "a power cut", "a power cut that tears"};
    enum crash kind = (enum crash)random_below(s, COUNT_OF(names));
    narrate(s, "%s", names[kind]);
    store_faults = (struct faults){1, INT64_MAX, ERROR_STORE};
    engine_close(s->members->engine);
    struct buffer before = ledger_image(s);
    bool is_in_doubt = disk_faults.failed_count > 0;
    if (disk_crash(kind, s->random) > 0 && kind != CRASH_OF_PROCESS)
        ledger_note(kind == CRASH_DROPS ? "writes_dropped" : "writes_torn");
    disk_faults = (struct disk_faults){0};
    if (one_in(s, 3))
        open_with_failing_reads(s);
    ledger_forget_cache();
    struct buffer after = ledger_image(s);
    bool has_changed = before.length != after.length || memcmp(before.data, after.data, after.length) != 0;
    if (has_changed && is_in_doubt)
        ledger_note("late_commit");
    reopen(s);
    if (has_changed && !is_in_doubt)
        violation(s, "%s has changed what was committed", names[kind]);
}
