/* The inside of a script helper. It reads orders from its standard input and writes outcomes to it, each as
 * its length in four bytes and then JSON. */
#pragma once

#include "base/value.h"
#include "effects/script/jsc.h"

#define SCRIPT_NAME "the script"
#define PART_NAME "tarry:part"

/* realm.c: the context of one script.
 *
 * Where JavaScript throws, these functions keep the exception in `thrown` and escape. An escape must not
 * cross JavaScriptCore's frames, so each function that a script calls is an attempt of its own. The collector
 * sees the stack but no arena: a value that is kept elsewhere goes through realm_keep. */
struct realm {
    JSGlobalContextRef js;
    JSObjectRef builtins, object_keys;
    JSObjectRef global; /* the same as `builtins`, unless the context is shared */
    JSValueRef thrown;
    struct arena *arena;   /* for texts and JSON values; a call may put in its own */
    struct arena *lasting; /* as long as the realm */
    const json_t *unread;  /* an original that is taken to be unchanged, or NULL */
    struct map *exact;     /* the integers that a double cannot hold, by that double */
};

void realm_open(struct realm *realm, struct arena *arena); /* emptying the arena closes it */
void realm_share(struct realm *realm, const struct realm *shared, struct arena *arena);
JSValueRef realm_keep(struct realm *realm, JSValueRef value);
void realm_run_jobs(struct realm *realm); /* those of promises, until there are none */

void realm_pass_on(struct realm *realm, JSValueRef exception); /* if it is not NULL */
_Noreturn void realm_throw(struct realm *realm, const char *type, const char *format, ...) PRINTF_LIKE(3);
_Noreturn void realm_throw_over_limit(struct realm *realm, const char *format, ...) PRINTF_LIKE(2);
JSValueRef realm_take_thrown(struct realm *realm, const struct error *escaped);

JSValueRef realm_get(struct realm *realm, JSValueRef object, const char *key); /* undefined if no object */
void realm_set(struct realm *realm, JSValueRef object, const char *key, JSValueRef value);
void realm_set_hidden(struct realm *realm, JSValueRef object, const char *key, JSValueRef value);
JSValueRef realm_object(struct realm *realm);
JSValueRef realm_function(struct realm *realm, const char *name, JSObjectCallAsFunctionCallback call);
JSValueRef realm_call(struct realm *realm, JSValueRef function, JSValueRef self, JSValueRef argument);
JSValueRef realm_evaluate(struct realm *realm, const char *source, const char *name);
bool realm_is_function(struct realm *realm, JSValueRef value);
bool realm_is_error(struct realm *realm, JSValueRef value);

static inline bool realm_is(struct realm *realm, JSValueRef value, JSType type) {
    return jsc.ValueGetType(realm->js, value) == type;
}

JSValueRef realm_text(struct realm *realm, const char *text);
const char *realm_read_text(struct realm *realm, JSValueRef value);
const char *realm_show(struct realm *realm, JSValueRef value); /* as text, but data as JSON */

/* values.c */
JSValueRef realm_value(struct realm *realm, const json_t *value);
json_t *realm_read_keys(struct realm *realm, JSValueRef object); /* its own enumerable ones */

/* NULL for what JSON leaves out. Whatever equals `original`, which may be NULL, is that very value. */
json_t *realm_read(struct realm *realm, JSValueRef value, json_t *original, const char *name);

/* syntax.c */
const char *source_as_function(struct arena *arena, const char *body, const char *parameters);
json_t *syntax_check(struct arena *arena, json_t *order);

/* What a script runs in, and what it has asked for so far. A helper runs one at a time. */
struct performance {
    struct realm realm;
    json_t *order, *outcome, *log, *requests;
    size_t request_bytes;
    JSValueRef rejection;      /* the first that nothing has handled */
    JSValueRef check_withheld; /* see parts/withheld.js; NULL if it has all variables */
    bool has_missed;           /* one of those */
};

/* api.c */
void api_install(struct performance *performance);
JSValueRef api_for_parts(struct realm *realm); /* their `own` */
JSValueRef api_miss(struct realm *realm);      /* a function that sets has_missed, and throws */
void api_set_time(struct realm *realm, JSValueRef own, const json_t *order);

/* parts.c: adds those of parts/ that the order's sources may use. Each is a function of `own`. */
void parts_install(struct realm *realm, const json_t *order, JSValueRef own);
void parts_install_stateless(struct realm *realm, JSValueRef own);
void parts_install_process(struct realm *realm, const json_t *process); /* once the script has its vars */
JSValueRef parts_withhold(struct realm *realm, const json_t *names);    /* likewise */
bool parts_need_state(const json_t *order);
bool order_mentions(const json_t *order, const char *const *words);
bool order_calls(const json_t *order, const char *function);

/* frozen.c */
bool frozen_prepare_for(const json_t *order); /* false if the script needs a context of its own */
void frozen_enter(struct realm *realm, struct arena *arena, const json_t *order);
JSValueRef frozen_compile(struct realm *realm, const char *body);
void frozen_leave(void);

/* perform.c */
json_t *perform(struct arena *arena, json_t *order);
json_t *perform_frozen(struct arena *arena, json_t *order); /* NULL if the script throws */

/* watch.c: between begin and end, a script that passes a limit has its outcome sent and the process ended. */
bool watch_open(void);
void watch_begin(int64_t limit_ms);
void watch_note_log(const char *json);
void watch_allow(size_t bytes); /* for values on their way in or out, which have limits of their own */
void watch_pause_memory(void);
void watch_resume_memory(void);
bool watch_end(void); /* whether the process has grown so much that it should make way for a new one */

#define OVER_MEMORY_LIMIT "the script is over the limit of 64 MiB of memory"
