/* Releases never change, so those used lately are kept in memory. Release 0 is the empty one.
 * They share the definitions that they have in common, so each is loaded and read once. */
#pragma once

#include "base/map.h"
#include "engine/call.h"
#include "model/catalogue.h"

struct engine;

enum { RELEASES_KEPT = 16 };

/* Each catalogue that these functions give is the first member of one of these. */
struct release {
    struct catalogue catalogue;
    const char *activities; /* their numbers. What a flow means depends on them. */
    bool knows_triggers;
    struct map signal_triggers; /* by the signal's name */
    struct map outlines;        /* of foreign flows, by name */
    struct release *next;       /* less recently used */
};

struct catalogue *release_get(struct turn *turn, int64_t number);
struct catalogue *release_newest(struct turn *turn);
/* Or else these answer 404. The last two look in the newest, and hold the caller to their limits. */
struct catalogue *release_find(struct turn *turn, struct call *call, int64_t number);
struct definition *release_find_definition(struct turn *turn, struct call *call, enum definition_kind kind,
                                           const char *name);
struct definition *release_find_flow(struct turn *turn, struct call *call, const char *name);
/* Of the newest, as an effect needs it. NULL on failure, which is ERROR_MISSING if there is none. */
json_t *release_credential(struct turn *turn, const char *name, struct error *error);

/* Its meaning, or the outline of a foreign flow. NULL if it cannot be read. */
const void *release_read(struct catalogue *catalogue, struct definition *definition);
/* The same for each of a kind, skipping unreadable ones. */
const void *release_next(struct catalogue *catalogue, enum definition_kind kind, size_t *index);
void release_load_sources(struct turn *turn, struct catalogue *catalogue,
                          enum definition_kind kind); /* at once */

struct catalogue *release_draft(struct turn *turn); /* a copy of the newest, that lives as long as the turn */
/* Spares reading the release that this turn has stored, if it has only added or changed flows. */
void release_derive(struct turn *turn, const struct catalogue *before, const struct catalogue *after,
                    int64_t number);

/* A caller who is limited to some flows reaches no definition of another kind, since all flows share those.
 */
bool call_reaches_definition(const struct call *call, enum definition_kind kind, const char *name);
bool call_check_definition(struct call *call, enum definition_kind kind,
                           const char *name); /* or answers 403 */

/* The settings and secrets that it names and this engine lacks, as variables. Ended by NULL. */
const char **release_missing(struct turn *turn, struct catalogue *catalogue, struct definition *definition);

void releases_open(struct engine *engine);
void releases_forget_newest(struct engine *engine); /* which one that is */
void releases_trim(struct engine *engine, size_t kept);
