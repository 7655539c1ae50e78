#include "engine/operations.h"

#include "base/emit.h"
#include "base/text.h"
#include "engine/audit.h"
#include "engine/batch.h"
#include "engine/live.h"
#include "engine/releases.h"
#include "engine/turn.h"
#include "engine/watch.h"
#include "store/ops/signals.h"

enum { ID, MAP, DRY_RUN };

static const struct param_spec params[] = {
    [ID] = {"id", PARAM_NAME, "The run.", .is_required = true},
    [MAP] = {"map", PARAM_OBJECT, "The new id of each step that has been renamed, by its old id."},
    [DRY_RUN] = {"dry_run", PARAM_BOOLEAN, "Only check; change nothing."},
};

static void refuse(struct turn *turn, struct call *call, const json_t *problems) {
    struct buffer detail = {.arena = turn->arena};
    buffer_format(&detail, "run %s is not migrated", call_text(call, ID));
    for (size_t i = 0; i < json_array_size(problems); i++)
        buffer_format(&detail, "%s the %s", i ? ";" : ":", json_string_value(json_array_get(problems, i)));
    struct buffer *out = call_begin_problem(call, 422, buffer_text(&detail));
    emit_value(out, "problems", problems);
    emit_object_end(out);
}

/* A receipt is filed under the place of its task, "[passes]id", and a line break. The old one stays, as a
 * suspended wait still names it. */
static void copy_receipts(struct turn *turn, int64_t run, const json_t *map) {
    const struct get_receipts_op *op = TURN_QUERY(turn, get_receipts, .run = run);
    for (size_t i = 0; i < op->receipts.count; i++) {
        const char *old = op->receipts.items[i].reader, *bracket = strchr(old, ']');
        const char *rest = bracket ? strchr(bracket, '\n') : NULL;
        const char *id =
            rest ? value_text_at(map, arena_copy(turn->arena, bracket + 1, (size_t)(rest - bracket - 1)))
                 : NULL;
        if (!id)
            continue;
        const char *reader = arena_format(turn->arena, "%.*s]%s%s", (int)(bracket - old), old, id, rest);
        TURN_QUEUE(turn, put_receipt, .run = run, .reader = reader, .signal = op->receipts.items[i].signal);
    }
}

static void on_run(struct turn *turn, struct live *live, void *context) {
    struct call *call = context;
    if (!live_run(turn, live) || run_status_is_final(live_status(live))) {
        call_refuse(call, 409, "run %s is %s, and cannot be migrated", call_text(call, ID),
                    live->run ? run_status_name(live_status(live)) : "damaged");
        return;
    }
    struct catalogue *newest = release_newest(turn);
    const struct definition *flow = catalogue_find(newest, DEFINITION_FLOW, live->row.flow);
    if (!flow) {
        call_refuse(call, 422, "run %s is not migrated: the flow %s has been removed", call_text(call, ID),
                    live->row.flow);
        return;
    }
    bool is_trial = call_flag(call, DRY_RUN) || live->row.release == newest->release;
    run_set_actor(live->run, actor_of(call).name);
    json_t *problems = live->row.release == newest->release
                           ? NULL
                           : run_migrate(live->run, newest, call->arguments[MAP], is_trial);
    run_set_actor(live->run, NULL);
    if (json_array_size(problems) > 0) {
        refuse(turn, call, problems);
        return;
    }
    if (!call_flag(call, DRY_RUN)) {
        json_t *details = value_new_object(turn->arena);
        value_put_integer(details, "from_version", live->row.version);
        value_put_integer(details, "version", flow->version);
        audit_call(turn, call, audit_run(turn, live, NULL, details));
    }
    if (!is_trial) {
        copy_receipts(turn, live->number, call->arguments[MAP]);
        live->row.release = newest->release;
        live->row.version = flow->version;
        live->is_changed = live->is_migrated = true;
    }
    watch_run(turn, call, (struct watch){.run = live->number, .status = 200});
}

static void migrate(struct turn *turn, struct call *call) {
    const char *name;
    json_t *value;
    json_object_foreach(call->arguments[MAP], name, value) {
        if (!json_is_string(value)) {
            call_refuse(call, 422, "map must give an id for \"%s\", not %s", name,
                        value_describe(turn->arena, value));
            return;
        }
    }
    live_visit_id(turn, call, call_text(call, ID), on_run);
}

const struct operation migrate_run_operation = {"Moves a run to the newest release, keeping its waits.",
                                                ACCESS_WRITE,
                                                migrate,
                                                PARAM_LIST_OF(params),
                                                .limits = LIMITS_CHECKED,
                                                .audit = AUDIT_MIGRATE};
