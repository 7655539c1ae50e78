/* The commands of those who are asked to approve. Their list is in lists.c. */
#include "cli/commands/commands.h"

#include "base/people.h"
#include "base/text.h"
#include "cli/connection.h"
#include "cli/input.h"
#include "cli/terminal.h"

#include <stdlib.h>

static const char *target_of(struct invocation *invocation, const char *rest) {
    return approval_target(invocation->arena, invocation->operands[0], rest);
}

static void add_fact(struct table *table, const char *label, const char *text) {
    if (!text || !*text)
        return;
    table_add(table, STYLE_FAINT, label);
    table_add(table, STYLE_PLAIN, text);
}

static const char *field_in_words(struct arena *arena, const json_t *field, const json_t *values) {
    struct buffer words = {.arena = arena};
    const char *name = value_text_or_empty(field, "name");
    json_t *choices = json_object_get(field, "choices"), *choice;
    size_t i;
    buffer_format(&words, "%s=", name);
    if (json_is_object(values)) {
        if (json_object_get(values, name))
            value_add_text(&words, json_object_get(values, name));
        return buffer_text(&words);
    }
    buffer_add_text(&words, choices ? "" : text_change_case(arena, value_text_or_empty(field, "type"), true));
    json_array_foreach(choices, i, choice)
        buffer_format(&words, "%s%s", i ? "|" : "", value_as_text(arena, json_object_get(choice, "value")));
    buffer_format(&words, " (%s%s)", value_text_or_empty(field, "label"),
                  value_flag_at(field, "required") ? ", required" : "");
    return buffer_text(&words);
}

static int show(struct invocation *invocation) {
    static const char *const facts[] = {"run",   "approver",  "first_approver", "state",   "objection", "due",
                                        "until", "closed_at", "decided_by",     "channel", "comment"};
    struct arena *arena = invocation->arena;
    struct table table = {arena, 2};
    json_t *request = client_get(client_open(invocation, CLIENT_VISITS), target_of(invocation, "")), *each;
    json_t *form = json_object_get(request, "form"), *files = json_object_get(request, "files");
    size_t i;
    if (option_flag(invocation, &json_option)) {
        print_json(arena, request);
        return EXIT_SUCCESS;
    }
    print_line(stdout, STYLE_BOLD, "%s", value_text_or_empty(request, "title"));
    for (const char *line = value_text_or_empty(request, "details"); *line;) {
        size_t length = strcspn(line, "\n");
        print_line(stdout, STYLE_PLAIN, "%s", arena_copy(arena, line, length));
        line += length + (line[length] == '\n');
    }
    add_fact(&table, "kind", value_flag_at(request, "is_task") ? "a task, for \"tarry complete\"" : NULL);
    for (i = 0; i < COUNT_OF(facts); i++)
        add_fact(&table, facts[i], value_text_at(request, facts[i]));
    json_array_foreach(form, i, each)
        add_fact(&table, "field", field_in_words(arena, each, json_object_get(request, "fields")));
    json_array_foreach(files, i, each)
        add_fact(
            &table, "file",
            arena_format(arena, "%s %s", value_text_or_empty(each, "id"), value_text_or_empty(each, "name")));
    table_print(&table);
    return EXIT_SUCCESS;
}

const struct command_spec approval_command = {
    "approval",
    "REQUEST",
    "Show a request of \"tarry approvals\", with its fields and files",
    show,
    1,
    1,
    OPTIONS(&json_option, CLIENT_OPTIONS),
    "\"tarry download FILE_ID PATH --approval REQUEST\" saves one of the files."};

static const struct option comment_option = {"comment", "TEXT", "Why"};

static int decide(struct invocation *invocation) {
    struct arena *arena = invocation->arena;
    bool completes = invocation->command == &complete_command;
    json_t *body = value_new_object(arena),
           *fields = completes ? input_read(invocation) : value_new_object(arena);
    struct local_files files = {0};
    for (size_t i = 1; i < invocation->operand_count; i++)
        input_add(invocation, fields, &files, invocation->operands[i]);
    if (files.count > 0)
        misuse(invocation, "a field takes a value, not a file: name=value");
    value_put(body, "fields", fields);
    body_add(arena, body, "decision",
             completes                                 ? "completed"
             : invocation->command == &approve_command ? "approved"
                                                       : "rejected");
    body_add(arena, body, "comment", option_text(invocation, &comment_option));
    body_add(arena, body, "reason", option_text(invocation, &reason_option));
    body_add(arena, body, "channel", "cli");
    json_t *answer = client_post(client_open(invocation, CLIENT_VISITS), target_of(invocation, ""), body);
    const char *approver = value_text_or_empty(answer, "approver"),
               *by = value_text_or_empty(answer, "decided_by");
    const char *whom = text_equal(by, name_identity(arena, approver)) || text_equal(approver, ANYONE)
                           ? ""
                           : arena_format(arena, " for %s", approver);
    return command_conclude(invocation, answer,
                            arena_format(arena, "%s has %s%s: %s", by, value_text_or_empty(answer, "state"),
                                         whom, value_text_or_empty(answer, "title")));
}

