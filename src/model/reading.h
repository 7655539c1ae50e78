/* What the readers of all kinds of definition share. A reader reports what is wrong and goes on, so that
 * everything is reported at once. */
#pragma once

#include "model/catalogue.h"
#include "model/grammar.h"

struct reading {
    struct arena *arena; /* the catalogue's. The XML tree may be freed sooner, so text is copied here. */
    struct catalogue *catalogue;
    struct diagnostics *found;
    struct flow *flow; /* while one is being read */
    struct map *needs; /* optional: those of the definition */
    int depth;
    bool is_in_on_cancel;
    bool
        is_deploying; /* otherwise it was checked then, and must load whatever a later version thinks of it */
    bool is_new;      /* from a document, and so subject to the bound on memory */
    size_t counted_bytes; /* of the arena, so far, towards that */
};

/* False if new definitions would take too much memory with `more_bytes`, which it reports once. */
bool reading_may_go_on(struct reading *r, struct position at, size_t more_bytes);

/* Converts the attributes into `values`, one per spec, with defaults. Those that may hold placeholders
 * are deferred or of PARAM_SOURCE here, and then go through read_attribute_argument. */
void read_attributes(struct reading *r, const struct xml_element *element, struct param_list specs,
                     json_t **values);

/* NULL if the attribute is absent or wrong. */
struct argument *read_attribute_argument(struct reading *r, const struct xml_element *element,
                                         const char *name, const struct param_spec *spec);

/* Reads an element that holds one parameter. NULL if it is empty or wrong. */
struct argument *read_element_argument(struct reading *r, const struct xml_element *element,
                                       const struct param_spec *spec);

struct config_reading {
    struct param_list params;
    const char *owner;             /* for messages, such as "a sleep task" */
    const char *id;                /* for defaults */
    struct position position;      /* where missing parameters are reported */
    struct argument **description; /* set where `description` is a parameter too */
};

/* Reads the children of `element`, which may be NULL, as parameters. */
struct config read_config(struct reading *r, const struct xml_element *element, struct config_reading how);

void report_stray_text(struct reading *r, const struct xml_element *element);

/* `known` is separated by commas. */
void report_unknown_element(struct reading *r, const struct xml_element *element, const char *parent,
                            const char *known);

/* For an element that takes neither children nor text. */
void expect_empty(struct reading *r, const struct xml_element *element);

/* flow_read.c */
void *flow_read(struct reading *r, const struct xml_element *element, const struct definition *definition);

/* step_read.c */
bool read_step(struct reading *r, const struct xml_element *xml,
               struct step_list *list); /* false if it is none */
void link_steps(struct reading *r);

/* flow_check.c */
void flow_check(struct reading *r, const void *flow);

/* inputs.c */
void flow_input_read(struct reading *r, const struct xml_element *element);

/* trigger_read.c */
void trigger_read(struct reading *r, const struct xml_element *element);

/* near_misses.c */
void near_misses_check(struct reading *r, const struct flow *flow);

/* parking.c */
void parking_check(struct reading *r, const struct flow *flow);

/* calendar.c */
void *calendar_read(struct reading *r, const struct xml_element *element,
                    const struct definition *definition);

/* credential.c */
void *credential_read(struct reading *r, const struct xml_element *element,
                      const struct definition *definition);

/* script_read.c */
void *activity_read(struct reading *r, const struct xml_element *element,
                    const struct definition *definition);
void *include_read(struct reading *r, const struct xml_element *element, const struct definition *definition);
const char *read_script(struct reading *r, const struct xml_element *element, bool is_body);

/* platform.c */
void *event_read(struct reading *r, const struct xml_element *element, const struct definition *definition);
void *rule_read(struct reading *r, const struct xml_element *element, const struct definition *definition);
void *notification_read(struct reading *r, const struct xml_element *element,
                        const struct definition *definition);
