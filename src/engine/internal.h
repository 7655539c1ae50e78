/* The inside of the engine, shared by its files.
 *
 * All work happens in *turns*. A turn is one transaction, with one reading of the clock. Its calls and due
 * timers queue store operations; each *round* carries out that batch and lets the runs that it has stirred
 * work, which queues more. When that dies down, the runs are saved, the turn commits, and only then are the
 * calls answered. No run stays in memory between turns, so a failed turn leaves nothing to repair. */
#pragma once

#include "base/timestamp.h"
#include "core/run.h"
#include "engine/engine.h"

#include <pthread.h>

enum { WATCH_BUCKETS = 4096, RELEASES_KEPT = 16 };

/* When there is next something to do that no call asks for. Too early does no harm. */
struct agenda {
    bool is_known;
    int64_t timer_ms;
    int64_t expiry_ms;
    bool has_fanouts;
    int64_t oldest_ms; /* of what retention will remove */
    int64_t lease_ms;  /* when a lease may lapse that a held worker would want to hear of */
};

struct release {
    struct catalogue catalogue;
    bool knows_triggers;
    struct map signal_triggers; /* by the signal's name */
    struct map outlines;        /* of foreign flows, by name */
    struct release *next;       /* less recently used */
};

/* The effects that this engine has begun and whose outcome is not yet stored. */
struct flights {
    struct flight *all;
    struct effect *landed, *last_landed; /* those with an outcome */
    struct lane *lanes;
    int64_t count, bytes; /* still under way */
    int64_t count_max;
};

enum counter {
    COUNT_STARTED,
    COUNT_COMPLETED,
    COUNT_FAILED,
    COUNT_CANCELLED,
    COUNT_SIGNALS,
    COUNT_STEPS,
    COUNT_COMMITS,
    COUNT_FAILED_COMMITS,
    COUNTER_COUNT
};

struct notice {
    const char *event;
    json_t *facts;
};

/* What other engines have done. */
struct news {
    bool has_any;
    bool is_poll_due, has_chores, has_work;
    uint64_t watched_buckets[WATCH_BUCKETS / 64]; /* those with a run that has changed */
};

/* How the last commits went. */
struct crowding {
    int64_t commit_us;
    int callers; /* of the last, if it took longer than the work in it */
    int streak;
};

struct engine {
    struct engine_options options;
    struct store *store;
    struct language language;
    char link_key[80]; /* signs the links to approval requests */
    char tag[16];      /* begins the ids that this store makes up */

    /* Shared with other threads, under the lock. */
    pthread_mutex_t lock;
    pthread_cond_t stirred;
    struct call_list inbox;
    struct effect *outcomes, *last_outcome;
    struct news news;
    bool is_stopping, has_abandoned;
    int awaited_calls; /* writes for which the next turn is lingering */

    /* The rest belongs to the engine's thread. */
    pthread_t thread;
    bool has_thread;
    struct arena arena;   /* of the current turn */
    struct arena scratch; /* for rows that are needed only for a moment */
    struct turn *turn;
    struct call_list reads, writes;
    struct call_list clock_moves;
    int64_t clock_target_ms;             /* of the first of those, or TIME_NEVER */
    struct call *watches[WATCH_BUCKETS]; /* by run */
    size_t watch_count;
    int64_t watch_deadline_ms;
    struct flights flights;
    struct crowding crowding;
    bool is_draining;        /* on its way to stopping, it only stores outcomes */
    int64_t clock_offset_ms; /* of a shared store: its clock less the steady one */
    int polls;
    int64_t circling_minute, circling_count;
    int64_t next_foreign_note_ms;
    struct agenda agenda;
    struct release *releases;
    int64_t store_generation;
    int64_t newest_release; /* -1 if it is not known */
    bool is_failing;        /* the last write did */
    struct error failure;
    int64_t resume_ms; /* on the steady clock: no work of its own before this */
    int64_t counts[COUNTER_COUNT];
};

struct live;
typedef void op_done(struct turn *turn, struct op *op, void *context);
typedef void visitor(struct turn *turn, struct live *live, void *context);

