/* The outside, as effects meet it. Nothing ends by itself: an action picks an effect and makes up its
 * outcome. The ledger's table `performed` has every beginning. */
#include "simulation.h"

#include "base/text.h"
#include "base/timestamp.h"
#include "base/value.h"

#include <stdlib.h>

struct begun {
    struct effect *effect;
    const char *row; /* in `performed` */
};

struct outside {
    struct performer performer;
    struct simulation *s;
    const struct member *member;
    struct begun *begun;
    size_t count;
};

static void perform(struct performer *performer, struct effect *effect) {
    struct outside *outside = (struct outside *)performer;
    struct simulation *s = outside->s;
    const char *epoch = number_text(s, outside->member->epoch);
    /* Equal orders can only be told apart by which of them is not under way yet. */
    const char *stored = ledger_query(s,
                                      "SELECT number FROM effects e WHERE kind = ? AND body = ? AND owner = ?"
                                      " ORDER BY EXISTS (SELECT 1 FROM performed WHERE is_under_way AND "
                                      "effect = e.number AND NOT is_lost), number LIMIT 1",
                                      effect->kind, effect->order, epoch);
    if (!stored)
        violation(s, "an effect begins that is not committed as this engine's: %s", effect->order);
    const char *row = number_text(s, ++s->last_number);
    ledger_query(
        s,
        "INSERT INTO performed SELECT ?, step() + 1, number, run, activation, rtrim(task, '_'), lane, 1, 0,"
        " NULL, body, owner, 0 FROM effects WHERE number = ?",
        row, stored);
    narrate(s, "engine %s begins effect %s, which is stored as %s: %s %.300s", epoch, row, stored,
            effect->kind, effect->order);
    *ARENA_PUSH(&s->arena, outside->begun, outside->count) = (struct begun){effect, row};
}

static void notice_abandoned(struct performer *performer) {
    struct outside *outside = (struct outside *)performer;
    for (size_t i = 0; i < outside->count; i++)
        if (outside->begun[i].effect->is_abandoned)
            ledger_query(outside->s, "UPDATE performed SET is_abandoned = 1 WHERE number = ?",
                         outside->begun[i].row);
}

static void end(struct outside *outside, size_t index, const char *outcome) {
    struct begun begun = outside->begun[index];
    outside->begun[index] = outside->begun[--outside->count];
    narrate(outside->s, "effect %s ends: %s", begun.row, outcome ? outcome : "lost");
    ledger_query(outside->s, "UPDATE performed SET is_under_way = 0, outcome = ? WHERE number = ?", outcome,
                 begun.row);
    if (outcome && !(begun.effect->outcome = value_try_parse(&begun.effect->arena, outcome, strlen(outcome))))
        violation(outside->s, "an outcome is no JSON: %s", outcome);
    begun.effect->done(begun.effect);
}

static const char *outcome_of(struct simulation *s, const struct begun *begun);

/* An outcome that comes too late to be stored is followed by another for the same effect. */
static void close_outside(struct performer *performer) {
    struct outside *outside = (struct outside *)performer;
    while (outside->count > 0)
        end(outside, 0, one_in(outside->s, 2) ? outcome_of(outside->s, outside->begun) : NULL);
}

struct performer *fake_performer(struct simulation *s, struct member *member) {
    member->outside = ARENA_NEW(&s->arena, struct outside);
    *member->outside = (struct outside){{perform, notice_abandoned, close_outside}, s, member};
    return &member->outside->performer;
}

static const char *script_request(struct simulation *s, const json_t *order) {
    /* An event that led to another could go on for ever. */
    bool may_send = !s->is_calm && !json_object_get(order, "data");
    const char *name = PICK(s, EVENT_NAMES);
    if (one_in(s, 8))
        return TEXT(s, "{\"kind\":\"signal\",\"name\":\"s\",\"key\":\"a\",\"payload\":\"%s\"}", unique(s));
    if (one_in(s, 8))
        return "{\"kind\":\"platform\",\"name\":\"noted\",\"parm1\":\"script\"}";
    if (may_send && one_in(s, 20))
        return "{\"kind\":\"broadcast\",\"name\":\"cancel\"}";
    if (!may_send || one_in(s, 2))
        return TEXT(s, "{\"kind\":\"%s\",\"name\":\"%s\"}", PICK(s, "register", "register", "unregister"),
                    name);
    const char *kind = PICK(s, "fire", "broadcast");
    return TEXT(s, "{\"kind\":\"%s\",\"name\":\"%s\",\"data\":\"%s %s\"}", kind, name, name, unique(s));
}

/* Its log names the handler, so the history shows which outcomes have taken effect. */
static const char *script_outcome(struct simulation *s, const json_t *order, const char *row, bool fails) {
    const char *handler = value_text_at(order, "handler");
    struct buffer out = {.arena = &s->arena};
    buffer_format(&out, "{\"log\":[\"%s %s\"],", handler ? handler : "body", row);
    if (fails)
        return TEXT(s, "%s\"error\":\"simulated\"}", buffer_text(&out));
    buffer_format(&out, "\"changed\":{\"u\":%s},\"removed\":{\"v\":true},\"requests\":[%s]", row,
                  script_request(s, order));
    if (handler && !s->is_calm && !one_in(s, 4))
        buffer_format(&out, ",\"waits\":true,\"scratchpad\":%s%s", row,
                      PICK(s, "", ",\"timer_ms\":0", ",\"timer_ms\":1000", ",\"timer_ms\":10000"));
    if (handler)
        buffer_add_text(&out, ",\"handlers\":{\"onExecute\":true,\"onTimer\":true,\"onPing\":true,"
                              "\"onPong\":true,\"onUpdate\":true,\"onCancel\":true}");
    return TEXT(s, "%s}", buffer_text(&out));
}

static const char *outcome_of(struct simulation *s, const struct begun *begun) {
    struct effect *effect = begun->effect;
    bool fails = s->is_broken && one_in(s, 3);
    if ((effect->is_abandoned && one_in(s, 2)) || (fails && one_in(s, 8)))
        return NULL;
    if (text_equal(effect->kind, "script"))
        return script_outcome(s, value_try_parse(&effect->arena, effect->order, strlen(effect->order)),
                              begun->row, fails);
    if (fails && (text_equal(effect->kind, "mail") || one_in(s, 2)))
        return TEXT(s, "{\"error\":\"simulated\",\"is_passing\":%s}", PICK(s, "true", "true", "false"));
    if (fails)
        return "{\"status\":503,\"headers\":{},\"body\":\"simulated\",\"is_passing\":true,\"retry_after_ms\":"
               "3000}";
    return text_equal(effect->kind, "mail")
               ? "{}"
               : TEXT(s, "{\"status\":200,\"headers\":{},\"body\":\"%s\"}", begun->row);
}

void end_effects(struct simulation *s, int64_t most) {
    size_t first = (size_t)(some_member(s) - s->members);
    for (size_t i = 0; i < stage.member_count; i++) {
        struct outside *outside = s->members[(first + i) % stage.member_count].outside;
        for (; most > 0 && outside->count > 0; most--) {
            size_t index = (size_t)random_below(s, (int64_t)outside->count);
            end(outside, index, outcome_of(s, &outside->begun[index]));
        }
    }
}
