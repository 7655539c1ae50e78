/* A store that fails after a countdown, also in the middle of a batch. */
#include "simulation.h"

#include <stdlib.h>

struct faulty {
    struct store store;
    struct store *real;
    struct faults *faults;
};

static struct store *real_of(struct store *store) {
    return ((struct faulty *)store)->real;
}

static bool strikes(struct faults *faults) {
    if (faults->countdown == 0 || --faults->countdown > 0)
        return false;
    faults->countdown = --faults->length > 0;
    return true;
}

static void fail_if_due(struct store *store) {
    struct faults *faults = ((struct faulty *)store)->faults;
    if (!faults->spares_operations && strikes(faults))
        escape(faults->kind, "a simulated fault");
}

static void begin(struct store *store, bool will_write) {
    fail_if_due(store);
    real_of(store)->methods->begin(real_of(store), will_write);
}

static void execute(struct store *store, struct op *first, struct arena *arena) {
    for (struct op *op = first; op; op = op->next) {
        struct op single = *op;
        single.next = NULL;
        fail_if_due(store);
        real_of(store)->methods->execute(real_of(store), &single, arena);
        single.next = op->next;
        *op = single;
    }
}

/* Only ERROR_STORE leaves it open whether the commit has happened. */
static void commit(struct store *store) {
    struct faults *faults = ((struct faulty *)store)->faults;
    bool fails = strikes(faults);
    if (!fails || (faults->commits_anyway && faults->kind == ERROR_STORE)) {
        real_of(store)->methods->commit(real_of(store));
        faults->false_alarms += fails;
    }
    if (fails)
        escape(faults->kind, "a simulated fault");
}

static void rollback(struct store *store) {
    real_of(store)->methods->rollback(real_of(store));
}

static int64_t next_number(struct store *store) {
    fail_if_due(store);
    return real_of(store)->methods->next_number(real_of(store));
}

static void close_store(struct store *store) {
    real_of(store)->methods->close(real_of(store));
    free(store);
}

struct store *faulty_store(struct store *real, struct faults *faults) {
    static const struct store_methods methods = {begin, execute, commit, rollback, next_number, close_store};
    struct faulty *faulty = allocated(malloc(sizeof *faulty));
    *faulty = (struct faulty){*real, real, faults};
    faulty->store.methods = &methods;
    return &faulty->store;
}
