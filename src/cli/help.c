#include "cli/invocation.h"

#include "base/text.h"

#include <stdio.h>

const char *option_variable(struct arena *arena, const struct option *option) {
    char *name = arena_format(arena, "TARRY_%s", option->name);
    for (char *at = name; *at; at++)
        *at = (char)(*at == '-' ? '_' : *at >= 'a' && *at <= 'z' ? *at - 'a' + 'A' : *at);
    return name;
}

void help_overview(struct arena *arena, bool to_stderr) {
    struct buffer text = {.arena = arena};
    buffer_add_text(&text, "tarry runs flows that mostly wait, and loses none of them.\n\n"
                           "Usage: tarry COMMAND [OPTIONS]\n\n");
    for (size_t i = 0; i < command_count; i++)
        buffer_format(&text, "  %-12s %s\n", all_commands[i]->name, all_commands[i]->summary);
    buffer_add_text(&text, "\n\"tarry COMMAND --help\" tells more.\n"
                           "Exit status: 0, 1 for a failed run or invalid input, 2 for wrong usage.\n");
    fputs(buffer_text(&text), to_stderr ? stderr : stdout);
}

void help_command(struct arena *arena, const struct command_spec *command) {
    printf("Usage: tarry %s %s%s[OPTIONS]\n\n%s.\n", command->name, command->operands,
           *command->operands ? " " : "", command->summary);
    if (command->details)
        printf("\n%s\n", command->details);
    printf("\nOptions:\n");
    for (const struct option *const *each = command->options; *each; each++) {
        const struct option *option = *each;
        printf("  %-26s %s",
               arena_format(arena, "--%s %s", option->name, option->value_name ? option->value_name : ""),
               option->help);
        if (option->fallback)
            printf(" (default %s)", option->fallback);
        if (option->has_variable)
            printf(" [%s]", option_variable(arena, option));
        putchar('\n');
    }
}
