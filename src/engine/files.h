/* Who has which file. A value that names a file is only a claim: the file passes with it only from somebody
 * who has it, which the callers of files_pass name. So what strangers send, such as the JSON of a webhook or
 * of a reply, gives a run nothing. */
#pragma once

#include "base/stored_file.h"
#include "engine/call.h"
#include "store/ops/files.h"

/* How long a file that nobody has been given stays: one on its way to a run, and an upload. */
#define FILE_GRACE_MS (60 * MINUTE_MS)
#define UPLOAD_GRACE_MS DAY_MS

/* Zeroed, it has no files. */
struct giver {
    struct holder holder;
    /* A caller has its own uploads. A viewer or operator also has those of its flows, or without a limit all.
     */
    const struct call *caller;
    bool has_all;
};

extern const struct file_methods files_of_runs; /* their owner is the turn */

/* False unless the giver has it. */
bool files_find(struct turn *turn, struct giver giver, const char *id, struct stored_file *file);

/* Passes on the giver's files whose ids occur anywhere in the value, which may be NULL, or in the text. For a
 * run this must come before the command that brings it the value. */
void files_pass(struct turn *turn, const json_t *value, struct giver from, struct holder to);
void files_pass_text(struct turn *turn, const char *text, struct giver from, struct holder to);

/* For a file that this turn has stored or found, or lists and objects of such. A run that has ended gets
 * none. */
void files_give(struct turn *turn, json_t *files, struct holder to);

/* Follows a change of a record. Either text may be NULL. */
void files_follow_record(struct turn *turn, const char *key, const char *before, const char *after,
                         struct giver from);

/* Stores a file, which lasts if somebody is given it in this turn. Given its name, type and size, it fills in
 * the rest. */
void files_store(struct turn *turn, struct stored_file *file, const char *bytes);
void files_discard(struct turn *turn, const char *id); /* unless somebody has it */

/* The chunk, which must have that length. NULL on failure. */
const char *files_read_chunk(struct turn *turn, const char *id, int64_t number, size_t length,
                             struct error *error);

/* Answers with the file, as a download. `headers`, which may be NULL, take the place of the usual ones. */
void files_answer(struct turn *turn, struct call *call, int status, json_t *headers,
                  const struct stored_file *file);

/* A chore: removes a slice of what nobody has. */
void files_collect(struct turn *turn);
