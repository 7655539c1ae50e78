#include "server/listener.h"

#include "base/text.h"

#include <errno.h>
#include <netdb.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static void free_addresses(void *addresses) {
    freeaddrinfo(addresses);
}

static int bind_to(const struct addrinfo *address) {
    int on = 1, file = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (file < 0 || (setsockopt(file, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
                     bind(file, address->ai_addr, address->ai_addrlen) == 0 && listen(file, SOMAXCONN) == 0))
        return file;
    int cause = errno;
    close(file);
    errno = cause;
    return -1;
}

static void find_url(struct arena *arena, struct listener *listener) {
    struct sockaddr_storage bound;
    socklen_t length = sizeof bound;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    if (getsockname(listener->socket, (struct sockaddr *)&bound, &length) == 0)
        getnameinfo((struct sockaddr *)&bound, length, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV);
    const char *reachable = text_equal(host, "0.0.0.0") ? "127.0.0.1" : text_equal(host, "::") ? "::1" : host;
    listener->is_loopback = text_starts_with(host, "127.") || text_equal(host, "::1");
    listener->url =
        arena_format(arena, strchr(host, ':') ? "http://[%s]:%s" : "http://%s:%s", reachable, port);
}

bool listener_open(struct arena *arena, const char *address, struct listener *listener, struct error *error) {
    const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address, *host = "127.0.0.1";
    if (!*port || strspn(port, "0123456789") != strlen(port) || strlen(port) > 5 ||
        strtol(port, NULL, 10) > 65535)
        return error_set(error, ERROR_INVALID,
                         "cannot listen on \"%s\": write HOST:PORT, such as 127.0.0.1:7420", address);
    if (colon) {
        size_t brackets = address[0] == '[' && colon > address + 1 && colon[-1] == ']';
        host = colon == address
                   ? "0.0.0.0"
                   : arena_copy(arena, address + brackets, (size_t)(colon - address) - 2 * brackets);
    }
    struct addrinfo wanted = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *found;
    int problem = getaddrinfo(host, port, &wanted, &found);
    if (problem)
        return error_set(error, ERROR_INVALID, "cannot listen on %s: %s", address, gai_strerror(problem));
    arena_defer(arena, free_addresses, found);
    /* Another address of the name is tried only if this one is not to be had here at all. */
    while ((listener->socket = bind_to(found)) < 0 && errno != EADDRINUSE && found->ai_next)
        found = found->ai_next;
    if (listener->socket < 0)
        return error_set(error, ERROR_INVALID,
                         "cannot listen on %s: %s; choose another address with --listen", address,
                         strerror(errno));
    find_url(arena, listener);
    return true;
}
