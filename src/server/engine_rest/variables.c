/* Camunda's typed values, such as {"type": "Long", "value": 5}, and tarry's plain ones. */
#include "server/engine_rest/inside.h"

#include "base/emit.h"
#include "base/text.h"
#include "bpmn/bpmn.h"
#include "engine/agenda.h"
#include "engine/batch.h"
#include "engine/files.h"
#include "engine/turn.h"
#include "expr/dialects.h"

#include <math.h>
#include <sodium.h>

enum type {
    TYPE_NULL,
    TYPE_STRING,
    TYPE_BOOLEAN,
    TYPE_SHORT,
    TYPE_INTEGER,
    TYPE_LONG,
    TYPE_DOUBLE,
    TYPE_DATE,
    TYPE_JSON,
    TYPE_XML,
    TYPE_OBJECT,
    TYPE_BYTES,
    TYPE_FILE,
    TYPE_COUNT
};

static const char *const type_names[TYPE_COUNT] = {"Null",   "String", "Boolean", "Short", "Integer",
                                                   "Long",   "Double", "Date",    "Json",  "Xml",
                                                   "Object", "Bytes",  "File"};

static enum type type_named(const char *name) {
    enum type type = 0;
    while (type < TYPE_COUNT && !keyword_equal(name, type_names[type]))
        type++;
    return type;
}

static enum type usual_type(const json_t *value) {
    if (json_is_integer(value))
        return json_integer_value(value) == (int32_t)json_integer_value(value) ? TYPE_INTEGER : TYPE_LONG;
    return json_is_null(value)      ? TYPE_NULL
           : json_is_string(value)  ? TYPE_STRING
           : json_is_boolean(value) ? TYPE_BOOLEAN
           : json_is_real(value)    ? TYPE_DOUBLE
           : value_is_file(value)   ? TYPE_FILE
                                    : TYPE_JSON;
}

/* A Java object in any other format stays the text that it came as. */
static bool holds_json(enum type type, const json_t *info) {
    const char *format = value_text_at(info, "serializationDataFormat");
    return type == TYPE_JSON || (type == TYPE_OBJECT && (!format || strcasestr(format, "json")));
}

/* A time without a zone is in UTC, and a day is its beginning there. */
static bool read_time(struct arena *arena, const json_t *value, int64_t *time_ms) {
    static const char *const endings[] = {"", "Z", "T00:00:00Z"};
    for (size_t i = 0; json_is_string(value) && i < COUNT_OF(endings); i++)
        if (timestamp_parse(arena_format(arena, "%.80s%s", json_string_value(value), endings[i]), time_ms,
                            &(struct error){0}))
            return true;
    return false;
}

static json_t *to_number(struct arena *arena, enum type type, const json_t *value) {
    struct number number;
    if (!value_as_number(value, &number))
        return NULL;
    if (!number.is_integer && number.real == trunc(number.real) && fabs(number.real) < 0x1p53)
        number = (struct number){.is_integer = true, .integer = (int64_t)number.real};
    int64_t most = type == TYPE_SHORT ? INT16_MAX : type == TYPE_INTEGER ? INT32_MAX : INT64_MAX;
    return type == TYPE_DOUBLE || (number.is_integer && number.integer <= most && number.integer >= -most - 1)
               ? value_from_number(arena, number)
               : NULL;
}

static const char *decode(struct arena *arena, const json_t *value, size_t *length) {
    size_t room = json_string_length(value);
    char *bytes = arena_allocate_raw(arena, room + 1);
    return json_is_string(value) &&
                   sodium_base642bin((unsigned char *)bytes, room, json_string_value(value), room,
                                     " \r\n=", length, NULL, sodium_base64_VARIANT_ORIGINAL_NO_PADDING) == 0
               ? bytes
               : NULL;
}

