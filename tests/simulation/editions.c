/* Later versions of a flow that its runs can migrate to. Each has one more step, and renames all the others.
 */
#include "simulation.h"

#include "base/emit.h"
#include "base/text.h"

/* The end of the next id, or of the next reference to one. NULL if there is none. */
static const char *next_id(const char *source, const char **id) {
    for (const char *quote = strchr(source, '\''); quote; quote = strchr(quote + 1, '\''))
        if (quote - source >= 4 && (memcmp(quote - 4, " id=", 4) == 0 || memcmp(quote - 4, "ask=", 4) == 0 ||
                                    memcmp(quote - 4, "Ref=", 4) == 0))
            return strchr(*id = quote + 1, '\'');
    return NULL;
}

const char *edition_source(struct simulation *s, const struct edition *edition) {
    struct buffer out = {.arena = &s->arena};
    const char *rest = edition->source, *id;
    if (edition->number > 0) {
        bool is_process = text_starts_with(rest, "<process");
        rest = strstr(rest, is_process ? "</process>\n" : "</flow>\n");
        buffer_add(&out, edition->source, (size_t)(rest - edition->source));
        buffer_format(&out, is_process ? "<task id='pass%d'/>%s" : "<task type='set' id='set%d'/>%s",
                      ++s->last_id, rest);
        rest = buffer_text(&out);
        out = (struct buffer){.arena = &s->arena};
    }
    for (const char *end; edition->number % 2 && (end = next_id(rest, &id)); rest = end) {
        buffer_add(&out, rest, (size_t)(end - rest));
        buffer_add_char(&out, '_');
    }
    buffer_add_text(&out, rest);
    return buffer_text(&out);
}

const char *edition_some_id(struct simulation *s, const struct edition *edition) {
    const char *id, *chosen = "none";
    int64_t count = 0;
    for (const char *end = edition->source; (end = next_id(end, &id));)
        if (one_in(s, ++count))
            chosen = TEXT(s, "%.*s%s", (int)(end - id), id, edition->number % 2 ? "_" : "");
    return chosen;
}

const char *edition_renames(struct simulation *s) {
    struct buffer out = {.arena = &s->arena};
    emit_object(&out, NULL);
    for (const struct edition *edition = s->flows; edition < s->flows + FLOW_COUNT; edition++) {
        const char *id;
        for (const char *end = edition->source; edition->number > 0 && (end = next_id(end, &id));) {
            const char *plain = TEXT(s, "%.*s", (int)(end - id), id), *marked = TEXT(s, "%s_", plain);
            emit_text(&out, edition->number % 2 ? plain : marked, edition->number % 2 ? marked : plain);
        }
    }
    emit_object_end(&out);
    return buffer_text(&out);
}
