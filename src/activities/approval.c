/* It remembers its `approvers`, their `decisions`, who has `handed` a request to whom, and its `deadline`.
 * Its one timer serves the reminders too. */
#include "activities/events.h"
#include "activities/registry.h"

#include "base/emit.h"
#include "base/limits.h"
#include "base/mailbox.h"
#include "base/people.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "model/calendar.h"
#include "model/fields.h"

#define RULE_EVENT "determineApprovalState"

enum {
    APPROVERS,
    TITLE,
    DETAILS,
    FIELD,
    FILES,
    WAIT_FOR,
    ON_REJECT,
    DECIDE_WHEN,
    ON_BEHALF,
    EXCLUDE,
    TIMEOUT,
    REMIND,
    CALENDAR,
    LANGUAGE,
    TIMEZONE
};
enum { DECISIONS, FIELDS };

static const struct choice quorums[] = {{"any"}, {"all"}, {"first"}, {0}};
static const struct choice reactions[] = {{"reject"}, {"wait"}, {0}};

static const struct param_spec params[] = {
    [APPROVERS] = {"approvers", PARAM_VALUE,
                   "Names, mail addresses or group:NAME: a list, or separated by commas.",
                   .is_required = true},
    [TITLE] = {"title", PARAM_TEXT, "What they are asked.", .fallback = "{id}"},
    [DETAILS] = {"details", PARAM_TEXT, "What they need to know."},
    [FIELD] = FIELD_PARAM("A value that they are asked for."),
    [FILES] = {"files", PARAM_VALUE, "A file, or a list of files, that they can open."},
    [WAIT_FOR] = {"wait_for", PARAM_NAME,
                  "any: one approval is enough. all: everyone's is needed. first: the first answer decides. "
                  "A number: that many approvals are needed.",
                  .fallback = "any"},
    [ON_REJECT] = {"on_reject", PARAM_CHOICE,
                   "Whether a rejection decides at once, or the others are still heard.",
                   .fallback = "reject", .choices = reactions},
    [DECIDE_WHEN] =
        {"decide_when", PARAM_EXPRESSION,
         "A rule of your own over decisions, which gives \"approved\", \"rejected\" or null to wait on.",
         .is_deferred = true},
    [ON_BEHALF] = {"on_behalf", PARAM_BOOLEAN, "Whether operators and deputies may decide for an approver.",
                   .fallback = "true"},
    [EXCLUDE] = {"exclude", PARAM_VALUE, "People who may not decide, such as the requester."},
    [TIMEOUT] = EVENT_TIMEOUT_PARAM,
    [REMIND] = {"remind", PARAM_DURATION,
                "Those who have not answered are mailed again after each such span.", .is_positive = true,
                .keeps_text = true},
    [CALENDAR] = CALENDAR_PARAM,
    [LANGUAGE] = {"language", PARAM_CHOICE, "Of the mails, for those who have not chosen one.",
                  .choices = language_choices},
    [TIMEZONE] = {"timezone", PARAM_NAME, "Of the times that they are shown. By default the calendar's."},
};

static const struct output_spec outputs[] = {
    [DECISIONS] = {NULL, "_decisions", "A list of approver, decision, decided_by, channel, comment and at."},
    [FIELDS] = {NULL, "_fields", "The values that were filled in.", .only_with = "field"}};

/* One of `quorums`, or a number. NULL on failure. */
static json_t *read_quorum(struct arena *arena, json_t *written, struct error *error) {
    static const struct param_spec forms[] = {{"wait_for", PARAM_CHOICE, .choices = quorums},
                                              {"wait_for", PARAM_COUNT, .maximum = APPROVERS_MAX}};
    json_t *quorum;
    if (!written)
        return value_from_text(arena, quorums[0].name);
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (param_convert(arena, &forms[i], written, &quorum, error) && quorum)
            return quorum;
    return error_null(error, ERROR_INVALID,
                      "wait_for must be any, all, first or a number up to 1,000, not %s",
                      value_describe(arena, written));
}

