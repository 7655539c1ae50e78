#include "effects/upload.h"

#include "base/media.h"
#include "base/text.h"

#include <sodium.h>

static void add_piece(struct upload *upload, struct upload_piece piece) {
    *ARENA_PUSH(upload->arena, upload->pieces, upload->piece_count) = piece;
    upload->size += piece.size;
}

void upload_add_text(struct upload *upload, const char *text) {
    add_piece(upload, (struct upload_piece){text, .size = (int64_t)strlen(text)});
}

void upload_add_file(struct upload *upload, const json_t *file, bool is_base64) {
    add_piece(upload, (struct upload_piece){NULL, value_text_or_empty(file, "id"),
                                            MIN_OF(MAX_OF(value_integer_at(file, "size"), 0), FILE_MAX_BYTES),
                                            is_base64});
}

static void add_part(struct upload *upload, const char *name, const json_t *value, const char *boundary) {
    struct buffer head = {.arena = upload->arena};
    buffer_format(&head, "--%s\r\nContent-Disposition: form-data", boundary);
    media_add_parameter(&head, "name", name);
    if (value_is_file(value)) {
        media_add_parameter(&head, "filename", value_text_or_empty(value, "name"));
        buffer_format(&head, "\r\nContent-Type: %s", value_text_or_empty(value, "type"));
    } else if (json_is_object(value) || json_is_array(value)) {
        buffer_add_text(&head, "\r\nContent-Type: application/json");
    }
    buffer_add_text(&head, "\r\n\r\n");
    upload_add_text(upload, buffer_text(&head));
    if (value_is_file(value))
        upload_add_file(upload, value, false);
    else
        upload_add_text(upload, value_as_text(upload->arena, value));
    upload_add_text(upload, "\r\n");
}

void upload_add_parts(struct upload *upload, json_t *parts, const char *boundary) {
    const char *name;
    json_t *value;
    json_object_foreach(parts, name, value) {
        if (!value_is_file(json_array_get(value, 0)))
            add_part(upload, name, value, boundary);
        else
            for (size_t i = 0; i < json_array_size(value); i++)
                add_part(upload, name, json_array_get(value, i), boundary);
    }
    upload_add_text(upload, arena_format(upload->arena, "--%s--\r\n", boundary));
}

static void go_to_piece(struct upload *upload, size_t piece) {
    file_stream_close(upload->stream);
    upload->stream = NULL;
    upload->piece = piece;
    upload->offset = 0;
    upload->line[0] = '\0';
}

static size_t take_text(struct upload *upload, const char *text, size_t size, char *bytes, size_t room) {
    size_t length = MIN_OF(room, size - upload->offset);
    memcpy(bytes, text + upload->offset, length);
    upload->offset += length;
    return length;
}

/* The line is empty at the file's end. */
static enum stream_state encode_line(struct upload *upload) {
    char plain[UPLOAD_LINE_BYTES];
    size_t filled = 0;
    for (size_t length = 1; length > 0 && filled < sizeof plain; filled += length)
        if (file_stream_take(upload->stream, plain + filled, sizeof plain - filled, &length) != STREAM_READY)
            return STREAM_FAILED;
    sodium_bin2base64(upload->line, sizeof upload->line, (const unsigned char *)plain, filled,
                      sodium_base64_VARIANT_ORIGINAL);
    if (filled > 0)
        memcpy(upload->line + strlen(upload->line), "\r\n", sizeof "\r\n");
    upload->offset = 0;
    return STREAM_READY;
}

/* Gives nothing at the piece's end. */
static enum stream_state take(struct upload *upload, char *bytes, size_t room, size_t *length) {
    const struct upload_piece *piece = &upload->pieces[upload->piece];
    if (piece->text) {
        *length = take_text(upload, piece->text, (size_t)piece->size, bytes, room);
        return STREAM_READY;
    }
    if (!upload->stream &&
        !(upload->stream = file_stream_read(upload->vault, piece->file, piece->size, upload->waker)))
        return STREAM_FAILED;
    if (!piece->is_base64)
        return file_stream_take(upload->stream, bytes, room, length);
    if (!upload->line[upload->offset] && encode_line(upload) != STREAM_READY)
        return STREAM_FAILED;
    *length = take_text(upload, upload->line, strlen(upload->line), bytes, room);
    return STREAM_READY;
}

static size_t on_read(char *bytes, size_t size, size_t count, void *context) {
    struct upload *upload = context;
    size_t filled = 0;
    while (filled < size * count && upload->piece < upload->piece_count) {
        size_t length = 0;
        enum stream_state state = take(upload, bytes + filled, size * count - filled, &length);
        if (state == STREAM_WAITS)
            return filled > 0 ? filled : CURL_READFUNC_PAUSE;
        if (state == STREAM_FAILED) {
            upload->has_failed = true;
            upload->problem = upload->stream ? *file_stream_problem(upload->stream)
                                             : (struct error){ERROR_MEMORY, "out of memory"};
            return CURL_READFUNC_ABORT;
        }
        if (length == 0)
            go_to_piece(upload, upload->piece + 1);
        filled += length;
    }
    return filled;
}

/* libcurl begins again when a connection that it had kept turns out to be closed. */
static int on_seek(void *upload, curl_off_t offset, int origin) {
    if (offset != 0 || origin != SEEK_SET)
        return CURL_SEEKFUNC_CANTSEEK;
    go_to_piece(upload, 0);
    return CURL_SEEKFUNC_OK;
}

static void close_stream(void *upload) {
    go_to_piece(upload, 0);
}

void upload_attach(struct upload *upload, CURL *transfer, struct vault *vault, struct waker waker) {
    arena_defer(upload->arena, close_stream, upload);
    go_to_piece(upload, 0);
    upload->vault = vault;
    upload->waker = waker;
    curl_easy_setopt(transfer, CURLOPT_READFUNCTION, on_read);
    curl_easy_setopt(transfer, CURLOPT_READDATA, upload);
    curl_easy_setopt(transfer, CURLOPT_SEEKFUNCTION, on_seek);
    curl_easy_setopt(transfer, CURLOPT_SEEKDATA, upload);
}
