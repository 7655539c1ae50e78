/* Makes up scopes with their watches, catches and locks, and undos. See flows.c. */
#include "writer.h"

static void plan(struct writer *w, const char *stem, int id, bool has_undo) {
    ledger_query(w->s, "REPLACE INTO planned VALUES (?, ?, ?, ?)", TEXT(w->s, "%s%d", stem, id),
                 has_undo ? "1" : "0", w->keeper, w->is_owed ? "1" : "0");
}

const char *maybe_shield(struct writer *w, const char *stem, int id) {
    if (!one_in(w->s, 4))
        return "";
    plan(w, stem, id, false);
    return " shield='true'";
}

/* Whatever `inner` has written takes its place in `w`. */
static void rejoin(struct writer *w, const struct writer *inner) {
    w->out = inner->out;
    w->callees = inner->callees;
    w->room = inner->room;
}

/* A flaky task that neither waits nor catches. */
static void add_stumble(struct writer *w) {
    begin_flaky(w, ++w->s->last_id);
    ADD(w, "</task>");
}

static void add_undo(struct writer *w, const char *stem, int id, const char *first) {
    struct writer undo = *w;
    plan(w, stem, id, true);
    undo.may_park = undo.is_in_undo = undo.is_apart = true;
    undo.is_owed = false;
    undo.exit = NULL;
    ADD(&undo, "<undo>%s", first);
    if (one_in(w->s, 4))
        add_stumble(&undo);
    if (!w->is_repeated && one_in(w->s, 2))
        add_steps(&undo, "", "");
    ADD(&undo, "</undo>");
    rejoin(w, &undo);
}

void maybe_undo(struct writer *w, const char *stem, int id) {
    if (!w->is_in_undo && one_in(w->s, 2))
        add_undo(w, stem, id, "");
}

/* Its undo says which mark it sees. Some marks are large. */
void add_deed(struct writer *w, int id) {
    if (w->is_in_undo)
        return;
    bool is_large = one_in(w->s, 4);
    ADD(w, "<task type='set' id='did%d'><config><var name='mark'>{{setting('UNIQUE')}}</var>", id);
    ADD(w, "<var name='load'>%0*d</var></config>", is_large ? 4200 : 1, id);
    add_undo(w, "did", id,
             TEXT(w->s,
                  "<task type='set' id='undid%d' "
                  "description='{\"mark\":\"{{mark}}\",\"load\":{{size(load)}},\"meant\":%d}'/>",
                  id, is_large ? 4200 : (int)strlen(number_text(w->s, id))));
    ADD(w, "</task>");
}

void add_compensate(struct writer *w, int id) {
    if (w->is_in_undo)
        return;
    if (one_in(w->s, 2))
        ADD(w, "<compensate id='compensate%d'/>", id);
    else
        ADD(w, "<compensate/>");
}

/* What takes the place of a scope's steps. */
static void add_handling(struct writer *w, const char *closing) {
    if (one_in(w->s, 2))
        add_compensate(w, ++w->s->last_id);
    if (one_in(w->s, 3))
        add_steps(w, "", "");
    if (w->exit && one_in(w->s, 3))
        ADD(w, "<goto task='%s'/>", w->exit);
    ADD(w, "%s", closing);
}

static void add_awaited(struct writer *w) {
    static step_writer *const waits[] = {add_wait, add_wait, add_sleep, add_worker, add_event_wait};
    struct writer armed = *w;
    armed.room = 0; /* its `on` and catch would hold up a caller */
    waits[random_below(w->s, COUNT_OF(waits))](&armed, ++w->s->last_id);
    armed.room = w->room;
    rejoin(w, &armed);
}

/* Its rounds may overlap, so the ledger leaves out what waits in them. */
static void add_repeating_watch(struct writer *w) {
    int id = ++w->s->last_id;
    map_put_number(&w->s->repeating, id, w->s);
    ADD(w, "<watch interrupt='false' repeat='true'>");
    if (one_in(w->s, 3)) {
        add_sleep(w, id);
    } else {
        begin_wait(w, id, PICK(w->s, "true", "false"));
        ADD(w, "</task>");
    }
    if (one_in(w->s, 2))
        add_set(w, ++w->s->last_id);
    ADD(w,
        "<task type='sleep' "
        "id='round%d'><config><duration>900</duration><unit>ms</unit></config></task></watch>",
        id);
}

