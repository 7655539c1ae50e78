/* Copies new history into the ledger, adding to each entry what came before it at its *place*: the same task
 * in the same pass. A task is known by its id without the underscore of its edition. */
#include "simulation.h"

#include "base/text.h"
#include "base/timestamp.h"
#include "base/value.h"
#include "core/history.h"

#include <stdlib.h>

struct place {
    const char *name;
    const char *event, *message;  /* of its last entry */
    int64_t began_ms, began_step; /* of its last start or retry */
    /* When it is to time out or be tried again, and the extremes to which operators have moved that. */
    int64_t deadline_ms, earliest_deadline_ms, latest_deadline_ms;
    bool is_listed; /* in open_tasks */
    bool is_shared; /* by several tokens, whose entries cannot be told apart */
    int token_count;
};

struct entry {
    int64_t run, number, at_ms, until_ms;
    const char *id, *task, *type, *event, *result, *message, *asked, *actor;
    const json_t *variables;
    struct place *place;
};

static struct place *place_of(struct simulation *s, const struct entry *e, const json_t *pass) {
    const char *name = pass ? TEXT(s, "%s%s", e->task, value_to_json(&s->arena, pass)) : e->task;
    const char *key = TEXT(s, "%lld %s", (long long)e->run, name);
    struct place *place = map_get(&s->places, key);
    if (!place)
        map_put(&s->places, key, place = ARENA_NEW(&s->arena, struct place));
    place->name = name;
    return place;
}

static void begin(struct simulation *s, const struct entry *e, int64_t deadline_ms) {
    struct place *place = e->place;
    place->began_ms = e->at_ms;
    place->began_step = s->step;
    place->deadline_ms = place->earliest_deadline_ms = place->latest_deadline_ms = deadline_ms;
}

static int64_t asked_deadline_ms(const struct entry *e) {
    const char *span = e->asked ? strstr(e->asked, "\"ms\":") : NULL;
    int64_t span_ms = span ? strtoll(span + strlen("\"ms\":"), NULL, 10) : 0;
    return span_ms ? e->at_ms + span_ms : TIME_NEVER;
}

