/* Drives the real engine, without a thread, through what one seed makes up.
 *
 * In the *storm*, random actions are taken between the engine's steps: calls, moves of the clock, crashes and
 * store faults. In the *calm* that follows, nothing goes wrong and every run must finish. After each step the
 * committed database is compared with the *ledger*, which remembers what callers were told and what was seen.
 *
 * A new feature adds entries to tables:
 *
 *     flows.c       `kinds`        a task type or other step
 *     actions.c     `actions`      a call from calls.c, or a stroke of luck
 *                   `remedies`     what lets a run go on that waits for the outside
 *     performer.c   `outcome_of`   how an effect ends
 *     ledger.c      `bookkeeping`  what must be remembered after the store has forgotten it
 *     invariants.c  `invariants`   a query that must find nothing
 *                   `situations`   one that must find something in some seed, lest the others hold idly */
#pragma once

#include "base/map.h"
#include "engine/engine.h"

#include <sqlite3.h>

struct faults {
    int64_t countdown; /* of the store's operations, begins and commits until it fails; 0 for never */
    int64_t length;    /* how many times in a row it then fails */
    enum error_kind kind;
    bool spares_operations;
    bool commits_anyway;
    int64_t false_alarms; /* commits that succeeded and reported failure */
};

struct simulation {
    uint64_t seed, random;
    bool is_verbose;
    struct arena arena;
    const char *path;
    struct engine *engine;
    struct faults faults;
    struct outside *outside;
    int64_t now_ms, step;
    int64_t last_number; /* for names that must be unique */
    bool is_passive, is_calm;
    bool is_broken; /* flaky tasks fail, and effects may */
    sqlite3 *ledger;
    struct map statements; /* by their SQL */
    uint64_t situations_seen;
};

#define TEXT(s, ...) arena_format(&(s)->arena, __VA_ARGS__)

/* main.c */
const char *unique(struct simulation *s); /* flows get one from setting('UNIQUE') */
int64_t random_below(struct simulation *s, int64_t limit);
bool one_in(struct simulation *s, int64_t count);
#define PICK(s, ...) pick(s, (const char *const[]){__VA_ARGS__, NULL})
const char *pick(struct simulation *s, const char *const *choices);
/* Each seed favours some entries of a table and slights others, so that rare ones also come in numbers. */
int64_t biased(const struct simulation *s, size_t entry, int64_t weight);
void narrate(struct simulation *s, const char *format, ...) PRINTF_LIKE(2);
_Noreturn void violation(struct simulation *s, const char *format, ...) PRINTF_LIKE(2);
void open_engine(struct simulation *s);

/* flows.c */
enum { FLOW_COUNT = 3 };
#define SIGNAL_NAMES "s", "s", "t"
#define SIGNAL_KEYS "a", "b"
#define EVENT_NAMES "ping", "ping", "pong"
#define QUEUE_NAMES "q", "q", "r"
#define RECORD_IDS "1", "2"
extern const char *const shared_definitions;
const char *random_flow(struct simulation *s, int64_t index);

/* calls.c. Those without more arguments choose their own. */
typedef void action(struct simulation *s);
action deploy_shared, deploy_flows, deploy_any, remove_triggers, start_any, call_webhook, signal_any,
    cancel_any, pause_any, resume_any, retry_any, look_at_any, send_any_event, patch_any, take_any_work,
    use_any_lease, decide_any, write_any_record;
typedef void remedy(struct simulation *s, const char *row);
remedy resume_run, retry_run, answer_wait, send_event, open_gate, take_work, complete_work, decide;

/* performer.c */
struct performer *fake_performer(struct simulation *s);
void end_effects(struct simulation *s, int64_t most);

/* actions.c */
void act_at_random(struct simulation *s);
void apply_remedies(struct simulation *s);

/* faults.c */
struct store *faulty_store(struct store *real, struct faults *faults);

/* ledger.c */
void ledger_open(struct simulation *s);
void ledger_close(struct simulation *s);
void ledger_update(struct simulation *s, bool is_idle);
/* `sql` must be a constant, and its parameters texts. Gives the first row, with a space between its columns,
 * or NULL. */
const char *ledger_query(struct simulation *s, const char *sql, ...);
const char *number_text(struct simulation *s, int64_t number);

/* invariants.c */
void check_invariants(struct simulation *s);
const char *situation_name(size_t index); /* NULL past the last */
