/* The files of the web console, which are inside the program. */
#pragma once

#include <microhttpd.h>

struct console_file {
    const char *path;
    const char *media_type;
    const char *tag; /* for the ETag header, with its quotes */
    const char *bytes;
    size_t length;
    const char *gzip_bytes;
    size_t gzip_length;
};

/* Ended by a zeroed one. web/build.js writes the table. */
extern const struct console_file console_files[];

/* NULL if the request is for something else. */
const struct console_file *console_find(const char *method, const char *target);

enum MHD_Result console_respond(struct MHD_Connection *connection, const struct console_file *file);
