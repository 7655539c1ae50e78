/* Shapes are constants of the program, so a mistake in one is an assertion's matter. */
#include "server/openapi/shapes.h"

#include "base/text.h"

#include <assert.h>

struct cursor {
    struct arena *arena;
    const char *at;
};

static bool takes(struct cursor *c, char mark) {
    c->at += strspn(c->at, " ");
    bool is_there = *c->at == mark;
    c->at += is_there;
    return is_there;
}

static const char *take_word(struct cursor *c) {
    c->at += strspn(c->at, " ");
    size_t length = strcspn(c->at, " {}[]<>()|:?!+");
    assert(length > 0);
    c->at += length;
    return arena_copy(c->arena, c->at - length, length);
}

static json_t *schema_with(struct arena *arena, const char *key, const char *text) {
    json_t *schema = value_new_object(arena);
    value_put_text(schema, key, text);
    return schema;
}

static json_t *schema_named(struct arena *arena, const char *name) {
    static const struct {
        const char *name, *type, *format;
    } plain[] = {{"text", "string"},
                 {"int", "integer"},
                 {"number", "number"},
                 {"bool", "boolean"},
                 {"null", "null"},
                 {"object", "object"},
                 {"time", "string", "date-time"},
                 {"bytes", "string", "binary"},
                 {"any"}};
    for (size_t i = 0; i < COUNT_OF(plain); i++) {
        if (!text_equal(name, plain[i].name))
            continue;
        json_t *schema = schema_with(arena, "type", plain[i].type);
        value_put_text(schema, "format", plain[i].format);
        if (text_equal(name, "object")) /* or else generators take it for an empty one */
            value_put(schema, "additionalProperties", json_true());
        return schema;
    }
    return schema_with(arena, "$ref", arena_format(arena, "#/components/schemas/%s", name));
}

static json_t *read_shape(struct cursor *c, json_t *first);

static void include(struct cursor *c, json_t *properties, json_t *required) {
    const char *name = take_word(c);
    const struct named_shape *named = named_shapes;
    while (named->name && !text_equal(named->name, name))
        named++;
    assert(named->name);
    json_t *schema = shape_to_schema(c->arena, named->shape), *each;
    size_t i;
    json_object_foreach(json_object_get(schema, "properties"), name, each)
        value_put(properties, name, each);
    json_array_foreach(json_object_get(schema, "required"), i, each)
        value_append(required, each);
}

static void read_member(struct cursor *c, json_t *properties, json_t *required) {
    const char *name = take_word(c);
    bool is_message = takes(c, '!');
    if (!takes(c, '?'))
        value_append(required, value_from_text(c->arena, name));
    value_put(properties, name, read_shape(c, takes(c, ':') ? NULL : schema_named(c->arena, "text")));
    if (is_message)
        value_put(properties, arena_format(c->arena, "%s_wording", name), schema_named(c->arena, "Wording"));
}

static json_t *read_object(struct cursor *c) {
    json_t *schema = schema_with(c->arena, "type", "object"), *properties = value_new_object(c->arena),
           *required = value_new_list(c->arena);
    while (!takes(c, '}'))
        (takes(c, '+') ? include : read_member)(c, properties, required);
    value_put(schema, "properties", properties);
    value_put(schema, "required", required);
    return schema;
}

static json_t *read_container(struct cursor *c, const char *type, const char *key, char closing) {
    json_t *schema = schema_with(c->arena, "type", type);
    value_put(schema, key, read_shape(c, NULL));
    assert(*c->at == closing);
    takes(c, closing);
    return schema;
}

static json_t *read_words(struct cursor *c) {
    json_t *schema = schema_with(c->arena, "type", "string"), *words = value_new_list(c->arena);
    while (!takes(c, ')'))
        value_append(words, value_from_text(c->arena, take_word(c)));
    value_put(schema, "enum", words);
    return schema;
}

static json_t *read_single(struct cursor *c) {
    return takes(c, '{')   ? read_object(c)
           : takes(c, '[') ? read_container(c, "array", "items", ']')
           : takes(c, '<') ? read_container(c, "object", "additionalProperties", '>')
           : takes(c, '(') ? read_words(c)
                           : schema_named(c->arena, take_word(c));
}

/* `first` is its first alternative, if that is not written. */
static json_t *read_shape(struct cursor *c, json_t *first) {
    json_t *all = value_new_list(c->arena), *either = value_new_object(c->arena);
    value_append(all, first ? first : read_single(c));
    while (takes(c, '|'))
        value_append(all, read_single(c));
    value_put(either, "anyOf", all);
    return json_array_size(all) > 1 ? either : json_array_get(all, 0);
}

json_t *shape_to_schema(struct arena *arena, const char *shape) {
    struct cursor c = {arena, shape};
    json_t *schema = read_shape(&c, NULL);
    assert(!*c.at);
    return schema;
}
