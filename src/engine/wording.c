#include "engine/wording.h"

#include "base/duration.h"
#include "base/emit.h"
#include "base/text.h"

#include <assert.h>

const struct wait_kind wait_kinds[] = {
    {
        "retry",
        .member = "next_attempt",
        .stands_alone = true,
        .brief = {"try {next_attempt} {until, time}", "after: {last_error}"},
        .english = "Tries again at {until, time}, after: {last_error}",
        .german = "Nächster Versuch am {until, time}. Letzter Fehler: {last_error}",
    },
    {
        "sleep",
        .type = "sleep",
        .stands_alone = true,
        .brief = {"wakes {until, time}"},
        .brief_when_due = "due",
        .english = "Sleeps until {until, time}.",
        .german = "Pausiert bis {until, time}.",
    },
    {
        "signal_has_come",
        .member = "signal_has_come",
        .stands_alone = true,
        .brief = {"its signal has come"},
        .english = "Its signal has come, and is in the run's command queue.",
        .german = "Das Signal ist eingetroffen und wartet bei den Befehlen des Laufs.",
    },
    {
        "signal_with_key",
        .member = "correlation",
        .brief = {"signal {signal}", "key {correlation}"},
        .english = "Waits for the signal \"{signal}\" with the key \"{correlation}\".",
        .german = "Wartet auf das Signal „{signal}“ mit dem Schlüssel „{correlation}“.",
    },
    {
        "signal",
        .member = "signal",
        .brief = {"signal {signal}"},
        .english = "Waits for the signal \"{signal}\" with any key.",
        .german = "Wartet auf das Signal „{signal}“ mit beliebigem Schlüssel.",
    },
    {
        "reply",
        .member = "calls",
        .brief = {"the reply to {calls}"},
        .english = "Waits for a reply: {calls}.",
        .german = "Wartet auf eine Antwort: {calls}.",
    },
    {
        "worker",
        .member = "queue",
        .brief = {"a worker on the queue {queue}", "leases lapsed: {lapses}"},
        .english = "Waits for a worker of the queue \"{queue}\".",
        .german = "Wartet auf einen Worker der Queue „{queue}“.",
    },
    {
        "throttle",
        .member = "throttle",
        .brief = {"its turn at the throttle {throttle}"},
        .english = "Waits for its turn at the throttle \"{throttle}\".",
        .german = "Wartet auf Durchlass an der Drossel „{throttle}“.",
    },
    {
        "lock",
        .member = "lock",
        .brief = {"the lock {lock}"},
        .english = "Waits for the lock \"{lock}\".",
        .german = "Wartet auf die Sperre „{lock}“.",
    },
    {
        "join",
        .member = "joins",
        .brief = {"the join {joins}", "tokens on {empty_flows}"},
        .english = "Waits at {joins} for tokens on {empty_flows}.",
        .german = "Wartet bei {joins} auf Token über {empty_flows}.",
    },
    {
        "escalation",
        .type = "escalation_wait",
        .english = "Waits for an escalation or a cancel from within.",
        .german = "Wartet auf eine Eskalation oder einen Abbruch von innen.",
    },
    {
        "child",
        .member = "child",
        .brief = {"subflow {subflow}", "run {child}"},
        .english = "Waits for the flow {subflow} in run {child}.",
        .german = "Wartet auf den Flow {subflow} im Lauf {child}.",
    },
    {
        "subflow",
        .member = "subflow",
        .brief = {"subflow {subflow}"},
        .english = "Waits for the flow {subflow}.",
        .german = "Wartet auf den Flow {subflow}.",
    },
    {
        "user_task",
        .type = "user_task",
        .brief = {"a task for {approvers}"},
        .english = "Waits for {approvers} to complete the task.",
        .german = "Wartet darauf, dass {approvers} die Aufgabe erledigt.",
    },
    {
        "approval",
        .member = "approvers",
        .brief = {"approval by {approvers}"},
        .english = "Waits for a decision by {approvers}.",
        .german = "Wartet auf eine Entscheidung von {approvers}.",
    },
    {
        "condition",
        .type = "condition_wait",
        .english = "Waits for a change of the record or the variables that meets its condition.",
        .german = "Wartet auf eine Änderung des Datensatzes oder der Variablen, die die Bedingung erfüllt.",
    },
    {
        "event",
        .member = "registered_events",
        .english = "Waits for the event {registered_events}.",
        .german = "Wartet auf das Ereignis {registered_events}.",
    },
    {
        "script",
        .type = "script",
        .english = "Runs its script.",
        .german = "Führt das Skript aus.",
    },
    {
        "activity",
        .english = "Waits for its activity {type} to end.",
        .german = "Wartet auf das Ende der Aktivität {type}.",
    },
};

