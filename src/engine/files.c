#include "engine/files.h"

#include "base/media.h"
#include "base/text.h"
#include "engine/agenda.h"
#include "engine/batch.h"
#include "engine/callers.h"
#include "engine/live.h"
#include "engine/turn.h"

#include <sodium.h>

enum { REVIEWS_PER_TURN = 32, DROPPED_CHUNKS_PER_TURN = 8 };

bool files_find(struct turn *turn, struct giver giver, const char *id, struct stored_file *file) {
    const struct caller *caller = giver.caller ? &giver.caller->caller : NULL;
    bool has_all = giver.has_all || (caller && caller_may(caller, VIEWERS, NULL));
    const char *maker = caller && !has_all ? giver.caller->token_hash : NULL;
    if (!has_all && !giver.holder.run && !giver.holder.signal && !giver.holder.record && !maker)
        return false;
    const char *flows =
        maker && caller_has_role(caller, VIEWERS) ? caller_flows(turn, caller, VIEWERS) : NULL;
    const struct file_row *row = TURN_QUERY(turn, find_file, .id = id, .holder = giver.holder, .maker = maker,
                                            .flows = flows, .locks = turn->will_write)
                                     ->file;
    if (!row || !row->name || !row->type || !row->sha256 || row->size < 0 || row->size > FILE_MAX_BYTES)
        return false;
    *file = (struct stored_file){row->id, row->name, row->type, row->size, row->sha256};
    return true;
}

static void give_to_run(struct turn *turn, struct live *live, void *id) {
    if (live->row.number && !run_status_is_final(live_status(live)))
        TURN_QUERY(turn, add_holding, .id = id, .holder.run = live->number);
}

/* The visit locks the run, so that it cannot be erased in between. */
static void give(struct turn *turn, const char *id, struct holder to) {
    if (to.run)
        live_visit(turn, to.run, give_to_run, arena_text(turn->arena, id));
    else
        TURN_QUERY(turn, add_holding, .id = id, .holder = to);
}

static void note_ids_in_text(struct map *ids, const char *text) {
    for (; text && ids->count < FILES_PASSED_MAX && (text = file_find_id(text)); text += FILE_ID_LENGTH) {
        char *id = arena_copy(ids->arena, text, FILE_ID_LENGTH);
        map_put(ids, id, id);
    }
}

static void note_ids(struct map *ids, const json_t *value) {
    json_t *container = (json_t *)value;
    if (json_is_string(value) && json_string_length(value) >= FILE_ID_LENGTH)
        note_ids_in_text(ids, json_string_value(value));
    else if (json_is_array(value))
        for (size_t i = 0; i < json_array_size(value); i++)
            note_ids(ids, json_array_get(value, i));
    else if (json_is_object(value))
        for (void *each = json_object_iter(container); each; each = json_object_iter_next(container, each))
            note_ids(ids, json_object_iter_value(each));
}

static void pass_all(struct turn *turn, const struct map *ids, struct giver from, struct holder to) {
    struct stored_file file;
    for (size_t i = 0; i < ids->count; i++)
        if (files_find(turn, from, ids->entries[i].value, &file))
            give(turn, file.id, to);
}

void files_pass(struct turn *turn, const json_t *value, struct giver from, struct holder to) {
    struct map ids = {.arena = turn->arena};
    note_ids(&ids, value);
    pass_all(turn, &ids, from, to);
}

void files_give(struct turn *turn, json_t *files, struct holder to) {
    const char *name;
    json_t *each;
    size_t i;
    if (value_is_file(files)) {
        give(turn, value_text_at(files, "id"), to);
        return;
    }
    json_object_foreach(files, name, each)
        files_give(turn, each, to);
    json_array_foreach(files, i, each)
        files_give(turn, each, to);
}

void files_pass_text(struct turn *turn, const char *text, struct giver from, struct holder to) {
    struct map ids = {.arena = turn->arena};
    note_ids_in_text(&ids, text);
    pass_all(turn, &ids, from, to);
}

void files_follow_record(struct turn *turn, const char *key, const char *before, const char *after,
                         struct giver from) {
    struct map old = {.arena = turn->arena}, new = {.arena = turn->arena};
    note_ids_in_text(&old, before);
    note_ids_in_text(&new, after);
    pass_all(turn, &new, from, (struct holder){.record = key});
    for (size_t i = 0; i < old.count; i++) {
        if (map_get(&new, old.entries[i].value))
            continue;
        TURN_QUERY(turn, drop_holding, .id = old.entries[i].value, .record = key);
        agenda_note_timer(turn, turn->now_ms);
    }
}

