#include "engine/operations/whereabouts.h"

bool whereabouts_read(struct call *call, struct whereabouts *where) {
    const json_t *pass = call->arguments[STEP_PASS];
    struct error error;
    *where =
        (struct whereabouts){call_text(call, STEP_TASK), pass ? pass_read(&call->arena, pass, &error) : NULL};
    return !pass || where->pass || call_refuse(call, 422, "%s", error.message);
}

void whereabouts_refuse(struct call *call, const struct error *error) {
    int status = error->kind == ERROR_MISSING ? 404 : error->kind == ERROR_LIMIT ? 422 : 409;
    call_refuse(call, status, "%s", error->message);
}

json_t *whereabouts_add_pass(json_t *details, struct whereabouts where) {
    if (where.pass)
        value_put(details, "pass", (json_t *)where.pass);
    return details;
}
