#include "server/routes.h"

#include "base/limits.h"
#include "base/text.h"
#include "engine/operations.h"

enum { OPEN = 0 };

const struct route routes[] = {
    {"POST", "/v1/runs", &start_run_operation, OPERATORS, 201},
    {"GET", "/v1/runs", &list_runs_operation, VIEWERS},
    {"GET", "/v1/runs/{id}", &get_run_operation, VIEWERS},
    {"DELETE", "/v1/runs/{id}", &erase_run_operation, OPERATORS},
    {"GET", "/v1/runs/{id}/history", &list_history_operation, VIEWERS},
    {"GET", "/v1/runs/{id}/flow", &get_run_flow_operation, VIEWERS},
    {"GET", "/v1/runs/{id}/commands", &list_commands_operation, VIEWERS},
    {"GET", "/v1/runs/{id}/explain", &explain_run_operation, VIEWERS},
    {"POST", "/v1/runs/{id}/events", &send_event_operation, OPERATORS, 202},
    {"GET", "/v1/runs/{id}/variables", &get_variables_operation, VIEWERS},
    {"PATCH", "/v1/runs/{id}/variables", &patch_variables_operation, OPERATORS},
    {"POST", "/v1/runs/{id}/cancel", &cancel_run_operation, OPERATORS},
    {"POST", "/v1/runs/{id}/pause", &pause_run_operation, OPERATORS},
    {"POST", "/v1/runs/{id}/resume", &resume_run_operation, OPERATORS},
    {"POST", "/v1/runs/{id}/retry", &retry_run_operation, OPERATORS},
    {"POST", "/v1/runs/{id}/skip", &skip_step_operation, OPERATORS},
    {"POST", "/v1/runs/{id}/jump", &jump_run_operation, OPERATORS},
    {"POST", "/v1/runs/{id}/wake", &wake_run_operation, OPERATORS},
    {"POST", "/v1/runs/{id}/migrate", &migrate_run_operation, OPERATORS},
    {"GET", "/v1/failures", &list_failures_operation, VIEWERS},
    {"POST", "/v1/bulk", &begin_bulk_operation, OPERATORS, 201},
    {"GET", "/v1/bulk", &list_bulks_operation, VIEWERS},
    {"GET", "/v1/bulk/{id}", &get_bulk_operation, VIEWERS},
    {"POST", "/v1/bulk/{id}/stop", &stop_bulk_operation, OPERATORS},
    {"POST", "/v1/signals", &fire_signal_operation, OPERATORS, 201},
    {"GET", "/v1/signals", &list_signals_operation, VIEWERS},
    {"POST", "/v1/work/take", &take_work_operation, WORKERS},
    {"POST", "/v1/work/report", &report_work_operation, WORKERS},
    {"POST", "/v1/work/{id}/complete", &complete_work_operation, WORKERS},
    {"POST", "/v1/work/{id}/fail", &fail_work_operation, WORKERS},
    {"POST", "/v1/work/{id}/heartbeat", &renew_lease_operation, WORKERS},
    {"GET", "/v1/queues", &list_queues_operation, VIEWERS | WORKERS},
    {"POST", "/v1/files", &upload_file_operation, WORKERS, 201},
    {"GET", "/v1/files/{id}", &download_file_operation, VIEWERS | WORKERS},
    {"*", "/hooks/{flow}", &webhook_operation, OPEN, 202},
    {"GET", "/v1/jobs", &list_jobs_operation, VIEWERS},
    {"GET", "/v1/approvals", &list_approvals_operation, VIEWERS | APPROVERS},
    {"GET", "/v1/approvals/{id}", &get_approval_operation, VIEWERS | APPROVERS},
    {"POST", "/v1/approvals/{id}", &decide_approval_operation, APPROVERS},
    {"POST", "/v1/approvals/{id}/reassign", &reassign_approval_operation, APPROVERS},
    {"GET", "/v1/approvals/{id}/files/{file}", &download_approval_file_operation, VIEWERS | APPROVERS},
    {"GET", "/v1/people/{name}", &get_person_operation, VIEWERS | APPROVERS},
    {"PATCH", "/v1/people/{name}", &patch_person_operation, APPROVERS},
    {"GET", "/approve/{id}/{signature}", &show_approval_page_operation, OPEN, .is_mailed = true},
    {"POST", "/approve/{id}/{signature}", &submit_approval_page_operation, OPEN, .is_mailed = true},
    {"GET", "/v1/records", &list_tables_operation, VIEWERS},
    {"GET", "/v1/records/{table}", &list_records_operation, VIEWERS},
    {"GET", "/v1/records/{table}/{id}", &get_record_operation, VIEWERS},
    {"PUT", "/v1/records/{table}/{id}", &put_record_operation, OPERATORS, 201},
    {"PATCH", "/v1/records/{table}/{id}", &patch_record_operation, OPERATORS, 201},
    {"DELETE", "/v1/records/{table}/{id}", &delete_record_operation, OPERATORS},
    {"GET", "/v1/audit", &list_audit_operation, VIEWERS},
    {"GET", "/v1/audit.csv", &export_audit_operation, VIEWERS},
    {"GET", "/v1/events", &list_events_operation, VIEWERS},
    {"POST", "/v1/definitions", &deploy_operation, DEPLOYERS},
    {"GET", "/v1/definitions", &list_definitions_operation, VIEWERS},
    {"GET", "/v1/definitions/{kind}/{name}", &get_definition_operation, VIEWERS},
    {"DELETE", "/v1/definitions/{kind}/{name}", &remove_definition_operation, ADMINS},
    {"GET", "/v1/releases", &list_releases_operation, VIEWERS},
    {"GET", "/v1/releases/{release}", &get_release_operation, VIEWERS},
    {"POST", "/v1/releases/{release}/restore", &restore_release_operation, DEPLOYERS},
    {"GET", "/v1/flows", &list_flows_operation, VIEWERS},
    {"GET", "/v1/flows/{name}", &get_flow_operation, VIEWERS},
    {"DELETE", "/v1/flows/{name}", &remove_flow_operation, ADMINS},
    {"GET", "/v1/flows/{name}/stats", &flow_stats_operation, VIEWERS},
    {"GET", "/v1/stats", &run_stats_operation, VIEWERS},
    {"GET", "/v1/activities", &list_activities_operation, VIEWERS},
    {"GET", "/v1/triggers", &list_triggers_operation, VIEWERS},
    {"GET", "/v1/steps", &list_steps_operation, VIEWERS},
    {"POST", "/v1/tokens", &create_token_operation, ADMINS, 201},
    {"GET", "/v1/tokens", &list_tokens_operation, ADMINS},
    {"DELETE", "/v1/tokens/{id}", &revoke_token_operation, ADMINS},
    {"GET", "/v1/me", &describe_caller_operation, ALL_ROLES},
    {"POST", "/v1/clock", &advance_clock_operation, OPERATORS},
    {"GET", "/metrics", &metrics_operation, VIEWERS},
    {"GET", "/healthz", &health_operation, OPEN},
    {"GET", "/openapi.json", &openapi_operation, OPEN},
};
const size_t route_count = COUNT_OF(routes);

