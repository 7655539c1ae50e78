/* Drives real engines, step by step, through what one seed makes up. They work on a *stage*: sqlite/ has one
 * engine on a disk in memory, and cluster/ three on PostgreSQL. Each of those makes a program with this
 * folder.
 *
 * In the *storm*, random actions are taken between the engine's steps: calls, jumps of the clock, crashes and
 * faults of the store or the disk. In the *calm* that follows, nothing goes wrong and every run must finish.
 * After each step the committed database is compared with the *ledger*, which remembers what callers were
 * told and what was seen.
 *
 * A new feature adds entries to tables:
 *
 *     flows.c       `kinds`        a task type or other step; scopes.c writes scopes and undos
 *     processes.c   `kinds`        an element of BPMN, whose rules tokens.c must know
 *     actions.c     `actions`      a call from calls.c or operators.c; strokes of luck are the stage's
 *                   `remedies`     what lets a run go on that waits for the outside
 *     performer.c   `outcome_of`   how an effect ends
 *     schema.c      `bookkeeping`  what must be remembered after the store has forgotten it
 *     invariants.c  `invariants`   a query that must find nothing
 *     situations.c  `situations`   one that must find something in some seed, lest the others hold idly */
#pragma once

#include "../faults/disk.h"
#include "base/map.h"
#include "engine/engine.h"

#define SQLITE_ENABLE_PREUPDATE_HOOK
#include <sqlite3.h>
#include <stdio.h>

#define STORE_PATH "/store"

enum { FLOW_COUNT = 3, MEMBERS_MAX = 3 };

struct member {
    struct engine *engine;
    struct outside *outside;
    int64_t epoch;
};

/* A flow with its callees. In every other edition, its ids end with an underscore. */
struct edition {
    const char *source;
    int64_t number;
};

