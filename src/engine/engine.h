/* The engine: takes calls, fires timers, and commits the work of many runs at once. */
#pragma once

#include "effects/effect.h"
#include "engine/call.h"
#include "store/store.h"

struct engine_options {
    struct store *store;         /* the engine closes it, even if it fails to open */
    struct performer *performer; /* likewise; without one, effects stay queued */
    bool has_manual_clock;
    int64_t clock_ms;
    /* It does only what calls ask for: no timer fires, and no answer is held. For one-off commands. */
    bool is_passive;
    /* Steps that one run may do in one commit; 0 for the default. Tests make it small. */
    int64_t slice_steps;
    bool checks_trees;          /* for tests: as of struct world */
    size_t turn_bytes;          /* likewise, in place of TURN_MAX_BYTES */
    int64_t retention_ms;       /* for ended runs and platform events; 0 keeps them for ever */
    int64_t audit_retention_ms; /* likewise, for the audit trail */
    /* All of these are optional. */
    /* What an operator may want in a log, once it is committed. `facts` is an object. */
    void (*notice)(void *owner, const char *event, const json_t *facts);
    const struct language *language; /* engine_language() with more task types; it must outlive the engine */
    const char *public_url;          /* with which mailed links begin; it must outlive the engine */
    bool is_public_url_given;        /* rather than the address at which it listens */
    const char *mail_credential;     /* its name, to log in to the mail server; it must outlive the engine */
    const char *stand_in_secret; /* for scenarios: what expressions sign with, whichever secret they name */
    const char *(*setting)(void *owner, const char *name); /* by default, TARRY_SETTING_NAME */
    void (*log)(void *owner, const char *message);         /* trouble that no caller is told about */
    void *owner;
};

/* The detail of a 503 to a call that has certainly had no effect. */
#define ENGINE_IS_STOPPING "the engine is stopping"

/* The kind of a host's own effects. Their lane is this, a space and the task type. */
#define HOST_EFFECT "host"

struct engine;

/* The built-in task types and triggers, with the check of scripts. */
struct language engine_language(void);

/* A duration or "forever", as a user has given it for the option `name`. It escapes if it is neither. */
int64_t retention_read(const char *name, const char *text);

struct engine *engine_open(const struct engine_options *options, struct error *error); /* NULL on failure */

/* Gives the engine a thread. Without one, it works only inside engine_step and engine_call. */
bool engine_start(struct engine *engine, struct error *error);

/* Finishes the commit under way, and answers all other calls, now and later, with 503. */
void engine_stop(struct engine *engine);
void engine_close(struct engine *engine); /* stops it first */

/* These three are thread-safe. A call must have been prepared. */
void engine_submit(struct engine *engine, struct call *call);
void engine_call(struct engine *engine, struct call *call); /* returns once it is answered */
/* Has a held call answered soon, because nobody is listening. The caller must know that it is still alive. */
void engine_abandon(struct engine *engine, struct call *call);

/* For file streams, which must be closed before the engine is. */
struct vault *engine_vault(struct engine *engine);

bool engine_has_thread(const struct engine *engine);

/* For an engine without a thread: one turn each for reads, chores and writes, unless they fail. False if
 * there was nothing to do. */
bool engine_step(struct engine *engine);
int64_t engine_now_ms(const struct engine *engine);
int64_t engine_next_due_ms(const struct engine *engine);      /* when a step has work again, or TIME_NEVER */
void engine_set_clock(struct engine *engine, int64_t now_ms); /* a manual one, even backwards */
