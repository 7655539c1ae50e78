/* The script task, and the handlers of every activity that a user has written. Each call of a handler is an
 * effect that holds the run; effects/script/perform.c describes the order and its outcome. A scripted
 * activity remembers its `scratchpad`, its `result` and the names of its `handlers`. */
#include "activities/script.h"
#include "activities/registry.h"

#include "base/calendar.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "model/platform.h"

enum { SOURCE, TIMEOUT };

static const struct param_spec params[] = {
    [SOURCE] = {"source", PARAM_SOURCE, "JavaScript. It sees the variables as vars.", .is_required = true},
    [TIMEOUT] = {"timeout", PARAM_DURATION,
                 "How much processor time it may use: 5s by default, and 5m at most.",
                 .maximum = SCRIPT_MAX_MS, .is_positive = true},
};

/* Whether it may ask for an include whose name is not in its text. */
static bool has_computed_require(const char *source) {
    for (const char *at = source; (at = strstr(at, "require"));) {
        at += strlen("require");
        const char *end = *at == '(' && (at[1] == '"' || at[1] == '\'') ? strchr(at + 2, at[1]) : NULL;
        if ((*at < 'a' || *at > 'z') && (!end || end[1] != ')'))
            return true;
    }
    return false;
}

static void add_includes(struct catalogue *catalogue, const char *source, json_t *includes) {
    const struct map *all = &catalogue->definitions[DEFINITION_INCLUDE];
    for (size_t i = 0; i < all->count && strstr(source, "require"); i++) {
        const char *name = all->entries[i].text;
        if (json_object_get(includes, name) || (!strstr(source, name) && !has_computed_require(source)))
            continue;
        const char *included = catalogue_meaning(catalogue, DEFINITION_INCLUDE, name);
        value_put_text(includes, name, included);
        add_includes(catalogue, included, includes);
    }
}

static bool may_need_calendars(const char *source, json_t *includes) {
    const char *name;
    json_t *included;
    json_object_foreach(includes, name, included) {
        if (may_need_calendars(json_string_value(included), NULL))
            return true;
    }
    return strstr(source, "add_work") != NULL;
}

static json_t *all_calendars(struct arena *arena, struct catalogue *catalogue) {
    const struct map *all = &catalogue->definitions[DEFINITION_CALENDAR];
    json_t *calendars = value_new_object(arena);
    for (size_t i = 0; i < all->count; i++) {
        const struct calendar *calendar =
            catalogue_meaning(catalogue, DEFINITION_CALENDAR, all->entries[i].text);
        value_put(calendars, all->entries[i].text, calendar->texts);
    }
    return calendars;
}

json_t *script_order(struct arena *arena, struct catalogue *catalogue, const char *source, int64_t now_ms) {
    json_t *order = value_new_object(arena), *includes = value_new_object(arena);
    add_includes(catalogue, source, includes);
    value_put_text(order, "source", source);
    if (json_object_size(includes) > 0)
        value_put(order, "includes", includes);
    if (may_need_calendars(source, includes))
        value_put(order, "calendars", all_calendars(arena, catalogue));
    value_put_integer(order, "now", now_ms);
    return order;
}

const char *script_request_problem(struct arena *arena, const struct catalogue *catalogue,
                                   const json_t *request) {
    const char *kind = value_text_or_empty(request, "kind"), *name = value_text_or_empty(request, "name");
    if (text_equal(kind, "platform"))
        return platform_event_problem(arena, catalogue, name);
    if (text_equal(kind, "register") && event_is_registered(catalogue, name))
        return arena_format(arena, "\"%s\" is a platform event, for which a flow cannot wait", name);
    if (!text_equal(kind, "fire") && !text_equal(kind, "broadcast"))
        return NULL;
    return event_is_registered(catalogue, name)
               ? arena_format(arena, "\"%s\" is a platform event; fire it with platform.fireEvent", name)
               : event_problem(arena, name, text_equal(kind, "broadcast"));
}

struct signal script_signal(const json_t *request, int64_t chain) {
    return (struct signal){value_text_or_empty(request, "name"), value_text_or_empty(request, "key"),
                           value_text_or_empty(request, "payload"), .ttl_ms = 30 * DAY_MS, chain};
}

static const char *source_of(const struct activation *task) {
    return task_step(task)->type->source ? task_step(task)->type->source : task_text(task, SOURCE);
}

