/* Stands between an engine and the driver: hands back before each round trip, and notes how turns go. */
#include "stage.h"

#include <stdlib.h>

struct staged {
    struct store store;
    struct store *real;
    struct node *node;
};

struct trip {
    struct store *real;
    bool will_write;
    struct op *first;
    struct arena *arena;
};

static struct staged *staged_of(struct store *store) {
    return (struct staged *)store;
}

static bool try_trip(struct node *node, void (*body)(void *trip), struct trip trip, struct error *error) {
    if (attempt(body, &trip, error))
        return true;
    narrate(node->s, "the turn of engine %lld fails: %s", (long long)node->member->epoch, error->message);
    if (error->kind == ERROR_CONFLICT)
        ledger_note("conflict");
    node->has_failed |= error->kind == ERROR_STORE;
    return false;
}

static void really_begin(void *context) {
    struct trip *trip = context;
    trip->real->methods->begin(trip->real, trip->will_write);
}

/* The clock is read once the turn has got past those that want solitude. */
static void begin(struct store *store, bool will_write) {
    struct store *real = staged_of(store)->real;
    struct node *node = staged_of(store)->node;
    struct error error;
    hand_back(AT_BEGIN);
    narrate(node->s, "engine %lld begins to %s%s", (long long)store->epoch, will_write ? "write" : "read",
            store->wants_solitude ? " alone" : "");
    real->wants_solitude = store->wants_solitude;
    node->is_in_turn = true;
    node->will_write = will_write;
    bool has_begun = try_trip(node, really_begin, (struct trip){real, will_write}, &error);
    node->began_step = node->s->step;
    store->now_ms = node->turn_ms = node->s->now_ms;
    store->generation = real->generation;
    if (!has_begun)
        escape_with(&error);
}

static void really_execute(void *context) {
    struct trip *trip = context;
    trip->real->methods->execute(trip->real, trip->first, trip->arena);
}

static void execute(struct store *store, struct op *first, struct arena *arena) {
    struct trip trip = {staged_of(store)->real, .first = first, arena};
    struct error error;
    hand_back(AT_BATCH);
    if (!try_trip(staged_of(store)->node, really_execute, trip, &error))
        escape_with(&error);
}

static void really_commit(void *context) {
    struct store *real = ((struct trip *)context)->real;
    real->methods->commit(real);
}

static void note_company(const struct node *node, bool wants_solitude) {
    if (wants_solitude)
        ledger_note("solitude");
    EACH_NODE(other) {
        if (other != node && other->is_in_turn && other->will_write && other->point != AT_BEGIN)
            ledger_note("overlap");
    }
}

static void commit(struct store *store) {
    struct node *node = staged_of(store)->node;
    struct error error;
    hand_back(AT_COMMIT);
    bool has_committed = try_trip(node, really_commit, (struct trip){staged_of(store)->real}, &error);
    int64_t change_count = mirror_change_count();
    if (node->will_write)
        mirror_update(node->s);
    if (mirror_change_count() > change_count)
        note_company(node, store->wants_solitude);
    if (!has_committed && mirror_change_count() > change_count)
        ledger_note("false_alarm");
    if (!has_committed)
        escape_with(&error);
    narrate(node->s, "engine %lld commits", (long long)store->epoch);
    node->is_in_turn = false;
    node->has_ended_turn = true;
}

static void rollback(struct store *store) {
    struct staged *staged = staged_of(store);
    staged->real->methods->rollback(staged->real);
    staged->node->is_in_turn = false;
    staged->node->has_ended_turn = true;
}

static int64_t next_number(struct store *store) {
    return staged_of(store)->real->methods->next_number(staged_of(store)->real);
}

static void close_store(struct store *store) {
    staged_of(store)->real->methods->close(staged_of(store)->real);
    free(store);
}

static void join(struct store *store, void (*on_news)(void *owner, const char *news), void *owner) {
    staged_of(store)->node->on_news = on_news;
    staged_of(store)->real->methods->join(staged_of(store)->real, on_news, owner);
}

static void tell(struct store *store, const char *news) {
    staged_of(store)->real->methods->tell(staged_of(store)->real, news);
}

struct store *staged_store(struct store *real, struct node *node) {
    static const struct store_methods methods = {begin,       execute,     commit, rollback,
                                                 next_number, close_store, join,   tell};
    struct staged *staged = allocated(malloc(sizeof *staged));
    *staged = (struct staged){*real, real, node};
    staged->store.methods = &methods;
    return &staged->store;
}