static json_t *read_excluded(struct arena *arena, const json_t *written, struct error *error) {
    const json_t *names = written ? names_read_any(arena, "exclude", written, error) : value_new_list(arena);
    return names ? names_by_identity(arena, names) : NULL;
}

/* Each person once, without the excluded. NULL on failure, as when they are too few for the quorum. */
static json_t *read_approvers(struct arena *arena, const json_t *written, const json_t *excluded,
                              const json_t *quorum, struct error *error) {
    json_t *names = names_read(arena, "approvers", written, error), *left = value_new_list(arena), *name;
    const char *identity;
    bool has_group = false;
    if (!names)
        return NULL;
    names = names_by_identity(arena, names);
    json_object_foreach(names, identity, name) {
        if (json_object_get(excluded, identity))
            continue;
        has_group |= name_is_group(identity);
        value_append(left, name);
    }
    if (json_array_size(left) == 0)
        return error_null(error, ERROR_INVALID, "all approvers are excluded, so nobody can decide");
    if (!has_group && json_integer_value(quorum) > (int64_t)json_array_size(left))
        return error_null(error, ERROR_INVALID, "wait_for needs %lld approvals, but only %zu can be asked",
                          (long long)json_integer_value(quorum), json_array_size(left));
    return left;
}

static void check(const struct step *step, struct diagnostics *found) {
    struct argument *const *arguments = step->config.arguments;
    const json_t *approvers = config_constant(&step->config, APPROVERS),
                 *zone = config_constant(&step->config, TIMEZONE);
    struct error error;
    const json_t *quorum = read_quorum(found->arena, config_constant(&step->config, WAIT_FOR), &error);
    if (!quorum)
        report_error(found, arguments[WAIT_FOR]->position, "bad-value", "%s", error.message);
    if (approvers && !read_approvers(found->arena, approvers, NULL, quorum, &error))
        report_error(found, arguments[APPROVERS]->position, "bad-value", "%s", error.message);
    if (zone && !zone_load(found->arena, json_string_value(zone), &error))
        report_error(found, arguments[TIMEZONE]->position, "bad-value", "%s", error.message);
    if (arguments[DECIDE_WHEN] && (arguments[WAIT_FOR] || arguments[ON_REJECT]))
        report_error(found, arguments[DECIDE_WHEN]->position, "bad-value",
                     "decide_when takes the place of wait_for and on_reject; remove those");
    fields_check(arguments[FIELD], found);
    timing_check(step, CALENDAR, arguments[TIMEOUT] || arguments[REMIND], found);
}

static int64_t deadline_of(const struct activation *task) {
    return task_recall(task, "deadline") ? json_integer_value(task_recall(task, "deadline")) : TIME_NEVER;
}

static void set_next_timer(struct activation *task) {
    int64_t remind_ms = task_value(task, REMIND) ? timing_end_ms(task, REMIND, CALENDAR) : TIME_NEVER;
    int64_t due_ms = MIN_OF(deadline_of(task), remind_ms);
    value_put(task_memory(task), "reminds", json_boolean(due_ms != deadline_of(task)));
    task_set_timer(task, due_ms);
}

/* The functions that add to the terms of a request return false if they have failed the task. */
static bool add_files(struct activation *task, json_t *terms) {
    json_t *given = task_value(task, FILES), *files = value_new_list(task_arena(task));
    size_t count = json_is_array(given) ? json_array_size(given) : given != NULL;
    struct stored_file file;
    if (count > APPROVAL_FILES_MAX)
        return task_fail(task, "a request can show at most 100 files");
    for (size_t i = 0; i < count; i++) {
        if (!task_check_file(task, "files", json_is_array(given) ? json_array_get(given, i) : given, &file))
            return false;
        value_append(files, file_to_value(task_arena(task), &file));
        value_put(terms, "files", files);
    }
    return true;
}

static bool add_form(struct activation *task, json_t *terms) {
    struct error error;
    json_t *form = fields_form(task_arena(task), task_value(task, FIELD), &error);
    if (json_array_size(form) > 0)
        value_put(terms, "form", form);
    return form || task_fail_with(task, &error);
}

