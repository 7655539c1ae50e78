#include "base/mailbox.h"

#include "base/limits.h"
#include "base/map.h"
#include "base/text.h"

enum { NAMES_MAX = APPROVERS_MAX, SUBJECT_MAX_BYTES = 900 };

static bool has_control_character(const char *text) {
    while ((unsigned char)*text >= 0x20 && *text != 0x7F)
        text++;
    return *text != '\0';
}

const char *mailbox_address(struct arena *arena, const char *mailbox) {
    const char *opening = strrchr(mailbox, '<'), *address = mailbox;
    if (opening && text_ends_with(mailbox, ">"))
        address = arena_copy(arena, opening + 1, strlen(opening) - 2);
    const char *at = strchr(address, '@');
    bool is_valid = at && at > address && at[1] && !strchr(at + 1, '@') &&
                    !strpbrk(address, " <>(),;:\\\"") && !has_control_character(mailbox);
    return is_valid ? address : NULL;
}

/* A comma between quotes is part of a name, as in "Doe, Ann" <ann@example.org>. */
static json_t *split(struct arena *arena, const char *text) {
    json_t *pieces = value_new_list(arena);
    bool is_quoted = false;
    for (const char *at = text;; at++) {
        is_quoted ^= *at == '"';
        if (*at && (is_quoted || (*at != ',' && *at != ';')))
            continue;
        value_append(pieces, value_from_text(arena, arena_copy(arena, text, (size_t)(at - text))));
        if (!*at || json_array_size(pieces) > 2 * NAMES_MAX)
            return pieces;
        text = at + 1;
    }
}

json_t *names_read_any(struct arena *arena, const char *what, const json_t *value, struct error *error) {
    if (json_is_object(value))
        return error_null(error, ERROR_INVALID, "%s must be a list, or names separated by commas, not %s",
                          what, value_describe(arena, value));
    const json_t *pieces =
        json_is_array(value) ? value : split(arena, value ? value_as_text(arena, value) : "");
    json_t *names = value_new_list(arena), *piece;
    struct map seen = {.arena = arena};
    size_t i;
    json_array_foreach(pieces, i, piece) {
        const char *name = text_trim(arena, value_as_text(arena, piece));
        if (json_is_object(piece) || json_is_array(piece) || has_control_character(name) ||
            strlen(name) > NAME_MAX_BYTES)
            return error_null(error, ERROR_INVALID, "%s must be short names without a line break, not %s",
                              what, value_describe(arena, piece));
        if (*name && !map_get(&seen, name))
            value_append(names, value_from_text(arena, name));
        map_put(&seen, name, names);
    }
    if (json_array_size(names) > NAMES_MAX || json_array_size(pieces) > 2 * NAMES_MAX)
        return error_null(error, ERROR_LIMIT, "%s is over the limit of 1,000 names", what);
    return names;
}

static json_t *unless_empty(json_t *names, const char *what, struct error *error) {
    return !names || json_array_size(names) > 0 ? names
                                                : error_null(error, ERROR_INVALID, "%s names nobody", what);
}

json_t *names_read(struct arena *arena, const char *what, const json_t *value, struct error *error) {
    return unless_empty(names_read_any(arena, what, value, error), what, error);
}

static json_t *read_mailboxes(struct arena *arena, const char *what, const json_t *value,
                              struct error *error) {
    json_t *mailboxes = names_read_any(arena, what, value, error), *each;
    size_t i;
    json_array_foreach(mailboxes, i, each) {
        if (!mailbox_address(arena, json_string_value(each)))
            return error_null(error, ERROR_INVALID, "%s: \"%s\" is not a mail address", what,
                              json_string_value(each));
    }
    return mailboxes;
}

json_t *mail_order(struct arena *arena, const json_t *to, const char *subject, const char *body,
                   struct error *error) {
    json_t *recipients = unless_empty(read_mailboxes(arena, "to", to, error), "to", error);
    if (!recipients)
        return NULL;
    struct buffer line = {.arena = arena};
    for (const char *at = text_shorten(arena, subject ? subject : "", SUBJECT_MAX_BYTES); *at; at++)
        if (at[0] != '\r' || at[1] != '\n')
            buffer_add_char(&line, (char)((unsigned char)*at < 0x20 ? ' ' : *at));
    json_t *order = value_new_object(arena);
    value_put(order, "to", recipients);
    value_put_text(order, "subject", buffer_text(&line));
    value_put_text(order, "body", body ? body : "");
    return order;
}

