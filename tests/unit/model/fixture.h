/* A small language of task types, and ways to deploy to it. */
#pragma once

#include "support/testing.h"

#include "model/catalogue.h"

/* log: message (required). fail: nothing. pick: any result. wait: parks, and ends with received or timeout.
 * call: the parameters below. */
enum {
    CALL_URL,
    CALL_HEADER,
    CALL_BODY,
    CALL_KEY,
    CALL_WHEN,
    CALL_TIMEOUT,
    CALL_FLAG,
    CALL_SOURCE,
    CALL_LATER
};

#define FLOW(steps) "<flow name='f'>" steps "</flow>"
#define LOG(id, children)                                                                                    \
    "<task type='log' id='" id "'><config><message>m</message></config>" children "</task>"
#define WAIT(id, children) "<task type='wait' id='" id "'><config><for>1s</for></config>" children "</task>"
#define CALL(params) "<task type='call' id='c'><config>" params "</config></task>"

struct catalogue *new_catalogue(void); /* freed with `scratch` */
struct catalogue *new_catalogue_for(const struct language *language);

/* Adds the document and validates the catalogue. */
struct diagnostics deploy(struct catalogue *catalogue, const char *xml);

/* The flow "f" of a document that must have no errors. */
const struct flow *flow_of(const char *xml);

/* One line for each: `file:line:column severity code: message`. */
const char *listed(const struct diagnostics *found);

/* A document with exactly one diagnostic, at the place that a ^ marks. */
struct mistake {
    const char *xml, *severity_and_code, *message;
};

void check_mistake(const struct mistake *mistake);
void check_mistake_in(struct catalogue *catalogue, const struct mistake *mistake);