static bool add_locale(struct activation *task, json_t *terms) {
    const char *zone = task_text(task, TIMEZONE), *name = task_text(task, CALENDAR);
    struct error error;
    if (zone && !zone_load(task_arena(task), zone, &error))
        return task_fail_with(task, &error);
    const struct calendar *calendar =
        name && !zone ? catalogue_calendar(task_catalogue(task), name, task_arena(task), &error) : NULL;
    value_put_text(terms, "zone", calendar ? calendar->zone_name : zone);
    value_put_text(terms, "language", task_text(task, LANGUAGE));
    return true;
}

static bool ask(struct activation *task, json_t *approvers) {
    struct arena *arena = task_arena(task);
    struct error error;
    json_t *terms = value_new_object(arena),
           *excluded = read_excluded(arena, task_value(task, EXCLUDE), &error);
    if (json_object_size(excluded) > 0)
        value_put(terms, "excluded", excluded);
    if (!task_flag(task, ON_BEHALF))
        value_put(terms, "is_personal", json_true());
    if (!add_files(task, terms) || !add_form(task, terms) || !add_locale(task, terms))
        return false;
    if (strlen(value_to_json(arena, terms)) * json_array_size(approvers) > DOCUMENT_MAX_BYTES)
        return task_fail(task, REQUESTS_ARE_TOO_LARGE);
    const char *details =
        task_value(task, DETAILS) ? text_shorten(arena, task_text(task, DETAILS), 64 * KIB) : "";
    task_request(task,
                 (struct request){REQUEST_ASK_APPROVERS,
                                  .approval = {approvers, text_shorten(arena, task_text(task, TITLE), KIB),
                                               details, deadline_of(task), terms}});
    return true;
}

static void on_execute(struct activation *task) {
    struct arena *arena = task_arena(task);
    struct error error;
    json_t *quorum = read_quorum(arena, task_value(task, WAIT_FOR), &error);
    json_t *excluded = quorum ? read_excluded(arena, task_value(task, EXCLUDE), &error) : NULL;
    json_t *approvers =
        excluded ? read_approvers(arena, task_value(task, APPROVERS), excluded, quorum, &error) : NULL;
    if (!approvers) {
        task_fail_with(task, &error);
        return;
    }
    if (!timing_knows_calendar(task, CALENDAR) || !park_with_timeout(task, TIMEOUT, CALENDAR))
        return;
    value_put(task_memory(task), "approvers", approvers);
    if (task_timer_ms(task) != TIME_NEVER)
        value_put_integer(task_memory(task), "deadline", task_timer_ms(task));
    set_next_timer(task);
    if (task_step(task)->config.arguments[DECIDE_WHEN])
        task_register_event(task, RULE_EVENT, true);
    ask(task, approvers);
}

/* A copy, since the task adds to its own list. */
static json_t *decisions_of(const struct activation *task) {
    json_t *decisions = (json_t *)task_recall(task, "decisions");
    return decisions ? value_keep(task_arena(task), json_copy(decisions)) : value_new_list(task_arena(task));
}

static bool approves(const json_t *decision) {
    return text_equal(value_text_or_empty(decision, "decision"), "approved");
}

/* Only the values of those count who have had their way, and of them the latest. */
static void end_with(struct activation *task, const char *result) {
    json_t *decisions = decisions_of(task), *fields = value_new_object(task_arena(task)), *each, *value;
    const char *name;
    size_t i;
    json_array_foreach(decisions, i, each) {
        json_t *given =
            approves(each) == text_equal(result, "rejected") ? NULL : json_object_get(each, "fields");
        json_object_foreach(given, name, value)
            value_put(fields, name, value);
    }
    task_request(task, (struct request){text_equal(result, "timeout") ? REQUEST_CANCEL_APPROVALS
                                                                      : REQUEST_SETTLE_APPROVALS});
    if (task_output(task, DECISIONS, decisions) && task_output(task, FIELDS, fields))
        task_finish(task, result);
}

static json_t *quorum_of(const struct activation *task) {
    struct error error;
    return read_quorum(task_arena(task), task_value(task, WAIT_FOR), &error);
}