/* Nobody gets the mail twice. */
static bool add_copies(struct arena *arena, json_t *order, const char *what, const json_t *value,
                       struct error *error) {
    json_t *mailboxes = read_mailboxes(arena, what, value, error), *fresh = value_new_list(arena), *each;
    struct map seen = {.arena = arena};
    size_t i;
    for (i = 0; json_array_size(mailboxes) > 0 && i < mail_recipient_count(order); i++)
        map_put(&seen, mailbox_address(arena, json_string_value(mail_recipient(order, i))), order);
    json_array_foreach(mailboxes, i, each) {
        const char *address = mailbox_address(arena, json_string_value(each));
        if (!map_get(&seen, address))
            value_append(fresh, each);
        map_put(&seen, address, order);
    }
    if (json_array_size(fresh) > 0)
        value_put(order, what, fresh);
    return mailboxes != NULL;
}

static bool add_files(struct arena *arena, json_t *order, const struct mail_extras *extras,
                      struct error *error) {
    size_t count = json_is_array(extras->attach) ? json_array_size(extras->attach) : extras->attach != NULL;
    json_t *files = value_new_list(arena);
    int64_t size = 0;
    if (count > MAIL_FILES_MAX)
        return error_set(error, ERROR_LIMIT, "attach is over the limit of %d files", MAIL_FILES_MAX);
    for (size_t i = 0; i < count; i++) {
        const json_t *each =
            json_is_array(extras->attach) ? json_array_get(extras->attach, i) : extras->attach;
        struct stored_file file;
        struct error reason;
        if (json_is_null(each))
            continue;
        if (!file_check(arena, &extras->files, each, &file, &reason))
            return error_set(error, reason.kind, "attach: %s", reason.message);
        if ((size += file.size) > MAIL_FILES_MAX_BYTES)
            return error_set(error, ERROR_LIMIT,
                             "attach: with %s the files are over the limit of 100 MiB for a mail", file.name);
        value_append(files, file_to_value(arena, &file));
    }
    if (json_array_size(files) > 0)
        value_put(order, "attach", files);
    return true;
}

bool mail_extend(struct arena *arena, json_t *order, struct mail_extras extras, struct error *error) {
    json_t *reply_to = read_mailboxes(arena, "reply_to", extras.reply_to, error);
    if (json_array_size(reply_to) > 0)
        value_put(order, "reply_to", reply_to);
    value_put_text(order, "html", extras.html);
    return reply_to && add_copies(arena, order, "cc", extras.cc, error) &&
           add_copies(arena, order, "bcc", extras.bcc, error) && add_files(arena, order, &extras, error);
}

static const char *const recipient_lists[] = {"to", "cc", "bcc"};

size_t mail_recipient_count(const json_t *order) {
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(recipient_lists); i++)
        count += json_array_size(json_object_get(order, recipient_lists[i]));
    return count;
}

const json_t *mail_recipient(const json_t *order, size_t index) {
    for (size_t i = 0; i < COUNT_OF(recipient_lists); i++) {
        const json_t *list = json_object_get(order, recipient_lists[i]);
        if (index < json_array_size(list))
            return json_array_get(list, index);
        index -= json_array_size(list);
    }
    return NULL;
}

int64_t mail_batch_count(const json_t *order) {
    size_t recipients = mail_recipient_count(order);
    return (int64_t)((recipients + MAIL_BATCH_RECIPIENTS - 1) / MAIL_BATCH_RECIPIENTS);
}

json_t *mail_batch(struct arena *arena, json_t *order, int64_t batch) {
    json_t *copy = value_new_object(arena), *value;
    const char *name;
    json_object_foreach(order, name, value)
        value_put(copy, name, value);
    value_put_integer(copy, "batch", batch);
    return copy;
}

bool mail_batch_has(const json_t *order, size_t recipient) {
    return !json_object_get(order, "batch") ||
           value_integer_at(order, "batch") == (int64_t)(recipient / MAIL_BATCH_RECIPIENTS);
}
