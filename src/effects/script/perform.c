/* One script, from its order to its outcome.
 *
 * An order has source, includes, calendars, vars, now and timeout_ms. That of a task also has run, in BPMN
 * process, and that of an activity config, memory (scratchpad and result) and the handler to call, with event
 * and data. What is empty may be left out, in outcomes too. A rule's has `is_rule`, and its vars are globals
 * too. An outcome has log, and either error, perhaps with a code, or: changed and removed (variables),
 * requests, waits, result, scratchpad, timer_ms and handlers. A rule's gives its vars back as context, for
 * the notifications of the events that it has fired.
 *
 * The vars that `withheld` lists are only null. If the script touches one, its outcome is the order as
 * `again`. */
#include "effects/script/inside.h"

#include "base/limits.h"
#include "base/text.h"

#include <stdlib.h>

static void withhold(struct performance *p, json_t *vars, json_t *names) {
    json_t *unread = value_new_list(p->realm.arena), *name;
    size_t i;
    json_array_foreach(names, i, name)
        value_put(vars, json_string_value(name), unread);
    p->realm.unread = unread;
    p->check_withheld = parts_withhold(&p->realm, names);
}

static void show_order(struct performance *p) {
    struct realm *realm = &p->realm;
    json_t *order = p->order;
    json_t *memory = json_object_get(order, "memory"), *scratchpad = json_object_get(memory, "scratchpad"),
           *config = json_object_get(order, "config"), *vars = json_object_get(order, "vars"), *value;
    const char *handler = value_text_at(order, "handler"), *name;
    JSValueRef activity = realm_get(realm, realm->global, "activity");
    realm_set(realm, realm_get(realm, realm->global, "workflow"), "runId",
              realm_value(realm, json_object_get(order, "run")));
    realm_set(realm, activity, "config", config ? realm_value(realm, config) : realm_object(realm));
    realm_set(realm, activity, "scratchpad",
              scratchpad ? realm_value(realm, scratchpad) : realm_object(realm));
    realm_set(realm, activity, "result", realm_value(realm, json_object_get(memory, "result")));
    realm_set(realm, activity, "state",
              realm_text(realm, handler && !text_equal(handler, "onExecute") ? "waiting" : "executing"));
    realm_set(realm, realm->global, "vars", realm_value(realm, vars));
    if (json_object_get(order, "withheld"))
        withhold(p, vars, json_object_get(order, "withheld"));
    json_object_foreach(value_flag_at(order, "is_rule") ? vars : NULL, name, value)
        realm_set(realm, realm->global, name, realm_value(realm, value));
    if (json_object_get(order, "process"))
        parts_install_process(realm, json_object_get(order, "process"));
}

static bool is_in_name(char c) {
    return is_ascii_letter(c) || is_digit(c) || c == '_' || c == '$';
}

/* What `const` and `let` declare is no member of the global object, so only its name can find it. */
static JSValueRef find_handlers(struct realm *realm, const char *source) {
    JSValueRef handlers = realm_object(realm);
    json_t *keys = realm_read_keys(realm, realm->global), *key;
    size_t i;
    json_array_foreach(keys, i, key) {
        const char *name = value_as_text(realm->arena, key);
        if (text_starts_with(name, "on"))
            realm_set(realm, handlers, name, realm_get(realm, realm->global, name));
    }
    for (const char *at = source, *end; (at = strstr(at, "on")); at = end) {
        for (end = at; is_in_name(*end);)
            end++;
        if ((at > source && is_in_name(at[-1])) || end[strspn(end, " \t\n")] != '=')
            continue;
        const char *name = arena_copy(realm->arena, at, (size_t)(end - at));
        const char *look = arena_format(realm->arena, "typeof %s == 'function' && %s", name, name);
        realm_set(realm, handlers, name, realm_evaluate(realm, look, PART_NAME));
    }
    return handlers;
}