/* Where approvals are counted, each member of a group can give one. */
static bool is_asked_again(const struct activation *task, const json_t *decision) {
    return approves(decision) && name_is_group(value_text_or_empty(decision, "approver")) &&
           json_is_integer(quorum_of(task));
}

static json_t *awaited(const struct activation *task) {
    struct arena *arena = task_arena(task);
    json_t *decisions = decisions_of(task), *approvers = (json_t *)task_recall(task, "approvers"),
           *heard = value_new_object(arena), *open = value_new_list(arena), *each;
    size_t i;
    json_array_foreach(decisions, i, each)
        if (!is_asked_again(task, each))
            value_put(heard, value_text_or_empty(each, "approver"), json_true());
    json_array_foreach(approvers, i, each)
        if (!json_object_get(heard, value_as_text(arena, each)))
            value_append(open, each);
    return open;
}

/* These two give the result, or NULL while it is open. */
static const char *result_by_quorum(const struct activation *task) {
    json_t *decisions = decisions_of(task), *quorum = quorum_of(task), *each;
    const char *word = value_as_text(task_arena(task), quorum);
    size_t approved = 0, i;
    json_array_foreach(decisions, i, each)
        approved += approves(each);
    size_t needed = json_is_integer(quorum)   ? (size_t)json_integer_value(quorum)
                    : text_equal(word, "all") ? json_array_size(task_recall(task, "approvers"))
                                              : 1;
    bool hears_all = text_equal(task_text(task, ON_REJECT), "wait") && !text_equal(word, "first");
    return approved >= needed                                    ? "approved"
           : json_array_size(decisions) > approved && !hears_all ? "rejected"
                                                                 : NULL;
}

static const char *result_by_rule(struct activation *task, bool *has_failed) {
    static const char *const results[] = {"approved", "rejected"};
    json_t *value;
    *has_failed = !task_evaluate_with(task, DECIDE_WHEN, task_step(task)->config.arguments[DECIDE_WHEN],
                                      &(struct binding){"decisions", decisions_of(task)}, &value);
    if (*has_failed || !value || json_is_null(value))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(results); i++)
        if (text_equal(value_as_text(task_arena(task), value), results[i]))
            return results[i];
    *has_failed = !task_fail(task, "decide_when must give \"approved\", \"rejected\" or null, not %s",
                             value_describe(task_arena(task), value));
    return NULL;
}

static void on_cancel(struct activation *task) {
    task_request(task, (struct request){REQUEST_CANCEL_APPROVALS});
}

/* True while the task goes on waiting. */
static bool determine_state(struct activation *task) {
    bool has_failed = false;
    const char *result = task_step(task)->config.arguments[DECIDE_WHEN] ? result_by_rule(task, &has_failed)
                                                                        : result_by_quorum(task);
    if (has_failed)
        on_cancel(task);
    else if (result || json_array_size(awaited(task)) == 0)
        end_with(task, result ? result : "rejected");
    else
        return true;
    return false;
}

/* A decision that was queued in format 1 has no `decided_by`. */
static void log_decision(struct activation *task, const json_t *reply) {
    struct arena *arena = task_arena(task);
    struct buffer line = {.arena = arena};
    const char *approver = value_text_or_empty(reply, "approver"), *by = value_text_at(reply, "decided_by"),
               *decision = value_text_or_empty(reply, "decision");
    if (by && !text_equal(by, name_identity(arena, approver)))
        buffer_format(&line, "%s %s for %s", by, decision, approver);
    else
        buffer_format(&line, "%s has %s", approver, decision);
    if (by) {
        buffer_format(&line, " via %s", value_text_or_empty(reply, "channel"));
        task_credit(task, by);
    }
    if (*value_text_or_empty(reply, "comment"))
        buffer_format(&line, ": %s", value_text_at(reply, "comment"));
    task_log(task, buffer_text(&line));
}

static json_t *remembered(struct activation *task, const char *key, json_t *empty) {
    if (!task_recall(task, key))
        value_put(task_memory(task), key, empty);
    return json_object_get(task_memory(task), key);
}

