/* libtarry: the tarry workflow engine, inside your own program.
 *
 *     tarry_engine *engine = tarry_new();
 *     tarry_reply *reply = NULL;
 *     if (tarry_open(engine, "tarry-data", &reply) ||
 *         tarry_deploy(engine, xml, strlen(xml), &reply) ||
 *         tarry_start(engine, "invoice", "{\"number\": 2041}", NULL, &reply))
 *         fprintf(stderr, "%s\n", tarry_reply_message(reply));
 *     else
 *         puts(tarry_reply_get(reply, "/id", TARRY_TEXT));
 *     tarry_reply_free(reply);
 *     tarry_free(engine);
 *
 * Build with `pkg-config --cflags --libs tarry`, or with CMake's find_package(tarry) and tarry::tarry.
 *
 * Text is UTF-8 and ends with a NUL. The library copies what it needs of its arguments. It works on threads
 * of its own, on which all signals are blocked, and it never exits, prints or installs a signal handler. Any
 * number of threads may use an engine at once, but not the child of a fork. A reply, task or work belongs to
 * one thread at a time. Your callbacks must return: no longjmp, no C++ exception.
 *
 * Later versions of libtarry.so.0 only add to this file. Expect statuses that you do not know. */
#ifndef TARRY_H
#define TARRY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct tarry_engine tarry_engine;
typedef struct tarry_reply tarry_reply;
typedef struct tarry_task tarry_task;
typedef struct tarry_work tarry_work;

typedef enum tarry_status {
    TARRY_OK = 0,          /* and if it was a write, it is on disk */
    TARRY_INVALID = 1,     /* bad input, or input past a limit */
    TARRY_NOT_FOUND = 2,   /* no such flow, run or route */
    TARRY_CONFLICT = 3,    /* the run's status does not allow it, or another engine has the folder */
    TARRY_UNAVAILABLE = 4, /* the store is failing or the engine has stopped; a write may have happened */
    TARRY_NO_MEMORY = 5,   /* a write may have happened */
    TARRY_MISUSE = 6,      /* a NULL that is not allowed, or a call at the wrong time */
    TARRY_FAILED = 7,      /* anything else, such as a damaged store */
} tarry_status;

/* How a value is written. Reading as TARRY_TEXT gives a text without quotes or escapes, null as empty text,
 * and anything else as JSON. */
typedef enum tarry_format { TARRY_TEXT = 0, TARRY_JSON = 1 } tarry_format;

const char *tarry_version(void); /* such as "0.2.0" */

/* Replies ---------------------------------------------------------------------------------------------------
 *
 * A function that returns a status takes a `tarry_reply **` last, which may be NULL. Like the buffer of
 * getline, the variable starts as NULL, is reused from call to call, and is freed once at the end. A call
 * frees the earlier reply only as it returns, so its arguments may point into that one.
 *
 * Texts last as long as their reply, which may outlive the engine. These functions accept NULL, which is what
 * you get if there was no memory for a reply. */

const char *tarry_reply_message(const tarry_reply *reply); /* what went wrong, or empty text; never NULL */
const char *tarry_reply_body(const tarry_reply *reply);    /* as the HTTP API gives it; never NULL */
int tarry_reply_http_status(const tarry_reply *reply);     /* tells 201, a new run, from 200, a repeated id */

/* The part of the body at a JSON pointer (RFC 6901), such as "/variables/items/0". NULL if there is none. */
const char *tarry_reply_get(tarry_reply *reply, const char *pointer, tarry_format format);

void tarry_reply_free(tarry_reply *reply);

/* An engine's life: new, then options and activities, then open, and in the end free ------------------- */

tarry_engine *tarry_new(void); /* NULL if there is no memory; other calls then return TARRY_NO_MEMORY */

/* Before tarry_open, which checks the values. NULL restores the default.
 *
 *   program      The path of the tarry program, in whose processes scripts run. Default: the one on PATH.
 *   listen       HOST:PORT at which to answer HTTP, so that webhooks and the tarry command reach this engine.
 *                Default: nowhere.
 *   token        The admin token for `listen`. Default: the one in the data folder, made on first use.
 *   retention, audit-retention, allow-hosts, ca-file, smtp, smtp-credential, mail-from, public-url, clock
 *                As the options of `tarry serve`. */
tarry_status tarry_set_option(tarry_engine *engine, const char *name, const char *value, tarry_reply **reply);

/* Before tarry_open. `log` hears of trouble that no caller is told about, such as a failing store. It is
 * called on the engine's thread, where calls to an engine return TARRY_MISUSE. */