struct visit {
    visitor *visit;
    void *context;
    struct visit *next;
};

/* A run that this turn has to do with. */
struct live {
    int64_t number;
    struct record row; /* as loaded; `number` is 0 if there is no such run, and `message` tells of damage */
    struct run *run;   /* NULL until live_run has been called */
    const char *lack;  /* why this program cannot work on it, or NULL */
    bool is_loaded, is_migrated, is_new, is_changed, is_stirred;
    bool is_blocked;              /* until the store has answered */
    bool is_answered;             /* by `answer` */
    enum run_status known_status; /* as its parent last heard */
    json_t *answer;
    struct budget budget;
    struct visit *visits, *last_visit;
    struct live *next_stirred;
};

/* A run that an earlier try of this turn found to be damaged, or to need a foreign flow. */
struct damage {
    int64_t run;
    struct error error;
    struct damage *next;
};

struct turn {
    struct engine *engine;
    struct arena *arena;
    struct world world;
    int64_t now_ms;
    bool will_write;
    bool does_chores, reads_deadlines;
    struct call *calls;
    struct op *batch, *last_op;
    struct map lives; /* by number */
    struct live *stirred, *last_stirred;
    struct map claims;
    struct budget budget; /* of all its runs together */
    int rounds;
    bool has_checked_release;
    struct takeoff *takeoffs, *last_takeoff; /* effects to begin after the commit */
    struct map dropped_effects;              /* by number */
    size_t landed_count;                     /* the outcomes that it stores */
    struct map throttles;                    /* by key: those that may let someone pass */
    struct map queues;                       /* by name: those with new work */
    bool rechecks_queues, has_takers, has_revoked;
    struct record *offers; /* new work that is not yet in the batch */
    size_t offer_count;
    struct map record_runs; /* by the record's key: the runs that it has started in this turn */
    struct firing *untaken, *last_untaken; /* signals that may start a run */
    struct agenda agenda;                  /* as it will be after the commit */
    struct call **woken;                   /* held calls that the commit answers */
    size_t woken_count;
    struct call_list answered; /* the same, after the commit */
    bool has_recovered;        /* it is the first commit after a failure */
    struct map callers;        /* by the hash of their token */
    int64_t counts[COUNTER_COUNT];
    struct notice *notices;
    size_t notice_count;
    int64_t current_run; /* to blame for damage */
    struct damage *damages;
    bool defers_new_runs; /* one was to blame, and has another number in each try */
};

/* turn.c */
void turn_take(struct engine *engine, struct call_list calls, bool will_write, bool does_chores);
void turn_queue(struct turn *turn, enum op_kind kind, struct record in, op_done *done, void *context);
struct op *turn_query(struct turn *turn, enum op_kind kind,
                      struct record in); /* at once, ahead of the batch */
void rows_sort_by_number(struct op *op); /* RETURNING promises no order */
/* False if another call of this turn has claimed the same, in which case this one waits for the next. */
bool turn_claim(struct turn *turn, struct call *call, const char *what, const char *name);

/* Has the turn repeated with that run marked as damaged, unless this is the repeat. */
void turn_blame_once(struct turn *turn, int64_t run, const char *message);

json_t *turn_notice(struct turn *turn, const char *event); /* returns its facts, to be filled in */

/* operations/tokens.c. False if it has refused the call. */
bool caller_check(struct turn *turn, struct call *call);
bool caller_recheck(struct turn *turn, struct call *call); /* of a held call */

/* operations/catalogue.c */
struct definition *release_find_flow(struct turn *turn, struct call *call,
                                     const char *name); /* or answers 404 */

/* operations/explain.c */
int64_t key_likeness(struct arena *arena, const char *key);

/* engine.c */
void engine_dispose(struct engine *engine, struct call *call);
void engine_log(struct engine *engine, const char *format, ...) PRINTF_LIKE(2);

/* crowding.c */
void crowding_note_commit(struct turn *turn, int64_t began_us, int64_t committing_us);
void crowding_linger(struct engine *engine); /* under the lock, after a step that did something */

