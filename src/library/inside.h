/* What the files behind include/tarry.h share.
 *
 * An escape must never cross the host's frames. So each public function that can meet one makes an `attempt`
 * of its own, and one that a task handler has met is taken up again only after that handler has returned. */
#pragma once

#include "engine/engine.h"
#include "model/activity.h"
#include "tarry.h"

#include <pthread.h>

enum engine_option {
    OPTION_PROGRAM,
    OPTION_LISTEN,
    OPTION_TOKEN,
    OPTION_RETENTION,
    OPTION_AUDIT_RETENTION,
    OPTION_ALLOW_HOSTS,
    OPTION_CA_FILE,
    OPTION_SMTP,
    OPTION_SMTP_CREDENTIAL,
    OPTION_MAIL_FROM,
    OPTION_PUBLIC_URL,
    OPTION_CLOCK,
    OPTION_COUNT
};

struct host_activity {
    struct activity_type type; /* first, so that a step's type leads here */
    tarry_activity table;      /* only its handlers and context are valid */
};

struct tarry_engine {
    pthread_mutex_t lock; /* held while it is set up, opened or stopped */
    atomic_bool is_open;  /* from then on, nothing below changes */

    struct arena setup;
    const char *options[OPTION_COUNT];
    const struct activity_type **activities; /* the built-in ones, then the host's */
    size_t activity_count;
    void (*log)(const char *message, void *context);
    void *log_context;

    struct arena opened; /* emptying it closes all that tarry_open has opened */
    struct language language;
    struct engine *engine;
    struct server *server;
};

/* reply.c */

struct tarry_reply {
    struct call *call; /* its arena owns the rest */
    tarry_status status;
    const char *body;
    json_t *value; /* the body, once it has been parsed */
    struct error problem;
};

/* Set while the host's code runs on an engine's thread, where a call to that engine would wait for itself. */
extern _Thread_local bool is_on_engine_thread;

/* The body of a public function. It answers or refuses `reply->call`, or escapes. */
typedef void api_body(tarry_engine *engine, tarry_reply *reply, const void *arguments);

tarry_status api_use(tarry_engine *engine, api_body *body, const void *arguments, tarry_reply **out);
tarry_status api_set_up(tarry_engine *engine, api_body *body, const void *arguments, tarry_reply **out);

_Noreturn void api_refuse(tarry_reply *reply, tarry_status status, const char *format, ...) PRINTF_LIKE(3);
void api_require(tarry_reply *reply, const void *argument, const char *what);

/* values.c. Where the host has passed something wrong, these escape with ERROR_INVALID or ERROR_LIMIT. */

const char *host_text(struct arena *arena, const char *what, const char *text); /* a copy; NULL stays NULL */
const char *host_name(struct arena *arena, const char *what, const char *name); /* likewise, but required */
const char *host_message(struct arena *arena, const char *message);             /* mended, never refused */
json_t *host_value(struct arena *arena, const char *what, const char *text, tarry_format format);
const char *value_for_host(struct arena *arena, const json_t *value, tarry_format format);
const json_t *value_at_pointer(struct arena *arena, const json_t *value, const char *pointer);

/* requests.c */

void request_perform(struct engine *engine, struct call *call, const char *method, const char *target,
                     const char *body, size_t length);

/* activities.c */

const struct host_activity *host_activity_find(const tarry_engine *engine, const char *type); /* or NULL */

/* handlers.c, with task.c */

extern const struct handlers host_handlers;

/* Members of the task's memory. */
#define MEMORY_OWN "own"               /* what the host has it remember */
#define MEMORY_WAITS "waits"           /* it stays until a handler ends it */
#define MEMORY_HAS_WORK "has_work"     /* an outcome is due */
#define MEMORY_WORK_COUNT "work_count" /* for the keys */

/* One call of a task handler. What ends the task or asks for work is only noted here, since the handler may
 * still fail. */
struct tarry_task {
    struct activation *activation;
    const struct host_activity *activity;
    const json_t *data;
    const char *result;
    json_t *work_order;
    bool has_failed;
    bool has_escaped;
    struct error escape;
};

/* work.c */

/* Performs the host's work, and hands other effects to `inner`, which it closes even if it fails. */
struct performer *work_performer_open(const tarry_engine *engine, struct performer *inner,
                                      struct error *error);