static const struct option *const decide_options[] = {&comment_option, &reason_option, &json_option,
                                                      CLIENT_OPTIONS, NULL};

const struct command_spec approve_command = {
    "approve",
    "REQUEST [name=value...]",
    "Approve a request of \"tarry approvals\"",
    decide,
    1,
    ANY_NUMBER,
    decide_options,
    "Each name=value fills in one of the fields that \"tarry approval REQUEST\" shows."};
const struct command_spec reject_command = {"reject",
                                            "REQUEST [name=value...]",
                                            "Reject a request of \"tarry approvals\"",
                                            decide,
                                            1,
                                            ANY_NUMBER,
                                            decide_options};

const struct command_spec complete_command = {
    "complete",
    "REQUEST [name=value...]",
    "Complete a user task of \"tarry approvals\"",
    decide,
    1,
    ANY_NUMBER,
    OPTIONS(&input_option, &comment_option, &reason_option, &json_option, CLIENT_OPTIONS),
    "Each name=value fills in one of the fields that \"tarry approval REQUEST\" shows. A task without "
    "fields\n"
    "takes any variables."};

static int reassign(struct invocation *invocation) {
    struct arena *arena = invocation->arena;
    json_t *body = value_new_object(arena);
    body_add(arena, body, "approver", invocation->operands[1]);
    body_add(arena, body, "reason", option_text(invocation, &reason_option));
    json_t *answer =
        client_post(client_open(invocation, CLIENT_VISITS), target_of(invocation, "/reassign"), body);
    return command_conclude(invocation, answer,
                            arena_format(arena, "Handed on to %s: %s",
                                         value_text_or_empty(answer, "approver"),
                                         value_text_or_empty(answer, "title")));
}

const struct command_spec reassign_command = {"reassign",
                                              "REQUEST APPROVER",
                                              "Hand a request on to somebody else",
                                              reassign,
                                              2,
                                              2,
                                              OPTIONS(&reason_option, &json_option, CLIENT_OPTIONS)};

static const struct option deputy_option = {"deputy", "NAME", "Who may decide for them; \"\" ends that"};
static const struct option from_option = {"from", "DAY", "The deputy's first day; by default today"};
static const struct option until_option = {"until", "DAY", "The deputy's last day"};
static const struct option language_option = {"language", "LANGUAGE", "Of their approval mails: en or de"};
static const struct option timezone_option = {"timezone", "ZONE",
                                              "Of those days, and of the times in their mails"};

static int person(struct invocation *invocation) {
    static const struct option *const members[] = {&deputy_option, &from_option, &until_option,
                                                   &language_option, &timezone_option};
    struct arena *arena = invocation->arena;
    struct table table = {arena, 2};
    json_t *body = value_new_object(arena), *each;
    size_t i;
    for (i = 0; i < COUNT_OF(members); i++)
        body_add(arena, body, members[i]->name, option_text(invocation, members[i]));
    bool changes = json_object_size(body) > 0;
    body_add(arena, body, "reason", option_text(invocation, &reason_option));
    json_t *answer = client_send(client_open(invocation, CLIENT_VISITS), arena, changes ? "PATCH" : "GET",
                                 person_target(arena, invocation->operands[0]), changes ? body : NULL)
                         .body;
    json_t *absent = json_object_get(answer, "stands_in_for");
    if (option_flag(invocation, &json_option)) {
        print_json(arena, answer);
        return EXIT_SUCCESS;
    }
    add_fact(&table, "name", value_text_at(answer, "name"));
    for (i = 0; i < COUNT_OF(members); i++)
        add_fact(&table, members[i]->name, value_text_at(answer, members[i]->name));
    json_array_foreach(absent, i, each)
        add_fact(&table, "stands in for", json_string_value(each));
    table_print(&table);
    return EXIT_SUCCESS;
}

const struct command_spec person_command = {
    "person",
    "NAME",
    "Show or set an approver's deputy, language and time zone",
    person,
    1,
    1,
    OPTIONS(&deputy_option, &from_option, &until_option, &language_option, &timezone_option, &reason_option,
            &json_option, CLIENT_OPTIONS),
    "  tarry person ann@example.org --deputy bob@example.org --from 2027-08-02 --until 2027-08-20"};
