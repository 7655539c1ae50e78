/* The functions that a script can call. */
#include "effects/script/inside.h"

#include "base/calendar.h"
#include "base/duration.h"
#include "base/limits.h"
#include "base/text.h"
#include "expr/functions.h"

#include <math.h>
#include <sodium.h>

enum { LOG_LINES_MAX = 1000, REQUESTS_MAX = 10000 };

static struct performance *current;

struct call {
    struct realm *realm;
    JSObjectRef function;
    const JSValueRef *arguments;
    size_t count;
    JSValueRef result;
};

static JSValueRef argument(const struct call *call, size_t index) {
    return index < call->count ? call->arguments[index] : jsc.ValueMakeUndefined(call->realm->js);
}

static const char *name_argument(struct call *call, const char *what) {
    JSValueRef given = argument(call, 0);
    const char *name = realm_is(call->realm, given, kJSTypeString) ? realm_read_text(call->realm, given) : "";
    bool is_valid = *name && strlen(name) <= NAME_MAX_BYTES;
    for (const char *at = name; *at; at++)
        is_valid &= (unsigned char)*at >= 0x20;
    if (!is_valid)
        realm_throw(call->realm, "TypeError",
                    "the name of the %s must be one line of text, of at most 256 bytes", what);
    return name;
}

static json_t *new_request(struct call *call, const char *kind, const char *what) {
    json_t *request = value_new_object(call->realm->arena);
    if (json_array_size(current->requests) >= REQUESTS_MAX)
        realm_throw_over_limit(call->realm, "over the limit of 10,000 events and signals from one script");
    value_put_text(request, "kind", kind);
    value_put_text(request, "name", name_argument(call, what));
    return request;
}

static void add_member(struct call *call, json_t *request, const char *key, size_t index,
                       size_t text_max_bytes) {
    struct arena *arena = call->realm->arena;
    json_t *value = realm_read(call->realm, argument(call, index), NULL, key);
    const char *text = value ? value_as_text(arena, value) : "";
    size_t bytes = strlen(text);
    if ((current->request_bytes += bytes) > DOCUMENT_MAX_BYTES || (text_max_bytes && bytes > text_max_bytes))
        realm_throw_over_limit(call->realm, "the %s is over the limit of %s", key,
                               text_max_bytes == KEY_MAX_BYTES ? "1 KiB" : "8 MiB for one script");
    if (value)
        value_put(request, key, text_max_bytes ? value_from_text(arena, text) : value);
}

static void send_event(struct call *call, const char *kind) {
    json_t *request = new_request(call, kind, "event");
    add_member(call, request, "data", 1, 0);
    value_append(current->requests, request);
}

static void register_event(void *call) {
    send_event(call, "register");
}

static void unregister_event(void *call) {
    send_event(call, "unregister");
}

static void fire_event(void *call) {
    send_event(call, "fire");
}

static void broadcast_event(void *call) {
    send_event(call, "broadcast");
}

static void fire_signal(void *call) {
    json_t *request = new_request(call, "signal", "signal");
    add_member(call, request, "key", 1, KEY_MAX_BYTES);
    add_member(call, request, "payload", 2, DOCUMENT_MAX_BYTES);
    value_append(current->requests, request);
}

static void fire_platform_event(void *call) {
    json_t *request = new_request(call, "platform", "event");
    add_member(call, request, "parm1", 1, DOCUMENT_MAX_BYTES);
    add_member(call, request, "parm2", 2, DOCUMENT_MAX_BYTES);
    value_append(current->requests, request);
    if (value_flag_at(current->order, "is_rule"))
        value_put(current->outcome, "context", json_object_get(current->order, "vars"));
}

static void miss_variable(void *call) {
    current->has_missed = true;
    realm_throw(((struct call *)call)->realm, "Error", "withheld");
}

