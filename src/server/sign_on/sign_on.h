/* Single sign-on by OpenID Connect, for the console.
 *
 * `begin` gives the browser a secret, from which state, nonce and PKCE verifier are derived, and `finish`
 * takes it back along with the provider's answer. So no engine remembers a sign-in that is under way, and
 * there is no cookie: the result is a token like any other. Threads of its own wait for the provider. */
#pragma once

#include "engine/engine.h"
#include "server/routes.h"
#include "server/sign_on/settings.h"

struct sign_on;

/* Without settings it only says that there is no provider. They must outlive it. NULL without memory. */
struct sign_on *sign_on_open(const struct sign_on_settings *settings, struct engine *engine);
void sign_on_interrupt(struct sign_on *sign_on); /* has its calls answered soon */
void sign_on_close(struct sign_on *sign_on);     /* once they are; it takes NULL */

const struct route *sign_on_route(const char *method, const char *target); /* NULL if it is none of its own */

/* Like engine_submit. False, having done nothing, for a call that is for the engine. */
bool sign_on_submit(struct sign_on *sign_on, struct call *call);
