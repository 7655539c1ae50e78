#pragma once

#include "base/arena.h"
#include "base/error.h"

struct listener {
    int socket;
    const char *url; /* at which this machine reaches it */
    bool is_loopback;
};

/* `address` is HOST:PORT, [IPV6]:PORT, :PORT for every interface, or PORT for loopback. Port 0 is any free
 * one. */
bool listener_open(struct arena *arena, const char *address, struct listener *listener, struct error *error);