static json_t *config_of(struct activation *task) {
    struct param_list own = task_step(task)->type->params;
    json_t *config = value_new_object(task_arena(task));
    for (size_t i = 0; i < own.count; i++)
        if (task_value(task, i))
            value_put(config, own.specs[i].name, task_value(task, i));
    return config;
}

static bool has_word(const char *source, const char *word) {
    for (const char *at = source; *word && (at = strstr(at, word)); at++) {
        char after = at[strlen(word)];
        if ((at == source || !(is_ascii_letter(at[-1]) || at[-1] == '_')) && !is_ascii_letter(after) &&
            after != '_')
            return true;
    }
    return false;
}

static bool is_mentioned(const char *variable, void *order) {
    const char *name;
    json_t *included;
    json_object_foreach(json_object_get(order, "includes"), name, included) {
        if (has_word(json_string_value(included), variable))
            return true;
    }
    return has_word(value_text_or_empty(order, "source"), variable);
}

/* A script gets only those large variables that it names. If it finds its way to another, it is called again.
 */
static json_t *order_of(struct activation *task) {
    json_t *order = script_order(task_arena(task), task_catalogue(task), source_of(task), task_now_ms(task));
    json_t *withheld = value_new_list(task_arena(task));
    value_put(order, "vars", task_wanted_variables(task, is_mentioned, order, withheld));
    if (json_array_size(withheld) > 0)
        value_put(order, "withheld", withheld);
    value_put_text(order, "run", task_run_id(task));
    return order;
}

static void send_order(struct activation *task, json_t *order) {
    task_perform_alone(task, "script",
                       arena_format(task_arena(task), "script %s", task_step(task)->flow->name), order);
}

void script_call_in_process(struct activation *task, json_t *process) {
    json_t *order = order_of(task);
    value_put(order, "process", process);
    send_order(task, order);
}

static void call(struct activation *task, const char *handler, const char *event, json_t *data) {
    json_t *order = order_of(task);
    if (!handler && task_value(task, TIMEOUT))
        value_put(order, "timeout_ms", task_value(task, TIMEOUT));
    if (handler) {
        value_put(order, "config", config_of(task));
        value_put(order, "memory", task_memory(task));
        value_put_text(order, "handler", handler);
        value_put_text(order, "event", event);
    }
    if (data)
        value_put(order, "data", data);
    send_order(task, order);
}

/* Event `order.paid` calls `onOrderPaid`, and `order_paid` that or `onOrder_paid`. NULL if it has no such
 * handler. */
static const char *handler_for(struct activation *task, const char *event) {
    for (int keeps_marks = 1; keeps_marks >= 0; keeps_marks--) {
        struct buffer name = {.arena = task_arena(task)};
        buffer_add_text(&name, "on");
        bool begins_word = true;
        for (const char *at = event; *at; at++) {
            bool is_mark = !keeps_marks && strchr("._- :/", *at);
            if (!is_mark)
                buffer_add_char(&name,
                                (char)(begins_word && *at >= 'a' && *at <= 'z' ? *at - 'a' + 'A' : *at));
            begins_word = is_mark;
        }
        if (json_object_get(task_recall(task, "handlers"), buffer_text(&name)))
            return buffer_text(&name);
    }
    return NULL;
}

static void on_execute(struct activation *task) {
    call(task, task_step(task)->type->source ? "onExecute" : NULL, "execute", NULL);
}

static void on_timer(struct activation *task) {
    if (handler_for(task, "timer"))
        call(task, "onTimer", "timer", NULL);
}

static void on_event(struct activation *task, const char *name, json_t *data) {
    const char *handler = handler_for(task, name);
    if (handler && !event_problem(task_arena(task), handler + strlen("on"), false))
        call(task, handler, name, data);
}

/* Its handlers are not known yet if the cancel has cut off onExecute. */
static void on_cancel(struct activation *task) {
    if (task_recall(task, "handlers") ? handler_for(task, "cancel") != NULL
                                      : strstr(source_of(task), "onCancel") != NULL)
        call(task, "onCancel", "cancel", NULL);
}

static bool check_result(struct activation *task, const char *result) {
    const struct activity_type *type = task_step(task)->type;
    for (const char *const *known = type->results; known && *known; known++)
        if (text_equal(*known, result))
            return true;
    return !type->source ||
           task_fail(task, "the activity %s has no result \"%s\"; declare it with <result name=\"%s\"/>",
                     type->name, result, result);
}

