/* An engine in this process, on a data folder whose lock the caller holds. It closes with the arena. */
#pragma once

#include "cli/invocation.h"
#include "engine/engine.h"
#include "server/listener.h"

struct sign_on_settings;

/* Without a `url` at which it will answer, the engine is passive. */
struct engine *host_open(struct arena *arena, const struct invocation *invocation, bool may_create,
                         const char *url);

/* Starts the engine's thread and an HTTP server, and tells other commands where they are. The last two may be
 * NULL. */
void host_serve(struct arena *arena, const struct invocation *invocation, struct engine *engine,
                struct listener listener, const char *admin_token, const struct sign_on_settings *sign_on);

struct listener host_listen(struct arena *arena, const char *address);

/* From now on SIGINT, SIGTERM and SIGHUP only make host_is_interrupted true. */
void host_catch_interrupts(void);
bool host_is_interrupted(void);
void host_await_interrupt(void);
