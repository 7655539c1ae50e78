#include "effects/script/inside.h"

#include "base/limits.h"
#include "base/map.h"
#include "base/text.h"

static void close_context(void *js) {
    jsc.Unlock(js);
    jsc.GlobalContextRelease(js);
}

static void begin(struct realm *realm, JSGlobalContextRef js, struct arena *arena) {
    *realm = (struct realm){js, .arena = arena, .lasting = arena, .exact = ARENA_NEW(arena, struct map)};
    realm->exact->arena = arena;
    realm->builtins = realm->global = jsc.ContextGetGlobalObject(js);
}

/* The lock is held throughout, since taking it for each call would cost more than most calls. */
void realm_open(struct realm *realm, struct arena *arena) {
    begin(realm, jsc.GlobalContextCreateInGroup(jsc.machine, NULL), arena);
    jsc.Lock(realm->js);
    arena_defer(arena, close_context, realm->js);
    realm->object_keys =
        (JSObjectRef)realm_keep(realm, realm_get(realm, realm_get(realm, realm->global, "Object"), "keys"));
}

void realm_share(struct realm *realm, const struct realm *shared, struct arena *arena) {
    begin(realm, shared->js, arena);
    realm->object_keys = shared->object_keys;
    realm->global = (JSObjectRef)realm_keep(realm, realm_object(realm));
}

struct kept {
    JSContextRef js;
    JSValueRef value;
};

static void let_go(void *context) {
    struct kept *kept = context;
    jsc.ValueUnprotect(kept->js, kept->value);
}

JSValueRef realm_keep(struct realm *realm, JSValueRef value) {
    struct kept *kept = ARENA_NEW(realm->lasting, struct kept);
    *kept = (struct kept){realm->js, value};
    jsc.ValueProtect(realm->js, value);
    arena_defer(realm->lasting, let_go, kept);
    return value;
}

/* JavaScriptCore runs them when its lock is given up. */
void realm_run_jobs(struct realm *realm) {
    jsc.Unlock(realm->js);
    jsc.Lock(realm->js);
}

static _Noreturn void throw_value(struct realm *realm, JSValueRef exception) {
    jsc.ValueProtect(realm->js, realm->thrown = exception);
    escape(ERROR_INVALID, "the script has thrown");
}

void realm_pass_on(struct realm *realm, JSValueRef exception) {
    if (exception)
        throw_value(realm, exception);
}

JSValueRef realm_take_thrown(struct realm *realm, const struct error *escaped) {
    JSValueRef thrown = realm->thrown;
    if (!thrown)
        return realm_text(realm, escaped->message);
    jsc.ValueUnprotect(realm->js, thrown);
    realm->thrown = NULL;
    return thrown;
}

static JSValueRef make_error(struct realm *realm, const char *type, const char *format, va_list arguments) {
    struct error error;
    error_set_list(&error, ERROR_INVALID, format, arguments);
    JSValueRef message = realm_text(realm, error.message), maker = realm_get(realm, realm->builtins, type);
    JSValueRef made = realm_is_function(realm, maker)
                          ? jsc.ObjectCallAsConstructor(realm->js, (JSObjectRef)maker, 1, &message, NULL)
                          : NULL;
    return made ? made : message;
}

void realm_throw(struct realm *realm, const char *type, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    JSValueRef error = make_error(realm, type, format, arguments);
    va_end(arguments);
    throw_value(realm, error);
}

void realm_throw_over_limit(struct realm *realm, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    JSValueRef error = make_error(realm, "RangeError", format, arguments);
    va_end(arguments);
    realm_set(realm, error, "code", realm_text(realm, "limit"));
    throw_value(realm, error);
}

JSValueRef realm_get(struct realm *realm, JSValueRef object, const char *key) {
    if (!realm_is(realm, object, kJSTypeObject))
        return jsc.ValueMakeUndefined(realm->js);
    JSStringRef name = jsc.StringCreateWithUTF8CString(key);
    JSValueRef exception = NULL,
               value = jsc.ObjectGetProperty(realm->js, (JSObjectRef)object, name, &exception);
    jsc.StringRelease(name);
    realm_pass_on(realm, exception);
    return value;
}

static void set(struct realm *realm, JSValueRef object, const char *key, JSValueRef value,
                JSPropertyAttributes attributes) {
    if (!realm_is(realm, object, kJSTypeObject))
        return;
    JSStringRef name = jsc.StringCreateWithUTF8CString(key);
    JSValueRef exception = NULL;
    jsc.ObjectSetProperty(realm->js, (JSObjectRef)object, name, value, attributes, &exception);
    jsc.StringRelease(name);
    realm_pass_on(realm, exception);
}

