#include "cli/progress.h"

#include "base/text.h"
#include "cli/terminal.h"

#include <unistd.h>

enum { BAR_COLUMNS = 30, POLL_PAUSE_US = 50000 };

void progress_draw(size_t done, size_t total) {
    if (!is_terminal(stderr))
        return;
    fputs("\r\033[K", stderr);
    for (size_t i = 0; i < BAR_COLUMNS && done < total; i++)
        fputs(i * total < done * BAR_COLUMNS ? "█" : "░", stderr);
    if (done < total)
        fprintf(stderr, " %zu of %zu", done, total);
    fflush(stderr);
}

json_t *bulk_follow(struct client *client, json_t *bulk) {
    const char *target = arena_format(client->arena, "/v1/bulk/%s", value_text_or_empty(bulk, "id"));
    size_t total = (size_t)value_integer_at(bulk, "total");
    while (text_equal(value_text_or_empty(bulk, "state"), "running")) {
        progress_draw(total - (size_t)value_integer_at(bulk, "remaining"), total);
        usleep(POLL_PAUSE_US);
        bulk = client_get(client, target);
    }
    progress_draw(total, total);
    return bulk;
}

void bulk_print_refusals(const json_t *bulk) {
    const json_t *refusals = json_object_get(bulk, "refusals");
    int64_t untold = value_integer_at(bulk, "refused") - (int64_t)json_array_size(refusals);
    for (size_t i = 0; i < json_array_size(refusals); i++)
        print_line(stderr, STYLE_PLAIN, "tarry: %s",
                   value_text_or_empty(json_array_get(refusals, i), "detail"));
    if (untold > 0)
        print_line(stderr, STYLE_PLAIN, "tarry: and %lld more refusals", (long long)untold);
    if (value_integer_at(bulk, "passed_over") > 0)
        print_line(stderr, STYLE_PLAIN, "tarry: passed over %lld that had changed meanwhile",
                   (long long)value_integer_at(bulk, "passed_over"));
}