/* foreign.c. A catalogue must be that of a release or a draft. */
const char *foreign_lack(struct turn *turn, struct catalogue *catalogue, const char *flow); /* or NULL */
/* Of a foreign flow, only the name, key and triggers can be used. */
const struct flow *flow_or_outline(struct turn *turn, struct catalogue *catalogue, const char *name);
bool lane_is_foreign(const struct engine *engine, const char *lane);
void foreign_note(struct turn *turn, const struct live *live); /* in the log, now and then */

/* ids.c */
const char *id_text(struct turn *turn, int64_t number, const char *label);
int64_t id_number(const struct engine *engine, const char *id); /* 0 unless the store made it up */
int64_t id_find_run(struct turn *turn, const char *id);         /* 0 for an unknown label */
bool id_check_label(struct turn *turn, struct call *call, const char *label);

/* live.c */
void live_visit(struct turn *turn, int64_t run, visitor *visit, void *context); /* or only loads it */
void live_visit_id(struct turn *turn, struct call *call, const char *id, visitor *visit); /* or answers 404 */
void live_deliver(struct turn *turn, int64_t run, struct command command);
struct run *live_run(struct turn *turn, struct live *live); /* NULL if it is missing or damaged */
struct live *live_start(struct turn *turn, struct catalogue *catalogue, const char *label,
                        struct beginning beginning, struct error *error);                /* NULL on failure */
struct run *live_run_or_refuse(struct turn *turn, struct live *live, struct call *call); /* 409 if damaged */
enum run_status live_status(struct live *live);
void live_stir(struct turn *turn, struct live *live);
void live_answer(struct turn *turn, struct live *live, json_t *answer);
void live_work(struct turn *turn, struct live *live);
void live_save(struct turn *turn, struct live *live);
struct part_list live_load_parts(void *turn, int64_t run, int64_t first, int64_t last, int64_t limit);

/* requests.c */
void requests_carry_out(struct turn *turn, struct live *live);
typedef void request_handler(struct turn *turn, struct live *live, const struct request *request);
struct record request_record(const struct live *live, const struct request *request); /* says who asks */
op_done answer_expired; /* tells the live run that is its context whether a row came back */
void reply_to(struct turn *turn, const struct record *task,
              json_t *reply); /* run, part, activation and task */

/* children.c */
request_handler child_start, child_cancel, child_retry, child_check;
void child_report(struct turn *turn, struct live *live,
                  enum run_status before); /* tells its parent of a new status */
visitor visit_to_cancel;
bool run_cancel_damaged(struct turn *turn,
                        struct live *live); /* false unless it is damaged and has not ended */

/* flights.c */
request_handler effect_request, effect_drop;
/* With `task.version` 1, the engine repeats it by itself for days after a failure that may pass. */
void effect_add(struct turn *turn, struct record task, const char *kind, const char *lane, json_t *order);
void flights_init(struct engine *engine);
void flights_collect(struct engine *engine);
bool flights_have_chores(const struct engine *engine);
void flights_begin_chores(struct turn *turn);
void flights_wake_due(struct turn *turn, int64_t due_ms);
void flights_commit(struct turn *turn);
void flights_close(struct engine *engine);

/* platform.c */
struct platform_event {
    const char *name, *parm1, *parm2;
    const char *source; /* in words */
    json_t *context;    /* more variables for its notifications, or NULL */
};
request_handler platform_request;
const char *platform_source(struct turn *turn, const struct live *live);
void platform_fire(struct turn *turn, struct platform_event event);
void platform_log_error(struct turn *turn, const char *name, const char *source, const char *message);
/* For an effect of no run, whose `task` says what it belongs to. `retry_ms` is 0 if it is over. */
void platform_take_outcome(struct turn *turn, const char *task, json_t *outcome, int64_t retry_ms);

/* records.c */
enum record_write { WRITE_REPLACE, WRITE_MERGE, WRITE_DELETE };
struct record_change_order {
    const char *table, *id;
    enum record_write how;
    json_t *fields;
    int64_t chain;
    /* The outcome. */
    json_t *previous, *record;
};
request_handler record_request;
json_t *record_read(struct turn *turn, const char *table, const char *id); /* NULL if there is none */
bool record_write(struct turn *turn, struct record_change_order *order, struct error *error);
void record_visit_runs(struct turn *turn, const char *key, visitor *visit, void *context);

