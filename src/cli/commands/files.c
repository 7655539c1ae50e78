#include "cli/commands/commands.h"

#include "base/text.h"
#include "cli/connection.h"
#include "cli/input.h"
#include "cli/terminal.h"
#include "client/files.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct option name_option = {"name", "NAME", "The file's name, instead of that of the path"};
static const struct option type_option = {"type", "TYPE",
                                          "Its media type, instead of what the name suggests"};

static int upload(struct invocation *invocation) {
    struct local_file local = local_file_open(invocation->arena, invocation->operands[0]);
    const char *name = option_text(invocation, &name_option);
    local.name = name ? name : local.name;
    local.type = option_text(invocation, &type_option);
    print_json(invocation->arena, local_file_upload(client_open(invocation, CLIENT_VISITS), &local));
    return EXIT_SUCCESS;
}

const struct command_spec upload_command = {
    "upload",
    "PATH",
    "Store a file, and print its value",
    upload,
    1,
    1,
    OPTIONS(&name_option, &type_option, CLIENT_OPTIONS),
    "The path - means stdin. The file stays for a day, or for as long as a run, signal or record has it.\n\n"
    "  tarry signal scanned --key A-17 --payload \"$(tarry upload scan.pdf)\""};

struct draft {
    FILE *stream;
    const char *path; /* removed unless it has become the file */
};

static void drop_draft(void *context) {
    struct draft *draft = context;
    if (draft->stream && draft->stream != stdout)
        fclose(draft->stream);
    if (draft->path)
        unlink(draft->path);
}

/* A download that fails leaves an older file of that name as it was. */
static struct draft *open_draft(struct arena *arena, const char *path) {
    struct draft *draft = ARENA_NEW(arena, struct draft);
    struct stat facts;
    arena_defer(arena, drop_draft, draft);
    if (text_equal(path, "-")) {
        if (is_terminal(stdout))
            escape(ERROR_INVALID, "a file's bytes could upset the terminal; name a path, or use a pipe");
        draft->stream = stdout;
    } else if (lstat(path, &facts) == 0 && !S_ISREG(facts.st_mode)) {
        draft->stream = fopen(path, "we");
    } else {
        const char *partial = arena_format(arena, "%s.%d.partial", path, (int)getpid());
        draft->path = (draft->stream = fopen(partial, "wxe")) ? partial : NULL;
    }
    if (!draft->stream)
        escape(ERROR_INVALID, "cannot write %s: %s", path, strerror(errno));
    return draft;
}

static const struct option approval_option = {"approval", "REQUEST", "The approval request that shows it"};

static int download(struct invocation *invocation) {
    const char *target = download_target(invocation->arena, invocation->operands[0]),
               *path = invocation->operands[1], *request = option_text(invocation, &approval_option);
    if (request)
        target = approval_target(invocation->arena, request, target + strlen("/v1"));
    struct client *client = client_open(invocation, CLIENT_VISITS);
    struct draft *draft = open_draft(invocation->arena, path);
    struct answer answer = client->engine
                               ? client_download(client, target, draft->stream)
                               : remote_carry((struct connection *)client, target, NULL, draft->stream);
    if (answer.problem)
        escape(ERROR_INVALID, "%s", answer.problem);
    if (fflush(draft->stream) != 0 || (draft->path && rename(draft->path, path) != 0))
        escape(ERROR_INVALID, "cannot write %s: %s", path, strerror(errno));
    draft->path = NULL;
    return EXIT_SUCCESS;
}

const struct command_spec download_command = {
    "download",
    "FILE_ID PATH",
    "Save a stored file",
    download,
    2,
    2,
    OPTIONS(&approval_option, CLIENT_OPTIONS),
    "The id is in the file's value, which \"tarry show\" prints. The path - means stdout."};
