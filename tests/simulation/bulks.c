/* Searches, and actions on many runs. The invariants about a single run know a bulk action by its audit rows.
 */
#include "simulation.h"

#include "engine/operations.h"

static const char *some_filter(struct simulation *s) {
    const char *place =
        some_row(s, "SELECT json_quote(written) FROM open_tasks ORDER BY run * ? % 1009, run, place");
    if (place && one_in(s, 3))
        return TEXT(s, "\"task\":%s", place);
    return PICK(s, "\"flow\":\"f0\"", "\"status\":\"waiting,failed\"", "\"waiting_for\":\"1s\"",
                "\"search\":\"u\"", "\"version\":1", "\"variable\":\"by_hand\",\"value\":\"true\"");
}

void find_any(struct simulation *s) {
    SUBMIT(s, "list", &list_runs_operation, TEXT(s, "{%s}", some_filter(s)));
    SUBMIT(s, "list", one_in(s, 2) ? &list_failures_operation : &list_bulks_operation, "{}");
    const char *id = ledger_query(s, "SELECT 'r-' || number FROM bulks ORDER BY number DESC");
    call_for(s, "fetch", &get_bulk_operation, id);
}

void begin_any_bulk(struct simulation *s) {
    const char *verb = PICK(s, "retry", "retry", "pause", "resume", "resume", "cancel", "skip");
    SUBMIT(s, "bulk", &begin_bulk_operation, TEXT(s, "{\"action\":\"%s\",%s}", verb, some_filter(s)));
}

void stop_any_bulk(struct simulation *s) {
    call_for(s, "stop", &stop_bulk_operation,
             ledger_query(s, "SELECT 'r-' || number FROM bulks ORDER BY number DESC"));
}
