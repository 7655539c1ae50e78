/* Definition files: reading and checking them. */
#pragma once

#include "client/client.h"
#include "model/catalogue.h"

struct source {
    const char *name;
    const char *text;          /* NULL if it cannot be decoded */
    struct diagnostic problem; /* and then, why */
};

/* Begin with `struct sources sources = {arena}`. */
struct sources {
    struct arena *arena;
    struct source *files;
    size_t count;
    const char **drawings; /* BPMN files of a folder that have nothing to run, and are left out */
    size_t drawing_count;
    struct diagnostics found;
    bool wants_scenarios;        /* of a folder, in place of its definitions */
    bool prunes;                 /* they are to be all that is deployed */
    struct catalogue *catalogue; /* once they have been checked */
};

#define SCENARIO_SUFFIX ".test.xml"
bool is_scenario_file(const char *name);

/* Adds a file, or the *.xml and *.bpmn files under a folder. Escapes if it cannot be read. */
void sources_add(struct sources *sources, const char *path);

/* Their definitions, of which only the kinds and names have been read. */
struct catalogue *sources_gather(const struct sources *sources, struct diagnostics *found);

json_t *sources_report(struct sources *sources); /* {"diagnostics": [...]}, as found so far */
json_t *sources_request(const struct sources *sources, struct arena *arena); /* the body that deploys them */

/* Checks them on their own. Returns the report; `found.error_count` tells the outcome. */
json_t *sources_check(struct sources *sources);
