/* Writes the man page and the bash completion from the program's table of commands, as part of the build.
 *
 *     describe PAGE COMPLETION */
#include "base/text.h"
#include "cli/invocation.h"

#include <stdio.h>
#include <stdlib.h>

/* Only what roff would take for markup is changed. */
static const char *roff(struct arena *arena, const char *text) {
    struct buffer out = {.arena = arena};
    for (const char *at = text; *at;) {
        bool begins_line = at == text || at[-1] == '\n';
        uint32_t c = utf8_next(&at);
        if (begins_line && c == '.')
            buffer_add_text(&out, "\\&");
        if (c == '\\' || c == '-' || c == '\'')
            buffer_add_text(&out, c == '\\' ? "\\e" : c == '-' ? "\\-" : "\\(aq");
        else if (c >= 0x80)
            buffer_format(&out, "\\[u%04X]", c);
        else
            buffer_add_char(&out, (char)c);
    }
    return buffer_text(&out);
}

static bool takes(const struct command_spec *command, const struct option *wanted) {
    for (const struct option *const *option = command->options; *option; option++)
        if (*option == wanted)
            return true;
    return false;
}

static size_t count_takers(const struct option *option, size_t end) {
    size_t count = 0;
    for (size_t i = 0; i < end; i++)
        count += takes(all_commands[i], option);
    return count;
}

/* Such an option is explained once, and not under each of its commands. */
static bool is_common(const struct option *option) {
    return count_takers(option, command_count) > 1 && (option->has_variable || option == &json_option);
}

static void add_option(struct buffer *out, const struct option *option) {
    buffer_format(out, ".TP\n\\fB\\-\\-%s\\fR", roff(out->arena, option->name));
    if (option->value_name)
        buffer_format(out, " \\fI%s\\fR", roff(out->arena, option->value_name));
    buffer_format(out, "\n%s.\n", roff(out->arena, option->help));
    if (option->fallback)
        buffer_format(out, "Default: %s.\n", roff(out->arena, option->fallback));
    if (option->has_variable)
        buffer_format(out, "Also \\fB%s\\fR.\n", option_variable(out->arena, option));
}

static void add_command(struct buffer *out, const struct command_spec *command) {
    struct arena *arena = out->arena;
    struct buffer common = {.arena = arena};
    buffer_format(out, ".SS\ntarry %s%s%s\n%s.\n", roff(arena, command->name), *command->operands ? " " : "",
                  roff(arena, command->operands), roff(arena, command->summary));
    if (command->details)
        buffer_format(out, ".PP\n%s\n", roff(arena, command->details));
    for (const struct option *const *option = command->options; *option; option++) {
        if (is_common(*option))
            buffer_format(&common, "%s\\fB\\-\\-%s\\fR", common.length ? ", " : "",
                          roff(arena, (*option)->name));
        else
            add_option(out, *option);
    }
    if (common.length)
        buffer_format(out, ".PP\nCommon options: %s.\n", buffer_text(&common));
}

static void write_page(struct buffer *out) {
    buffer_add_text(out,
                    ".TH TARRY 1 \"\" \"tarry " TARRY_VERSION "\" \"User Commands\"\n.nh\n.ad l\n"
                    ".SH NAME\ntarry \\- run flows that mostly wait, and lose none of them\n"
                    ".SH SYNOPSIS\n\\fBtarry\\fR \\fICOMMAND\\fR [\\fIOPTIONS\\fR]\n.br\n"
                    "\\fBtarry\\fR [\\fICOMMAND\\fR] \\fB\\-\\-help\\fR\n.br\n\\fBtarry \\-\\-version\\fR\n"
                    ".SH DESCRIPTION\n"
                    "tarry is a durable workflow engine.\n"
                    "Flows are described in XML, and each run is kept in SQLite or PostgreSQL.\n"
                    "Commands reach the engine that holds the data folder, or open the store themselves "
                    "if none does.\n.SH COMMANDS\n");
    for (size_t i = 0; i < command_count; i++)
        add_command(out, all_commands[i]);
    buffer_add_text(out, ".SH COMMON OPTIONS\n");
    for (size_t i = 0; i < command_count; i++)
        for (const struct option *const *option = all_commands[i]->options; *option; option++)
            if (is_common(*option) && count_takers(*option, i) == 0)
                add_option(out, *option);
    buffer_add_text(
        out, ".SH ENVIRONMENT\nBeside the variables that stand in for options:\n"
             ".TP\n\\fBTARRY_SETTING_\\fINAME\\fR\nWhat setting(\"NAME\") gives in a flow.\n"
             ".TP\n\\fBTARRY_SECRET_\\fINAME\\fR\nThe secret of a credential or a webhook.\n"
             ".TP\n\\fBTARRY_SMTP_PASSWORD\\fR\nThe password for the mail server.\n"
             ".TP\n\\fBTARRY_SIGN_ON_SECRET\\fR\nThe client's secret at the provider of the sign-on.\n"
             ".SH EXIT STATUS\n0 for success, 1 for a failed run or invalid input, 2 for wrong usage.\n"
             ".SH FILES\n.TP\n/etc/default/tarry\nThe settings of tarry.service.\n"
             ".TP\n/var/lib/tarry\nIts data folder.\n"
             ".SH SEE ALSO\nThe manual and the examples are in share/doc/tarry, under /usr or the "
             "prefix of the installation.\n");
}

