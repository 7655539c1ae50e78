/* The commands that work on a whole SQLite store. */
#include "cli/commands/commands.h"

#include "base/file.h"
#include "base/limits.h"
#include "cli/hints.h"
#include "cli/log.h"
#include "cli/terminal.h"
#include "folder/folder.h"
#include "store/open.h"
#include "store/store.h"

#include <stdlib.h>
#include <sys/stat.h>

static const struct option to_option = {"to", "URL", "The empty database: postgres://user@host/name"};

static int copy(struct invocation *invocation) {
    const char *folder = option_text(invocation, &data_option), *url = option_text(invocation, &to_option);
    int64_t count;
    struct error error;
    if (!url)
        misuse(invocation, "name the database with --to");
    if (folder_enter(invocation->arena, folder, false).url)
        escape(ERROR_INVALID, "an engine is using %s; stop it first", folder);
    log_upgrades(invocation);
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

static int back_up(struct invocation *invocation) {
    struct arena *arena = invocation->arena;
    const char *folder = option_text(invocation, &data_option), *target = invocation->operands[0];
    struct buffer token = {.arena = arena};
    struct error error;
    if (!*target)
        misuse(invocation, "the folder's name is empty");
    if (option_text(invocation, &database_option))
        escape(ERROR_INVALID, "this is for SQLite; back a PostgreSQL store up with pg_dump");
    if (!folder_has_store(arena, folder))
        escape(ERROR_MISSING, "there is no store in %s; name the data folder with --data", folder);
    if (folder_has_store(arena, target))
        escape(ERROR_INVALID, "%s has a store already; choose a new folder", target);
    umask(S_IRWXG | S_IRWXO);
    bool has_token = file_read(arena_format(arena, "%s/token", folder), KIB, &token, &error);
    if (!folder_create(arena, target, &error) ||
        (has_token &&
         !file_write_private(arena, arena_format(arena, "%s/token", target), buffer_text(&token), &error)) ||
        !store_back_up(folder_store_path(arena, folder), folder_store_path(arena, target), &error))
        escape_with(&error);
    print_line(stdout, STYLE_GOOD, "Backed up. To restore it: tarry serve --data %s",
               shell_word(arena, target));
    return EXIT_SUCCESS;
}

const struct command_spec backup_command = {
    "backup",
    "DIR",
    "Copy the data folder, even while it is in use",
    back_up,
    1,
    1,
    OPTIONS(&data_option),
    "The copy is the store as it was at one moment, and is a data folder itself."};
