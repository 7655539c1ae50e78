/* Mail addresses, as flows and options give them. */
#pragma once

#include "base/stored_file.h"

/* The address in `ann@example.org` or `Ann <ann@example.org>`. NULL if it is neither. */
const char *mailbox_address(struct arena *arena, const char *mailbox);

/* The trimmed names in a list of texts or a text with commas, each once. NULL on failure. */
json_t *names_read(struct arena *arena, const char *what, const json_t *value, struct error *error);
json_t *names_read_any(struct arena *arena, const char *what, const json_t *value,
                       struct error *error); /* or none */

/* What the mail effect is to send. `subject` and `body` may be NULL. NULL on failure. */
json_t *mail_order(struct arena *arena, const json_t *to, const char *subject, const char *body,
                   struct error *error);

#define MAIL_FILES_MAX_BYTES ((int64_t)(100 * MIB))

enum { MAIL_FILES_MAX = 100 };

/* Each may be NULL or empty. */
struct mail_extras {
    const json_t *cc, *bcc, *reply_to;
    const char *html;
    const json_t *attach; /* a file or a list of them */
    struct file_access files;
};

bool mail_extend(struct arena *arena, json_t *order, struct mail_extras extras, struct error *error);

/* Those of to, cc and bcc count as one list, in this order. */
size_t mail_recipient_count(const json_t *order);
const json_t *mail_recipient(const json_t *order, size_t index);

/* A server need not take more recipients in one transaction. So a mail goes out in batches, each of which is
 * an effect of its own, and one that fails is tried again without the others. */
enum { MAIL_BATCH_RECIPIENTS = 100 };

int64_t mail_batch_count(const json_t *order);

/* The order for one batch, counted from 0. All of them have the same text and headers. */
json_t *mail_batch(struct arena *arena, json_t *order, int64_t batch);

/* Whether the recipient at this index gets the mail by this order. One without "batch" is for all. */
bool mail_batch_has(const json_t *order, size_t recipient);
