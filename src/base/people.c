#include "base/people.h"

#include "base/mailbox.h"
#include "base/text.h"

bool name_is_group(const char *name) {
    return keyword_starts_with(name, GROUP_PREFIX);
}

/* Only ASCII changes its case: other letters would let two mailboxes pass for one, as K and the kelvin sign.
 */
const char *name_identity(struct arena *arena, const char *name) {
    const char *address = mailbox_address(arena, name);
    if (name_is_group(name)) {
        const char *group = name + strlen(GROUP_PREFIX), *end = address ? strrchr(group, '<') : NULL;
        return arena_format(arena, GROUP_PREFIX "%s",
                            text_trim(arena, end ? arena_copy(arena, group, (size_t)(end - group)) : group));
    }
    if (!address)
        return name;
    char *lower = arena_text(arena, address);
    for (char *at = lower; *at; at++)
        *at = ascii_lower(*at);
    return lower;
}

const char *name_read(struct arena *arena, const char *what, const char *text, struct error *error) {
    const json_t *names = names_read(arena, what, value_from_text(arena, text), error);
    if (json_array_size(names) > 1)
        return error_null(error, ERROR_INVALID, "%s must be one name, not several", what);
    return json_string_value(json_array_get(names, 0));
}

json_t *names_by_identity(struct arena *arena, const json_t *names) {
    json_t *all = value_new_object(arena), *name;
    size_t i;
    json_array_foreach(names, i, name) {
        const char *identity = name_identity(arena, value_as_text(arena, name));
        if (!json_object_get(all, identity))
            value_put(all, identity, name);
    }
    return all;
}
