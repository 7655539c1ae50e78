/* Decides which engine goes on, and lets time pass. */
#include "stage.h"

#include "base/timestamp.h"
#include "store/open.h"

#include <assert.h>
#include <time.h>

enum {
    TICK_MS = 2600,     /* of the heartbeats' ages, so that an engine that misses two is taken for dead */
    TICKS_TO_LOOK = 3,  /* at the runs of all held calls */
    TICKS_TO_JUDGE = 5, /* after a heart has connected anew */
    STRIDE_MAX = 14,    /* points; about a turn */
};

struct node nodes[MEMBERS_MAX];

static bool has_had_trouble;
static size_t steps_taken;
static struct timespec last_tick;

void note_trouble(void) {
    has_had_trouble = true;
}

void node_open(struct node *node) {
    struct error error;
    node->is_cut_off = node->is_frozen = node->is_heart_frozen = node->loses_answer = false;
    this_node = node;
    struct store *store = store_open_postgres(database_url(), STORE_MAY_VISIT, &error);
    if (!store || !open_member(node->s, node->member, staged_store(store, node), &error))
        violation(node->s, "%s", error.message);
    this_node = NULL;
    node->was_busy = true;
    node->has_ended_turn = false;
    mirror_update(node->s);
}

void node_close(struct node *node) {
    assert(node->point == AT_REST);
    this_node = node;
    engine_close(node->member->engine);
    this_node = NULL;
}

/* The ledger's clock is that of the turn. */
static void look_at_turn(struct node *node) {
    struct simulation *s = node->s;
    int64_t now_ms = s->now_ms;
    s->now_ms = node->turn_ms;
    s->committed_ms = MAX_OF(s->committed_ms, node->turn_ms);
    s->overlap = s->step - node->began_step;
    look(s);
    s->now_ms = now_ms;
    s->overlap = 0;
    if (node->turn_ms > now_ms) { /* to all that follows, the clock goes back only now */
        s->went_back = s->step + 1;
        s->committed_ms = now_ms;
    }
    node->has_ended_turn = false;
}

bool node_move(struct node *node) {
    enum point before = node->point;
    node_run(node);
    if (node->point == AT_LOCK && before != AT_LOCK) {
        narrate(node->s, "engine %lld waits for a lock", (long long)node->member->epoch);
        ledger_note("blocked");
    }
    if (node->has_ended_turn)
        look_at_turn(node);
    return node->point != AT_LOCK;
}

static int64_t real_ms_since_tick(void) {
    struct timespec before = last_tick;
    clock_gettime(CLOCK_MONOTONIC, &last_tick);
    return (last_tick.tv_sec - before.tv_sec) * 1000 + (last_tick.tv_nsec - before.tv_nsec) / 1000000;
}

void tick(struct simulation *s) {
    int64_t change_count = mirror_change_count(), first = random_below(s, MEMBERS_MAX);
    narrate(s, "a tick");
    database_ask(
        s,
        TEXT(s, "UPDATE engines SET seen_at = least(seen_at + interval '%lld ms', now()) - interval '%d ms'",
             (long long)real_ms_since_tick(), TICK_MS));
    age_lost_sessions(false);
    for (int64_t i = 0; i < MEMBERS_MAX; i++) {
        struct node *node = &nodes[(first + i) % MEMBERS_MAX];
        node->steady_ms += SECOND_MS;
        node->was_busy = true;
        if (!node->is_heart_frozen)
            node_beat(node);
    }
    mirror_update(s);
    if (mirror_change_count() > change_count)
        look(s);
}

/* As after a heartbeat, which takes far longer and has nothing to find while all is well. */
static void have_all_poll(struct simulation *s) {
    narrate(s, "the engines look for chores");
    EACH_NODE(node) {
        if (!node->is_heart_frozen)
            node->on_news(node->member->engine, NULL);
    }
}

static bool has_work(const struct node *node) {
    return !node->is_frozen && (node->was_busy || node->point != AT_REST);
}

/* Returns whether it has got anywhere. */
static bool take_stride(struct node *node) {
    enum point before = node->point;
    int64_t count = 0, most = 1 + random_below(node->s, STRIDE_MAX);
    while (count < most && has_work(node) && node_move(node))
        count++;
    if (!node->is_heart_frozen && one_in(node->s, 3))
        node_beat(node);
    return count > 0 || before != node->point;
}

/* Each engine looks whether something has arrived for it. */
static void stir_all(void) {
    EACH_NODE(node) {
        node->was_busy = true;
    }
}

