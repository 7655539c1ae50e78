#include "cli/listing.h"

#include "cli/connection.h"

#include <stdlib.h>

const struct option limit_option = {"limit", "N", "The most to show; 0 for all", "100"};

int64_t read_limit(struct invocation *invocation) {
    const char *text = option_text(invocation, &limit_option);
    struct number number;
    if (!number_parse(text, strlen(text), &number) || !number.is_integer || number.integer < 0)
        misuse(invocation, "--limit must be a whole number, not \"%s\"", text);
    return number.integer;
}

static const char *out_of(struct arena *arena, const json_t *page) {
    int64_t total = value_integer_at(page, "count");
    return total > (int64_t)json_array_size(json_object_get(page, "items"))
               ? arena_format(arena, " of %lld%s", (long long)total,
                              value_flag_at(page, "is_count_capped") ? " or more" : "")
               : "";
}

int print_list_from(struct invocation *invocation, struct client *client, const char *target, int64_t limit,
                    struct listing listing) {
    struct arena *arena = invocation->arena;
    json_t *page = client_list(client, target, limit), *fetched = json_object_get(page, "items"),
           *items = value_new_list(arena);
    size_t count = json_array_size(fetched);
    for (size_t i = 0; i < count; i++)
        value_append(items, json_array_get(fetched, listing.is_reversed ? count - 1 - i : i));
    value_put(page, "items", items);
    if (option_flag(invocation, &json_option)) {
        print_json(arena, page);
    } else if (count == 0) {
        print_line(stderr, STYLE_PLAIN, "%s",
                   value_text_at(page, "summary") ? value_text_at(page, "summary") : listing.if_empty);
    } else {
        struct table table = {arena};
        table_add_headings(&table, listing.headings);
        table.column_count = table.cell_count;
        int64_t now_ms = client_now_ms(client);
        for (size_t i = 0; i < count; i++)
            listing.add_row(&table, json_array_get(items, i), now_ms);
        table_print(&table);
        fflush(stdout);
        if (value_text_at(page, "next"))
            print_line(stderr, STYLE_FAINT, "These are the %s %zu%s; --limit 0 shows all.",
                       listing.is_reversed ? "newest" : "first", count, out_of(arena, page));
    }
    return EXIT_SUCCESS;
}

int print_list(struct invocation *invocation, const char *target, int64_t limit, struct listing listing) {
    return print_list_from(invocation, client_open(invocation, CLIENT_VISITS), target, limit, listing);
}