static void take_decision(struct activation *task, json_t *reply) {
    struct arena *arena = task_arena(task);
    json_t *group = value_new_list(arena);
    value_append(remembered(task, "decisions", value_new_list(arena)), reply);
    json_object_del(json_object_get(task_memory(task), "handed"), value_text_at(reply, "approver"));
    log_decision(task, reply);
    value_append(group, json_object_get(reply, "approver"));
    if (determine_state(task) && is_asked_again(task, reply) && !ask(task, group))
        on_cancel(task);
}

static void take_handover(struct activation *task, const json_t *reply) {
    struct arena *arena = task_arena(task);
    const char *by = value_text_at(reply, "handed_by"), *to = value_text_or_empty(reply, "handed_to");
    value_put_text(remembered(task, "handed", value_new_object(arena)),
                   value_text_or_empty(reply, "approver"), to);
    task_credit(task, by);
    task_log(task, arena_format(arena, "%s handed the request on from %s to %s", by,
                                value_text_or_empty(reply, "handed_from"), to));
}

static void on_reply(struct activation *task, json_t *reply) {
    if (value_text_at(reply, "error") && !value_flag_at(reply, "is_not_set_up"))
        task_log(task, arena_format(task_arena(task), "an approver could not be mailed: %s",
                                    value_text_at(reply, "error")));
    if (value_text_at(reply, "decision") && value_text_at(reply, "approver"))
        take_decision(task, reply);
    else if (value_text_at(reply, "handed_by"))
        take_handover(task, reply);
}

/* A late reminder does not stand for the timeout: a decision made in time may be queued behind it. */
static void on_timer(struct activation *task) {
    if (!json_is_true(task_recall(task, "reminds"))) {
        end_with(task, "timeout");
        return;
    }
    if (task_now_ms(task) < deadline_of(task))
        task_request(task, (struct request){REQUEST_REMIND_APPROVERS});
    set_next_timer(task);
}

static void on_event(struct activation *task, const char *name, json_t *data) {
    (void)data;
    if (keyword_equal(name, RULE_EVENT))
        determine_state(task);
}

/* It is the timeout that moves, or the next reminder if there is none. */
static void on_timer_moved(struct activation *task) {
    if (deadline_of(task) == TIME_NEVER)
        return;
    value_put_integer(task_memory(task), "deadline", task_timer_ms(task));
    task_request(task, (struct request){REQUEST_MOVE_DEADLINE, .timer = {task_timer_ms(task)}});
    set_next_timer(task);
}

static void describe(const struct activation *task, struct buffer *out) {
    json_t *open = awaited(task), *each;
    size_t i;
    emit_list(out, "approvers");
    json_array_foreach(open, i, each) {
        const char *name = value_as_text(task_arena(task), each);
        const char *successor = value_text_at(task_recall(task, "handed"), name);
        emit_text(out, NULL, successor ? successor : name);
    }
    emit_list_end(out);
    if (json_is_true(task_recall(task, "reminds")))
        emit_time(out, "deadline", deadline_of(task));
}

static bool is_sound(const json_t *memory) {
    const json_t *decisions = json_object_get(memory, "decisions"),
                 *deadline = json_object_get(memory, "deadline"), *handed = json_object_get(memory, "handed");
    return (!decisions || json_is_array(decisions)) && (!handed || json_is_object(handed)) &&
           (!deadline || (json_is_integer(deadline) &&
                          time_clamp(json_integer_value(deadline)) == json_integer_value(deadline)));
}

const struct activity_type approval_activity = {
    .name = "approval",
    .description = "Asks people to approve or reject.",
    .params = PARAM_LIST_OF(params),
    .results = (const char *const[]){"approved", "rejected", "timeout", NULL},
    .outputs = outputs,
    .output_count = COUNT_OF(outputs),
    .handlers = &(const struct handlers){on_execute, on_timer, on_reply, on_cancel, describe, on_event,
                                         .on_timer_moved = on_timer_moved, .is_sound = is_sound},
    .check = check,
    .parks = step_always,
    .refusal_result = "rejected",
};
