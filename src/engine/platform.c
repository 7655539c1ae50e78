#include "engine/platform.h"

#include "activities/message.h"
#include "base/limits.h"
#include "base/mailbox.h"
#include "base/media.h"
#include "base/text.h"
#include "core/plain.h"
#include "engine/agenda.h"
#include "engine/batch.h"
#include "engine/files.h"
#include "engine/flights.h"
#include "engine/ids.h"
#include "engine/live.h"
#include "engine/releases.h"
#include "engine/rules.h"
#include "engine/state.h"
#include "engine/turn.h"
#include "messages/reader.h"
#include "model/platform.h"
#include "store/ops/events.h"

enum { CALL_TIMEOUT_MS = 30000 };

const char *platform_source(struct turn *turn, const struct live *live) {
    return arena_format(turn->arena, "run %s", id_text(turn, live->number, live->row.label));
}

void platform_request(struct turn *turn, struct live *live, const struct request *request) {
    platform_fire(turn, (struct platform_event){request->platform_event.name, request->platform_event.parm1,
                                                request->platform_event.parm2, platform_source(turn, live),
                                                .holder.run = live->number, .flow = live->row.flow});
}

const char *platform_link(struct turn *turn, const char *path) {
    const char *base =
        turn->engine->options.public_url ? turn->engine->options.public_url : "http://127.0.0.1:7420";
    return arena_format(turn->arena, "%.*s%s", (int)(strlen(base) - text_ends_with(base, "/")), base, path);
}

static json_t *text_or_null(struct turn *turn, const char *text) {
    return text ? value_from_text(turn->arena, text) : json_null();
}

void platform_report(struct turn *turn, const struct live *live, const char *name, const char *step,
                     const char *message) {
    const char *id = id_text(turn, live->number, live->row.label);
    bool is_failure = live->run && !live->row.damage && text_equal(name, RUN_FAILED_EVENT);
    struct buffer path = {.arena = turn->arena};
    json_t *context = value_new_object(turn->arena);
    buffer_add_text(&path, "/#/runs/");
    text_add_percent_encoded(&path, id);
    value_put(context, "flow", text_or_null(turn, live->row.flow));
    value_put(context, "key", text_or_null(turn, live->row.key));
    value_put(context, "step", text_or_null(turn, step));
    value_put_text(context, "link", platform_link(turn, buffer_text(&path)));
    platform_fire(turn, (struct platform_event){
                            name, id, message, platform_source(turn, live), context, .flow = live->row.flow,
                            .failure_code = is_failure ? run_failure_code(live->run) : NULL});
}

void platform_warn(struct turn *turn, struct live *live, const struct request *request) {
    platform_report(turn, live, RUN_OVERDUE_EVENT, request->task, request->warning);
}

static json_t *variables_of(struct turn *turn, const struct platform_event *event, int64_t number) {
    json_t *all = value_new_object(turn->arena), *value;
    const char *name;
    value_put_text(all, "id", id_text(turn, number, NULL));
    value_put_text(all, "name", event->name);
    value_put_text(all, "at", timestamp_format(turn->now_ms).text);
    value_put_text(all, "parm1", event->parm1);
    value_put_text(all, "parm2", event->parm2);
    json_object_foreach(event->context, name, value)
        value_put(all, name, value);
    return all;
}

static json_t *call_order(struct turn *turn, json_t **config, json_t *variables,
                          struct evaluation *evaluation) {
    json_t *order = value_new_object(turn->arena), *headers = value_new_object(turn->arena);
    const char *name = json_string_value(config[NOTIFICATION_CREDENTIAL]);
    json_t *credential = name ? release_credential(turn, name, &evaluation->error) : NULL;
    if (name && !credential)
        return NULL;
    if (credential)
        value_put(order, "credential", credential);
    value_put_text(headers, "Content-Type", "application/json");
    value_put(order, "url", config[NOTIFICATION_URL]);
    value_put_text(order, "method", "POST");
    value_put(order, "headers", headers);
    value_put_text(order, "body", value_to_json(turn->arena, variables));
    value_put_integer(order, "timeout_ms", CALL_TIMEOUT_MS);
    return order;
}