/* All that can fail comes first, so that the script takes effect as a whole or not at all. */
static bool check_outcome(struct activation *task, json_t *outcome, int64_t *chain) {
    json_t *request;
    size_t i;
    if (value_text_at(outcome, "error")) {
        task_fail(task, "%s", value_text_at(outcome, "error"));
        task_set_code(task, value_text_at(outcome, "code"));
        return false;
    }
    json_array_foreach(json_object_get(outcome, "requests"), i, request) {
        const char *problem = script_request_problem(task_arena(task), task_catalogue(task), request);
        if (problem)
            return task_fail(task, "%s", problem);
        if (text_equal(value_text_or_empty(request, "kind"), "signal") && !task_extend_chain(task, chain))
            return false;
    }
    if (task_is_cancelled(task))
        return true;
    if (!value_flag_at(outcome, "waits"))
        return check_result(task,
                            value_text_at(outcome, "result") ? value_text_at(outcome, "result") : "done");
    if (!task_step(task)->type->source)
        return task_fail(task, "a script task cannot wait; write an <activity>, whose handlers can");
    return task_park(task) && (!json_object_get(outcome, "timer_ms") ||
                               task_set_timer_after(task, value_integer_at(outcome, "timer_ms")));
}

static bool change_variables(struct activation *task, json_t *outcome) {
    const char *name;
    json_t *value;
    json_object_foreach(json_object_get(outcome, "removed"), name, value)
        task_unset(task, name);
    json_object_foreach(json_object_get(outcome, "changed"), name, value) {
        if (!task_set(task, name, value))
            return false;
    }
    return true;
}

static void carry_out(struct activation *task, json_t *request, int64_t chain) {
    const char *kind = value_text_or_empty(request, "kind"), *name = value_text_or_empty(request, "name");
    if (text_equal(kind, "register") || text_equal(kind, "unregister"))
        task_register_event(task, name, text_equal(kind, "register"));
    else if (text_equal(kind, "fire") || text_equal(kind, "broadcast"))
        task_send_event(task, name, json_object_get(request, "data"), text_equal(kind, "broadcast"));
    else if (text_equal(kind, "signal"))
        task_request(task, (struct request){REQUEST_FIRE_SIGNAL, .signal = script_signal(request, chain)});
    else if (text_equal(kind, "platform"))
        task_request(task, (struct request){REQUEST_FIRE_PLATFORM_EVENT,
                                            .platform_event = {name, value_text_at(request, "parm1"),
                                                               value_text_at(request, "parm2")}});
}

static void call_again(struct activation *task, json_t *first_order) {
    json_t *order = value_keep(task_arena(task), json_copy(first_order));
    value_put(order, "vars", task_variables(task));
    send_order(task, order);
}

static void on_reply(struct activation *task, json_t *outcome) {
    static const char *const remembered[] = {"scratchpad", "result", "handlers"};
    int64_t chain = 0;
    json_t *each;
    size_t i;
    if (json_is_object(json_object_get(outcome, "again"))) {
        call_again(task, json_object_get(outcome, "again"));
        return;
    }
    json_array_foreach(json_object_get(outcome, "log"), i, each)
        task_log(task, value_as_text(task_arena(task), each));
    if (!check_outcome(task, outcome, &chain) || !change_variables(task, outcome))
        return;
    json_array_foreach(json_object_get(outcome, "requests"), i, each)
        carry_out(task, each, chain);
    if (!value_flag_at(outcome, "waits")) {
        task_finish(task, value_text_at(outcome, "result"));
        return;
    }
    for (i = 0; i < COUNT_OF(remembered); i++)
        if (json_object_get(outcome, remembered[i]))
            value_put(task_memory(task), remembered[i], json_object_get(outcome, remembered[i]));
}

static void check(const struct step *step, struct diagnostics *found) {
    const struct argument *source = step->config.arguments[SOURCE];
    catalogue_check_script(step->flow->checked_in, json_string_value(source->constant), true,
                           source->position, found);
}

const struct handlers scripted_handlers = {on_execute, on_timer, on_reply, on_cancel, .on_event = on_event};

const struct activity_type script_activity = {
    .name = "script",
    .description = "Runs JavaScript. Its result is activity.result.",
    .params = PARAM_LIST_OF(params),
    .handlers = &(const struct handlers){on_execute, .on_reply = on_reply},
    .check = check,
    .has_any_result = step_always,
};