/* Camunda reads the type in either spelling. */
static json_t *to_file(struct turn *turn, const struct call *call, const json_t *value, const json_t *info) {
    const char *type = value_text_at(info, value_text_at(info, "mimeType") ? "mimeType" : "mimetype"),
               *charset = value_text_at(info, "encoding");
    struct stored_file file = {.name = file_clean_name(turn->arena, value_text_at(info, "filename"))};
    size_t length;
    const char *bytes = decode(turn->arena, value, &length);
    if (!bytes)
        return NULL;
    if (type && charset && !strchr(type, ';'))
        type = arena_format(turn->arena, "%s; charset=%s", type, charset);
    file.type = file_clean_type(turn->arena, type, file.name);
    file.size = (int64_t)length;
    files_store(turn, &file, bytes);
    TURN_QUERY(turn, lodge_file, .id = file.id, .name = file.name, .type = file.type,
               .maker = call->token_hash, .due_ms = turn->now_ms + FILE_GRACE_MS);
    agenda_note_timer(turn, turn->now_ms + FILE_GRACE_MS);
    return file_to_value(turn->arena, &file);
}

/* NULL if the value is none of that type. */
static json_t *to_plain(struct turn *turn, const struct call *call, enum type type, json_t *value,
                        const json_t *info) {
    struct arena *arena = turn->arena;
    int64_t time_ms;
    if (holds_json(type, info))
        return json_is_string(value)
                   ? value_try_parse(arena, json_string_value(value), json_string_length(value))
                   : value;
    switch (type) {
    case TYPE_STRING:
        return json_is_object(value) || json_is_array(value)
                   ? NULL
                   : value_from_text(arena, value_as_text(arena, value));
    case TYPE_BOOLEAN:
        return param_convert(arena, &(struct param_spec){"value", PARAM_BOOLEAN}, value, &value,
                             &(struct error){0})
                   ? value
                   : NULL;
    case TYPE_SHORT:
    case TYPE_INTEGER:
    case TYPE_LONG:
    case TYPE_DOUBLE:
        return to_number(arena, type, value);
    case TYPE_DATE:
        return read_time(arena, value, &time_ms) ? value_from_text(arena, timestamp_format(time_ms).text)
                                                 : NULL;
    case TYPE_BYTES:
        return decode(arena, value, &(size_t){0}) ? value : NULL;
    case TYPE_FILE:
        return to_file(turn, call, value, info);
    default:
        return type != TYPE_NULL && json_is_string(value) ? value : NULL;
    }
}

static json_t *note_of(struct arena *arena, enum type type, const json_t *info) {
    json_t *note = value_new_object(arena);
    value_put_text(note, "type", type_names[type]);
    if (type == TYPE_OBJECT) {
        value_put_text(note, "objectTypeName", value_text_at(info, "objectTypeName"));
        value_put_text(note, "serializationDataFormat", value_text_at(info, "serializationDataFormat"));
    }
    return note;
}

static bool read_one(struct turn *turn, struct call *call, const char *name, json_t *typed, json_t *variables,
                     json_t *notes) {
    json_t *value = json_object_get(typed, "value"), *info = json_object_get(typed, "valueInfo");
    const char *written = value_text_or_empty(typed, "type");
    enum type type = type_named(written);
    if (!json_is_object(typed) || (!value && json_object_size(typed) > 0 && !*written && !info))
        return call_refuse(call, 400, "the variable %s must be like {\"value\": ..., \"type\": ...}",
                           text_shorten(turn->arena, name, 80));
    if (*written && type == TYPE_COUNT)
        return call_refuse(call, 400, "Unsupported value type '%s'", text_shorten(turn->arena, written, 80));
    bool is_typed = *written && value && !json_is_null(value);
    json_t *plain = is_typed ? to_plain(turn, call, type, value, info) : value ? value : json_null();
    if (!plain)
        return call_refuse(call, 400, "the variable %s is of the type %s, which %s is not",
                           text_shorten(turn->arena, name, 80), type_names[type],
                           value_describe(turn->arena, value));
    value_put(variables, name, plain);
    if (is_typed && type != usual_type(plain))
        value_put(notes, name, note_of(turn->arena, type, info));
    return true;
}