struct lender {
    struct turn *turn;
    struct holder holder;
};

static bool find_lent_file(void *owner, int64_t run, const char *id, struct stored_file *file) {
    (void)run;
    const struct lender *lender = owner;
    return files_find(lender->turn, (struct giver){lender->holder}, id, file);
}

static json_t *letter_order(struct turn *turn, json_t **config, const struct platform_event *event,
                            struct error *error) {
    static const struct file_methods lending = {find_lent_file};
    struct file_access files = {&lending, &(struct lender){turn, event->holder}};
    const char *subject = json_string_value(config[NOTIFICATION_SUBJECT]);
    json_t *order = mail_order(turn->arena, config[NOTIFICATION_TO], subject ? subject : event->name,
                               json_string_value(config[NOTIFICATION_BODY]), error);
    return order &&
                   mail_extend(turn->arena, order, mail_extras_of(config + NOTIFICATION_EXTRAS, files), error)
               ? order
               : NULL;
}

/* A mail can wait for longer than its record or run lasts. So each batch holds the files itself, as a record
 * would, under a key that no record has. */
static void hold_files(struct turn *turn, const json_t *order, int64_t batch, json_t *about) {
    json_t *ids = value_new_list(turn->arena), *file;
    const char *key =
        arena_format(turn->arena, "mail %s.%lld", value_text_at(order, "identity"), (long long)batch);
    size_t i;
    json_array_foreach(json_object_get(order, "attach"), i, file) {
        TURN_QUERY(turn, add_holding, .id = value_text_at(file, "id"), .holder.record = key);
        value_append(ids, json_object_get(file, "id"));
        value_put(about, "files", ids);
        value_put_text(about, "holder", key);
    }
}

static void release_files(struct turn *turn, const json_t *about) {
    if (value_text_at(about, "holder"))
        files_follow_record(turn, value_text_at(about, "holder"),
                            value_to_json(turn->arena, json_object_get(about, "files")), NULL,
                            (struct giver){0});
}

/* A mail that names a language or a zone is evaluated once more, with the engine's message put into those. */
static json_t **config_for(struct turn *turn, const struct notification *notification,
                           const struct platform_event *fired, json_t *variables,
                           struct evaluation *evaluation) {
    json_t **config = config_evaluate(&notification->config, notification_params, evaluation);
    if (!config || !event_tells_a_message(fired->name) ||
        (!config[NOTIFICATION_LANGUAGE] && !config[NOTIFICATION_TIMEZONE]))
        return config;
    struct reader reader = reader_of(turn->arena, json_string_value(config[NOTIFICATION_LANGUAGE]),
                                     json_string_value(config[NOTIFICATION_TIMEZONE]));
    value_put_text(variables, "parm2",
                   fired->failure_code
                       ? reader_failure(turn->arena, reader, fired->parm2, fired->failure_code)
                       : reader_text(turn->arena, reader, fired->parm2));
    return config_evaluate(&notification->config, notification_params, evaluation);
}

