/* The commands that list, show and write records. */
#include "cli/commands/commands.h"

#include "base/text.h"
#include "cli/connection.h"
#include "cli/input.h"
#include "cli/listing.h"

#include <stdlib.h>

static const struct option prefix_option = {"prefix", "TEXT", "Only records whose id begins so"};

/* `/v1/records`, the first `count` operands, and a question mark. */
static struct buffer target_of(struct invocation *invocation, size_t count) {
    struct buffer target = {.arena = invocation->arena};
    buffer_add_text(&target, "/v1/records");
    for (size_t i = 0; i < count; i++) {
        if (!*invocation->operands[i])
            misuse(invocation, "the %s is empty", i ? "id" : "table");
        buffer_add_char(&target, '/');
        text_add_percent_encoded(&target, invocation->operands[i]);
    }
    buffer_add_char(&target, '?');
    return target;
}

static void add_table(struct table *table, const json_t *item, int64_t now_ms) {
    (void)now_ms;
    table_add(table, STYLE_PLAIN, value_text_or_empty(item, "table"));
}

static void add_record(struct table *table, const json_t *item, int64_t now_ms) {
    (void)now_ms;
    const json_t *record = json_object_get(item, "record");
    table_add(table, STYLE_PLAIN, value_text_or_empty(item, "id"));
    table_add(table, json_is_object(record) ? STYLE_PLAIN : STYLE_BAD,
              json_is_object(record) ? value_to_json(table->arena, record) : "damaged");
}

static int list_records(struct invocation *invocation) {
    struct buffer target = target_of(invocation, invocation->operand_count);
    if (invocation->operand_count == 0 && option_text(invocation, &prefix_option))
        misuse(invocation, "--prefix needs a table");
    query_add(&target, "prefix", option_text(invocation, &prefix_option));
    return print_list(invocation, buffer_text(&target), read_limit(invocation),
                      invocation->operand_count
                          ? (struct listing){"ID, RECORD", add_record, "No such records."}
                          : (struct listing){"TABLE", add_table, "No records."});
}

const struct command_spec records_command = {
    "records",
    "[TABLE]",
    "List the records of a table, or the tables",
    list_records,
    0,
    1,
    OPTIONS(&prefix_option, &limit_option, &json_option, CLIENT_OPTIONS)};

static const struct option replace_option = {"replace", NULL, "Keep none of its other fields"};
static const struct option delete_option = {"delete", NULL, "Delete it, which cancels its runs"};

static int use_record(struct invocation *invocation) {
    struct buffer target = target_of(invocation, 2);
    bool replaces = option_flag(invocation, &replace_option),
         deletes = option_flag(invocation, &delete_option);
    bool writes = invocation->operand_count > 2 || option_text(invocation, &input_option);
    json_t *fields = input_read(invocation);
    struct local_files files = {0};
    if (deletes && (writes || replaces))
        misuse(invocation, "--delete takes no fields");
    if (!writes && !deletes && (replaces || option_text(invocation, &reason_option)))
        misuse(invocation, "name the fields to write: name=value, or --input");
    for (size_t i = 2; i < invocation->operand_count; i++)
        input_add(invocation, fields, &files, invocation->operands[i]);
    struct client *client = client_open(invocation, CLIENT_VISITS);
    input_upload(client, fields, &files);
    query_add(&target, "reason", option_text(invocation, &reason_option));
    const char *method = deletes ? "DELETE" : replaces ? "PUT" : writes ? "PATCH" : "GET";
    struct answer answer =
        client_send(client, invocation->arena, method, buffer_text(&target), writes ? fields : NULL);
    if (deletes && !option_flag(invocation, &json_option))
        print_line(stdout, STYLE_GOOD, "The record %s is deleted.", invocation->operands[1]);
    else
        print_json(invocation->arena, answer.body);
    return EXIT_SUCCESS;
}

const struct command_spec record_command = {
    "record",
    "TABLE ID [name=value...]",
    "Show a record, or write it",
    use_record,
    2,
    ANY_NUMBER,
    OPTIONS(&input_option, &replace_option, &delete_option, &reason_option, &json_option, CLIENT_OPTIONS),
    "Each name=value is text. The fields are merged in, and a null in --input removes one.\n\n"
    "  tarry record deputy ann name=bob --reason holiday"};
