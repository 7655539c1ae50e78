/* The file that --sign-on names. docs/sign-on.md describes it. */
#pragma once

#include "effects/url.h"
#include "engine/call.h"

#define EVERYBODY "*"
#define DISCOVERY_PATH "/.well-known/openid-configuration"

/* What the members of one of the provider's groups get. */
struct group_rule {
    const char *group;  /* as the provider calls it, or EVERYBODY */
    const char *name;   /* as flows call it, or NULL for the same */
    struct grant grant; /* with ROLE_NONE if it only gives the name */
};

struct sign_on_settings {
    const char *issuer; /* without a slash at its end */
    const char *client_id, *scopes;
    const char *label; /* optional */
    const char *name_claim;
    const char **group_claims; /* ended by NULL */
    bool trusts_unverified_email;
    int64_t session_ms;
    struct group_rule *rules;
    size_t rule_count;
    /* These are not in the file. */
    const char *console_url;             /* to which the provider sends people back */
    const char *client_secret, *ca_file; /* optional */
};

/* NULL on failure. */
struct sign_on_settings *sign_on_read_settings(struct arena *arena, const char *path, struct error *error);

/* Takes only an address to which secrets may go: one with TLS, or on this machine. */
bool sign_on_check_url(struct arena *arena, const char *what, const char *text, struct error *error);