/* Those with a member that no task has get it from with_derived_members. */
const struct wait_note wait_notes[] = {
    {"holder_ids", "It is held by {holder_ids}.", "Gehalten wird sie von {holder_ids}."},
    {"all_holders", "It has {all_holders} holders in all.", "Insgesamt ist sie {all_holders}-mal vergeben."},
    {"place", "Place in line: {place}.", "Platz in der Warteschlange: {place}."},
    {"failed_holders", "A failed run keeps it until it is retried or cancelled: {failed_holders}.",
     "Ein fehlgeschlagener Lauf behält sie, bis er wiederholt oder abgebrochen wird: {failed_holders}."},
    {"paused_holders", "A paused run keeps it until it is resumed or cancelled: {paused_holders}.",
     "Ein pausierter Lauf behält sie, bis er fortgesetzt oder abgebrochen wird: {paused_holders}."},
    {"deadlocked_runs", "Deadlock: the runs {deadlocked_runs} wait for each other.",
     "Verklemmung: Die Läufe {deadlocked_runs} warten aufeinander."},
    {"deadlocked_run", "Deadlock: steps of the run {deadlocked_run} wait for each other.",
     "Verklemmung: Schritte des Laufs {deadlocked_run} warten aufeinander."},
    {"setback", "Its worker last failed with: {setback}", "Letzter Fehler des Workers: {setback}"},
    {"lapses", "Leases that have lapsed without an answer: {lapses}.",
     "Ohne Antwort abgelaufene Leases: {lapses}."},
    {"lapse_limit", "The task fails at {lapse_limit}.", "Bei {lapse_limit} schlägt der Schritt fehl."},
    {0},
};

/* With `status`, only those that have it. A run that holds the lock several times is named once. */
static json_t *holder_ids(struct arena *arena, const json_t *holders, const char *status) {
    json_t *ids = value_new_object(arena), *list = value_new_list(arena), *holder;
    size_t i;
    json_array_foreach(holders, i, holder) {
        const char *id = value_text_or_empty(holder, "run");
        if (json_object_get(ids, id) ||
            (status && !text_equal(status, value_text_or_empty(holder, "status"))))
            continue;
        value_put(ids, id, json_true());
        value_append(list, value_from_text(arena, id));
    }
    return list;
}

static const json_t *with_derived_members(struct arena *arena, const json_t *task) {
    json_t *all = value_new_object(arena), *holders = json_object_get(task, "holders"),
           *deadlock = json_object_get(task, "deadlock"), *value;
    const char *name;
    json_object_foreach((json_t *)task, name, value)
        value_put(all, name, value);
    json_t *ids = holder_ids(arena, holders, NULL);
    value_put(all, "holder_ids", ids);
    value_put(all, "failed_holders", holder_ids(arena, holders, "failed"));
    value_put(all, "paused_holders", holder_ids(arena, holders, "paused"));
    if (value_integer_at(task, "holder_count") > (int64_t)json_array_size(ids))
        value_put(all, "all_holders", json_object_get(task, "holder_count"));
    if (deadlock)
        value_put(all, json_array_size(deadlock) > 1 ? "deadlocked_runs" : "deadlocked_run", deadlock);
    if (json_object_get(task, "lapses") && json_object_get(task, "max_lapses"))
        value_put(all, "lapse_limit", json_object_get(task, "max_lapses"));
    return all;
}

/* A list is joined by commas, and what is absent or null is empty. */
static const char *member_text(struct arena *arena, const json_t *task, const char *name) {
    const json_t *value = json_object_get(task, name);
    struct buffer text = {.arena = arena};
    if (!json_is_array(value))
        return !value || json_is_null(value) ? "" : value_as_text(arena, value);
    for (size_t i = 0; i < json_array_size(value); i++)
        buffer_format(&text, "%s%s", i ? ", " : "", value_as_text(arena, json_array_get(value, i)));
    return buffer_text(&text);
}

static const struct wait_kind *kind_of(struct arena *arena, const json_t *task) {
    const struct wait_kind *kind = wait_kinds;
    while ((kind->member && !*member_text(arena, task, kind->member)) ||
           (kind->type && !text_equal(kind->type, value_text_or_empty(task, "type"))))
        kind++;
    return kind;
}

/* The templates of the notes that apply, each after a space. */
static const char *notes_of(struct arena *arena, const json_t *task, bool is_german) {
    struct buffer text = {.arena = arena};
    for (const struct wait_note *note = wait_notes; note->member; note++)
        if (*member_text(arena, task, note->member))
            buffer_format(&text, " %s", is_german ? note->german : note->english);
    return buffer_text(&text);
}

