/* Goes back to earlier releases, and adds and removes definitions that no flow needs. */
#include "simulation.h"

#include "engine/operations.h"

#include <stdlib.h>

static int64_t some_release(struct simulation *s) {
    int64_t newest = strtoll(ledger_query(s, "SELECT coalesce(max(number), 0) FROM releases"), NULL, 10);
    int64_t chosen = newest - random_below(s, 3);
    return MAX_OF(chosen, 1);
}

void restore_any_release(struct simulation *s) {
    bool is_trial = one_in(s, 4);
    SUBMIT(s, is_trial ? "list" : "restore", &restore_release_operation,
           TEXT(s, "{\"release\":%lld,\"dry_run\":%s}", (long long)some_release(s),
                is_trial ? "true" : "false"));
}

void add_and_remove_spare(struct simulation *s) {
    SUBMIT(s, "rebase", &deploy_operation, TEXT(s, "{\"base\":%lld}", (long long)some_release(s)),
           "<event name='spare'/>");
    if (!one_in(s, 4))
        SUBMIT(s, "remove", &remove_definition_operation, "{\"kind\":\"event\",\"name\":\"spare\"}");
}

void read_releases(struct simulation *s) {
    SUBMIT(s, "list", &list_releases_operation, "{}");
    SUBMIT(s, "list", &get_release_operation, TEXT(s, "{\"release\":%lld}", (long long)some_release(s)));
    SUBMIT(s, "list", &list_definitions_operation, "{}");
    SUBMIT(s, "fetch", &get_definition_operation, "{\"kind\":\"flow\",\"name\":\"f0\",\"version\":1}");
}