struct simulation {
    uint64_t seed, random;
    FILE *story; /* which is told all that happens, or NULL */
    struct arena arena;
    struct member members[MEMBERS_MAX];
    struct member *addressee; /* of most calls, for now */
    int64_t is_shared;        /* a flag, for queries */
    int64_t step;
    int64_t overlap;           /* how many steps have ended while the turn of this one was under way */
    int64_t now_ms, latest_ms; /* the clock, and the furthest that it has got */
    int64_t went_back;         /* the step before which it last did so, or 0 */
    int64_t may_go_back;       /* a flag, for queries */
    int64_t committed_ms;      /* the latest time of a turn so far, where turns overlap */
    int64_t margin_ms;         /* by which timers are late, unless the clock is a manual one */
    int64_t retention_ms;
    int64_t last_number; /* for names that must be unique */
    int last_id;         /* of steps */
    bool is_passive, is_calm;
    bool is_broken; /* flaky tasks fail, and effects may */
    struct edition flows[FLOW_COUNT];
    bool is_redrawn[FLOW_COUNT]; /* it has been another flow, and not only another edition */
    struct sender *senders;      /* newest first */
    const char *token_hash;      /* of the token made last */
    enum role token_role;
    const char *token_flows, *token_queues; /* one pattern each, or NULL */
    struct map places;                      /* see entries.c */
    struct map repeating;                   /* the numbers in the ids of what repeating watches wait for */
    struct map shapes, games;               /* by id and by run; see tokens.c */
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
bool open_member(struct simulation *s, struct member *member, struct store *store, struct error *error);
struct member *some_member(struct simulation *s);
void look(struct simulation *s); /* ends a step: updates the ledger, and checks */

/* seeds.c. `simulate` returns the number of its steps. */
struct seeds {
    uint64_t first, count;
    bool is_quick; /* it goes on beyond `count` until the situations have been met */
};
bool run_seeds(struct seeds seeds, int64_t (*simulate)(uint64_t seed, FILE *story));
void *shared_memory(size_t bytes); /* zeros, which outlast a seed that fails */

/* flows.c */
#define SIGNAL_NAMES "s", "s", "t"
#define SIGNAL_KEYS "a", "b"
#define EVENT_NAMES "ping", "ping", "pong"
#define QUEUE_NAMES "q", "q", "r"
#define RECORD_IDS "1", "2"
extern const char *const shared_definitions;
const char *random_flow(struct simulation *s, int64_t index);

/* processes.c */
extern const char *const process_heading; /* of their document */
const char *random_process(struct simulation *s, int64_t index);

/* tokens.c */
void play_entry(struct simulation *s, int64_t run, const json_t *entry);
void check_games(struct simulation *s);

/* editions.c */
const char *edition_source(struct simulation *s, const struct edition *edition);
const char *edition_some_id(struct simulation *s, const struct edition *edition);
const char *edition_renames(struct simulation *s); /* a map for migrating to the newest editions */

/* senders.c */
struct order {
    const char *kind; /* how the ledger knows it */
    const struct operation *operation;
    const char *arguments;
    const char *document, *request;
    const char *lease; /* that it hands back */
};
void send_order(struct simulation *s, struct order order);
#define SUBMIT(s, ...) send_order(s, (struct order){__VA_ARGS__})
void call_for(struct simulation *s, const char *kind, const struct operation *operation, const char *id);
/* Mostly one with one of these statuses, and sometimes any. NULL if there is none. */
const char *some_run(struct simulation *s, const char *statuses);
const char *some_row(struct simulation *s, const char *query); /* which orders by a hash of its parameter */
typedef void action(struct simulation *s);
action hang_up, check_store;

/* calls.c and operators.c. Those without more arguments choose their own. */
action start_any, call_webhook, signal_any, signal_twice, answer_any_wait, send_any_event, take_any_work,
    use_any_lease, decide_any, name_any_deputy, write_any_record;
action deploy_all, deploy_any, remove_any_flow, remove_triggers, cancel_any, pause_any, resume_any, retry_any,
    cancel_with_undos, cancel_at_shield, force_any, patch_any, patch_any_pass, wake_any, skip_any, jump_any,
    migrate_any, erase_any, look_at_any, list_any, create_token, revoke_any_token, advance_clock;
action find_any, begin_any_bulk, stop_any_bulk; /* bulks.c */
const char *some_listener(struct simulation *s);
typedef void remedy(struct simulation *s, const char *row);
remedy force_run, pause_run, resume_run, retry_run, answer_wait, send_event, open_gate, take_work, use_lease,
    decide;

/* releases.c */
action restore_any_release, add_and_remove_spare, read_releases;

/* files.c */
action upload_file, download_any_file, start_with_file;

/* performer.c */
struct performer *fake_performer(struct simulation *s, struct member *member);
void end_effects(struct simulation *s, int64_t most);

/* actions.c */
struct chance {
    action *act;
    int weight;
    const char *object; /* a query without a row of which it is rarely taken */
};
#define ANY(rows) "SELECT 1 FROM " rows " LIMIT 1"
void act_at_random(struct simulation *s);
void apply_remedies(struct simulation *s);
void set_clock(struct simulation *s, int64_t now_ms);

/* ledger.c. A *topic* is a word for something that has come up in a step: a table or `now` that has changed,
 * the type or event of a history entry, the kind of an answer, or what was passed to ledger_note. */
struct query {
    const char *name;
    /* It is asked only after steps with one of these topics. Without any, they are what it reads. */
    const char *topics;
    const char *sql;
};
void ledger_open(void); /* once, for all seeds */
void ledger_begin(struct simulation *s);
void ledger_note(const char *topic);
bool ledger_is_due(struct simulation *s, const struct query *query);
void ledger_end_step(void);
void ledger_forget_cache(void);
void forget_engine_cache(void);         /* so that it has to read */
const char *ledger_unknown_topic(void); /* one that a query names and that has never come up, or NULL */
struct buffer ledger_image(struct simulation *s); /* all pages of the store, as committed */
/* `sql` must be a constant, and its parameters texts. Gives the first row, with a space between its columns,
 * or NULL. */
const char *ledger_query(struct simulation *s, const char *sql, ...);
sqlite3_stmt *ledger_statement(struct simulation *s, const char *sql);
const char *number_text(struct simulation *s, int64_t number);

/* All lists end with zeros. */
struct stage {
    size_t member_count;
    bool has_manual_clock;
    bool is_repeatable; /* if not, the story of each seed is kept until it has passed */
    uint64_t quick_seeds;
    int64_t storm_factor; /* by which its short storms are longer */
    int hurry_rounds;     /* of a long calm, after so many of which a minute passes */
    const struct chance *luck;
    const struct query *bookkeeping, *invariants;
    const struct query *situations; /* which are counted, and demanded of any range that is not short */
    bool demands_all_situations;    /* of the quick seeds: also those of situations.c */

    void (*prepare)(void), (*finish)(void); /* once, for all seeds */
    action *open, *close;
    bool (*step)(struct simulation *s); /* lets the engines work a little, and says whether they have */
    action *mend;                       /* ends all faults */
    action *settle;                     /* steps until they rest, which is the topic `idle` */
};
extern const struct stage stage;
enum { STEPS_TO_SETTLE_MAX = 50000 };

/* heap.c */
void tune_sqlite(void);

/* schema.c */
extern const char *const ledger_schema;
void remember(struct simulation *s);

/* entries.c */
void read_new_entries(struct simulation *s);

/* monitoring.c */
extern const struct query monitoring_invariants[];  /* ended by one without a name */
extern const struct query monitoring_bookkeeping[]; /* likewise */

/* invariants.c */
#define IS_TASK                                                                                              \
    "type NOT IN ('parallel', 'foreach', 'end', 'scope', 'compensate', 'process', 'event', 'gateway', "      \
    "'manual')"
/* A jump can take a token from where a join of its process waits for it. */
#define IS_STRANDED(run)                                                                                     \
    "(EXISTS (SELECT 1 FROM json_each(" run ".body, '$.t')"                                                  \
    " WHERE json_type(value, '$.a.b') = 'object') AND EXISTS (SELECT 1 FROM entries WHERE run = " run        \
    ".number"                                                                                                \
    " AND event = 'jumped'))"
void check_invariants(struct simulation *s);

/* situations.c */
#define ANSWER(condition) "SELECT 1 FROM new_answers WHERE " condition
void gather_situations(void); /* once, for all seeds */
void look_for_situations(struct simulation *s);
const char *situation_missed(bool of_all); /* or only of the stage's; NULL once they have been met */
void list_situations(void);
