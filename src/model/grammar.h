/* The grammar of steps. Each kind of step states its own, once, in steps/. The reader of flows, the XML
 * Schema and the console all follow it. */
#pragma once

#include "model/flow.h"
#include "model/xml.h"

struct reading;
struct step_methods; /* core/step.h */

/* What an element holds beside its parts. */
enum holding {
    HOLDS_NO_MORE,
    HOLDS_STEPS,       /* that its step's own thread goes through, before the steps after that one */
    HOLDS_THREAD,      /* steps for a thread of their own, which no goto may leave */
    HOLDS_OPEN_THREAD, /* likewise, but a goto may */
    HOLDS_PARAMETERS,  /* which its step reads itself */
};

/* An element whose attributes have been read. */
struct element {
    const struct xml_element *xml;
    struct step *step; /* that it is, or is a part of */
    const struct attribute *attributes;
    struct step_list *list;     /* if it holds steps */
    size_t earlier_error_count; /* of what was found before it */
};

/* A step, or a part of one, such as a branch or a catch. */
struct element_spec {
    const char *name;
    const char *description;
    struct param_list attributes;
    enum holding holds;
    const struct element_spec *const *parts; /* ended by NULL */
    bool is_single;                          /* a part that its step has at most once */
    /* Optional: called before and after what is inside the element is read. */
    void (*open)(struct reading *r, const struct element *element);
    void (*close)(struct reading *r, const struct element *element);
};

struct step_kind {
    struct element_spec element;
    const struct step_methods *methods;

    /* All of these are optional. */
    void (*link)(struct reading *r, struct step *step); /* once all steps of the flow have been read */
    void (*complete_flow)(struct reading *r);       /* after that, whether or not it has a step of the kind */
                                                    /* For the search for what can follow what. */
    bool (*falls_through)(const struct step *step); /* it can be over without any of its lists ending */
    bool (*awaits_all)(const struct step *step);    /* it is over only when all its threads are */
};

#define ID_ATTRIBUTE                                                                                         \
    { "id", PARAM_NAME, "Names the step in the history, and for a goto." }
#define DESCRIPTION_ATTRIBUTE                                                                                \
    { "description", PARAM_SOURCE, "What it is for.", .alias = "beschreibung" }
#define WARN_ATTRIBUTE                                                                                       \
    {                                                                                                        \
        "warn_after", PARAM_DURATION, "If it takes longer, the platform event run.overdue fires.",           \
            .is_positive = true                                                                              \
    }
#define PARTS(...)                                                                                           \
    (const struct element_spec *const[]) {                                                                   \
        __VA_ARGS__, NULL                                                                                    \
    }

/* The parts that several kinds of step have. A catch takes its step's place, but `catch_inside_element` is a
 * thread of the step. */
extern const struct element_spec catch_element, catch_inside_element, undo_element;

bool element_holds_steps(const struct element_spec *spec);

/* An `open` for an element whose steps are the next of its step's `lists`. */
void element_add_list(struct reading *r, const struct element *element);

/* The names of the kinds of step, separated by commas. */
const char *step_kind_names(struct arena *arena, const struct language *language);

/* Writes the kind with its attributes and parts, for editors. */
void step_kind_emit(const struct step_kind *kind, struct buffer *out);
