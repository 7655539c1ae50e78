/* What goes into a run (commands) and what comes out of it (requests). The core does no I/O: the engine
 * carries out requests in their order, inside the transaction that stores the run. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* Names one activation of one task. Numbers are never used twice in a run, so a stale one finds nothing. */
struct address {
    int64_t part; /* the foreach pass that holds it, or 0 */
    int64_t activation;
};

/* These numbers are stored. */
enum command_kind {
    COMMAND_TIMER = 1,
    COMMAND_REPLY = 2,
    COMMAND_EVENT = 3,     /* for the executing tasks that have registered it */
    COMMAND_BROADCAST = 4, /* for all of them */
    COMMAND_RECORD = 5,    /* the run's record has changed to `data` */
};

struct command {
    enum command_kind kind;
    struct address to;
    const char *task; /* for people who look at the queue */
    int64_t at_ms;    /* when a timer was due, or anything else arrived */
    json_t *data;
    int64_t consumed_signal; /* goes back to the other waits if this one has ended meanwhile */
    const char *event;
    int64_t chain;            /* how many runs and rules have set each other off to cause it */
    const char *by;           /* who has sent it, for the history; or NULL */
    int64_t steps_since_wait; /* of its sender, if the run has sent it to itself */
};

/* Which stored signals a wait takes. */
enum look_back { LOOK_BACK_NONE, LOOK_BACK_TO_RUN, LOOK_BACK_ALL, LOOK_BACK_TO_SIGNAL };

struct signal_wait {
    const char *name, *key; /* an empty key matches any */
    enum look_back look_back;
    bool consumes;
    int64_t deadline_ms;
    const char *reader;  /* of a wait that could meet the same stored signal again: see REQUEST_NOTE_SIGNAL */
    int64_t last_signal; /* for LOOK_BACK_TO_SIGNAL: it takes those after this, or broadcasts unless it
                            consumes */
};

struct signal {
    const char *name, *key, *payload;
    bool is_broadcast;
    int64_t ttl_ms;
    int64_t chain;
};

