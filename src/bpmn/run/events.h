/* The tasks that catch and throw events. They are named like the tasks of flows that wait for the same. */
#pragma once

#include "bpmn/process.h"
#include "bpmn/timers.h"
#include "core/step.h"

/* The `own` of a catch. */
struct catching {
    /* Of one that does not interrupt: where it begins a token each time, while it goes on waiting. */
    const struct step *const *token;
    const struct node *subprocess; /* that it starts, or NULL */
    bool is_watcher;               /* it is armed in a scope or graph, where a throw can find it */
    enum timer_form form;
    bool is_message, is_cancel;
    bool looks_back;           /* for a message that came early, as Camunda 8 does */
    const char *code;          /* of an escalation; NULL for any */
    const char *code_variable; /* or NULL */
};

enum { TIMER_TIME };
enum { SIGNAL_NAME, SIGNAL_KEY };
enum { CONDITION_TEST };

extern const struct activity_type timer_catch, signal_catch, condition_catch, escalation_catch;

/* The `own` of a throw. */
struct throwing {
    bool is_broadcast, is_cancel;
    const struct map *caught; /* the names of the signals that the process itself catches */
    const struct passing *payload;
    const char *code;
};

extern const struct activity_type signal_throw;
extern const struct step_kind escalation_kind; /* throws a cancel too */

/* Has conditional events tested, before its token goes on. */
extern const struct activity_type condition_review;

/* Lets the nearest watcher around the thread catch it, or else tells the run that has called this one. */
void escalate(struct thread *thread, const struct throwing *thrown);
