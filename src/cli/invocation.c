#include "cli/invocation.h"

#include "base/suggest.h"
#include "base/text.h"
#include "cli/terminal.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

const char *option_text(const struct invocation *invocation, const struct option *option) {
    const char *value = map_get(&invocation->options, option->name);
    if (!value && option->has_variable) {
        value = getenv(option_variable(invocation->arena, option));
        value = value && *value ? value : NULL;
    }
    return value ? value : option->fallback;
}

bool option_flag(const struct invocation *invocation, const struct option *option) {
    return option_text(invocation, option) != NULL;
}

bool option_is_given(const struct invocation *invocation, const struct option *option) {
    return map_get(&invocation->options, option->name) != NULL;
}

void misuse(struct invocation *invocation, const char *format, ...) {
    struct error error;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&error, ERROR_INVALID, format, arguments);
    va_end(arguments);
    invocation->is_misused = true;
    escape_with(&error);
}

static const struct command_spec *find_command(struct invocation *invocation, const char *name) {
    struct suggestion near = {.typed = name};
    for (size_t i = 0; i < command_count; i++) {
        if (text_equal(all_commands[i]->name, name))
            return all_commands[i];
        suggest_consider(&near, all_commands[i]->name);
    }
    misuse(invocation, "there is no command \"%s\"%s", name, suggest_phrase(invocation->arena, &near));
}

static const struct option *option_of(const struct command_spec *command, const char *name,
                                      struct suggestion *near) {
    for (const struct option *const *option = command->options; *option; option++) {
        if (text_equal((*option)->name, name))
            return *option;
        suggest_consider(near, (*option)->name);
    }
    return NULL;
}

/* Before the command is known, any command's option will do. */
static const struct option *find_option(struct invocation *invocation, const char *name) {
    struct suggestion near = {.typed = name};
    const struct option *option = invocation->command ? option_of(invocation->command, name, &near) : NULL;
    for (size_t i = 0; i < command_count && !option && !invocation->command; i++)
        option = option_of(all_commands[i], name, &near);
    if (option)
        return option;
    misuse(invocation, "there is no option --%s here%s", name,
           near.best ? arena_format(invocation->arena, "; did you mean --%s?", near.best) : "");
}

/* Anywhere else it would end up in a message or a file's name, with its password. */
static void refuse_database_address(struct invocation *invocation, const char *word) {
    if (text_starts_with(word, "postgres://") || text_starts_with(word, "postgresql://"))
        misuse(invocation, "a database's address belongs after --database, or after --to for a copy");
}

/* Returns how many of the following words it has used. */
static int read_option(struct invocation *invocation, const char *word, const char *following) {
    if (!text_starts_with(word, "--"))
        misuse(invocation, "there is no option %s; options begin with two dashes", word);
    const char *equals = strchr(word, '=');
    const struct option *option =
        find_option(invocation, arena_copy(invocation->arena, word + 2, strcspn(word + 2, "=")));
    const char *value = equals ? equals + 1 : option->value_name ? following : "";
    if (!value)
        misuse(invocation, "--%s needs a value: --%s %s", option->name, option->name, option->value_name);
    if (option == &data_option || option == &url_option)
        refuse_database_address(invocation, value);
    if (equals && !option->value_name)
        misuse(invocation, "--%s takes no value", option->name);
    if (option->value_name && map_get(&invocation->options, option->name))
        misuse(invocation, "--%s is given twice", option->name);
    map_put(&invocation->options, option->name, arena_text(invocation->arena, value));
    return option->value_name && !equals;
}

struct session {
    struct invocation invocation;
    char **words;
    bool wants_help, wants_version;
    int status;
};

static void read_words(struct session *session) {
    struct invocation *invocation = &session->invocation;
    bool takes_options = true;
    for (char **word = session->words; *word; word++) {
        bool is_option = takes_options && (*word)[0] == '-' && (*word)[1];
        if (takes_options)
            refuse_database_address(invocation, *word);
        if (is_option && text_equal(*word, "--"))
            takes_options = false;
        else if (is_option ? text_equal(*word, "--help") || text_equal(*word, "-h")
                           : !invocation->command && text_equal(*word, "help"))
            session->wants_help = true;
        else if (is_option && text_equal(*word, "--version"))
            session->wants_version = true;
        else if (is_option)
            word += read_option(invocation, *word, word[1]);
        else if (!invocation->command)
            invocation->command = find_command(invocation, *word);
        else
            *ARENA_PUSH(invocation->arena, invocation->operands, invocation->operand_count) = *word;
    }
}

static void perform(void *context) {
    struct session *session = context;
    struct invocation *invocation = &session->invocation;
    read_words(session);
    const struct command_spec *command = invocation->command;
    if (session->wants_version) {
        puts("tarry " TARRY_VERSION);
    } else if (!command) {
        help_overview(invocation->arena, !session->wants_help);
        session->status = session->wants_help ? EXIT_SUCCESS : EXIT_WRONG_USAGE;
    } else if (session->wants_help) {
        help_command(invocation->arena, command);
    } else {
        for (size_t i = 0; i < invocation->options.count; i++)
            find_option(invocation, invocation->options.entries[i].text);
        if (invocation->operand_count > command->operands_max)
            misuse(invocation, "\"%s\" is one argument too many",
                   invocation->operands[command->operands_max]);
        if (invocation->operand_count < command->operands_min)
            misuse(invocation, "usage: tarry %s %s", command->name, command->operands);
        session->status = command->perform(invocation);
    }
    if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE)
        escape(ERROR_INVALID, "cannot write the output: %s", strerror(errno));
}

int cli_main(int argument_count, char **arguments) {
    struct arena arena = {0};
    struct session session = {{&arena, .options.arena = &arena}, arguments + (argument_count > 0)};
    struct error error;
    /* Lines are flushed as wholes, so that a redrawn one does not flicker. */
    setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
    /* Both would end the process in the middle of something; the failed write is reported instead. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (!attempt(perform, &session, &error)) {
        const struct command_spec *command = session.invocation.command;
        print_line(stderr, STYLE_PLAIN, "tarry: %s", error.message);
        if (session.invocation.is_misused)
            print_line(stderr, STYLE_PLAIN, "See \"tarry %s%s--help\".", command ? command->name : "",
                       command ? " " : "");
        session.status = session.invocation.is_misused ? EXIT_WRONG_USAGE : EXIT_FAILURE;
    }
    arena_free(&arena);
    return session.status;
}
