/* One request of somebody who is signing in, on a thread that may wait for the provider.
 * What returns false or NULL here has refused the visit. */
#pragma once

#include "effects/tls.h"
#include "engine/operations/sessions.h"
#include "server/sign_on/settings.h"

/* For the console, which has a sentence for each. */
enum cause {
    CAUSE_UNREACHABLE,
    CAUSE_SETUP, /* of tarry or of the provider */
    CAUSE_STALE, /* the state or the code belongs to no sign-in that is under way */
    CAUSE_DENIED,
    CAUSE_ID_TOKEN,
    CAUSE_NO_NAME,
    CAUSE_UNVERIFIED_EMAIL,
    CAUSE_TOO_MANY_GROUPS,
    CAUSE_NO_ROLE,
};

struct visit {
    struct arena *arena;
    struct call *call;
    const struct sign_on_settings *settings;
    struct trust *trust;
    const atomic_bool *is_stopping;
    int64_t deadline_ms; /* on the steady clock */
    CURL *transfer;      /* its requests share one, and so their connection */
    json_t *provider;    /* the discovery document */
    /* Once the provider has vouched for somebody. */
    const char *subject, *name;
    /* Of a refusal. */
    enum cause cause;
    struct error reason;
};

bool visit_refuse(struct visit *visit, enum cause cause, const char *format, ...) PRINTF_LIKE(3);

/* provider.c */
bool provider_discover(struct visit *visit);
/* An endpoint's address with more of a query. `pairs` are names and values, ended by NULL. A NULL
 * value leaves its pair out. */
const char *provider_link(struct visit *visit, const char *endpoint, const char *const *pairs);
json_t *provider_redeem(struct visit *visit, const char *code, const char *verifier); /* for tokens */
json_t *provider_fetch(struct visit *visit, const char *endpoint, const char *access_token);
bool provider_lists(const json_t *list, const char *text); /* takes any value, or NULL */
/* The start of the first line of what the provider, or someone in its name, has said; without the secret. */
const char *provider_quote(struct visit *visit, const char *text);
const char *provider_complaint(struct visit *visit, const json_t *answer); /* quotes its `error` */

/* id_token.c: the claims of a token that is valid for this sign-in. */
json_t *id_token_verify(struct visit *visit, const char *token, const char *nonce);

/* person.c: fills in who they are, and sets the visit's `subject` and `name` too. */
bool person_read(struct visit *visit, json_t *claims, const char *access_token, struct sign_in *person);