static void insert(struct simulation *s, struct arena *arena, const struct entry *e) {
    const struct place *p = e->place ? e->place : &(struct place){0};
    bool has_received = e->result && text_equal(e->result, "received");
    /* A timer that came due stays so, though the clock may go back before its run gets to it, or the run
     * get to it in a turn that began earlier. */
    int64_t reached_ms = s->went_back > p->began_step ? s->latest_ms : MAX_OF(e->at_ms, s->committed_ms);
    const int64_t integers[] = {s->step,
                                e->run,
                                e->number,
                                e->at_ms,
                                reached_ms,
                                e->until_ms,
                                p->began_ms,
                                p->began_step,
                                p->deadline_ms,
                                p->earliest_deadline_ms,
                                p->latest_deadline_ms};
    const char *const texts[] = {p->name,    e->task,
                                 e->id,      e->type,
                                 e->event,   e->result,
                                 e->message, p->event,
                                 p->message, has_received ? value_text_at(e->variables, "got") : NULL,
                                 e->asked,   value_to_json(arena, e->variables),
                                 e->actor};
    sqlite3_stmt *adding = ledger_statement(s, "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
                                               "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    int column = 0;
    for (size_t i = 0; i < COUNT_OF(integers); i++)
        sqlite3_bind_int64(adding, ++column, integers[i]);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        sqlite3_bind_text(adding, ++column, texts[i], -1, SQLITE_STATIC);
    sqlite3_step(adding);
    if (sqlite3_reset(adding) != SQLITE_OK)
        violation(s, "run %lld has two entries numbered %lld", (long long)e->run, (long long)e->number);
}

/* `is_last`: no other entry of its place follows at once. */
static void list_if_open(struct simulation *s, const struct entry *e, bool is_last) {
    bool is_open = !text_equal(e->event, "finished") && !text_equal(e->event, "cancelled") &&
                   (!text_equal(e->event, "failed") || text_starts_with(e->task, "child"));
    if (!is_last)
        return;
    if (is_open)
        ledger_query(s, "REPLACE INTO open_tasks VALUES (?, ?, ?, ?, ?, ?, step(), ?)",
                     number_text(s, e->run), e->place->name, e->task, e->type, e->event, e->asked, e->id);
    else if (e->place->is_listed)
        ledger_query(s, "DELETE FROM open_tasks WHERE run = ? AND place = ?", number_text(s, e->run),
                     e->place->name);
    e->place->is_listed = is_open;
}

static void add_move(struct simulation *s, struct arena *arena, struct entry *e) {
    struct place *place = e->place;
    e->event = "moved";
    insert(s, arena, e);
    if (place->deadline_ms == TIME_NEVER) /* then it is a reminder, or a script's timer */
        return;
    place->deadline_ms = place->is_shared ? MIN_OF(place->deadline_ms, e->until_ms) : e->until_ms;
    place->earliest_deadline_ms = MIN_OF(place->earliest_deadline_ms, e->until_ms);
    place->latest_deadline_ms = MAX_OF(place->latest_deadline_ms, e->until_ms);
}

/* A jump back past a fork of a process sends new tokens down flows that may still have one. And the round
 * of a repeating watch can be sent back to its wait, where the next round is. */
static bool is_doubled(struct simulation *s, const struct entry *e) {
    int64_t id = strtoll(e->task + strcspn(e->task, "0123456789"), NULL, 10);
    return e->place->token_count > 0 && text_equal(e->event, "started") &&
           !text_starts_with(e->task, "lap") &&
           (map_get(&s->shapes, e->task) || map_get_number(&s->repeating, id)) &&
           ledger_query(s, "SELECT 1 FROM entries WHERE run = ? AND event = 'jumped'",
                        number_text(s, e->run));
}

/* Each outcome needs a start of its own, and is held against the widest bounds that any of those has. */
static void add_shared_step(struct simulation *s, struct arena *arena, struct entry *e, int tokens_before) {
    struct place *place = e->place;
    bool starts = text_equal(e->event, "started");
    place->event = starts ? NULL : tokens_before > 0 ? "waiting" : "retrying";
    insert(s, arena, e);
    if (starts) {
        place->deadline_ms = MIN_OF(place->deadline_ms, asked_deadline_ms(e));
        place->earliest_deadline_ms = MIN_OF(place->earliest_deadline_ms, place->deadline_ms);
        place->latest_deadline_ms = MAX_OF(place->latest_deadline_ms, asked_deadline_ms(e));
    }
    place->message = arena_text(&s->arena, e->message);
    struct entry rest = *e;
    rest.event = place->token_count > 0 ? "waiting" : e->event;
    list_if_open(s, &rest, true);
}

/* The row of a start still has the deadline of the retry before it. */
static void add_step(struct simulation *s, struct arena *arena, struct entry *e, bool is_last) {
    int tokens_before = e->place->token_count;
    e->place->is_shared |= is_doubled(s, e);
    if (text_equal(e->event, "started"))
        e->place->token_count++;
    else if (tokens_before > 0 && !text_equal(e->event, "waiting") && !text_equal(e->event, "log"))
        e->place->token_count--;
    if (e->place->is_shared) {
        add_shared_step(s, arena, e, tokens_before);
        return;
    }
    insert(s, arena, e);
    if (text_equal(e->event, "started"))
        begin(s, e, asked_deadline_ms(e));
    else if (text_equal(e->event, "retrying"))
        begin(s, e, e->until_ms);
    e->place->event = arena_text(&s->arena, e->event);
    e->place->message = arena_text(&s->arena, e->message);
    list_if_open(s, e, is_last);
}

static bool is_same(const json_t *one, const json_t *other, const char *key) {
    json_t *first = json_object_get(one, key), *second = json_object_get(other, key);
    return first == second || json_equal(first, second);
}

/* These name a step, but are no part of what it does. */
static bool is_aside(const json_t *shown) {
    const char *event = value_text_or_empty(shown, "event");
    return text_equal(event, "undoing") || text_equal(event, "skipped") || text_equal(event, "jumped") ||
           text_equal(event, "run_updated");
}

static void add(struct simulation *s, struct arena *arena, struct entry e, const json_t *shown,
                const json_t *next) {
    const char *until = value_text_at(shown, "until"), *asked = value_text_at(shown, "description");
    struct error error;
    if (s->story)
        narrate(s, "run %lld: %.300s", (long long)e.run, value_as_text(arena, shown));
    if (until && !timestamp_parse(until, &e.until_ms, &error))
        violation(s, "%s", error.message);
    play_entry(s, e.run, shown);
    e.id = value_text_at(shown, "task");
    e.type = value_text_at(shown, "type");
    e.event = value_text_at(shown, "event");
    e.result = value_text_at(shown, "result");
    e.message = value_text_at(shown, "message");
    e.actor = value_text_at(shown, "by");
    e.asked = *asked ? asked : NULL;
    e.variables = json_object_get(shown, "variables");
    if (e.id && text_starts_with(e.id, "round")) {
        e.id = e.type = e.result = NULL;
        e.event = is_aside(shown) ? e.event : "round";
    }
    if (e.id) {
        e.task = arena_copy(&s->arena, e.id, strlen(e.id) - text_ends_with(e.id, "_"));
        if (*e.id == '#' && value_text_at(shown, "flow")) /* such an id is not unique */
            e.task = TEXT(s, "%s in %s", e.id, value_text_at(shown, "flow"));
        e.place = place_of(s, &e, json_object_get(shown, "pass"));
        ledger_note(e.type);
    }
    if (!e.id || is_aside(shown))
        insert(s, arena, &e);
    else if (e.message && text_starts_with(e.message, "an operator has moved"))
        add_move(s, arena, &e);
    else
        add_step(s, arena, &e,
                 !is_same(shown, next, "task") || !is_same(shown, next, "pass") ||
                     value_text_at(next, "message") || is_aside(next));
    ledger_note(e.event);
    if (e.result)
        ledger_note(e.result);
}

void read_new_entries(struct simulation *s) {
    static const struct query new_chunks = {
        "new history", "seen",
        "SELECT run, first, h.at, h.body FROM changed_runs r CROSS JOIN history h ON run = r.number"
        " AND last > coalesce((SELECT max(number) FROM entries WHERE run = r.number), 0)"};
    if (!ledger_is_due(s, &new_chunks))
        return;
    sqlite3_stmt *chunks = ledger_statement(s, new_chunks.sql);
    struct arena arena = {0};
    while (sqlite3_step(chunks) == SQLITE_ROW) {
        struct entry e = {sqlite3_column_int64(chunks, 0), sqlite3_column_int64(chunks, 1),
                          sqlite3_column_int64(chunks, 2)};
        json_t *all = history_decode(&arena, (const char *)sqlite3_column_text(chunks, 3));
        for (size_t i = 0; i < json_array_size(all); i++, e.number++)
            add(s, &arena, e, json_array_get(all, i), json_array_get(all, i + 1));
    }
    sqlite3_reset(chunks);
    arena_free(&arena);
    check_games(s);
}