/* What the shell is to offer for an operand or a value that the help calls so. */
static const char *path_kind(const char *name) {
    return strstr(name, "FILE") ? "file" : strstr(name, "DIR") ? "directory" : "";
}

/* An option that takes a value is written as --name=KIND. */
static void add_case(struct buffer *out, const struct command_spec *command) {
    buffer_format(out, "        %s) operand='%s' options=(--help", command->name,
                  path_kind(command->operands));
    for (const struct option *const *option = command->options; *option; option++) {
        buffer_format(out, " --%s", (*option)->name);
        if ((*option)->value_name)
            buffer_format(out, "=%s", path_kind((*option)->value_name));
    }
    buffer_add_text(out, ") ;;\n");
}

static void write_completion(struct buffer *out) {
    buffer_add_text(out,
                    "# Completion for tarry, made from its table of commands.\n"
                    "_tarry() {\n"
                    "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
                    "    local word operand='' options=() commands='help");
    for (size_t i = 0; i < command_count; i++)
        buffer_format(out, " %s", all_commands[i]->name);
    buffer_add_text(out, "'\n"
                         "    # Bash splits --name=value into three words.\n"
                         "    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
                         "    [[ $current != = ]] || current=''\n"
                         "    for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
                         "        case $word in\n");
    for (size_t i = 0; i < command_count; i++)
        add_case(out, all_commands[i]);
    buffer_add_text(out, "        *) continue ;;\n"
                         "        esac\n"
                         "        break\n"
                         "    done\n"
                         "    for word in \"${options[@]}\"; do\n"
                         "        [[ $word != \"$previous=\"* ]] || operand=${word#*=}\n"
                         "    done\n"
                         "    COMPREPLY=()\n"
                         "    if ((${#options[@]} == 0)); then\n"
                         "        [[ $current != -* ]] || commands='--help --version'\n"
                         "        mapfile -t COMPREPLY < <(compgen -W \"$commands\" -- \"$current\")\n"
                         "    elif [[ $current == -* ]]; then\n"
                         "        mapfile -t COMPREPLY < <(compgen -W \"${options[*]%=*}\" -- \"$current\")\n"
                         "    elif [[ -n $operand ]]; then\n"
                         "        compopt -o filenames 2>/dev/null\n"
                         "        mapfile -t COMPREPLY < <(compgen -A \"$operand\" -- \"$current\")\n"
                         "    fi\n"
                         "}\n"
                         "complete -F _tarry tarry\n");
}

/* Outside any `attempt`, lack of memory aborts, which is all that a build needs. */
static bool write_file(const char *path, void (*write_text)(struct buffer *out)) {
    struct arena arena = {0};
    struct buffer text = {.arena = &arena};
    write_text(&text);
    FILE *file = fopen(path, "we");
    bool is_written = file && fputs(buffer_text(&text), file) >= 0;
    if ((file && fclose(file) != 0) || !is_written) {
        perror(path);
        is_written = false;
    }
    arena_free(&arena);
    return is_written;
}

int main(int argument_count, char **arguments) {
    if (argument_count != 3) {
        fputs("usage: describe PAGE COMPLETION\n", stderr);
        return EXIT_WRONG_USAGE;
    }
    return write_file(arguments[1], write_page) && write_file(arguments[2], write_completion) ? EXIT_SUCCESS
                                                                                              : EXIT_FAILURE;
}
