#include "activities/form.h"

#include "base/limits.h"
#include "base/media.h"
#include "base/text.h"

#include <sodium.h>

struct form {
    struct buffer body;
    struct buffer name;   /* of the field that is being written */
    const char *boundary; /* NULL if it is URL-encoded */
};

static void add_part(struct form *form, const char *text) {
    buffer_format(&form->body, "--%s\r\nContent-Disposition: form-data", form->boundary);
    media_add_parameter(&form->body, "name", buffer_text(&form->name));
    buffer_format(&form->body, "\r\n\r\n%s\r\n", text);
}

static void add_pair(struct form *form, const char *text) {
    if (form->body.length > 0)
        buffer_add_char(&form->body, '&');
    text_add_percent_encoded(&form->body, buffer_text(&form->name));
    buffer_add_char(&form->body, '=');
    text_add_percent_encoded(&form->body, text);
}

/* A list of plain values repeats its name. What is nested is named as in a[b][0][c]. */
static void add_field(struct form *form, json_t *value) {
    size_t length = form->name.length, index;
    const char *key;
    json_t *member;
    if (form->body.length > DOCUMENT_MAX_BYTES)
        return;
    if (json_is_object(value)) {
        json_object_foreach(value, key, member) {
            buffer_format(&form->name, "[%s]", key);
            add_field(form, member);
            form->name.length = length;
        }
    } else if (json_is_array(value)) {
        json_array_foreach(value, index, member) {
            if (json_is_object(member) || json_is_array(member))
                buffer_format(&form->name, "[%zu]", index);
            add_field(form, member);
            form->name.length = length;
        }
    } else {
        (form->boundary ? add_part : add_pair)(form, value_as_text(form->body.arena, value));
    }
}

/* A hash of the fields cannot occur in them, and is the same for every try, as the Idempotency-Key must be.
 */
const char *form_boundary(struct arena *arena, const json_t *fields) {
    const char *json = value_to_json(arena, fields);
    unsigned char hash[16];
    char hex[2 * sizeof hash + 1];
    crypto_generichash(hash, sizeof hash, (const unsigned char *)json, strlen(json), NULL, 0);
    return arena_text(arena, sodium_bin2hex(hex, sizeof hex, hash, sizeof hash));
}

const char *form_write(struct arena *arena, json_t *headers, json_t *fields) {
    const char *type = media_header(headers, "Content-Type"), *name;
    struct form form = {.body.arena = arena, .name.arena = arena};
    json_t *value;
    if (media_is(type, "multipart/form-data"))
        form.boundary = form_boundary(arena, fields);
    else if (!media_is(type, "application/x-www-form-urlencoded"))
        return NULL;
    json_object_foreach(fields, name, value) {
        form.name.length = 0;
        buffer_add_text(&form.name, name);
        add_field(&form, value);
    }
    if (!form.boundary)
        return buffer_text(&form.body);
    buffer_format(&form.body, "--%s--\r\n", form.boundary);
    json_object_foreach(headers, name, value) {
        if (keyword_equal(name, "Content-Type"))
            value_put_text(headers, name,
                           arena_format(arena, "multipart/form-data; boundary=%s", form.boundary));
    }
    return buffer_text(&form.body);
}