enum request_kind {
    /* The run's own rows. */
    REQUEST_PUT_PART,      /* rows.first, rows.text */
    REQUEST_DROP_PARTS,    /* rows.first to rows.last */
    REQUEST_PUT_TIMER,     /* timer; activation 0 stands for "there is more to do" */
    REQUEST_DROP_TIMER,    /* */
    REQUEST_ADD_HISTORY,   /* rows */
    REQUEST_TRIM_HISTORY,  /* rows.first to rows.last */
    REQUEST_MOVE_DEADLINE, /* timer: of the task's wait, work or approvals */
    REQUEST_RENAME_TASK,   /* in all of its rows */
    /* Signals. A signal reaches a wait as the reply {"signal": number, "payload": text}. */
    REQUEST_FIRE_SIGNAL,   /* signal */
    REQUEST_OPEN_WAIT,     /* wait; one that looks back is answered, with a signal or nothing */
    REQUEST_EXPIRE_WAIT,   /* answered with {"expired": true}, or false if a signal has won */
    REQUEST_DROP_WAIT,     /* */
    REQUEST_NOTE_SIGNAL,   /* receipt: its reader will not look back at this signal or older ones */
    REQUEST_RETURN_SIGNAL, /* receipt.signal */
    REQUEST_DROP_RECEIPTS, /* */
    REQUEST_SUSPEND_WAITS, /* all of the run's */
    REQUEST_RESUME_WAITS,  /* likewise; the run must not work until they have looked back */
    /* Effects, performed after the commit. The outcome comes as a reply. */
    REQUEST_EFFECT, /* effect */
    REQUEST_DROP_EFFECT,
    /* Other runs. A child's end comes as the reply {"output": ...} or {"error", "code", "can_retry"}. */
    REQUEST_START_RUN,   /* start; answered with {"run": id, "number": ...} or {"error": ...} */
    REQUEST_CANCEL_RUN,  /* other_run */
    REQUEST_RETRY_RUN,   /* other_run */
    REQUEST_CHECK_RUN,   /* other_run; answered with its failure and {"is_checked": true}, or nothing */
    REQUEST_TELL_CALLER, /* news: becomes a reply to the task that waits for this run, if one does */
    /* Work for other programs, which reply with {"output": ...} or {"error", "code", "retry"}. A lease
     * that lapses is the reply {"lapses", "attempt", "is_last"}, and a failure after which the work stays is
     * {"setback", "until"}. Camunda's workers may add "locals", and to a failure "details" and "variables".
     */
    REQUEST_OFFER_WORK,  /* work */
    REQUEST_EXPIRE_WORK, /* answered like REQUEST_EXPIRE_WAIT */
    REQUEST_DROP_WORK,
    REQUEST_WITHDRAW_WORK, /* unless a worker has ever taken it; answered with {"withdrawn": whether it was}
                            */
    /* A throttle replies with {"passed": true}, or with false if the task has lost its place. */
    REQUEST_JOIN_THROTTLE, /* throttle */
    REQUEST_LEAVE_THROTTLE,
    /* A lock replies with {"held": true, "ticket": as asked}, and before that with false if it is not free.
     */
    REQUEST_TAKE_LOCK,    /* lock */
    REQUEST_RELEASE_LOCK, /* lock.key; or the place in line for it, if it has either */
    /* Approvals. A decision is a reply like an item of the task's `_decisions`, and a handover the reply
     * {"approver", "handed_from", "handed_to", "handed_by"}. */
    REQUEST_ASK_APPROVERS, /* approval */
    REQUEST_REMIND_APPROVERS,
    REQUEST_SETTLE_APPROVALS, /* the open ones are not required */
    REQUEST_CANCEL_APPROVALS,
    /* The platform. */
    REQUEST_FIRE_PLATFORM_EVENT, /* platform_event */
    REQUEST_READ_RECORD,         /* record; answered with {}, {"record": ...} or {"error": ...} */
    REQUEST_WRITE_RECORD,        /* record; answered with {} or {"error": ...} */
    REQUEST_WARN,                /* warning: that the run is overdue at `task`, which may be NULL */
    REQUEST_KIND_COUNT
};

struct request {
    enum request_kind kind;
    struct address from;
    const char *task;
    bool wants_answer; /* the run is held until run_answer */
    union {
        struct {
            int64_t first, last;
            const char *text;
        } rows;
        struct {
            int64_t due_ms;
            bool is_job; /* shown in the job queue */
        } timer;
        struct {
            const char *reader;
            int64_t signal;
        } receipt;
        struct signal signal;
        struct signal_wait wait;
        struct {
            const char *kind; /* "http", "mail", "script" or the library's "host" */
            const char *lane; /* effects of one lane queue behind each other, and behind no others */
            json_t *order;    /* what is to be done; the engine adds "identity" */
            int64_t origin;   /* the same for every try */
        } effect;
        struct {
            const char *flow;
            json_t *input;
            bool is_child;
            int64_t depth, chain;
        } start;
        int64_t other_run;
        json_t *news;
        const char *warning;
        struct {
            const char *queue;
            json_t *input;
            const char *stowed_input; /* from task_stow */
            int64_t input_bytes, attempt, deadline_ms, max_lapses;
        } work;
        struct {
            const char *key;
            int64_t limit, span_ms;
        } throttle;
        struct {
            const char *key;
            int64_t limit, ticket;
        } lock;
        struct {
            json_t *approvers;
            const char *title, *details;
            int64_t deadline_ms;
            /* Stored. Any of "form" (model/fields.h), "files", "is_personal" (nobody may stand in),
             * "excluded" (with identities as keys), "language", "zone", "is_task" (it is completed, not
             * decided) and "due". */
            json_t *terms;
        } approval;
        struct {
            const char *name, *parm1, *parm2;
        } platform_event;
        struct {
            const char *table, *id;
            json_t *fields;
            int64_t chain;
        } record;
    };
    struct request *next;
};
