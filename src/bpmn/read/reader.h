/* What the files that read a process share. Like all readers they report what is wrong, and go on. */
#pragma once

#include "bpmn/process.h"
#include "bpmn/run/layers.h"
#include "bpmn/run/passing.h"
#include "bpmn/timers.h"
#include "model/reading.h"

/* document.c */

/* Whose namespace a name is in. Camunda 7's forks and its ancestor count as Camunda. */
enum vendor { VENDOR_OTHER, VENDOR_BPMN, VENDOR_CAMUNDA, VENDOR_ZEEBE };

struct document {
    const struct xml_element *root;
    struct map globals; /* the children of the root, such as messages and errors, by id */
    enum vendor vendor; /* for whose engine it was made, or VENDOR_BPMN */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `child` */
#define EACH_CHILD(child, parent)                                                                            \
    for (const struct xml_element *child = (parent) ? (parent)->children : NULL; child; child = child->next)
/* NOLINTEND(bugprone-macro-parentheses) */

/* These take NULL for an element, and give NULL for what is not there. Texts are trimmed, copied into the
 * flow's arena, and never empty. */
struct reader;
const struct xml_element *child_named(const struct xml_element *parent, const char *name);
enum vendor vendor_of(const struct document *document, const struct xml_element *element);
const struct xml_element *extension_named(const struct reader *b, const struct xml_element *parent,
                                          enum vendor vendor, const char *name);
const char *own_text(const struct reader *b, const struct xml_element *element);
const char *attribute_text(const struct reader *b, const struct xml_element *element, const char *name);
const char *camunda_text(const struct reader *b, const struct xml_element *element, const char *name);
bool attribute_flag(const struct reader *b, const struct xml_element *element, const char *name,
                    bool otherwise);
int64_t attribute_count(struct reader *b, const struct xml_element *element, const char *name, int64_t least,
                        int64_t otherwise);

/* The entry for a reference, which may have a prefix. */
void *referred_in(const struct map *by_id, const char *reference);
/* The child of the root to which an attribute refers. It is an error if there is none. */
const struct xml_element *referred_global(struct reader *b, const struct xml_element *element,
                                          const char *name);

/* elements.c */

enum { SUBPROCESS_NESTING_MAX = 16, WATCHERS_MAX = 100 };

enum shape {
    SHAPE_TASK,
    SHAPE_SUBPROCESS,
    SHAPE_GATEWAY,
    SHAPE_START,
    SHAPE_CATCH,
    SHAPE_BOUNDARY,
    SHAPE_THROW
};

struct pieces {
    struct piece **items;
    size_t count;
};

/* A node while it is being read. Each node is the beginning of one. */
struct piece {
    struct node node;
    const struct xml_element *xml;
    enum shape shape;
    struct pieces inside, boundaries;
    struct piece *handler; /* that compensates it */
    bool is_handler;
    bool is_awaited_elsewhere; /* by the event-based gateway before it */
    struct step *main, *last;  /* the step that has its plain id, and the one that a token leaves it by */
    struct step_list *undo;    /* of a handler */
    struct step_list *tokens;  /* of a subprocess: the list of its graph */
};

/* A step that is to lead to a node whose steps may not be there yet. */
struct lead {
    const struct step **place;
    const struct node *to;
};

struct reader {
    struct reading *r;
    struct document document;
    struct map pieces; /* by id */
    struct map roles;  /* how many steps have each key */
    struct lead *leads;
    size_t lead_count;
    struct map *caught_signals; /* "" stands for a name that is worked out */
    bool has_conditions;        /* conditional events */
};

struct piece *elements_read(struct reader *b, const struct xml_element *process);

/* Reports about the element that is being read. */
void refuse(struct reader *b, const struct xml_element *at, const char *format, ...) PRINTF_LIKE(3);
void find_fault(struct reader *b, const struct xml_element *at, const char *format, ...) PRINTF_LIKE(3);
void warn_of(struct reader *b, const struct xml_element *at, const char *format, ...) PRINTF_LIKE(3);
void turn_to(struct reader *b, const struct piece *piece);

/* extensions.c: reports those of Camunda's extensions in an element that would change what it does, and
 * cannot. */
void extensions_check(struct reader *b, const struct xml_element *element);

/* formulas.c. All give NULL for an absent text, and after an error. `name` is for messages. */

/* Text that may hold ${...}, or for Camunda 8 begin with =. */
struct argument *read_value(struct reader *b, const struct xml_element *at, const char *name,
                            const char *text);
/* An element whose text is an expression in any case, in the language that it may name. */
struct argument *read_formula(struct reader *b, const struct xml_element *element, const char *name);
struct argument *argument_of(struct reader *b, const struct xml_element *at, const char *name,
                             const struct expression *expression);
/* A <camunda:script>, or the like, in a language that is one of expressions. */
struct argument *read_in_language(struct reader *b, const struct xml_element *at, const char *name,
                                  const char *language, const char *text);
/* Text with ${...}. If that sets a variable, the result is its value, and `*variable` its name. */
struct argument *read_juel_step(struct reader *b, const struct xml_element *at, const char *name,
                                const char *text, const char **variable);

/* chains.c */

/* Steps that follow each other in one list. */
struct chain {
    struct step_list *list;
    struct step *first, *last;
};

/* Without a role it is the node's main step. With one it is silent. */
struct step *chain_add(struct reader *b, struct chain *chain, struct piece *piece,
                       const struct step_kind *kind, const char *role);
struct step *chain_add_task(struct reader *b, struct chain *chain, struct piece *piece,
                            const struct activity_type *type, const char *role);
void chain_add_goto(struct reader *b, struct chain *chain, struct piece *from, const struct node *to);
void chain_add_assignments(struct reader *b, struct chain *chain, struct piece *piece, const char *role,
                           struct assignments assignments);
struct step_list *list_new(struct reader *b, struct step *owner);
struct chain chain_inside(struct reader *b, struct step *block); /* the next of its lists */
struct chain chain_of_watch(struct reader *b, struct step *scope, bool interrupts); /* likewise */
struct chain chain_of_catch(struct reader *b, struct step *step, const char *code); /* NULL for any error */
void lead_to(struct reader *b, const struct step **place, const struct node *to);

/* An absent argument changes nothing. A constant one is checked and converted at once. */
void config_give(struct reader *b, struct config *config, struct param_list params, const char *name,
                 struct argument *argument);
struct config config_new(struct reader *b, struct param_list params, const char *id);
void task_give(struct reader *b, struct step *task, const char *name, struct argument *argument);
void block_give(struct step *block, const char *name, struct attribute attribute);
struct argument *constant_of(struct reader *b, const struct xml_element *at, const char *text);

/* graphs.c */
void graph_make(struct reader *b, struct chain *chain, struct piece *container);

/* activities.c: with its boundary events, loop and mappings */
void activity_make(struct reader *b, struct chain *chain, struct piece *piece);

/* tasks.c */
void task_make(struct reader *b, struct chain *chain, struct piece *piece);
/* False, having made nothing, unless the element says how a worker is to do it. */
bool worker_make(struct reader *b, struct chain *chain, struct piece *piece,
                 const struct xml_element *element);

/* people.c */
void user_task_make(struct reader *b, struct chain *chain, struct piece *piece,
                    const struct xml_element *xml);

/* forms.c */
struct user_task_plan;
void form_read(struct reader *b, const struct xml_element *task, struct user_task_plan *plan);
bool names_form(struct reader *b, const struct xml_element *element); /* one that is not in the model */

/* loops.c. Returns the chain for one round or instance, which loop_close then ends. */
struct repetition {
    struct chain around, inside;
    const struct xml_element *instances; /* or NULL */
};
bool loop_open(struct reader *b, struct chain *chain, struct piece *piece, struct repetition *loop);
void loop_close(struct reader *b, struct piece *piece, struct repetition *loop);

/* mappings.c */
struct mappings {
    struct assignments inputs, outputs;
};
struct mappings mappings_read(struct reader *b, const struct xml_element *element);
/* From its <camunda:in> or <camunda:out> elements. */
struct passing passing_read(struct reader *b, const struct xml_element *element, const char *direction);

const struct argument *mapped_inputs(struct reader *b, const struct xml_element *element); /* of Camunda 8 */

/* events.c */
struct definitions {
    const struct xml_element **items;
    size_t count;
};
/* Its event definitions. For a receive task, that task itself. */
struct definitions event_definitions(struct reader *b, const struct piece *event);
const struct xml_element *event_definition(struct reader *b, const struct piece *event, const char *name);
struct argument *signal_name(struct reader *b, const struct xml_element *definition); /* of a message too */
struct argument *business_key(struct reader *b, const struct xml_element *at);
const char *error_code(struct reader *b, const struct xml_element *definition); /* of an escalation too */

/* catches.c */
struct argument *timer_read(struct reader *b, const struct xml_element *definition, enum timer_form *form);
void catch_make(struct reader *b, struct chain *chain, struct piece *event);
void race_make(struct reader *b, struct chain *chain, struct piece *gateway);
void boundary_make(struct reader *b, struct step *guard, struct piece *event);
/* Adds the steps with which the graph's watchers for that event subprocess begin. */
void watchers_make(struct reader *b, struct step *graph, struct piece *subprocess);

/* throws.c */
void throw_make(struct reader *b, struct chain *chain, struct piece *event);
struct step *signal_throw_make(struct reader *b, struct chain *chain, struct piece *piece,
                               const struct xml_element *definition, const char *role);

/* starts.c: the triggers for a start event of the process itself */
void triggers_make(struct reader *b, struct piece *start);
