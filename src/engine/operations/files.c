#include "engine/operations.h"

#include "base/emit.h"
#include "base/text.h"
#include "engine/agenda.h"
#include "engine/batch.h"
#include "engine/files.h"
#include "engine/turn.h"
#include "engine/uploads.h"
#include "engine/work_inputs.h"
#include "engine/workers.h"

enum { NAME, TYPE };

static const struct param_spec upload_params[] = {
    [NAME] = {"name", PARAM_TEXT, "The file's name. By default that in the Content-Disposition."},
    [TYPE] = {"type", PARAM_TEXT, "Its media type. By default the Content-Type, or what the name suggests."},
};

static void upload(struct turn *turn, struct call *call) {
    struct request_files files;
    if (call->upload && call->upload->is_to_come) {
        call_reply(call, UPLOAD_IS_WANTED);
        return;
    }
    if (!upload_take_files(turn, call, &files))
        return;
    json_t *given = json_object_size(files.parts) == 1 ? json_object_iter_value(json_object_iter(files.parts))
                                                       : files.body;
    if (!value_is_file(given)) {
        call_refuse(call, 422, "the form must hold exactly one file");
        return;
    }
    const char *name = call_text(call, NAME), *type = call_text(call, TYPE);
    struct stored_file file = {
        value_text_at(given, "id"), file_clean_name(turn->arena, name ? name : value_text_at(given, "name")),
        value_text_at(given, "type"), value_integer_at(given, "size"), value_text_at(given, "sha256")};
    if (type || text_equal(file.type, FILE_UNKNOWN_TYPE))
        file.type = file_clean_type(turn->arena, type, file.name);
    TURN_QUEUE(turn, lodge_file, .id = file.id, .name = file.name, .type = file.type,
               .maker = call->token_hash, .due_ms = turn->now_ms + UPLOAD_GRACE_MS);
    agenda_note_timer(turn, turn->now_ms + UPLOAD_GRACE_MS);
    emit_value(call_reply(call, 201), NULL, file_to_value(turn->arena, &file));
}

const struct operation upload_file_operation = {
    "Stores the body as a file, which stays for a day unless a run, signal or record is given it.",
    ACCESS_WRITE,
    upload,
    PARAM_LIST_OF(upload_params),
    .takes_document = true,
    .takes_files = true,
    .limits = LIMITS_MOOT};

enum { ID, WORK };

static const struct param_spec download_params[] = {
    [ID] = {"id", PARAM_NAME, "The file.", .is_required = true},
    [WORK] = {"work", PARAM_NAME, "For workers: the id of leased work whose input has the file."},
};

static bool find_in_work(struct turn *turn, const struct call *call, struct stored_file *file) {
    struct work_lease lease;
    if (!call_text(call, WORK) || !lease_read(turn, call_text(call, WORK), &lease))
        return false;
    const char *input = work_input_whole(
        turn, lease.run,
        TURN_QUERY(turn, leased_input, .lease = lease, .limits = work_limits_of(turn, call))->input);
    return input && strstr(input, call_text(call, ID)) &&
           files_find(turn, (struct giver){.holder.run = lease.run}, call_text(call, ID), file);
}

/* A file that is not the caller's is refused like one that does not exist. */
static void download(struct turn *turn, struct call *call) {
    struct stored_file file;
    if (files_find(turn, (struct giver){.caller = call}, call_text(call, ID), &file) ||
        find_in_work(turn, call, &file))
        files_answer(turn, call, 200, NULL, &file);
    else if (!caller_has_role(&call->caller, VIEWERS))
        call_refuse(
            call, 404,
            "there is no file \"%s\" among this token's uploads, or in the input of the leased work that "
            "?work= names",
            call_text(call, ID));
    else
        call_refuse(call, 404, "there is no file \"%s\"", call_text(call, ID));
}

const struct operation download_file_operation = {"Gives the bytes of a file, as a download.", ACCESS_READ,
                                                  download, PARAM_LIST_OF(download_params),
                                                  .limits = LIMITS_CHECKED};