/* rules.c */
void rules_apply(struct turn *turn, const struct record_change_order *order, const char *key,
                 json_t *variables);
void rule_take_outcome(struct turn *turn, const json_t *about, json_t *outcome);

/* approvals.c */
request_handler approvals_ask, approvals_remind, approvals_close;
const char *approval_signature(struct turn *turn, int64_t number);
const struct record *approval_find(struct turn *turn, int64_t number); /* NULL if there is none */
const char *approval_state_name(const struct record *approval);
extern const struct choice approval_states[];
/* Returns 200, or 409 if it is no longer open, or 0 if the call has been put off to the next turn. */
int approval_decide(struct turn *turn, struct call *call, const struct record *approval, bool approves,
                    const char *comment);

/* throttles.c */
request_handler throttle_join, throttle_leave;
void throttles_take_due(struct turn *turn, int64_t due_ms);
bool throttles_settle(struct turn *turn); /* false if there was nothing to do */

/* offers.c */
request_handler work_offer;
void offers_lease(struct turn *turn, struct op *taken); /* fills up what OP_TAKE_WORK has given */
void offers_store(struct turn *turn);
bool offers_must_precede(enum op_kind kind); /* it may touch their rows */

/* operations/work.c */
void workers_serve(struct turn *turn);

/* schedules.c */
void schedules_update(struct turn *turn, struct catalogue *catalogue);
void schedules_take_due(struct turn *turn, int64_t due_ms);

/* signal_triggers.c */
bool signal_has_trigger(struct turn *turn, const char *name);
bool signal_triggers_settle(struct turn *turn);

/* signals.c */
struct firing {
    int64_t number;
    int64_t woken;
    struct signal signal;
    json_t *started; /* the ids of the runs that it has triggered, or NULL */
    struct firing *next;
    void (*done)(struct turn *turn, struct firing *firing); /* optional */
    void *context;
};
struct firing *signal_fire(struct turn *turn, struct signal signal, const char *label);
void signal_return(struct turn *turn, int64_t signal);
request_handler signal_open_wait, signal_resume_waits;
void signal_drain_fanouts(struct turn *turn);

/* chores.c */
int64_t chores_due_ms(const struct engine *engine);
void chores_begin(struct turn *turn);
void chores_end(struct turn *turn);
int64_t chores_margin_ms(const struct engine *engine);

/* news.c */
void news_join(void *engine);
void news_read(struct engine *engine);
const char *news_compose(struct turn *turn); /* NULL if other engines need not hear of the turn */

/* clock.c */
bool clock_step(struct engine *engine);
int64_t clock_begin_turn(struct engine *engine); /* the time of a transaction that has just begun */

/* releases.c */
struct catalogue *release_get(struct turn *turn, int64_t number);
struct catalogue *release_newest(struct turn *turn);
const void *release_next(struct catalogue *catalogue, enum definition_kind kind,
                         size_t *index);            /* skips unreadable ones */
struct catalogue *release_draft(struct turn *turn); /* a copy of the newest, that lives as long as the turn */
void release_publish(struct turn *turn, struct catalogue *draft);
void releases_trim(struct engine *engine, size_t kept);

/* view.c */
void view_run(struct turn *turn, struct live *live, bool is_brief, struct buffer *out);

/* watch.c */
void watch_run(struct turn *turn, struct call *call, struct watch watch); /* answers with the run, in time */
void watch_look_again(struct turn *turn, struct call *call);
void watches_check(struct turn *turn);
struct call *watches_of(struct engine *engine, int64_t run); /* a list that has those and others */
void watch_hold(struct engine *engine, struct call *call);
void watch_release(struct engine *engine, struct call *call);
void watches_look_again(struct engine *engine, size_t bucket);
void watches_sweep(struct engine *engine, int64_t steady_ms);
