/* A request to the engine and its answer. HTTP, the command line and tests all use these. */
#pragma once

#include "base/trace_context.h"
#include "engine/audit_actions.h"
#include "engine/caller.h"

#include <stdatomic.h>

struct call;
struct turn;

enum access {
    ACCESS_READ,
    ACCESS_WRITE,
    ACCESS_WRITE_ALONE, /* in a transaction of its own */
};

/* What an operation does about a caller who is limited to some flows or queues. */
enum limits {
    LIMITS_REFUSED, /* nothing, so the engine refuses such callers */
    LIMITS_CHECKED, /* it asks callers.h, or finds all by live_visit_id and release_find_flow, which do */
    LIMITS_MOOT,    /* it neither tells of a flow nor changes one */
};

/* `perform` may run several times for one call, since a transaction may be tried again. So it changes
 * nothing but the store and the call's answer. */
struct operation {
    const char *summary;
    enum access access;
    void (*perform)(struct turn *turn, struct call *call);
    struct param_list params;
    enum limits limits;
    bool takes_document; /* the body is not JSON arguments */
    bool takes_request;  /* nor is the query, and it checks the caller itself */
    bool takes_files;    /* see uploads.h; it gets `request` */
    bool is_errand;      /* effects depend on it, so it is done for as long as they get time to end */
    /* Takes its place if the argument `dry_run` is true. It has the same parameters, and only reads. */
    const struct operation *dry_run;
    bool is_dry_run;         /* so it has a turn of its own, and viewers may ask for it too */
    enum audit_action audit; /* see audit.h */
    bool takes_request_id;   /* though it is not audited; see repeats.h */
};

/* Its `params`, then `reason` if it is audited, and last any `request_id`. */
struct param_list operation_params(struct arena *arena, const struct operation *operation);

#define TOKEN_PREFIX "tarry_"

/* A new token, and what is stored in its place. NULL for text that cannot be a stored token. */
const char *token_generate(struct arena *arena);
const char *token_hash(struct arena *arena, const char *token);

/* What becomes of a call when its transaction has committed. */
enum disposition { CALL_ANSWERED, CALL_POSTPONED, CALL_WATCHES_RUN, CALL_MOVES_CLOCK };

enum watch_condition {
    WATCH_NOTHING,
    WATCH_SETTLED, /* the run has got to a wait, an effect or its end */
    WATCH_ENDED,   /* or failed */
    WATCH_CHANGED,
};

struct demand;
struct live;

struct watch {
    int64_t run; /* 0 for a worker that waits for work */
    /* In place of answering with the run. It must answer if the condition is WATCH_NOTHING. */
    bool (*try_to_answer)(struct turn *turn, struct live *live, struct call *call);
    enum watch_condition condition;
    int64_t revision; /* that the caller knows already */
    int64_t timeout_ms;
    int status; /* of the answer */
    bool is_brief;
    const struct demand *demand; /* of a worker */
    bool has_begun;
    bool needs_look;     /* the last has failed, so what it waits for may have happened */
    int64_t deadline_ms; /* on the steady clock */
};

/* How far a call has got that is done in several turns, by being postponed. */
struct progress {
    size_t count;
    int64_t count_at_once;
    const char *note;
};

struct call {
    struct arena arena; /* owns all of this */
    const struct operation *operation;
    json_t **arguments;     /* in the order of the operation's parameters */
    const char *reason;     /* for the audit trail, or NULL */
    const char *request_id; /* or NULL */
    const char *document;
    size_t document_length;
    const char *packed; /* the document as it was sent, if that was compressed */
    size_t packed_length;
    json_t *request;            /* for `takes_request`: method, headers and query */
    struct trace_context trace; /* from its headers */
    struct upload *upload;      /* if the body is streamed */
    bool streams_reply;   /* the caller fetches `reply_file` itself; others get a file's bytes as the reply */
    struct caller caller; /* zeroed, as a call from inside the process leaves it, it is the owner */
    const char *token_hash; /* if set, the engine finds `caller` by it */
    unsigned allowed_roles; /* a bit for each; 0 for all */
    /* Called once, on the engine's thread. The engine does not touch the call afterwards. */
    void (*answered)(struct call *call);
    void *owner;
    atomic_bool is_abandoned;

    /* The answer: an HTTP status, and JSON. From 400 on, that is a problem (RFC 9457). */
    int status;
    struct buffer reply;
    json_t *reply_headers;  /* if set, the reply is whatever they say; each line of a value is a header */
    const char *reply_file; /* its id, in place of `reply` */
    int64_t reply_file_bytes;

    /* The engine's own. */
    enum disposition disposition;
    struct watch watch;
    int64_t advance_ms; /* with CALL_MOVES_CLOCK */
    const char *note;   /* what the operation remembers while the call is held */
    struct progress progress, progress_if_committed;
    struct call *next;
};

struct call_list {
    struct call *first, *last;
};

void call_list_add(struct call_list *list, struct call *call);
struct call *call_list_take(struct call_list *list); /* the first, or NULL */

struct call *call_new(void); /* NULL if there is no memory */
void call_free(struct call *call);

/* Checks and converts the members of `arguments`, which may be NULL. If they are wrong, it refuses the call.
 */
bool call_prepare(struct call *call, const struct operation *operation, json_t *arguments);

/* An absent argument is NULL, 0 or false. */
const char *call_text(const struct call *call, size_t param);
int64_t call_integer(const struct call *call, size_t param);
bool call_flag(const struct call *call, size_t param);
int64_t call_choice(const struct call *call, size_t param); /* its place among the choices, from 1 */

/* The document as a JSON object. NULL if it has refused the call. */
json_t *call_read_object(struct call *call);

/* Begins the answer anew. */
struct buffer *call_reply(struct call *call, int status);

/* Answers with a problem, and returns false. Never escapes. */
bool call_refuse(struct call *call, int status, const char *format, ...) PRINTF_LIKE(3);

/* The same, but leaves the object open for more members. */
struct buffer *call_begin_problem(struct call *call, int status, const char *detail);