void realm_set(struct realm *realm, JSValueRef object, const char *key, JSValueRef value) {
    set(realm, object, key, value, kJSPropertyAttributeNone);
}

void realm_set_hidden(struct realm *realm, JSValueRef object, const char *key, JSValueRef value) {
    set(realm, object, key, value, kJSPropertyAttributeDontEnum);
}

JSValueRef realm_object(struct realm *realm) {
    return jsc.ObjectMake(realm->js, NULL, NULL);
}

JSValueRef realm_function(struct realm *realm, const char *name, JSObjectCallAsFunctionCallback call) {
    JSStringRef string = jsc.StringCreateWithUTF8CString(name);
    JSValueRef function = jsc.ObjectMakeFunctionWithCallback(realm->js, string, call);
    jsc.StringRelease(string);
    return function;
}

JSValueRef realm_call(struct realm *realm, JSValueRef function, JSValueRef self, JSValueRef argument) {
    JSValueRef exception = NULL;
    if (!realm_is_function(realm, function))
        realm_throw(realm, "SyntaxError", "the script closes a brace that it has not opened");
    JSValueRef result = jsc.ObjectCallAsFunction(realm->js, (JSObjectRef)function, (JSObjectRef)self,
                                                 argument ? 1 : 0, &argument, &exception);
    realm_pass_on(realm, exception);
    return result;
}

JSValueRef realm_evaluate(struct realm *realm, const char *source, const char *name) {
    JSStringRef code = jsc.StringCreateWithUTF8CString(source), file = jsc.StringCreateWithUTF8CString(name);
    JSValueRef exception = NULL, result = jsc.EvaluateScript(realm->js, code, NULL, file, 1, &exception);
    jsc.StringRelease(code);
    jsc.StringRelease(file);
    realm_pass_on(realm, exception);
    return result;
}

bool realm_is_function(struct realm *realm, JSValueRef value) {
    return realm_is(realm, value, kJSTypeObject) && jsc.ObjectIsFunction(realm->js, (JSObjectRef)value);
}

bool realm_is_error(struct realm *realm, JSValueRef value) {
    JSValueRef maker = realm_get(realm, realm->builtins, "Error");
    return realm_is_function(realm, maker) &&
           jsc.ValueIsInstanceOfConstructor(realm->js, value, (JSObjectRef)maker, NULL);
}

JSValueRef realm_text(struct realm *realm, const char *text) {
    JSStringRef string = jsc.StringCreateWithUTF8CString(text);
    JSValueRef value = jsc.ValueMakeString(realm->js, string);
    jsc.StringRelease(string);
    return value;
}

/* Releases the string. A NUL and half a surrogate pair become U+FFFD. */
static const char *take_string(struct realm *realm, JSStringRef string) {
    size_t count = jsc.StringGetLength(string), bytes = 1;
    watch_allow(2 * MIN_OF(count, VARIABLES_MAX_BYTES));
    const JSChar *units = jsc.StringGetCharactersPtr(string);
    for (size_t i = 0; i < count; i++)
        bytes += units[i] && units[i] < 0x80 ? 1 : 3;
    char *text = arena_allocate_raw(realm->arena, bytes), *end = text;
    for (size_t i = 0; i < count; i++) {
        uint32_t point = units[i];
        if ((point & 0xFC00) == 0xD800 && i + 1 < count && (units[i + 1] & 0xFC00) == 0xDC00)
            point = 0x10000 + ((point & 0x3FF) << 10) + (units[++i] & 0x3FFU);
        else if (point == 0 || (point & 0xF800) == 0xD800)
            point = 0xFFFD;
        end = utf8_put(end, point);
    }
    *end = 0;
    jsc.StringRelease(string);
    return text;
}

const char *realm_read_text(struct realm *realm, JSValueRef value) {
    JSValueRef exception = NULL;
    JSStringRef string = jsc.ValueToStringCopy(realm->js, value, &exception);
    realm_pass_on(realm, exception);
    return take_string(realm, string);
}

const char *realm_show(struct realm *realm, JSValueRef value) {
    if (!realm_is(realm, value, kJSTypeObject) || realm_is_error(realm, value) ||
        realm_is_function(realm, value))
        return realm_read_text(realm, value);
    JSValueRef exception = NULL;
    JSStringRef json = jsc.ValueCreateJSONString(realm->js, value, 0, &exception);
    realm_pass_on(realm, exception);
    return json ? take_string(realm, json) : "undefined";
}
