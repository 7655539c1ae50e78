/* JSON values into a script and back. JavaScript's numbers are doubles. */
#include "effects/script/inside.h"

#include "base/limits.h"
#include "base/map.h"
#include "base/memory_limit.h"
#include "base/text.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#define EXACT_MAX (INT64_C(1) << 53)

static int64_t bits_of(double real) {
    int64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

static void note_large_integers(struct realm *realm, const json_t *value) {
    const char *key;
    json_t *member;
    size_t i;
    json_object_foreach((json_t *)value, key, member)
        note_large_integers(realm, member);
    json_array_foreach(value, i, member)
        note_large_integers(realm, member);
    double real = (double)json_integer_value(value);
    if (fabs(real) < (double)EXACT_MAX)
        return;
    const json_t *known = map_get_number(realm->exact, bits_of(real));
    if (!known)
        map_put_number(realm->exact, bits_of(real),
                       value_from_integer(realm->lasting, json_integer_value(value)));
    else if (!json_equal(known, value))
        map_put_number(realm->exact, bits_of(real), json_null());
}

JSValueRef realm_value(struct realm *realm, const json_t *value) {
    if (!value)
        return jsc.ValueMakeNull(realm->js);
    struct arena scratch = {0};
    note_large_integers(realm, value);
    const char *text = value_to_json(&scratch, value);
    watch_allow(2 * strlen(text)); /* in units of two bytes */
    JSStringRef json = jsc.StringCreateWithUTF8CString(text);
    arena_free(&scratch);
    JSValueRef made = jsc.ValueMakeFromJSONString(realm->js, json);
    jsc.StringRelease(json);
    if (!made)
        realm_throw_over_limit(realm, OVER_MEMORY_LIMIT);
    return made;
}

static size_t length_of(struct realm *realm, JSValueRef list) {
    return (size_t)jsc.ValueToNumber(realm->js, realm_get(realm, list, "length"), NULL);
}

static JSValueRef item_of(struct realm *realm, JSValueRef list, size_t index) {
    JSValueRef exception = NULL;
    JSValueRef item = jsc.ObjectGetPropertyAtIndex(realm->js, (JSObjectRef)list, (unsigned)index, &exception);
    realm_pass_on(realm, exception);
    return item;
}

json_t *realm_read_keys(struct realm *realm, JSValueRef object) {
    return realm_read(realm, realm_call(realm, realm->object_keys, NULL, object), NULL, "an object");
}

struct reading {
    struct realm *realm;
    const char *name;
    int depth;
    size_t bytes, memory_bytes; /* the second counts only what the script has made */
    size_t seen_bytes;          /* and this all, since what is unchanged is copied to be compared */
    size_t memory_max_bytes;    /* 0 until it matters */
};

static json_t *read_value(struct reading *r, JSValueRef given, json_t *original);

/* A large integer that the script has only moved about is still the same one, if there is no doubt which. */
static json_t *read_number(struct reading *r, JSValueRef given, json_t *original) {
    double real = jsc.ValueToNumber(r->realm->js, given, NULL);
    if (!isfinite(real))
        realm_throw(r->realm, "RangeError", "%s holds %s, which cannot be stored", r->name,
                    isnan(real) ? "NaN" : "Infinity");
    if (json_is_number(original) && json_number_value(original) == real)
        return original;
    json_t *exact = map_get_number(r->realm->exact, bits_of(real));
    if (json_is_null(exact))
        realm_throw(
            r->realm, "RangeError",
            "%s holds a moved integer that is too large for JavaScript to tell from another; pass such "
            "ids as text",
            r->name);
    return exact ? exact : value_from_number(r->realm->arena, number_from_real(real));
}

static json_t *read_big_integer(struct reading *r, JSValueRef given) {
    const char *digits = realm_read_text(r->realm, given);
    errno = 0;
    int64_t integer = strtoll(digits, NULL, 10);
    if (errno)
        realm_throw(r->realm, "RangeError", "%s holds a BigInt of more than 64 bits; store it as text",
                    r->name);
    return value_from_integer(r->realm->arena, integer);
}

/* A list may hold one object many times, so a small heap can stand for any amount of JSON. */
static void count_memory(struct reading *r, size_t bytes, bool is_new) {
    watch_allow(r->seen_bytes += bytes);
    if (!is_new || (r->memory_bytes += bytes) <= MAX_OF(r->memory_max_bytes, VALUE_MEMORY_MAX_BYTES))
        return;
    r->memory_max_bytes = memory_limit(VALUE_MEMORY_MAX_BYTES);
    if (r->memory_bytes > r->memory_max_bytes)
        realm_throw_over_limit(
            r->realm, "%s holds so many values that they would be over the limit of %d MiB of memory",
            r->name, (int)(r->memory_max_bytes / MIB));
}

static json_t *read_list(struct reading *r, JSValueRef given, json_t *original) {
    json_t *list = value_new_list(r->realm->arena);
    size_t length = length_of(r->realm, given);
    bool is_same = json_is_array(original) && json_array_size(original) == length;
    for (size_t i = 0; i < length; i++) {
        json_t *item = read_value(r, item_of(r->realm, given, i), json_array_get(original, i));
        value_append(list, item ? item : json_null());
        is_same &= item == json_array_get(original, i);
    }
    return is_same ? original : list;
}

/* JSON would make {} of these, and lose what they hold. */
static void refuse_opaque(struct reading *r, JSValueRef given) {
    JSValueRef name = realm_get(r->realm, realm_get(r->realm, given, "constructor"), "name");
    const char *kind = realm_read_text(r->realm, name);
    if (text_equal(kind, "Map") || text_equal(kind, "Set") || text_equal(kind, "Promise"))
        realm_throw(r->realm, "TypeError", "%s holds a %s, which cannot be stored; use %s", r->name, kind,
                    *kind == 'M'   ? "Object.fromEntries"
                    : *kind == 'S' ? "Array.from"
                                   : "await or then");
}

static json_t *read_object(struct reading *r, JSValueRef given, json_t *original) {
    struct realm *realm = r->realm;
    json_t *object = value_new_object(realm->arena);
    bool is_same = json_is_object(original);
    JSValueRef keys = realm_call(realm, realm->object_keys, NULL, given);
    size_t count = length_of(realm, keys);
    if (count == 0)
        refuse_opaque(r, given);
    for (size_t i = 0; i < count; i++) {
        JSValueRef exception = NULL, name = item_of(realm, keys, i);
        const char *key = realm_read_text(realm, name), *outer_name = r->name;
        json_t *before = json_object_get(original, key);
        if (before && before == realm->unread) {
            value_put(object, key, before);
            continue;
        }
        JSValueRef held = jsc.ObjectGetPropertyForKey(realm->js, (JSObjectRef)given, name, &exception);
        realm_pass_on(realm, exception);
        if (r->depth == 1)
            r->name = arena_format(realm->arena, "%s.%s", r->name, key);
        json_t *member = read_value(r, held, before);
        r->name = outer_name;
        r->bytes += strlen(key);
        count_memory(r, value_own_memory(JSON_STRING) + strlen(key), !before);
        if (member)
            value_put(object, key, member);
        is_same &= member == before;
    }
    return is_same && json_object_size(object) == json_object_size(original) ? original : object;
}

static json_t *read_text(struct reading *r, JSValueRef given, json_t *original) {
    const char *text = realm_read_text(r->realm, given);
    r->bytes += strlen(text);
    return json_is_string(original) && text_equal(json_string_value(original), text)
               ? original
               : value_from_text(r->realm->arena, text);
}

static json_t *read_by_type(struct reading *r, JSValueRef given, json_t *original) {
    switch (jsc.ValueGetType(r->realm->js, given)) {
    case kJSTypeObject:
        return jsc.ValueIsArray(r->realm->js, given) ? read_list(r, given, original)
               : realm_is_function(r->realm, given)  ? NULL
                                                     : read_object(r, given, original);
    case kJSTypeString:
        return read_text(r, given, original);
    case kJSTypeNumber:
        return read_number(r, given, original);
    case kJSTypeBigInt:
        return read_big_integer(r, given);
    case kJSTypeBoolean:
        return json_boolean(jsc.ValueToBoolean(r->realm->js, given));
    case kJSTypeNull:
        return json_null();
    default:
        return NULL;
    }
}

static json_t *read_value(struct reading *r, JSValueRef given, json_t *original) {
    if (++r->depth > VALUE_NESTING_MAX + 1)
        realm_throw_over_limit(r->realm, "%s holds itself, or nests deeper than the limit of %d", r->name,
                               VALUE_NESTING_MAX);
    if ((r->bytes += 2) > VARIABLES_MAX_BYTES)
        realm_throw_over_limit(r->realm, "%s is over the limit of 32 MiB", r->name);
    JSValueRef to_json = realm_get(r->realm, given, "toJSON");
    if (realm_is_function(r->realm, to_json))
        given = realm_call(r->realm, to_json, given, NULL);
    json_t *value = read_by_type(r, given, original);
    count_memory(r, value_own_memory(value ? json_typeof(value) : JSON_NULL) + json_string_length(value),
                 value != original);
    r->depth--;
    return value;
}

json_t *realm_read(struct realm *realm, JSValueRef value, json_t *original, const char *name) {
    return read_value(&(struct reading){realm, name}, value, original);
}
