/* One use of the program. A command reports a failure by escaping; what it holds is in the arena. */
#pragma once

#include "base/map.h"
#include "base/value.h"

enum { EXIT_WRONG_USAGE = 2, EXIT_INTERRUPTED = 130 };

struct option {
    const char *name;
    const char *value_name; /* NULL for a flag */
    const char *help;
    const char *fallback;
    bool has_variable; /* TARRY_NAME stands in for it */
};

struct invocation;

struct command_spec {
    const char *name;
    const char *operands;
    const char *summary;
    int (*perform)(struct invocation *invocation); /* returns the exit status */
    size_t operands_min, operands_max;
    const struct option *const *options; /* ended by NULL */
    const char *details;                 /* for its help */
};

#define OPTIONS(...) ((const struct option *const[]){__VA_ARGS__, NULL})
#define ANY_NUMBER SIZE_MAX

struct invocation {
    struct arena *arena;
    const struct command_spec *command;
    const char **operands;
    size_t operand_count;
    struct map options;
    bool is_misused;
};

int cli_main(int argument_count, char **arguments);

/* From the command line, the environment or the default. NULL if there is none. */
const char *option_text(const struct invocation *invocation, const struct option *option);
bool option_flag(const struct invocation *invocation, const struct option *option);
bool option_is_given(const struct invocation *invocation, const struct option *option); /* as an argument */

_Noreturn void misuse(struct invocation *invocation, const char *format, ...) PRINTF_LIKE(2);

/* commands.c */
extern const struct command_spec *const all_commands[];
extern const size_t command_count;
extern const struct option data_option, url_option, token_option, listen_option, clock_option, json_option,
    pass_option, allow_hosts_option, ca_file_option, smtp_option, smtp_credential_option, mail_from_option,
    public_url_option, database_option, retention_option, log_format_option, tls_cert_option, tls_key_option,
    reason_option, audit_retention_option;
#define ENGINE_OPTIONS                                                                                       \
    &retention_option, &audit_retention_option, &allow_hosts_option, &smtp_option, &smtp_credential_option,  \
        &mail_from_option, &public_url_option, &clock_option
#define CLIENT_OPTIONS &data_option, &database_option, &url_option, &token_option, &ca_file_option

/* help.c */
void help_overview(struct arena *arena, bool to_stderr);
void help_command(struct arena *arena, const struct command_spec *command);
const char *option_variable(struct arena *arena, const struct option *option);