static bool add_argument(struct call *call, json_t *arguments, const char *name, size_t name_length,
                         const char *value, size_t value_length, bool is_query) {
    const char *key = text_percent_decode(&call->arena, name, name_length, is_query);
    const char *text = text_percent_decode(&call->arena, value, value_length, is_query);
    if (!key || !text)
        return call_refuse(call, 400, "the address is not valid UTF-8");
    if (json_object_get(arguments, key))
        return call_refuse(call, 422, "%s is given twice", key);
    value_put(arguments, key, value_from_text(&call->arena, text));
    return true;
}

/* With `arguments`, it also collects those of the path. */
static bool match(const char *pattern, const char *path, struct call *call, json_t *arguments) {
    while (*pattern) {
        if (*pattern != '{') {
            if (*pattern++ != *path++)
                return false;
            continue;
        }
        size_t name_length = strcspn(++pattern, "}"), length = strcspn(path, "/?");
        if (length == 0 ||
            (arguments && !add_argument(call, arguments, pattern, name_length, path, length, false)))
            return false;
        pattern += name_length + 1;
        path += length;
    }
    path += *path == '/';
    return *path == '\0' || *path == '?';
}

bool route_match(const struct route *route, const char *target, struct call *call, json_t *arguments) {
    return match(route->path, target, call, arguments) ||
           (route->is_mailed && strncmp(route->path, target, strcspn(route->path, "{")) == 0);
}

const struct route *route_find(struct call *call, const char *method, const char *target,
                               const char **allowed) {
    struct buffer methods = {.arena = &call->arena};
    for (size_t i = 0; i < route_count; i++) {
        if (!route_match(&routes[i], target, NULL, NULL))
            continue;
        if (*routes[i].method == '*' ||
            text_equal(routes[i].method, text_equal(method, "HEAD") ? "GET" : method))
            return &routes[i];
        buffer_format(&methods, "%s%s", methods.length ? ", " : "", routes[i].method);
    }
    const char *path = utf8_repair(&call->arena, target, MIN_OF(strcspn(target, "?"), 200));
    *allowed = methods.length ? buffer_text(&methods) : NULL;
    if (*allowed)
        call_refuse(call, 405, "%s takes %s", path, *allowed);
    else
        call_refuse(call, 404, "there is nothing at %s", path);
    return NULL;
}

static bool add_query(struct call *call, json_t *arguments, const char *query) {
    while (query && *query) {
        size_t length = strcspn(++query, "&"), name_length = strcspn(query, "=&");
        size_t value_offset = MIN_OF(name_length + 1, length);
        if (length > 0 && !add_argument(call, arguments, query, name_length, query + value_offset,
                                        length - value_offset, true))
            return false;
        query += length;
    }
    return true;
}

bool route_prepare(const struct route *route, struct call *call, const char *target, const char *body,
                   size_t body_length) {
    if (body_length > DOCUMENT_MAX_BYTES)
        return call_refuse(call, 413, "the request is over the limit of 8 MiB");
    call->document = body;
    call->document_length = body_length;
    json_t *arguments = route->operation->takes_document || body_length == 0 ? value_new_object(&call->arena)
                                                                             : call_read_object(call);
    return arguments && route_match(route, target, call, arguments) &&
           (route->operation->takes_request || add_query(call, arguments, strchr(target, '?'))) &&
           call_prepare(call, route->operation, arguments);
}