/* Returns what is wrong, or NULL. It counts the effects that it adds. */
static const char *notify(struct turn *turn, const struct notification *notification,
                          const struct platform_event *fired, int64_t event, int64_t *effect_count) {
    json_t *variables = variables_of(turn, fired, event);
    struct evaluation *evaluation = plain_evaluation(&turn->world, release_newest(turn), variables);
    json_t **config = config_for(turn, notification, fired, variables, evaluation), *order = NULL;
    const char *url = config ? json_string_value(config[NOTIFICATION_URL]) : NULL;
    if (url)
        order = call_order(turn, config, variables, evaluation);
    else if (config)
        order = letter_order(turn, config, fired, &evaluation->error);
    if (!order)
        return arena_format(turn->arena, "the notification %s: %s", notification->name,
                            evaluation->error.message);
    json_t *about = value_new_object(turn->arena);
    value_put_integer(about, "event", event);
    value_put_text(about, "notification", notification->name);
    value_put_text(about, "address", url ? message_address(turn->arena, url) : NULL);
    value_put_text(order, "identity",
                   arena_format(turn->arena, "%s.%s", id_text(turn, event, NULL), notification->name));
    int64_t count = url ? 1 : mail_batch_count(order);
    for (int64_t i = 0; i < count; i++) {
        hold_files(turn, order, i, about);
        effect_add(turn, (struct effect_wish){{.task = value_to_json(turn->arena, about)},
                                              url ? "http" : "mail",
                                              url ? media_origin(turn->arena, url) : "mail",
                                              url ? order : mail_batch(turn->arena, order, i),
                                              .is_patient = true});
    }
    *effect_count += count;
    return NULL;
}

void platform_fire(struct turn *turn, struct platform_event event) {
    struct store *store = turn->engine->store;
    agenda_note_ended(turn);
    event.parm1 = event.parm1 ? event.parm1 : "";
    event.parm2 = event.parm2 ? event.parm2 : "";
    struct event_row row = {.number = store->methods->next_number(store),
                            .name = event.name,
                            .source = event.source,
                            .flow = event.flow,
                            .parm1 = event.parm1,
                            .parm2 = event.parm2};
    int64_t pending_count = 0;
    size_t index = 0;
    for (const struct notification *each;
         (each = release_next(release_newest(turn), DEFINITION_NOTIFICATION, &index));) {
        if (!text_equal(each->event, event.name))
            continue;
        const char *problem = notify(turn, each, &event, row.number, &pending_count);
        row.problem = problem ? problem : row.problem;
    }
    row.status = row.problem ? EVENT_ERROR : pending_count ? EVENT_READY : EVENT_PROCESSED;
    TURN_QUEUE(turn, add_event, .event = row, .pending_count = pending_count);
}

void platform_log_error(struct turn *turn, const char *name, const char *source, const char *message) {
    struct store *store = turn->engine->store;
    agenda_note_ended(turn);
    struct event_row row = {
        .number = store->methods->next_number(store),
        .name = name,
        .source = source,
        .status = EVENT_ERROR,
        .problem = arena_text(turn->arena, text_shorten(turn->arena, message, MESSAGE_MAX_BYTES))};
    TURN_QUEUE(turn, add_event, .event = row);
}

void platform_take_outcome(struct turn *turn, const char *task, json_t *outcome, int64_t retry_ms) {
    const json_t *about = task ? value_try_parse(turn->arena, task, strlen(task)) : NULL;
    if (value_text_at(about, "rule"))
        rule_take_outcome(turn, about, outcome);
    if (!value_text_at(about, "notification"))
        return;
    const char *problem =
        outcome ? value_text_at(outcome, "error") : "the engine ran out of memory or threads";
    const char *address = value_text_at(about, "address");
    if (problem && address)
        problem = arena_format(turn->arena, "POST %s: %s", address, problem);
    if (!problem && value_integer_at(outcome, "status") >= 300)
        problem = arena_format(turn->arena, "%s%s answered %lld", address ? "POST " : "the address",
                               address ? address : "", (long long)value_integer_at(outcome, "status"));
    if (problem)
        problem =
            arena_format(turn->arena, "the notification %s: %s%s%s", value_text_at(about, "notification"),
                         problem, retry_ms ? "; it is tried again at " : "",
                         retry_ms ? timestamp_format(MIN_OF(retry_ms, TIME_MAX_MS)).text : "");
    if (!retry_ms)
        release_files(turn, about);
    TURN_QUEUE(turn, note_notification, .event = value_integer_at(about, "event"), .problem = problem,
               .is_over = !retry_ms);
}
