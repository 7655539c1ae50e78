/* What the API takes and gives, written in short *shapes* from which JSON Schemas are made.
 *
 *     text int number bool time    and `any` JSON value, `object` with any members, `bytes`
 *     Run                          the shape of that name
 *     (a b c)                      one of these words
 *     [Run]  <text>                a list; an object with such values under any names
 *     Run|null                     either
 *     {a b:int c?:Run d|null}      an object, whose members are text by default, and with ? optional
 *     {a! b!?}                     a message, beside which its wording may stand
 *     {+Run more}                  with the members of that shape
 *
 * The system tests hold every answer to these, so a member that is missing here fails them. */
#pragma once

#include "server/routes.h"

struct named_shape {
    const char *name, *shape;
};

extern const struct named_shape named_shapes[]; /* ended by a zeroed one */

/* What an operation's parameters do not say. */
struct contract {
    const struct operation *operation;
    const char *name; /* its operationId, which never changes */
    const char *answer;
    const char *answer_type; /* if that is not JSON */
    /* For an answer with 200 where the route has another status: when it comes, and its shape if that
     * differs. */
    const char *otherwise, *other_answer;
    const char *arguments; /* an object with those that are lists, objects or any value */
    const char *document;  /* if it takes one */
    const char *document_type;
    bool has_other_answers; /* of any status and type */
};

const struct contract *contract_of(const struct operation *operation); /* NULL if it has been forgotten */

json_t *shape_to_schema(struct arena *arena, const char *shape);