tarry_status tarry_set_log(tarry_engine *engine, void (*log)(const char *message, void *context),
                           void *context, tarry_reply **reply);

/* Opens a store, creating it if need be, and lets its runs go on. `store` is the path of a data folder, a
 * postgres:// address, or NULL for a store in memory. A folder has one engine at a time, by the same lock as
 * the tarry program takes; a holder that does not listen is waited for, for up to 20 seconds.
 *
 * It is refused if a deployed flow needs an activity that has not been registered. After a failure you may
 * try again. The reply is {"url": where it listens, or null}. */
tarry_status tarry_open(tarry_engine *engine, const char *store, tarry_reply **reply);

/* Ends all work for good, after up to three seconds for effects under way. Calls that are waiting for a run
 * return it as it is, and later calls TARRY_UNAVAILABLE. Unfinished runs go on at the next opening, as they
 * do after a crash. Use it to get your threads out of the library before tarry_free. */
void tarry_stop(tarry_engine *engine);

/* Stops the engine, waits for work handlers to return, and closes the store. No other thread of yours may be
 * using the engine. Neither this nor tarry_stop may be called from a callback. */
void tarry_free(tarry_engine *engine);

/* Using an engine. Each of these is a route of the HTTP API, and replies as that does ------------------- */

/* Adds the definitions of an XML document. Doing so again changes nothing, so a host can deploy at each
 * start. Errors and warnings are at "/diagnostics". */
tarry_status tarry_deploy(tarry_engine *engine, const char *xml, size_t length, tarry_reply **reply);

/* Replies with the run, once it has got to its first wait or effect. `input` is a JSON object or NULL. With
 * an `id` of your own, a repeated call starts nothing and gives the existing run. */
tarry_status tarry_start(tarry_engine *engine, const char *flow, const char *input, const char *id,
                         tarry_reply **reply);

/* `key` and `payload` are text, and may be NULL. "/woken" is the number of waits that it has ended. */
tarry_status tarry_signal(tarry_engine *engine, const char *name, const char *key, const char *payload,
                          tarry_reply **reply);

/* Fires a workflow event at the run's tasks that have registered it. `data` is JSON or NULL. */
tarry_status tarry_send_event(tarry_engine *engine, const char *run, const char *name, const char *data,
                              tarry_reply **reply);

/* Replies with the run. It first waits up to `wait_ms` for the run to end or fail. Running out of time is no
 * error, so look at "/status". */
tarry_status tarry_get_run(tarry_engine *engine, const char *run, int64_t wait_ms, tarry_reply **reply);

/* Any request of the API, as an admin and without a socket. `target` is the path and query, percent-encoded:
 * "/v1/runs?status=failed". `body` may be NULL. */
tarry_status tarry_request(tarry_engine *engine, const char *method, const char *target, const char *body,
                           tarry_reply **reply);

/* Activities of your own ------------------------------------------------------------------------------------
 *
 * An activity is a type of task. Flows use it like a built-in one, and are checked against its parameters and
 * results. Its handlers are of two kinds.
 *
 * TASK HANDLERS (on_...) decide. They run on the engine's thread, inside a transaction that may be rolled
 * back and tried again. So a handler may be called several times for one occasion, and a call may come to
 * nothing. Only what it does through its `task` is committed, exactly once. It must change nothing else, must
 * keep no state of a task outside the task, and should be quick, as all runs wait for it. Calls to an engine
 * return TARRY_MISUSE there.
 *
 * THE WORK HANDLER acts. It runs on one of eight threads, after the transaction that asked for it has been
 * committed, and may block and call the engine. It runs at least once: again, if the process ends before its
 * outcome is stored. */

typedef struct tarry_param {
    const char *name;
    /* "text" (or NULL), "number", "count", "boolean", "duration", "time", "object", "list", or "value" for
     * any JSON. A duration arrives as milliseconds, and a time as milliseconds since 1970. */
    const char *type;
    bool is_required;
    const char *fallback; /* the default, as a flow would write it */
    const char *description;
} tarry_param;

/* Tells the library the layout of tarry_activity and tarry_param, so that both can grow. */
#define TARRY_ACTIVITY_LAYOUT 1