void work_for_a_while(struct simulation *s) {
    stir_all();
    for (int64_t count = 3 + random_below(s, 4); count > 0; count--) {
        struct node *node = &nodes[random_below(s, MEMBERS_MAX)];
        if (has_work(node) && !take_stride(node) && one_in(s, 4) && await_lock(node))
            node_move(node);
    }
}

/* An engine's step that was under way may have begun before the last call or tick. */
static void drain(struct simulation *s) {
    for (int count = 0, rounds_at_rest = 0; rounds_at_rest < 2; count++) {
        bool is_stuck = true, has_failed = false, is_at_rest = true;
        if (count == STEPS_TO_SETTLE_MAX)
            violation(s, "the engines never come to rest");
        EACH_NODE(node) {
            node->was_busy |= node->point == AT_REST;
            is_stuck &= !take_stride(node) || !has_work(node);
            is_at_rest &= !has_work(node);
            has_failed |= node->has_failed;
            node->has_failed = false;
        }
        rounds_at_rest = is_at_rest ? rounds_at_rest + 1 : 0;
        EACH_NODE(node) {
            if (is_stuck && node->point == AT_LOCK && !(is_stuck = !await_lock(node)))
                break;
        }
        if (has_failed || (is_stuck && !is_at_rest))
            tick(s);
    }
}

static int quiet_ticks_needed(struct simulation *s) {
    return has_had_trouble ? TICKS_TO_JUDGE : ledger_query(s, ANY("held")) ? TICKS_TO_LOOK : 1;
}

/* They rest once ticks bring about nothing more. */
static void settle(struct simulation *s) {
    if (one_in(s, 2)) /* or what is due competes with the calls */
        drain(s);
    for (int quiet = 0, count = 0; quiet < quiet_ticks_needed(s); count++) {
        int64_t change_count = mirror_change_count();
        if (count == STEPS_TO_SETTLE_MAX)
            violation(s, "the engines never come to rest");
        if (has_had_trouble || one_in(s, 8))
            tick(s);
        else
            have_all_poll(s);
        drain(s);
        quiet = mirror_change_count() == change_count ? quiet + 1 : 0;
    }
    has_had_trouble = false;
    ledger_note("idle");
    look(s);
}

static bool is_untroubled(void) {
    EACH_NODE(node) {
        if (node->is_heart_frozen || node->is_cut_off)
            return false;
    }
    return true;
}

/* The first step sees the flows deployed. Each seed has these faults early, so that few seeds have all kinds.
 */
static bool step(struct simulation *s) {
    static action *const sure_faults[] = {[3] = kill_any, [5] = cut_any, [7] = stall_any};
    size_t index = steps_taken++;
    if (index < COUNT_OF(sure_faults) && sure_faults[index])
        sure_faults[index](s);
    if (s->step == 0 || (is_untroubled() && one_in(s, 16))) {
        settle(s);
        return false;
    }
    if (one_in(s, 8))
        tick(s);
    else if (one_in(s, 6))
        have_all_poll(s);
    work_for_a_while(s);
    return one_in(s, 2);
}

static void open_all(struct simulation *s) {
    database_empty(s);
    has_had_trouble = false;
    steps_taken = 0;
    real_ms_since_tick();
    EACH_NODE(node) {
        *node = (struct node){s, &s->members[node - nodes], .steady_ms = SECOND_MS};
        node_start(node);
        node_open(node);
    }
}

static void close_all(struct simulation *s) {
    (void)s;
    EACH_NODE(node) {
        node_close(node);
        node_end(node);
    }
    age_lost_sessions(true);
}

static const struct chance luck[] = {
    {kill_any, 5},        {restart_any, 1},
    {stall_any, 4},       {stall_any, 16, ANY("effects WHERE owner > 0")},
    {stall_any_heart, 1}, {stall_any_heart, 24, ANY("effects WHERE owner > 0 AND run")},
    {cut_any, 8},         {cut_off_any, 2},
    {mend_any, 24},       {0},
};

const struct stage stage = {
    .member_count = MEMBERS_MAX,
    .quick_seeds = 4,
    .storm_factor = 2,
    .hurry_rounds = 1,
    .luck = luck,
    .bookkeeping = cluster_bookkeeping,
    .invariants = cluster_invariants,
    .situations = cluster_situations,
    .prepare = database_create,
    .finish = database_drop,
    .open = open_all,
    .close = close_all,
    .step = step,
    .mend = mend_all,
    .settle = settle,
};