json_t *variables_read(struct turn *turn, struct call *call, json_t *typed) {
    json_t *variables = value_new_object(turn->arena), *notes = value_new_object(turn->arena), *each;
    const char *name;
    json_object_foreach(typed, name, each)
        if (!read_one(turn, call, name, each, variables, notes))
            return NULL;
    if (json_object_size(notes) > 0)
        value_put(variables, VARIABLE_TYPES, notes);
    return variables;
}

json_t *variables_read_keys(struct turn *turn, struct call *call, json_t *typed) {
    json_t *keys = variables_read(turn, call, typed), *value;
    const char *name;
    json_object_del(keys, VARIABLE_TYPES);
    json_object_foreach(keys, name, value) {
        if (json_is_object(value) || json_is_array(value)) {
            call_refuse(call, 400, NOT_PLAIN, text_shorten(turn->arena, name, 80),
                        value_describe(turn->arena, value));
            return NULL;
        }
    }
    return keys;
}

void emit_java_time(struct buffer *out, const char *key, int64_t time_ms) {
    emit_text(out, key, arena_format(out->arena, "%.23s+0000", timestamp_format(time_clamp(time_ms)).text));
}

/* A script or a mapping may have set the variable since its type was noted. */
static bool fits(struct arena *arena, enum type type, const json_t *value, const json_t *note) {
    if (json_is_null(value) || value_is_file(value))
        return false;
    if (type >= TYPE_SHORT && type <= TYPE_DOUBLE)
        return json_is_number(value) && (type == TYPE_DOUBLE || json_is_integer(value)) &&
               to_number(arena, type, value);
    if (type == TYPE_DATE)
        return read_time(arena, value, &(int64_t){0});
    if (type == TYPE_BYTES)
        return decode(arena, value, &(size_t){0}) != NULL;
    return holds_json(type, note) || ((type == TYPE_XML || type == TYPE_OBJECT) && json_is_string(value));
}

static void emit_typed(struct arena *arena, const char *name, json_t *value, const json_t *note,
                       bool deserializes, struct buffer *out) {
    enum type type = type_named(value_text_or_empty(note, "type"));
    int64_t time_ms;
    type = fits(arena, type, value, note) ? type : usual_type(value);
    emit_object(out, name);
    emit_text(out, "type", type_names[type]);
    if (type == TYPE_DATE && read_time(arena, value, &time_ms))
        emit_java_time(out, "value", time_ms);
    else if (holds_json(type, note) && !deserializes)
        emit_text(out, "value", value_to_json(arena, value));
    else if (type == TYPE_DOUBLE && json_is_integer(value)) /* Java's client goes by how it is written */
        emit_json(out, "value", arena_format(arena, "%s.0", value_to_json(arena, value)));
    else
        emit_value(out, "value", type == TYPE_FILE ? NULL : value);
    emit_object(out, "valueInfo");
    if (type == TYPE_OBJECT) {
        emit_text_if_set(out, "objectTypeName", value_text_at(note, "objectTypeName"));
        emit_text_if_set(out, "serializationDataFormat", value_text_at(note, "serializationDataFormat"));
    } else if (type == TYPE_FILE) {
        emit_text(out, "filename", value_text_at(value, "name"));
        emit_text(out, "mimeType", value_text_at(value, "type"));
    }
    emit_object_end(out);
    emit_object_end(out);
}

/* The business key is no variable in Camunda, so it is given only when it is asked for. */
void variables_emit(struct arena *arena, json_t *variables, struct selection selection, struct buffer *out) {
    json_t *notes = json_object_get(variables, VARIABLE_TYPES), *wanted = value_new_object(arena), *each;
    const char *name;
    size_t i;
    json_array_foreach(selection.names, i, each)
        value_put(wanted, value_as_text(arena, each), json_true());
    emit_object(out, "variables");
    json_object_foreach(variables, name, each)
        if (selection.names ? json_object_get(wanted, name) != NULL
                            : !text_equal(name, VARIABLE_TYPES) && !text_equal(name, BUSINESS_KEY))
            emit_typed(arena, name, each, json_object_get(notes, name), selection.deserializes, out);
    emit_object_end(out);
}
