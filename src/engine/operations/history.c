#include "engine/operations.h"

#include "base/emit.h"
#include "core/history.h"
#include "engine/batch.h"
#include "engine/live.h"
#include "engine/operations/page.h"
#include "engine/turn.h"

enum { ID = PAGE_PARAM_COUNT };
enum { CHUNKS_PER_QUERY = 32 };

static const struct param_spec params[] = {
    PAGE_PARAMS, [ID] = {"id", PARAM_NAME, "The run.", .is_required = true}};

struct reading {
    struct turn *turn;
    struct page *page;
    int64_t run;
    int64_t length;
    int64_t gap_last; /* the entries after the first hundred, up to this one, are gone */
    const struct get_history_op *chunks;
    const struct history_chunk *chunk;
    json_t *entries; /* of that chunk */
};

static const struct history_chunk *chunk_among(const struct get_history_op *read, int64_t number) {
    for (size_t i = 0; read && i < read->chunks.count; i++) {
        const struct history_chunk *chunk = &read->chunks.items[i];
        if (chunk->first >= 1 && chunk->first <= number && number <= chunk->last)
            return chunk;
    }
    return NULL;
}

static json_t *entry_at(struct reading *r, int64_t number) {
    if (!r->chunk || number < r->chunk->first || number > r->chunk->last) {
        bool is_descending = r->page->is_descending;
        if (!chunk_among(r->chunks, number))
            r->chunks =
                TURN_QUERY(r->turn, get_history, .run = r->run, .first = is_descending ? 0 : number,
                           .last = is_descending ? number + HISTORY_CHUNK_MAX_ENTRIES : INT64_MAX,
                           .is_descending = is_descending,
                           .limit = CHUNKS_PER_QUERY + (is_descending ? HISTORY_CHUNK_MAX_ENTRIES : 0));
        r->chunk = chunk_among(r->chunks, number);
        r->entries = r->chunk && r->chunk->body ? history_decode(r->turn->arena, r->chunk->body) : NULL;
    }
    json_t *entry = r->chunk ? json_array_get(r->entries, (size_t)(number - r->chunk->first)) : NULL;
    if (!entry)
        escape(ERROR_DAMAGED, "a piece of the history is missing");
    return entry;
}

static void emit_entry(struct reading *r, int64_t number) {
    struct buffer *out = r->page->out;
    json_t *entry = entry_at(r, number), *value;
    const char *key;
    emit_object(out, NULL);
    emit_integer(out, "number", number);
    emit_time(out, "at", time_clamp(r->chunk->at_ms));
    json_object_foreach(entry, key, value)
        emit_value(out, key, value);
    emit_object_end(out);
}

/* The gap counts as one entry, with the number of the last that it stands for. */
static void emit_gap(struct reading *r) {
    struct buffer *out = r->page->out;
    int64_t count = r->gap_last - HISTORY_FIRST_KEPT;
    entry_at(r, r->gap_last + 1);
    emit_object(out, NULL);
    emit_integer(out, "number", r->gap_last);
    emit_time(out, "at", time_clamp(r->chunk->at_ms));
    emit_text(out, "task", NULL);
    emit_text(out, "type", NULL);
    emit_text(out, "description", "");
    emit_text(out, "event", "gap");
    emit_text(out, "result", NULL);
    emit_text(out, "message",
              arena_format(r->turn->arena, "%lld older entr%s not kept", (long long)count,
                           count == 1 ? "y is" : "ies are"));
    emit_json(out, "variables", "{}");
    emit_object_end(out);
}

static int64_t number_after(const struct reading *r, int64_t number) {
    if (!r->page->is_descending)
        return number >= HISTORY_FIRST_KEPT ? MAX_OF(number + 1, r->gap_last) : number + 1;
    number = number ? MIN_OF(number - 1, r->length) : r->length;
    return number < r->gap_last ? MIN_OF(number, HISTORY_FIRST_KEPT) : number;
}

static void on_run(struct turn *turn, struct live *live, void *call) {
    struct run *run = live_run(turn, live);
    struct reading r = {turn, page_begin(turn, call, 1), live->number};
    if (!r.page)
        return;
    turn->current_run = 0;
    if (run) {
        r.length = run_history_length(run);
    } else {
        const struct history_chunk *newest = TURN_QUERY(turn, get_history, .run = live->number,
                                                        .last = INT64_MAX, .is_descending = true, .limit = 1)
                                                 ->chunks.items;
        r.length = newest ? MIN_OF(MAX_OF(newest->last, 0), INT64_MAX / 2) : 0;
    }
    r.gap_last = r.length - HISTORY_NEWEST_KEPT;
    for (int64_t number = number_after(&r, r.page->cursor[0]);
         number >= 1 && number <= r.length && page_has_room(r.page); number = number_after(&r, number)) {
        if (number > HISTORY_FIRST_KEPT && number == r.gap_last)
            emit_gap(&r);
        else
            emit_entry(&r, number);
        r.page->cursor[0] = number;
    }
    page_end(r.page);
}

static void list(struct turn *turn, struct call *call) {
    live_visit_id(turn, call, call_text(call, ID), on_run);
}

const struct operation list_history_operation = {
    "Lists what has happened in a run. An entry's number is a cursor.", ACCESS_READ, list,
    PARAM_LIST_OF(params), .limits = LIMITS_CHECKED};