static void call_handler(struct performance *p) {
    struct realm *realm = &p->realm;
    JSValueRef handlers = find_handlers(realm, value_text_or_empty(p->order, "source"));
    json_t *names = value_new_object(realm->arena), *keys = realm_read_keys(realm, handlers), *key;
    size_t i;
    json_array_foreach(keys, i, key) {
        const char *name = value_as_text(realm->arena, key);
        if (realm_is_function(realm, realm_get(realm, handlers, name)))
            value_put(names, name, json_true());
    }
    value_put(p->outcome, "handlers", names);
    const char *wanted = value_text_or_empty(p->order, "handler");
    if (json_object_get(names, wanted)) {
        JSValueRef event = realm_object(realm);
        realm_set(realm, event, "name", realm_value(realm, json_object_get(p->order, "event")));
        realm_set(realm, event, "data", realm_value(realm, json_object_get(p->order, "data")));
        realm_call(realm, realm_get(realm, handlers, wanted), NULL, event);
    } else if (text_equal(wanted, "onExecute")) {
        realm_throw(realm, "Error", "the activity's script has no function onExecute");
    }
}

static void report_unless_empty(struct performance *p, const char *key, json_t *value) {
    if (json_object_size(value) > 0 || json_array_size(value) > 0)
        value_put(p->outcome, key, value);
}

static void read_variables(struct performance *p) {
    struct realm *realm = &p->realm;
    json_t *before = json_object_get(p->order, "vars"), *changed = value_new_object(realm->arena),
           *removed = value_new_object(realm->arena), *value;
    const char *name;
    json_t *after = realm_read(realm, realm_get(realm, realm->global, "vars"), before, "vars");
    if (!json_is_object(after))
        realm_throw(realm, "TypeError", "vars must stay an object");
    json_object_foreach(after, name, value) {
        if (value != json_object_get(before, name))
            value_put(changed, name, value);
    }
    json_object_foreach(before, name, value) {
        if (!json_object_get(after, name))
            value_put(removed, name, json_true());
    }
    report_unless_empty(p, "changed", changed);
    report_unless_empty(p, "removed", removed);
}

static void read_activity(struct performance *p) {
    struct realm *realm = &p->realm;
    JSValueRef activity = realm_get(realm, realm->global, "activity"),
               result = realm_get(realm, activity, "result");
    const char *state = realm_read_text(realm, realm_get(realm, activity, "state"));
    bool waits = keyword_equal(state, "waiting");
    if (!waits && !keyword_equal(state, "finished") && !keyword_equal(state, "executing"))
        realm_throw(realm, "TypeError", "activity.state must be \"waiting\" or \"finished\", not \"%s\"",
                    state);
    if (!realm_is(realm, result, kJSTypeNull) && !realm_is(realm, result, kJSTypeUndefined))
        value_put_text(p->outcome, "result", text_shorten(realm->arena, realm_read_text(realm, result), KIB));
    if (!waits)
        return;
    value_put(p->outcome, "waits", json_true());
    json_t *scratchpad =
        realm_read(realm, realm_get(realm, activity, "scratchpad"),
                   json_object_get(json_object_get(p->order, "memory"), "scratchpad"), "activity.scratchpad");
    if (scratchpad)
        value_put(p->outcome, "scratchpad", scratchpad);
}

static void read_outcome(struct performance *p) {
    realm_run_jobs(&p->realm);
    realm_pass_on(&p->realm, p->rejection);
    if (p->check_withheld)
        realm_call(&p->realm, p->check_withheld, NULL, NULL);
    read_variables(p);
    read_activity(p);
    report_unless_empty(p, "requests", p->requests);
}

static void run(void *context) {
    struct performance *p = context;
    struct realm *realm = &p->realm;
    const char *source = value_text_or_empty(p->order, "source");
    JSValueRef own = api_for_parts(realm);
    api_install(p);
    api_set_time(realm, own, p->order);
    parts_install(realm, p->order, own);
    show_order(p);
    if (value_text_at(p->order, "handler")) {
        realm_evaluate(realm, source, SCRIPT_NAME);
        call_handler(p);
    } else {
        realm_call(realm, realm_evaluate(realm, source_as_function(realm->arena, source, ""), SCRIPT_NAME),
                   NULL, NULL);
    }
    read_outcome(p);
}

static void run_frozen(void *context) {
    struct performance *p = context;
    api_install(p);
    show_order(p);
    realm_call(&p->realm, frozen_compile(&p->realm, value_text_or_empty(p->order, "source")), NULL, NULL);
    read_outcome(p);
}

struct failure {
    struct performance *performance;
    JSValueRef thrown;
    const char *message, *code;
};

static bool is_users_file(const json_t *order, const char *file) {
    return text_equal(file, SCRIPT_NAME) || json_object_get(json_object_get(order, "includes"), file);
}

