/* The commands that work on a whole SQLite store. */
#include "cli/commands/commands.h"

#include "cli/folder.h"
#include "cli/terminal.h"
#include "store/store.h"

#include <stdlib.h>

static const struct option to_option = {"to", "URL", "The empty database: postgres://user@host/name"};

static int copy(struct invocation *invocation) {
    const char *folder = option_text(invocation, &data_option), *url = option_text(invocation, &to_option);
    int64_t count;
    struct error error;
    if (!url)
        misuse(invocation, "name the database with --to");
    if (folder_enter(invocation->arena, folder, false).url)
        escape(ERROR_INVALID, "an engine is using %s; stop it first", folder);
    if (!store_copy(folder_store_path(invocation->arena, folder), url, &count, &error))
        escape_with(&error);
    print_line(stdout, STYLE_GOOD, "Copied the store, with %lld run%s.", (long long)count, PLURAL(count));
    print_line(
        stdout, STYLE_PLAIN,
        "From now on start tarry with --database only: an engine on %s would go on with the same runs.",
        folder);
    return EXIT_SUCCESS;
}

const struct command_spec copy_command = {
    "copy",
    "",
    "Copy a stopped SQLite store to PostgreSQL",
    copy,
    0,
    0,
    OPTIONS(&to_option, &data_option),
    "Everything goes over, waiting runs too, or nothing does. The data folder is left as it is."};