static void write_log(void *context) {
    struct call *call = context;
    struct buffer line = {.arena = call->realm->arena};
    for (size_t i = 0; i < call->count && json_array_size(current->log) < LOG_LINES_MAX; i++) {
        buffer_add_text(&line, i ? " " : "");
        buffer_add_text(&line, realm_show(call->realm, call->arguments[i]));
    }
    size_t count = json_array_size(current->log);
    if (count > LOG_LINES_MAX)
        return;
    json_t *text = value_from_text(
        line.arena, count < LOG_LINES_MAX ? text_shorten(line.arena, buffer_text(&line), MESSAGE_MAX_BYTES)
                                          : "further lines of this script are left out");
    value_append(current->log, text);
    watch_note_log(value_to_json(line.arena, text));
}

static void set_timer(void *context) {
    struct call *call = context;
    JSValueRef given = argument(call, 0);
    double ms =
        realm_is(call->realm, given, kJSTypeNumber) ? jsc.ValueToNumber(call->realm->js, given, NULL) : -1;
    int64_t duration_ms = 0;
    struct error error;
    if (ms >= 0 && ms <= (double)DURATION_MAX_MS)
        duration_ms = (int64_t)ceil(ms);
    else if (!duration_parse(realm_read_text(call->realm, given), &duration_ms, &error))
        realm_throw(call->realm, "TypeError", "setTimer: %s", error.message);
    value_put_integer(current->outcome, "timer_ms", duration_ms);
}

static void compile_include(void *context) {
    struct call *call = context;
    const char *name = name_argument(call, "include"),
               *source = value_text_at(json_object_get(current->order, "includes"), name);
    if (!source)
        realm_throw(call->realm, "Error", "there is no include \"%s\"", name);
    call->result =
        realm_evaluate(call->realm, source_as_function(call->realm->arena, source, "exports, module"), name);
}

/* JavaScriptCore seeds each context with 32 bits, so that two of some 80,000 scripts would draw the same. */
static void draw_random(void *context) {
    struct call *call = context;
    uint64_t bits;
    randombytes_buf(&bits, sizeof bits);
    call->result = jsc.ValueMakeNumber(call->realm->js, (double)(bits >> 11) / (double)(UINT64_C(1) << 53));
}

static void note_rejection(void *context) {
    struct call *call = context;
    if (!current->rejection)
        current->rejection = realm_keep(call->realm, argument(call, 1));
}

static json_t *find_variable(void *order, const char *name) {
    return json_object_get(json_object_get(order, "vars"), name);
}

static void suggest_nothing(void *order, struct suggestion *suggestion) {
    (void)order;
    (void)suggestion;
}

/* Settings stay in the engine, since an order is stored. */
static const char *find_setting(void *order, const char *name) {
    (void)order;
    (void)name;
    return NULL;
}

static const struct calendar *find_calendar(struct catalogue *none, const char *name, struct arena *arena,
                                            struct error *error) {
    (void)none;
    const json_t *texts = json_object_get(json_object_get(current->order, "calendars"), name);
    return texts ? calendar_from_texts(arena, texts, error)
                 : error_null(error, ERROR_INVALID, "there is no calendar \"%.200s\"", name);
}

static void call_expression_function(void *context) {
    struct call *call = context;
    struct realm *realm = call->realm;
    const char *name = realm_read_text(realm, realm_get(realm, call->function, "name"));
    if (text_equal(name, "setting"))
        realm_throw(realm, "Error", "a script cannot read settings; have a set task put it in a variable");
    json_t *arguments = value_new_list(realm->arena);
    for (size_t i = 0; i < call->count; i++) {
        json_t *value = realm_read(realm, call->arguments[i], NULL, "an argument");
        value_append(arguments, value ? value : json_null());
    }
    struct environment environment = {.variable = find_variable,
                                      .suggest_variable = suggest_nothing,
                                      .setting = find_setting,
                                      .calendar = find_calendar,
                                      .owner = current->order,
                                      .run_id = value_text_or_empty(current->order, "run"),
                                      .now_ms = value_integer_at(current->order, "now")};
    struct evaluation evaluation = {realm->arena, &environment};
    watch_pause_memory();
    json_t *result = function_call(name, arguments, &evaluation);
    watch_resume_memory();
    if (!result && evaluation.error.kind == ERROR_LIMIT)
        realm_throw_over_limit(realm, "%s", evaluation.error.message);
    if (!result)
        realm_throw(realm, "Error", "%s", evaluation.error.message);
    call->result = realm_value(realm, result);
}

