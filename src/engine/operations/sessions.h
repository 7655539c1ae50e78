/* What the sign-on asks of the engine. No address leads to the first two: the server prepares their calls
 * once it has heard from the provider. */
#pragma once

#include "engine/call.h"

struct sign_in {
    const char *name;
    const char *subject; /* the provider's lasting name for the person */
    struct grant *grants;
    size_t grant_count;
    const char **groups;
    int64_t life_ms;
    const char *sign_out_url; /* of the provider, or NULL */
};

struct refused_sign_in {
    int status;
    const char *cause, *detail;
    const char *name, *subject; /* as far as the provider has vouched for them */
    int64_t omitted;            /* refusals since the last one in the audit trail */
};

/* Each makes the call one for the engine, and all that it is given must last as long as the call. */
void sign_in_prepare(struct call *call, struct sign_in sign_in);
void refused_sign_in_prepare(struct call *call, struct refused_sign_in refusal);

void refused_sign_in_answer(struct call *call, struct refused_sign_in refusal); /* without the engine */

extern const struct operation sign_out_operation;