void files_store(struct turn *turn, struct stored_file *file, const char *bytes) {
    char *id = arena_allocate(turn->arena, FILE_ID_LENGTH + 1);
    unsigned char hash[crypto_hash_sha256_BYTES];
    char hex[2 * sizeof hash + 1];
    size_t size = (size_t)file->size;
    int64_t due_ms = turn->now_ms;
    file_make_id(id);
    crypto_hash_sha256(hash, (const unsigned char *)bytes, size);
    file->id = id;
    file->sha256 = arena_text(turn->arena, sodium_bin2hex(hex, sizeof hex, hash, sizeof hash));
    TURN_QUERY(turn, begin_file, .id = id, .due_ms = due_ms);
    for (size_t at = 0; at < size; at += FILE_CHUNK_BYTES)
        TURN_QUERY(turn, add_chunk, .id = id, .number = (int64_t)(at / FILE_CHUNK_BYTES),
                   .bytes = {bytes + at, MIN_OF(size - at, FILE_CHUNK_BYTES)});
    TURN_QUERY(turn, finish_file, .file = {id, file->name, file->type, file->size, file->sha256},
               .due_ms = due_ms);
    agenda_note_timer(turn, due_ms);
}

void files_discard(struct turn *turn, const char *id) {
    TURN_QUERY(turn, discard_file, .id = id);
    agenda_note_timer(turn, turn->now_ms);
}

const char *files_read_chunk(struct turn *turn, const char *id, int64_t number, size_t length,
                             struct error *error) {
    struct blob chunk = TURN_QUERY(turn, get_chunk, .id = id, .number = number)->bytes;
    return chunk.data && chunk.length == length
               ? chunk.data
               : error_null(error, ERROR_INVALID, "the file %s has been erased, or is damaged", id);
}

void files_collect(struct turn *turn) {
    const struct due_files_op *due = TURN_QUERY(turn, due_files, .limit = REVIEWS_PER_TURN);
    int64_t room = DROPPED_CHUNKS_PER_TURN;
    for (size_t i = 0; i < due->files.count && room > 0; i++)
        room -= (int64_t)TURN_QUERY(turn, review_file, .id = due->files.items[i].id, .limit = room)
                    ->dropped.count;
}

static bool find_for_run(void *turn, int64_t run, const char *id, struct stored_file *file) {
    return files_find(turn, (struct giver){.holder.run = run}, id, file);
}

static bool read_whole(void *turn, const struct stored_file *file, char *bytes, struct error *error) {
    for (size_t at = 0, size = (size_t)file->size; at < size; at += FILE_CHUNK_BYTES) {
        size_t length = MIN_OF(size - at, FILE_CHUNK_BYTES);
        const char *chunk = files_read_chunk(turn, file->id, (int64_t)(at / FILE_CHUNK_BYTES), length, error);
        if (!chunk)
            return false;
        memcpy(bytes + at, chunk, length);
    }
    return true;
}

void files_answer(struct turn *turn, struct call *call, int status, json_t *headers,
                  const struct stored_file *file) {
    struct arena *arena = &call->arena;
    const char *const usual[][2] = {{"Content-Type", file_clean_type(arena, file->type, file->name)},
                                    {"Content-Disposition", file_disposition(arena, file->name)},
                                    {"X-Content-Type-Options", "nosniff"},
                                    {"Content-Security-Policy", "sandbox; default-src 'none'"},
                                    {"Cache-Control", "private, no-store"}};
    struct buffer *out = call_reply(call, status);
    struct error error;
    call->reply_headers = headers ? value_keep(arena, json_deep_copy(headers)) : value_new_object(arena);
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (!media_header(headers, usual[i][0]))
            value_put_text(call->reply_headers, usual[i][0], usual[i][1]);
    if (call->streams_reply) {
        call->reply_file = arena_text(arena, file->id);
        call->reply_file_bytes = file->size;
    } else if ((size_t)file->size > FILE_TEXT_MAX_BYTES) {
        call_refuse(call, 413, "a file over 32 MiB can be fetched only over HTTP, or with tarry download");
    } else if (read_whole(turn, file, buffer_reserve(out, (size_t)file->size), &error)) {
        out->length = (size_t)file->size;
    } else {
        call_refuse(call, 500, "%s", error.message);
    }
}

static bool make_for_run(void *owner, int64_t run, struct stored_file *file, const char *bytes,
                         struct error *error) {
    struct turn *turn = owner;
    if (!turn->will_write)
        return error_set(error, ERROR_INVALID, "no file can be made while a run is only looked at");
    files_store(turn, file, bytes);
    TURN_QUERY(turn, add_holding, .id = file->id, .holder.run = run);
    return true;
}

const struct file_methods files_of_runs = {find_for_run, read_whole, make_for_run};
