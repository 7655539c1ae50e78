/* How what is written in a scenario is compared with what has happened. */
#include "scenario/stage.h"

#include "base/media.h"
#include "base/text.h"

static bool json_matches(json_t *wanted, const json_t *actual) {
    const char *name;
    json_t *each;
    size_t i;
    if (json_is_string(wanted))
        return text_matches(json_string_value(wanted), json_string_value(actual));
    if (json_is_number(wanted) && json_is_number(actual) && json_typeof(wanted) != json_typeof(actual))
        return json_number_value(wanted) == json_number_value(actual);
    if (json_is_object(wanted) && json_is_object(actual)) {
        json_object_foreach(wanted, name, each) {
            if (!json_matches(each, json_object_get(actual, name)))
                return false;
        }
        return true;
    }
    if (json_is_array(wanted) && json_is_array(actual)) {
        json_array_foreach(wanted, i, each) {
            if (!json_matches(each, json_array_get(actual, i)))
                return false;
        }
        return json_array_size(wanted) == json_array_size(actual);
    }
    return json_equal(wanted, actual);
}

bool value_matches(struct arena *arena, const char *written, const json_t *actual) {
    if (!written)
        return true;
    json_t *wanted = value_try_parse(arena, written, strlen(written));
    const char *text = json_string_value(actual);
    if (text && text_matches(written, text))
        return true;
    /* Bodies and payloads are text, and are still to be compared as the JSON that they spell. */
    if (text && (json_is_object(wanted) || json_is_array(wanted)))
        actual = value_try_parse(arena, text, strlen(text));
    if (wanted)
        return json_matches(wanted, actual);
    return actual && text_matches(written, value_as_text(arena, actual));
}

bool headers_match(json_t *wanted, json_t *actual) {
    const char *name;
    json_t *value;
    json_object_foreach(wanted, name, value) {
        if (!text_matches(json_string_value(value), media_header(actual, name)))
            return false;
    }
    return true;
}