struct placeholder {
    const char *begin, *end;
    const char *name;
    bool is_time;
};

static bool find_placeholder(struct arena *arena, const char *template, struct placeholder *found) {
    const char *begin = strchr(template, '{');
    if (!begin)
        return false;
    const char *last = strchr(begin, '}');
    size_t length = strcspn(begin + 1, ",}");
    assert(last);
    *found =
        (struct placeholder){begin, last + 1, arena_copy(arena, begin + 1, length), begin[1 + length] == ','};
    return true;
}

struct filling {
    struct arena *arena;
    const json_t *task;
    int64_t now_ms;
    const char *(*write_time)(struct arena *arena, const char *time, int64_t now_ms);
};

/* False if it has placeholders, and all of them are empty. */
static bool fill(const struct filling *f, const char *template, struct buffer *out) {
    bool says_something = !strchr(template, '{');
    for (struct placeholder found; find_placeholder(f->arena, template, &found); template = found.end) {
        const char *text = member_text(f->arena, f->task, found.name);
        buffer_add(out, template, (size_t)(found.begin - template));
        buffer_add_text(out, found.is_time ? f->write_time(f->arena, text, f->now_ms) : text);
        says_something |= *text != '\0';
    }
    buffer_add_text(out, template);
    return says_something;
}

static void add_piece(const struct filling *f, const char *template, struct buffer *out) {
    struct buffer piece = {.arena = f->arena};
    if (template && fill(f, template, &piece))
        buffer_format(out, "%s%s", out->length ? ", " : "", buffer_text(&piece));
}

const char *wait_in_brief(struct arena *arena, const json_t *task, int64_t now_ms) {
    const struct wait_kind *kind = kind_of(arena, task);
    const struct filling f = {arena, task, now_ms, time_left};
    struct buffer out = {.arena = arena};
    if (kind->brief_when_due && text_equal(time_left(arena, value_text_at(task, "until"), now_ms), "due"))
        return kind->brief_when_due;
    for (size_t i = 0; i < COUNT_OF(kind->brief); i++)
        add_piece(&f, kind->brief[i], &out);
    if (kind->stands_alone)
        return buffer_text(&out);
    add_piece(&f, "event {registered_events}", &out);
    if (out.length == 0)
        add_piece(&f, "{type}", &out);
    add_piece(&f, json_object_get(task, "deadline") ? "reminder {until, time}" : "timeout {until, time}",
              &out);
    add_piece(&f, "timeout {deadline, time}", &out);
    return buffer_text(&out);
}

static const char *time_in_full(struct arena *arena, const char *time, int64_t now_ms) {
    int64_t time_ms;
    struct error error;
    if (!timestamp_parse(time, &time_ms, &error))
        return time;
    return arena_format(arena, "%.10s %.8s UTC (%s%s)", time, time + 11, time_ms > now_ms ? "in " : "due",
                        time_ms > now_ms ? duration_format(time_ms - now_ms).text : "");
}

const char *wait_in_a_sentence(struct arena *arena, const json_t *task, int64_t now_ms) {
    const struct wait_kind *kind = kind_of(arena, task);
    const char *timeout = value_text_at(task, json_object_get(task, "deadline") ? "deadline" : "until");
    struct buffer out = {.arena = arena};
    const struct filling f = {arena, with_derived_members(arena, task), now_ms, time_in_full};
    fill(&f, kind->english, &out);
    if (timeout && !kind->stands_alone) {
        out.length--; /* the full stop */
        buffer_format(&out, ", until %s.", time_in_full(arena, timeout, now_ms));
    }
    fill(&f, notes_of(arena, f.task, false), &out);
    return buffer_text(&out);
}

void wait_emit_wording(const json_t *task, struct buffer *out, const char *key) {
    const struct wait_kind *kind = kind_of(out->arena, task);
    task = with_derived_members(out->arena, task);
    const char *english = arena_format(out->arena, "%s%s", kind->english, notes_of(out->arena, task, false));
    emit_object(out, key);
    emit_text(out, "code", kind->code);
    emit_object(out, "arguments");
    for (struct placeholder found = {.end = english}; find_placeholder(out->arena, found.end, &found);)
        emit_text(out, found.name, member_text(out->arena, task, found.name));
    emit_object_end(out);
    emit_object(out, "templates");
    emit_text(out, "en", english);
    emit_text(out, "de", arena_format(out->arena, "%s%s", kind->german, notes_of(out->arena, task, true)));
    emit_object_end(out);
    emit_object_end(out);
}