/* A call has an arena of its own, so that a loop of calls needs no more memory than one. JavaScriptCore gives
 * up its lock around it. */
static JSValueRef carry_out(void (*body)(void *call), struct call call, JSValueRef *exception) {
    struct realm *realm = call.realm = &current->realm;
    struct arena own = {0}, *outer = realm->arena;
    struct error error;
    realm->arena = &own;
    jsc.Lock(realm->js);
    if (!attempt(body, &call, &error))
        *exception = realm_take_thrown(realm, &error);
    realm->arena = outer;
    arena_free(&own);
    jsc.Unlock(realm->js);
    return call.result ? call.result : jsc.ValueMakeUndefined(realm->js);
}

#define CALLBACK(body)                                                                                       \
    static JSValueRef body##_callback(JSContextRef js, JSObjectRef function, JSObjectRef self, size_t count, \
                                      const JSValueRef arguments[], JSValueRef *exception) {                 \
        (void)js, (void)self;                                                                                \
        return carry_out(body, (struct call){NULL, function, arguments, count}, exception);                  \
    }

CALLBACK(register_event)
CALLBACK(unregister_event)
CALLBACK(fire_event)
CALLBACK(broadcast_event)
CALLBACK(fire_signal)
CALLBACK(fire_platform_event)
CALLBACK(miss_variable)
CALLBACK(write_log)
CALLBACK(set_timer)
CALLBACK(compile_include)
CALLBACK(draw_random)
CALLBACK(note_rejection)
CALLBACK(call_expression_function)

static void add_function(JSValueRef object, const char *name, JSObjectCallAsFunctionCallback call) {
    realm_set(&current->realm, object, name, realm_function(&current->realm, name, call));
}

static JSValueRef add_object(const char *name) {
    JSValueRef object = realm_object(&current->realm);
    realm_set(&current->realm, current->realm.global, name, object);
    return object;
}

/* A context holds its listener as a root. One of its own would therefore keep it from ever being collected.
 */
static JSObjectRef rejection_listener(void) {
    static JSObjectRef listener;
    if (!listener) {
        JSContextRef lasting = jsc.GlobalContextCreateInGroup(jsc.machine, NULL);
        listener = jsc.ObjectMakeFunctionWithCallback(lasting, NULL, note_rejection_callback);
        jsc.ValueProtect(lasting, listener);
    }
    return listener;
}

void api_install(struct performance *performance) {
    current = performance;
    struct realm *realm = &performance->realm;
    JSValueRef workflow = add_object("workflow");
    add_function(workflow, "registerForEvent", register_event_callback);
    add_function(workflow, "unRegisterForEvent", unregister_event_callback);
    add_function(workflow, "fireEvent", fire_event_callback);
    add_function(workflow, "broadcastEvent", broadcast_event_callback);
    add_function(workflow, "fireSignal", fire_signal_callback);
    add_function(add_object("platform"), "fireEvent", fire_platform_event_callback);
    add_function(add_object("activity"), "setTimer", set_timer_callback);
    add_function(add_object("console"), "log", write_log_callback);
    add_function(realm->global, "log", write_log_callback);
    jsc.GlobalContextSetUnhandledRejectionCallback(realm->js, rejection_listener(), NULL);

    /* Only where it is called, so that `sum` or `keys` is as undefined as ever for a script's own use. */
    const char *name;
    for (size_t i = 0; (name = function_name(i)); i++)
        if (order_calls(performance->order, name))
            realm_set_hidden(realm, realm->global, name,
                             realm_function(realm, name, call_expression_function_callback));
}

JSValueRef api_miss(struct realm *realm) {
    return realm_function(realm, "miss", miss_variable_callback);
}

JSValueRef api_for_parts(struct realm *realm) {
    JSValueRef own = realm_object(realm);
    realm_set(realm, own, "compile", realm_function(realm, "compile", compile_include_callback));
    realm_set(realm, own, "random", realm_function(realm, "random", draw_random_callback));
    return own;
}

void api_set_time(struct realm *realm, JSValueRef own, const json_t *order) {
    realm_set(realm, own, "now", jsc.ValueMakeNumber(realm->js, (double)value_integer_at(order, "now")));
}
