/* The definitions of one release. A definition is read from its source when it is first used, so holding
 * a release costs little more than its list of names. */
#pragma once

#include "model/flow.h"

enum definition_kind {
    DEFINITION_FLOW,
    DEFINITION_ACTIVITY,
    DEFINITION_CREDENTIAL,
    DEFINITION_INCLUDE,
    DEFINITION_EVENT,
    DEFINITION_RULE,
    DEFINITION_NOTIFICATION,
    DEFINITION_CALENDAR,
    DEFINITION_KIND_COUNT
};

struct definition {
    enum definition_kind kind;
    const char *name;
    int64_t version;
    int64_t number;                    /* under which it is stored; 0 until then */
    const char *source;                /* NULL until it has been loaded */
    const char *file;                  /* of one that is being deployed */
    const struct xml_element *element; /* likewise */
    const void *meaning;
    struct map
        needs; /* once it has been read: the TARRY_SETTING_ and TARRY_SECRET_ variables that it names */
    struct arena *arena; /* has all of these. It is not the catalogue's if releases share the definition. */
};

struct catalogue {
    struct arena arena;
    const struct language *language;
    int64_t release;
    struct map definitions[DEFINITION_KIND_COUNT]; /* by name */
    size_t new_bytes; /* the memory that those from documents take, once they have been read */
    bool hides_names; /* for a reader who may not see them all, it suggests only those from documents */

    /* Gives the source of a stored definition. May escape. */
    const char *(*load_source)(void *owner, int64_t number);
    void *owner;
};

/* The catalogue must not move afterwards. Free it with arena_free(&catalogue->arena). */
void catalogue_init(struct catalogue *catalogue, const struct language *language);

/* The list of names, versions and numbers, which is all that a stored release is. */
void catalogue_write_manifest(const struct catalogue *catalogue, struct buffer *out);

/* `share`, if given, finds or makes the definition for each entry. Flows come last. */
void catalogue_read_manifest(struct catalogue *catalogue, int64_t release, const char *manifest,
                             struct arena *scratch,
                             struct definition *(*share)(struct catalogue *, const struct definition *entry));

struct definition *catalogue_find(const struct catalogue *catalogue, enum definition_kind kind,
                                  const char *name);
const char *catalogue_source(struct catalogue *catalogue, struct definition *definition);

/* NULL if there is none. These escape if a stored definition cannot be read. */
const void *catalogue_meaning(struct catalogue *catalogue, enum definition_kind kind, const char *name);
const struct flow *catalogue_flow(struct catalogue *catalogue, const char *name);
const struct activity_type *catalogue_activity(struct catalogue *catalogue, const char *name);

/* A "did you mean" for an unknown name, or empty text. Valid until the arena is emptied. */
const char *catalogue_suggest(const struct catalogue *catalogue, enum definition_kind kind, const char *name,
                              struct arena *arena);

/* Reports a syntax error at its line in the user's file. `start` is where the source begins there. */
void catalogue_check_script(const struct catalogue *catalogue, const char *source, bool is_body,
                            struct position start, struct diagnostics *found);

/* Adds the definitions of a document, in place of those with the same names. One that differs from the
 * stored one, or is new, has `number` 0. Returns the name of the document's first flow, or NULL. */
const char *catalogue_add_document(struct catalogue *catalogue, const char *file, const char *bytes,
                                   size_t length, struct diagnostics *found);

/* Reads and checks every definition. Warnings are given for those from documents only. */
void catalogue_validate(struct catalogue *catalogue, struct diagnostics *found);

/* The same for those from documents alone. All flows that are not must have been read. */
void catalogue_validate_documents(struct catalogue *catalogue, struct diagnostics *found);

extern const struct choice definition_kinds[]; /* in their order, by the names of their elements */
const char *definition_kind_name(enum definition_kind kind);