/* A watch runs whether or not the scope has its lock, and would wait for ever for that. */
static void add_watch(struct writer *w, bool has_lock) {
    struct writer watch = *w;
    watch.held_key = has_lock ? KEY_NONE_FREE : w->held_key;
    if (one_in(w->s, 3)) {
        add_repeating_watch(&watch);
    } else {
        bool interrupts = !one_in(w->s, 3);
        watch.exit = interrupts ? w->exit : NULL;
        ADD(&watch, "<watch interrupt='%s'>", interrupts ? "true" : "false");
        add_awaited(&watch);
        add_handling(&watch, "</watch>");
    }
    rejoin(w, &watch);
}

/* A failure that only the right catch can take. */
static void add_catches(struct writer *w) {
    if (one_in(w->s, 4)) {
        ADD(w, "<task type='fail' id='fail%d'><config><code>out_of_stock</code></config>", ++w->s->last_id);
        ADD(w, "<catch code='other'><task type='set' id='wrong%d'/></catch></task>", ++w->s->last_id);
        ADD(w, "<catch code='late, %s'>", PICK(w->s, "out_of_stock", "out_*"));
        add_handling(w, "</catch>");
    } else if (w->exit && one_in(w->s, 4)) {
        ADD(w, "<goto task='%s'/>", w->exit);
    }
    if (one_in(w->s, 3)) {
        ADD(w, "%s", PICK(w->s, "<catch>", "<catch code='bad_value'>", "<catch code='http_5*, refused'>"));
        add_handling(w, "</catch>");
    }
}

/* A sleep under a lock tells the ledger that it is inside. */
static void add_lock(struct writer *inner) {
    bool keeps_key = inner->held_key > 1 + random_below(inner->s, KEY_COUNT);
    int drawn = keeps_key ? 0 : 1 + (int)random_below(inner->s, KEY_COUNT);
    int key = MAX_OF(inner->held_key, drawn); /* in one order, so that no runs wait for each other */
    const char *is_loose = PICK(inner->s, "true", "true", "false");
    ADD(inner, " lock='k{{%d}}' limit='%d' release_on_failure='%s'>", key, key, is_loose);
    bool is_new = key > inner->held_key;
    inner->held_key = key;
    if (one_in(inner->s, 2))
        add_deed(inner, ++inner->s->last_id);
    if (one_in(inner->s, 2))
        add_stumble(inner);
    if (is_new)
        ADD(inner,
            "<task type='sleep' id='inside%d' description='{\"ms\":1000,\"limit\":%d,\"is_loose\":%s}'>"
            "<config><duration>1000</duration><unit>ms</unit></config></task>",
            ++inner->s->last_id, key, is_loose);
}

static void write_scope(struct writer *w, int id, bool has_lock) {
    struct writer inner = *w;
    bool has_own_exit = !w->exit || w->exit_depth != w->depth;
    inner.keeper = TEXT(w->s, "scope%d", id);
    inner.exit = has_own_exit ? TEXT(w->s, "after%d", id) : w->exit;
    inner.exit_depth = w->depth + 1;
    ADD(&inner, "<scope id='scope%d'%s", id, has_lock ? "" : ">");
    if (has_lock)
        add_lock(&inner);
    else if (one_in(w->s, 2))
        add_deed(&inner, ++w->s->last_id);
    add_steps(&inner, "", "");
    add_catches(&inner);
    for (int64_t count = random_below(w->s, has_lock ? 2 : 3); count > 0; count--)
        add_watch(&inner, has_lock);
    rejoin(w, &inner);
    maybe_undo(w, "scope", id);
    ADD(w, "</scope>");
    if (has_own_exit)
        ADD(w, "<task type='set' id='between%d'/><task type='set' id='after%d'/>", id, id);
}

void add_scope(struct writer *w, int id) {
    write_scope(w, id, false);
}

void add_locked_scope(struct writer *w, int id) {
    write_scope(w, id, w->held_key < KEY_NONE_FREE);
}
