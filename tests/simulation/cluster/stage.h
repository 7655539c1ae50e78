/* Three engines on PostgreSQL, with the real driver.
 *
 * Each engine is on a *node*, which has a thread for the engine's steps and the driver's own, the *heart*.
 * Only one thread runs at a time, and the seed says which. An engine hands back before each of its round
 * trips, and when the server has it wait for a lock. So transactions overlap in any way, but commits come one
 * at a time, and after each the ledger looks at a *mirror* of the database.
 *
 * The database's clock is the simulation's. The nodes' steady clocks and heartbeats go by *ticks*. Only the
 * server's patience with locks runs in real time, which is why a seed does not always go the same way. */
#pragma once

#include "../simulation.h"

#include <libpq-fe.h>
#include <pthread.h>
#include <semaphore.h>

enum point { AT_REST, AT_BEGIN, AT_BATCH, AT_COMMIT, AT_LOCK };

enum line { ENGINE_LINE, HEART_LINE, LINE_COUNT };

struct node {
    struct simulation *s;
    struct member *member;
    pthread_t thread;
    sem_t may_go, may_beat;
    bool is_to_end;
    enum point point; /* where its engine is */
    bool was_busy;    /* in its last step */
    int64_t steady_ms;
    PGconn *lines[LINE_COUNT];
    void (*on_news)(void *engine, const char *news);

    /* Its turn, or its last. */
    bool is_in_turn, will_write, has_ended_turn, has_failed;
    int64_t turn_ms, began_step;

    bool is_frozen, is_heart_frozen;
    uint64_t kill_count;
    bool is_cut_off;   /* it gets no new connection */
    bool loses_answer; /* that it waits for next */
};

extern struct node nodes[MEMBERS_MAX];
#define EACH_NODE(each)                                                                                      \
    for (struct node *each = nodes; each < nodes + MEMBERS_MAX; each++) /* NOLINT(*-macro-parentheses) */

/* threads.c */
extern _Thread_local struct node *this_node; /* for which the thread is working, or NULL */
extern _Thread_local bool is_heart;
void node_start(struct node *node);
void node_end(struct node *node);
void node_run(struct node *node);  /* until its engine's next point */
void node_beat(struct node *node); /* its heart passes on the news, and beats if that is due */
void hand_back(enum point point);  /* by the engine's thread; on the main one it does nothing */
void heart_rest(void);

/* network.c */
void cut_line(struct node *node, enum line line, bool is_silent); /* silent: the server is not told */
bool await_lock(const struct node *node);                         /* true if it has an answer now */
void age_lost_sessions(bool ends_all);

/* turns.c */
struct store *staged_store(struct store *real, struct node *node);

/* mirror.c. It has the simulation's own connection. */
void database_create(void);
void database_drop(void);
const char *database_url(void);
void database_empty(struct simulation *s);
int64_t database_ask(struct simulation *s, const char *sql); /* its first value, or 0 */
void mirror_update(struct simulation *s);
int64_t mirror_change_count(void);

/* stage.c */
void node_open(struct node *node);
void node_close(struct node *node); /* which must be at rest */
bool node_move(struct node *node);  /* runs it, and looks; false if it is still waiting for a lock */
void tick(struct simulation *s);
void work_for_a_while(struct simulation *s);
void note_trouble(void); /* after which the engines may need some ticks to find out */

/* faults.c */
action kill_any, restart_any, stall_any, stall_any_heart, cut_any, cut_off_any, mend_any, mend_all;

/* queries.c */
extern const struct query cluster_bookkeeping[], cluster_invariants[], cluster_situations[];
