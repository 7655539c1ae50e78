#include "server/console.h"

#include "base/text.h"

#include <string.h>

#ifndef TARRY_CONSOLE
const struct console_file console_files[] = {{0}};
#endif

static const char policy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'";

const struct console_file *console_find(const char *method, const char *target) {
    size_t length = strcspn(target, "?");
    if (!text_equal(method, "GET") && !text_equal(method, "HEAD"))
        return NULL;
    for (const struct console_file *file = console_files; file->path; file++)
        if (strlen(file->path) == length && memcmp(file->path, target, length) == 0)
            return file;
    return NULL;
}

static bool header_holds(struct MHD_Connection *connection, const char *name, const char *part) {
    const char *value = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
    return value && strstr(value, part);
}

enum MHD_Result console_respond(struct MHD_Connection *connection, const struct console_file *file) {
    bool takes_gzip = header_holds(connection, "Accept-Encoding", "gzip");
    bool is_cached = header_holds(connection, "If-None-Match", file->tag);
    struct MHD_Response *response = MHD_create_response_from_buffer(
        takes_gzip ? file->gzip_length : file->length, (void *)(takes_gzip ? file->gzip_bytes : file->bytes),
        MHD_RESPMEM_PERSISTENT);
    if (!response)
        return MHD_NO;
    if (takes_gzip)
        MHD_add_response_header(response, "Content-Encoding", "gzip");
    MHD_add_response_header(response, "Content-Type", file->media_type);
    MHD_add_response_header(response, "Content-Security-Policy", policy);
    MHD_add_response_header(response, "Cross-Origin-Opener-Policy", "same-origin");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "Referrer-Policy", "no-referrer");
    MHD_add_response_header(response, "Cache-Control", "no-cache");
    MHD_add_response_header(response, "Vary", "Accept-Encoding");
    MHD_add_response_header(response, "ETag", file->tag);
    enum MHD_Result result = MHD_queue_response(connection, is_cached ? 304 : 200, response);
    MHD_destroy_response(response);
    return result;
}