/* Only `layout`, `type` and `on_execute` are required. Leave the rest zeroed if you do not need it. */
typedef struct tarry_activity {
    int layout;       /* TARRY_ACTIVITY_LAYOUT */
    const char *type; /* as in <task type="...">: letters, digits, _, - and . */
    const char *description;
    const tarry_param *params;  /* ended by one without a name */
    const char *const *results; /* ended by NULL; by default just "done" */
    void *context;              /* passed to each handler */

    /* After a handler, the task ends with "done", unless it has ended otherwise, waits, or has work out. */
    void (*on_execute)(tarry_task *task, void *context);
    void (*on_timer)(tarry_task *task, void *context);
    /* An event that the task has registered, or any that is broadcast, such as "update". */
    void (*on_event)(tarry_task *task, const char *name, void *context);
    /* Its work has succeeded. If work fails, so does the task, and a <retry> in the flow applies. */
    void (*on_work_done)(tarry_task *task, void *context);
    /* It can neither wait nor refuse. It may ask for one last piece of work, which the run waits for. */
    void (*on_cancel)(tarry_task *task, void *context);

    void (*work)(tarry_work *work, void *context);
} tarry_activity;

/* Before tarry_open. Every engine that opens the store needs the activities that its runs use. */
tarry_status tarry_register(tarry_engine *engine, const tarry_activity *activity, tarry_reply **reply);

/* Inside a task handler -------------------------------------------------------------------------------------
 *
 * The task, and the texts that it gives you, last until the handler returns. Errors are sticky, so there is
 * nothing to check: a bad argument or a limit fails the task, and lack of memory or a store fault has the
 * transaction tried again. After either, further calls do nothing and give NULL or 0. When a task fails, the
 * variables that this handler has set are undone. */

const char *tarry_task_run_id(tarry_task *task);
int64_t tarry_task_now_ms(tarry_task *task); /* the engine's clock, since 1970 */

/* These give NULL, or 0, for what is absent. Parameters were evaluated once, when the task began. */
const char *tarry_task_param(tarry_task *task, const char *name, tarry_format format);
int64_t tarry_task_param_integer(tarry_task *task, const char *name); /* count, duration, time or boolean */
const char *tarry_task_variable(tarry_task *task, const char *name, tarry_format format);
const char *tarry_task_recall(tarry_task *task, const char *name, tarry_format format);
/* Part of the event's data, or of the work's output, by JSON pointer. "" is all of it. */
const char *tarry_task_data(tarry_task *task, const char *pointer, tarry_format format);

/* A NULL value removes. What a task remembers is stored with it, for its own later handlers alone. */
void tarry_task_set_variable(tarry_task *task, const char *name, const char *value, tarry_format format);
void tarry_task_remember(tarry_task *task, const char *name, const char *value, tarry_format format);
void tarry_task_log(tarry_task *task, const char *message); /* into the run's history */

/* Each of these three makes the task wait until a handler ends it, over any number of restarts. That fails
 * the task where a run may not park, as in an inline subflow. A task has one timer, which fires once. */
void tarry_task_wait(tarry_task *task);
void tarry_task_set_timer(tarry_task *task, int64_t after_ms);
void tarry_task_register_event(tarry_task *task, const char *name);

void tarry_task_clear_timer(tarry_task *task);
void tarry_task_unregister_event(tarry_task *task, const char *name);

/* Has the work handler called with `input`, which may be NULL. A task has one piece of work out at a time,
 * which is abandoned if the task ends first. A task with an <undo> or a shield is not cancelled until its
 * work is through and on_work_done has been called. */
void tarry_task_request_work(tarry_task *task, const char *input, tarry_format format);

/* These take effect when the handler returns. `result` is one of the activity's, or NULL for "done". */
void tarry_task_finish(tarry_task *task, const char *result);
void tarry_task_fail(tarry_task *task, const char *message); /* with the code TYPE_failed */
/* The same, with a code of your own for <catch code="...">. NULL stands for the default. Unless
 * `may_retry`, a <retry> in the flow does not apply. */
void tarry_task_fail_with_code(tarry_task *task, const char *code, const char *message, bool may_retry);

/* Inside the work handler. The work and its texts last until it returns --------------------------------- */

const char *tarry_work_input(tarry_work *work, const char *pointer, tarry_format format);

/* The same each time that this work is repeated, after a crash or by <retry>, and different for any other. */
const char *tarry_work_key(tarry_work *work);

/* True once the outcome is no longer wanted, as the task has ended or the engine is closing. */
bool tarry_work_is_abandoned(const tarry_work *work);

/* With none of these, the work succeeds without output. A failure is sticky. */
void tarry_work_set_output(tarry_work *work, const char *output, tarry_format format);
void tarry_work_fail(tarry_work *work, const char *message);
void tarry_work_fail_with_code(tarry_work *work, const char *code, const char *message, bool may_retry);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