/* The innermost frame that the user has written. Each is a line `function@file:line:column`. */
static const char *place_of(struct realm *realm, const json_t *order, JSValueRef error) {
    char *stack = arena_text(realm->arena, realm_read_text(realm, realm_get(realm, error, "stack")));
    for (char *frame; (frame = strsep(&stack, "\n"));) {
        char *column = strrchr(frame, ':'),
             *line = column ? memrchr(frame, ':', (size_t)(column - frame)) : NULL;
        if (!line)
            continue;
        *line = 0;
        const char *file = strchr(frame, '@') ? strchr(frame, '@') + 1 : frame;
        if (is_users_file(order, file))
            return arena_format(realm->arena, " (line %ld of %s)", strtol(line + 1, NULL, 10), file);
    }
    const char *file = realm_read_text(realm, realm_get(realm, error, "sourceURL")); /* of a SyntaxError */
    return is_users_file(order, file)
               ? arena_format(realm->arena, " (line %s of %s)",
                              realm_read_text(realm, realm_get(realm, error, "line")), file)
               : "";
}

static void describe(void *context) {
    struct failure *f = context;
    struct realm *realm = &f->performance->realm;
    JSValueRef code = realm_get(realm, f->thrown, "code"), message = realm_get(realm, f->thrown, "message");
    if (realm_is(realm, code, kJSTypeString) || realm_is(realm, code, kJSTypeNumber))
        f->code = text_shorten(realm->arena, realm_read_text(realm, code), KIB);
    bool is_error = realm_is_error(realm, f->thrown);
    /* An object with more members is shown whole, so that none of them is lost. */
    bool is_code_with_message = !is_error && f->code && realm_is(realm, message, kJSTypeString) &&
                                json_array_size(realm_read_keys(realm, f->thrown)) == 2;
    const char *text = realm_show(realm, is_code_with_message ? message : f->thrown);
    if (is_error && text_equal(text, "RangeError: Out of memory")) {
        f->message = OVER_MEMORY_LIMIT;
        f->code = "limit";
        return;
    }
    f->message = arena_format(realm->arena, "%s%s", text_shorten(realm->arena, text, 4 * KIB),
                              is_error ? place_of(realm, f->performance->order, f->thrown) : "");
}

static struct performance *new_performance(struct arena *arena, json_t *order) {
    struct performance *p = ARENA_NEW(arena, struct performance);
    *p = (struct performance){.order = order,
                              .outcome = value_new_object(arena),
                              .log = value_new_list(arena),
                              .requests = value_new_list(arena)};
    return p;
}

static json_t *with_log(const struct performance *p, json_t *outcome) {
    if (json_array_size(p->log) > 0)
        value_put(outcome, "log", p->log);
    return outcome;
}

static json_t *ask_again(struct arena *arena, json_t *order) {
    json_t *outcome = value_new_object(arena);
    json_object_del(order, "vars");
    json_object_del(order, "withheld");
    value_put(outcome, "again", order);
    return outcome;
}

json_t *perform_frozen(struct arena *arena, json_t *order) {
    struct performance *p = new_performance(arena, order);
    struct error error;
    frozen_enter(&p->realm, arena, order);
    bool has_succeeded = attempt(run_frozen, p, &error);
    if (!has_succeeded)
        realm_take_thrown(&p->realm, &error);
    frozen_leave();
    if (p->has_missed)
        return ask_again(arena, order);
    return has_succeeded ? with_log(p, p->outcome) : NULL;
}

json_t *perform(struct arena *arena, json_t *order) {
    struct performance *p = new_performance(arena, order);
    struct error error;
    realm_open(&p->realm, arena);
    json_t *outcome = p->outcome;
    if (!attempt(run, p, &error)) {
        struct failure failure = {p, realm_keep(&p->realm, realm_take_thrown(&p->realm, &error)),
                                  "the script has thrown something that cannot be shown"};
        if (!attempt(describe, &failure, &error))
            realm_take_thrown(&p->realm, &error);
        outcome = value_new_object(arena);
        value_put_text(outcome, "error", failure.message);
        value_put_text(outcome, "code", failure.code);
    }
    /* A throw or a toJSON may have left jobs. They end here, under this script's limits. */
    realm_run_jobs(&p->realm);
    return p->has_missed ? ask_again(arena, order) : with_log(p, outcome);
}
